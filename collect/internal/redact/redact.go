// Package redact takes credentials out of objects. In the same pass it checks
// their JSON and gives it one spelling (compact, keys sorted, escapes minimal),
// so an object is stored alike whichever way it was saved. A library would need
// a pass for each of the three, and this one is the largest cost of an import.
package redact

import (
	"fmt"

	"kubesnap/internal/allowlist"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
)

// Mask stands where a value was.
const Mask = "[redacted]"

// RulesVersion is raised by each release that redacts some object differently.
// The first release did not record its rules, so its manifests read as 0.
const RulesVersion = 1

// Describe returns what a manifest records of a redaction with these settings.
func Describe(settings config.Redaction) archive.Redaction {
	if settings.Strict { // It keeps no env values and no termination messages.
		return archive.Redaction{Rules: RulesVersion, AllowList: allowlist.Version}
	}
	return archive.Redaction{Rules: RulesVersion, KeepEnv: settings.KeepEnv, KeepTerminationMessages: settings.KeepTerminationMessages}
}

// MaxDepth is how deeply an object may nest. Real ones stay below 50.
const MaxDepth = 250

// TypeMeta is an object's apiVersion and kind.
type TypeMeta struct{ APIVersion, Kind string }

// Redactor rewrites objects, for one goroutine.
type Redactor struct {
	keep config.Redaction
	// strict is nil unless redaction is strict.
	strict *allowListFilter

	in      []byte
	pos     int
	out     []byte
	depth   int
	members []member
	scratch []byte
	// path is a hash of the way to the current value, and picks its slot in memos.
	path  uint32
	memos *[memoSlots]memo
	// edits counts redactions, so that embedded JSON without any stays as it was.
	edits    int
	repaired bool
}

// New returns a Redactor that spares what keep names.
func New(keep config.Redaction) *Redactor {
	r := &Redactor{keep: keep, memos: new([memoSlots]memo)}
	if keep.Strict {
		r.strict = new(allowListFilter)
	}
	return r
}

// Result is a redacted object.
type Result struct {
	// JSON is valid until the Redactor is used again.
	JSON []byte
	TypeMeta
	// Repaired says that bytes which were not UTF-8 became U+FFFD.
	Repaired bool
}

// SyntaxError never quotes the input, which is not yet redacted.
type SyntaxError struct {
	// Offset counts bytes from the start of the object.
	Offset int
	Want   string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("malformed JSON %d bytes into the object: expected %s", e.Offset, e.Want)
}

// Object redacts one JSON object. Its type is what resolveType makes of the type that
// it declares, and is written into it.
func (r *Redactor) Object(src []byte, resolveType func(declared TypeMeta) TypeMeta) (Result, error) {
	r.reset(src)
	if r.next() != '{' {
		return Result{}, r.expected("an object")
	}
	o, err := r.openObject(anywhere)
	if err != nil {
		return Result{}, err
	}
	if r.next(); r.pos < len(r.in) {
		return Result{}, r.expected("nothing after the object")
	}
	declared := TypeMeta{r.textOf(o, "apiVersion"), r.textOf(o, "kind")}
	resolved := resolveType(declared)
	if resolved.APIVersion != declared.APIVersion {
		r.setMember(&o, "apiVersion", appendQuoted(nil, resolved.APIVersion))
	}
	if resolved.Kind != declared.Kind {
		r.setMember(&o, "kind", appendQuoted(nil, resolved.Kind))
	}
	r.closeObject(o)
	result := Result{r.out, resolved, r.repaired}
	if r.strict != nil {
		result.JSON, err = r.strict.apply(r.out, resolved)
	}
	return result, err
}

func (r *Redactor) reset(src []byte) {
	*r = Redactor{keep: r.keep, strict: r.strict, in: src, out: r.out[:0], members: r.members[:0], scratch: r.scratch, memos: r.memos}
}

// nested returns a Redactor for JSON that was found inside the current object.
func (r *Redactor) nested(src []byte) *Redactor {
	return &Redactor{keep: r.keep, in: src, depth: r.depth + 1}
}

func (r *Redactor) expected(want string) error { return &SyntaxError{r.pos, want} }
