package compare

import (
	"fmt"
	"testing"

	"k8s.io/utils/ptr"

	"kubesnap/internal/archive"
)

func TestFields(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"heartbeats", `{"metadata":{"resourceVersion":"1"},"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":"a"}],"images":[1]}}`,
			`{"metadata":{"resourceVersion":"2"},"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":"b"}],"images":[2]}}`, "[]"},
		{"items go by name", `{"c":[{"name":"a","x":1}]}`, `{"c":[{"name":"b"},{"name":"a","x":2}]}`, `[c[a].x: 1 -> 2 c[b]: (unset) -> {"name":"b"}]`},
		{"items with one name", `{"c":[{"key":"a"},{"key":"a"}]}`, `{"c":[{"key":"a"}]}`, `[c: [{"key":"a"},{"key":"a"}] -> [{"key":"a"}]]`},
		{"a new map", `{}`, `{"labels":{"a":"<b>"}}`, "[labels.a: (unset) -> <b>]"},
		{"a plain list", `{"args":["a"]}`, `{"args":["a","b"]}`, `[args: ["a"] -> ["a","b"]]`},
		{"large numbers", `{"n":9007199254740992}`, `{"n":9007199254740993}`, "[n: 9007199254740992 -> 9007199254740993]"},
	} {
		var fields []string
		for _, f := range changedFields("", []byte(c.before), []byte(c.after)) {
			fields = append(fields, f.Path+": "+ptr.Deref(f.Before, "(unset)")+" -> "+ptr.Deref(f.After, "(unset)"))
		}
		if got := fmt.Sprint(fields); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestNewRulesOfRedactionAreNoChange(t *testing.T) {
	before, after := `{"a":"amqp://shop:[redacted]@queue","b":"--id=b2mc3nd4pf5q -v=1"}`, `{"a":"amqp://[redacted]@queue","b":"--id=[redacted] -v=2"}`
	fields := comparableFields(changedFields("spec", []byte(before), []byte(after)), archive.Redaction{Rules: 1}, archive.Redaction{Rules: 2})
	if len(fields) != 1 || fields[0].Path != "spec.b" {
		t.Errorf("changed: %+v, want only spec.b", fields)
	}
}
