package activity

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fastjson"

	"kubesnap/analyze/change"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/jsonfield"
	"kubesnap/schema"
)

type key struct {
	kind            schema.Kind
	namespace, name string
}

// object is the little that is kept of one. At most one of its pointers is set.
type object struct {
	key
	uid     string
	subject Subject
	// seen is when it was last known to be so, and isListed says that a snapshot showed it.
	created, version, seen, deleted int64
	isListed                        bool
	redaction                       archive.Redaction

	node       *node
	workload   *workload
	replicaSet *replicaSet
	pod        *pod
	event      *event
	jobFailure condition
}

// summarizer is safe for use by several goroutines.
type summarizer struct {
	poolLabels []string
	parsers    fastjson.ParserPool
	// workloads has the Subject of each controller's pods, since replicas are many and finding it is slow.
	workloads sync.Map
}

func (s *summarizer) summarize(stored snapshot.Object) *object {
	o := &object{
		key: key{stored.Kind, stored.Namespace, stored.Name}, uid: stored.UID, created: stored.Created,
		subject: Subject{stored.Kind.Name, stored.Namespace, stored.Name},
	}
	parser := s.parsers.Get()
	defer s.parsers.Put(parser)
	document, _ := parser.ParseBytes(stored.JSON) // The archive holds valid JSON; no value has no fields.
	o.version = number(document, "metadata", "resourceVersion")
	switch o.kind {
	case snapshot.NodeKind:
		o.subject.Name, o.node = s.poolOf(document, stored.JSON), readNode(document)
	case snapshot.PodKind:
		o.subject, o.pod = s.workloadOf(o, document, stored.JSON), readPod(document)
	case replicaSetKind:
		o.subject, o.replicaSet = controllerOf(o, document), readReplicaSet(document)
	case jobKind:
		o.subject, o.jobFailure = controllerOf(o, document), readCondition(document, "Failed", "True")
	case eventKind:
		o.event = readEvent(stored.JSON)
	default:
		o.workload = readWorkload(document)
	}
	return o
}

// controllerOf returns the object itself if it has no owner.
func controllerOf(o *object, document *fastjson.Value) Subject {
	owners := document.GetArray("metadata", "ownerReferences")
	if len(owners) == 0 {
		return o.subject
	}
	owner := owners[max(0, slices.IndexFunc(owners, func(owner *fastjson.Value) bool { return owner.GetBool("controller") }))]
	return Subject{text(owner, "kind"), o.namespace, text(owner, "name")}
}

func (s *summarizer) workloadOf(o *object, document *fastjson.Value, stored []byte) Subject {
	controller := controllerOf(o, document)
	if controller.Kind == snapshot.NodeKind.Name {
		return o.subject
	}
	if known, found := s.workloads.Load(controller); found {
		return known.(Subject)
	}
	column := RowOf("pods", stored)
	workload := Subject{cmp.Or(column("workload_kind").Text, controller.Kind), o.namespace, cmp.Or(column("workload_name").Text, controller.Name)}
	s.workloads.Store(controller, workload)
	return workload
}

func (s *summarizer) poolOf(document *fastjson.Value, stored []byte) string {
	for _, label := range s.poolLabels {
		if pool := text(document, "metadata", "labels", label); pool != "" {
			return pool
		}
	}
	return RowOf("nodes", stored)("pool").Text
}

var extractors = sync.Pool{New: func() any { return &schema.Extractor{} }}

// RowOf gives the columns of an object's row in a table, so that names here are those of every other answer.
func RowOf(name string, stored []byte) func(column string) schema.Value {
	extractor := extractors.Get().(*schema.Extractor)
	defer extractors.Put(extractor)
	table := schema.TableNamed(name)
	row := make(schema.Row, len(table.Columns))
	extracted, _ := extractor.Extract(stored, func(of *schema.Table, values schema.Row) { // What cannot be read stays NULL.
		if of == table {
			copy(row, values)
		}
	})
	if table.Unsettled() {
		var index schema.Index
		index.Add(&extracted)
		index.Settle(table, row, func(*schema.Table, schema.Row) {})
	}
	return func(column string) schema.Value {
		value := row[slices.IndexFunc(table.Columns, func(c schema.Column) bool { return c.Name == column })]
		value.Text = strings.Clone(value.Text)
		return value
	}
}

// condition says whether an object's condition has some status, and since when it has had its present one.
type condition struct {
	holds           bool
	since, updated  int64
	reason, message string
}

func readCondition(document *fastjson.Value, name, status string) condition {
	for _, c := range document.GetArray("status", "conditions") {
		if string(c.GetStringBytes("type")) == name {
			return condition{text(c, "status") == status, timestamp(c, "lastTransitionTime"), timestamp(c, "lastUpdateTime"), text(c, "reason"), text(c, "message")}
		}
	}
	return condition{}
}

// readWriters leaves out the programs that write to every object as it runs.
func readWriters(document *fastjson.Value) []change.Writer {
	return slices.DeleteFunc(change.Writers(encoded(document, "metadata", "managedFields"), 0, math.MaxInt64), func(w change.Writer) bool {
		return w.Manager == "kube-controller-manager" || w.Manager == "kubelet"
	})
}

// authors returns the managers of which one made a change. A manager's entry has only the time of its latest write, so
// that is the latest at which the change was made.
func authors(was, now []change.Writer, when When) (managers []string, latest int64) {
	for _, writer := range now {
		if !slices.Contains(was, writer) && writer.Time > when.After && !slices.Contains(managers, writer.Manager) {
			managers, latest = append(managers, writer.Manager), writer.Time
		}
	}
	return managers, latest
}

func text(value *fastjson.Value, path ...string) string { return jsonfield.Text(value.Get(path...)) }

func encoded(value *fastjson.Value, path ...string) []byte {
	if value = value.Get(path...); value == nil {
		return nil
	}
	return value.MarshalTo(nil)
}

// number is 0 for a field that holds none.
func number(value *fastjson.Value, path ...string) int64 {
	parsed, _ := strconv.ParseInt(text(value, path...), 10, 64)
	return parsed
}

// timestamp is 0 for a field that holds none.
func timestamp(value *fastjson.Value, path ...string) int64 {
	parsed, _ := time.Parse(time.RFC3339, text(value, path...))
	return max(0, parsed.Unix())
}
