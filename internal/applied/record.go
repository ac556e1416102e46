package applied

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/jsonfield"
	"kubesnap/schema"
)

// RecordField is the member of a stored workload's metadata that holds its Record. Kubernetes has no such field.
const RecordField = "lastApplied"

// Record says which fields of a workload's spec were last applied, and by whom. It lists the exceptions, which are few.
type Record struct {
	// By is the field manager that applied it. It is empty if the workload does not show that.
	By string `json:"by,omitempty"`
	// Fingerprint is 16 bits of a hash of the applied fields of the template that redaction may hide.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Others has the fields that it did not apply, each with its manager if that is known.
	Others map[Path]string `json:"others,omitempty"`
	// ServerSide is set for server-side apply, under which the Shared fields stay for as long as another manager wants them.
	ServerSide bool            `json:"serverSide,omitempty"`
	Shared     map[Path]string `json:"shared,omitempty"`
}

// RecordOf returns that of a stored workload. A workload from an earlier release has an empty one.
func RecordOf(stored jsonfield.Value) (record Record) {
	if json.Unmarshal(stored.At("metadata", RecordField), &record) != nil || !isFingerprint.MatchString(record.Fingerprint) {
		return Record{}
	}
	return record
}

var isFingerprint = regexp.MustCompile(`^[0-9a-f]{4}$`)

var recordedKinds = []string{
	"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch", "CronJob.batch", "ReplicationController", "Rollout.argoproj.io",
}

// HasRecord reports whether objects of a kind may be stored with one.
func HasRecord(kind schema.Kind) bool {
	return slices.Contains(recordedKinds, kind.String())
}

// NewRecord reads a workload before its redaction. The record is empty for one that has been redacted already,
// and for the ReplicaSets and Jobs that controllers make, which are many and which nobody applies.
func NewRecord(kind string, object jsonfield.Value) Record {
	meta := object.At("metadata")
	if (kind == "ReplicaSet" || kind == "Job") && len(meta.At("ownerReferences").Items()) > 0 {
		return Record{}
	}
	spec := object.At("spec")
	if spec.At(TemplatePath(kind)[1:]...) == nil {
		return Record{}
	}
	live, err := canonical(kind, spec)
	if err != nil {
		return Record{}
	}
	var record Record
	managers := managersOf(meta)
	lastApplied := decodeTree([]byte(meta.At("annotations", corev1.LastAppliedConfigAnnotation).Text()))
	main := managers.main()
	switch {
	case main.serverSide() || strings.Contains(strings.ToLower(main.Manager), "helm"),
		main.Manager != "" && lastApplied["spec"] == nil && meta.At("annotations", ReleaseAnnotation) != nil:
		record = managers.record(live, main)
	case lastApplied["spec"] != nil:
		given := pathsIn(lastApplied)
		record = Record{By: clientSide, Others: map[Path]string{}}
		for _, path := range fieldsOutside("", live, func(path Path) bool { return given[path] }) {
			record.Others[path] = managers.otherOwner(path, main.Manager)
		}
	}
	record.Fingerprint = fingerprint(kind, live, record.Others)
	return record
}

// ReleaseAnnotation names the Helm release that an object belongs to.
const ReleaseAnnotation = "meta.helm.sh/release-name"

// clientSide stands for whoever wrote the annotation of kubectl apply.
const clientSide = "kubectl-client-side-apply"

// AddTo returns a redacted workload with the record in it. The record names no field and no manager that redaction has removed.
func (r Record) AddTo(redacted jsonfield.Value) []byte {
	meta := redacted.At("metadata")
	if meta == nil || meta[0] != '{' || r.Fingerprint == "" && meta.At(RecordField) == nil {
		return redacted
	}
	managers := map[string]string{clientSide: clientSide}
	for _, entry := range meta.At("managedFields").Items() {
		managers[entry.At("manager").Text()] = entry.At("manager").Text()
	}
	if r.By != "" {
		r.By = cmp.Or(managers[r.By], schema.Redacted)
	}
	var stored map[Path]bool
	if len(r.Others)+len(r.Shared) > 0 {
		stored = pathsIn(decodeTree(withSpec(redacted.At("spec"))))
	}
	r.Others, r.Shared = maps.Clone(r.Others), maps.Clone(r.Shared)
	for _, fields := range []map[Path]string{r.Others, r.Shared} {
		maps.DeleteFunc(fields, func(path Path, _ string) bool { return !stored[path] })
		for path, manager := range fields {
			fields[path] = managers[manager]
		}
	}
	members := maps.Collect(meta.Members())
	delete(members, RecordField)
	if r.Fingerprint != "" {
		members[RecordField] = encode(r)
	}
	var parts [][]byte
	for _, name := range slices.Sorted(maps.Keys(members)) {
		parts = append(parts, slices.Concat(jsonfield.Quote(name), []byte(":"), members[name]))
	}
	return redacted.Replace(fmt.Appendf(nil, "{%s}", bytes.Join(parts, []byte(","))), "metadata")
}

// encode writes what came from JSON, with its keys in order.
func encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}

// plainField matches the fields of a template that every redaction stores. They are what most releases change, and they
// stay out of the fingerprint, so that such a release gives away no further bits of a secret. Stored fingerprints depend on this list.
var plainField = regexp.MustCompile(`/template/(metadata/(labels|annotations/kubectl\.kubernetes\.io~1restartedAt)|` +
	`spec/(nodeSelector|affinity|tolerations|topologySpreadConstraints|resources|(initC|c)ontainers/[^/]*/(image|resources)))(/|$)`)

// fingerprint is empty if a value that it needs is masked.
func fingerprint(kind string, object tree, others map[Path]string) string {
	text := fingerprinted(kind, object, others)
	if bytes.Contains(text, []byte(schema.Redacted)) {
		return ""
	}
	hash := sha256.Sum256(text)
	return fmt.Sprintf("%x", hash[:2])
}

func fingerprinted(kind string, object tree, others map[Path]string) []byte {
	template := pathOf(TemplatePath(kind)...)
	return encode(without(object, func(path Path, _ any) bool {
		return !path.Contains(template) && !template.Contains(path) || plainField.MatchString(string(path)) || covers(others, path)
	}))
}

// Stored is a workload's spec after redaction, with its record.
type Stored struct {
	Spec   jsonfield.Value
	Record Record
}

// MaskedValueChanged reports whether the fingerprints of two states differ although all that is stored of what they cover is the same.
func MaskedValueChanged(kind string, was, now Stored) bool {
	before, after := was.Record, now.Record
	if before.Fingerprint == "" || after.Fingerprint == "" || before.Fingerprint == after.Fingerprint || before.By != after.By {
		return false
	}
	specBefore, errBefore := canonical(kind, was.Spec)
	specAfter, errAfter := canonical(kind, now.Spec)
	return errBefore == nil && errAfter == nil && bytes.Equal(fingerprinted(kind, specBefore, before.Others), fingerprinted(kind, specAfter, after.Others))
}
