package schema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
)

// Object is what is known of an object apart from its rows.
type Object struct {
	Kind       Kind
	APIVersion string
	Namespace  string
	Name       string
	UID        string
	// UIDMadeUp says that the object had no uid of its own.
	UIDMadeUp bool
	// Times has the newest past event that the object records on each UTC day.
	Times []int64

	// The rest is what an Index keeps. inferredOwner is the owner's owner, going by a pod alone.
	owner, inferredOwner owner
	selector             *podSelector
	ready                int64
	footprint            footprint
}

// ErrUnnamed is the fault of a document that has a kind but no name, and so is
// no object of a cluster: a kubeconfig, say.
var ErrUnnamed = errors.New("metadata.name is missing")

var errNotJSON = errors.New("it is not valid JSON")

// Extractor turns objects into rows. The zero value is ready for one goroutine.
type Extractor struct {
	// Only, if set, is the one table whose rows are wanted. Faults in the others' fields go unnoticed.
	Only *Table

	document document
	object   object
	row      Row
	// demands remembers the arithmetic for pods that ask alike, as replicas do.
	demands map[string]*demand
	scratch []byte
}

// object is an object while its rows are made.
type object struct {
	Object
	field
	extractor *Extractor
	metadata  field
	created   Value
	fault     error
	// optional is Kind.Optional.
	optional bool

	labelPairs []string
	asPod      *pod
}

var tablesByKind = func() map[Kind][]*Table {
	byKind := map[Kind][]*Table{}
	for _, table := range tables {
		if table.rows == nil {
			continue
		}
		for _, kind := range slices.Concat(table.Needs, table.AlsoFrom) {
			byKind[kind] = append(byKind[kind], table)
		}
	}
	return byKind
}()

// Extract emits the rows of one object, given as compact, valid and redacted JSON that
// declares its kind. After an error, the rows emitted must be dropped.
func (e *Extractor) Extract(json []byte, emit Emit) (Object, error) {
	return e.extract(json, false, emit)
}

// ExtractWithNewUID is Extract for an object whose uid another object has too,
// as in scrubbed dumps. Its rows get the uid made up for objects that have none.
func (e *Extractor) ExtractWithNewUID(json []byte, emit Emit) (Object, error) {
	return e.extract(json, true, emit)
}

func (e *Extractor) extract(json []byte, newUID bool, emit Emit) (Object, error) {
	indexed := &e.document
	if !indexed.index(json) {
		indexed = nil
	}
	o, err := e.object.open(indexed)
	if err != nil {
		return Object{}, err
	}
	o.extractor, o.optional = e, o.Kind.Optional()
	derived := tablesByKind[o.Kind]
	switch {
	case o.Name == "" && (o.optional || !slices.ContainsFunc(derived, func(t *Table) bool { return !t.lenient })):
		return o.Object, ErrUnnamed
	case o.fault != nil:
		return o.Object, o.fault
	case o.Name == "":
		return o.Object, errors.New("metadata.name is missing")
	case o.Kind == podKind && containerCount(o) > maxContainers:
		return o.Object, fmt.Errorf("it has more than the limit of %d containers", maxContainers)
	case o.UID == "" || newUID:
		o.UID, o.UIDMadeUp = madeUpUID(&o.Object), true
	}
	observe := func(table *Table, row Row) {
		emit(table, row) // It may blank the cells that a snapshot cannot know.
		o.footprint.observe(table, row)
	}
	if e.Only == nil || e.Only == objectsTable {
		objectsTable.rows(o, emit)
	}
	for _, table := range derived {
		if e.Only == nil || e.Only == table {
			table.rows(o, observe)
		}
	}
	o.Times = pastEvents(o)
	o.noteRelations()
	return o.Object, o.fault
}

// maxContainers is more than fit into etcd. Each takes 2 KB while its pod's requests are worked out.
const maxContainers = 50_000

func containerCount(pod *object) int {
	return pod.at("spec", "containers").length() + pod.at("spec", "initContainers").length()
}

func openObject(d *document) (*object, error) { return new(object).open(d) }

func (o *object) open(d *document) (*object, error) {
	if d == nil {
		return nil, errNotJSON
	}
	*o = object{}
	o.field = field{d, root, o}
	o.APIVersion = o.at("apiVersion").string()
	o.Kind = KindOf(o.APIVersion, o.at("kind").string())
	o.metadata = o.at("metadata")
	o.Name = o.metadata.at("name").string()
	o.UID = o.metadata.at("uid").string()
	o.created = o.metadata.at("creationTimestamp").time()
	// Templating tools stamp a namespace on everything, and the API server ignores it.
	if !slices.ContainsFunc(resources, func(r Resource) bool { return !r.Namespaced && r.Kind == o.Kind }) {
		o.Namespace = o.metadata.at("namespace").string()
	}
	return o, nil
}

// madeUpUID is the same in every snapshot and every release, so joins and
// history work on objects that have no uid.
func madeUpUID(o *Object) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("kubesnap:"+o.Kind.String()+"/"+o.Namespace+"/"+o.Name)).String()
}

func (o *object) labels() []string {
	if o.labelPairs == nil {
		o.labelPairs = o.metadata.at("labels").pairs()
	}
	return o.labelPairs
}

// label returns the first of the labels that is set.
func (o *object) label(keys ...string) Value {
	for _, key := range keys {
		if value, _ := lookup(o.labels(), key); value != "" {
			return text(value)
		}
	}
	return null
}

func (o *object) annotation(key string) field { return o.metadata.at("annotations", key) }

func (o *object) condition(name string) field {
	return o.at("status", "conditions").find("type", name)
}

func (o *object) conditionHolds(name string) bool {
	return o.condition(name).at("status").equals("True")
}
