package change

import (
	"fmt"
	"testing"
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
		if got := fmt.Sprint(Fields("", []byte(c.before), []byte(c.after))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestSteps(t *testing.T) {
	spec := func(containers string) []Container {
		return Containers([]byte(`{"jobTemplate":{"spec":{"template":{"spec":{"containers":[` + containers + `]}}}}}`))
	}
	for _, c := range []struct{ before, after, want string }{
		{`{"name":"a","resources":{"requests":{"memory":"1Gi"}}}`, `{"name":"a","resources":{"requests":{"memory":"1024Mi"}}}`, "[]"},
		{`{"name":"a","resources":{"limits":{"cpu":"1"}}}`, `{"name":"a","resources":{"limits":{"cpu":"2"}}}`, "[CPU 1 -> 2]"},
		{`{"name":"a"},{"name":"b","resources":{"requests":{"cpu":"1"}}}`, `{"name":"a"},{"name":"b","resources":{"requests":{"cpu":"1"},"limits":{"cpu":"2"}}}`, "[b CPU limit none -> 2]"},
		{`{"name":"a","image":"one.example/a:1"}`, `{"name":"a","image":"two.example/a:1"},{"name":"b"}`, "[one.example/a:1 -> two.example/a:1 container b added]"},
	} {
		if got := fmt.Sprint(Steps(spec(c.before), spec(c.after))); got != c.want {
			t.Errorf("%s to %s: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}
