package schema

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

// tree rebuilds a value from the index, in the standard library's form.
func (d *document) tree(at int32) any {
	switch value := d.value(at); value[0] {
	case '{':
		members := map[string]any{}
		for member := range d.children(at) {
			members[string(unescape(d.key(member)))] = d.tree(member)
		}
		return members
	case '[':
		items := []any{}
		for item := range d.children(at) {
			items = append(items, d.tree(item))
		}
		return items
	case '"':
		return string(unescape(value[1 : len(value)-1]))
	case 'n':
		return nil
	case 't', 'f':
		return value[0] == 't'
	default:
		return json.Number(value)
	}
}

func FuzzDocument(f *testing.F) {
	for _, seed := range []string{
		`{"a":{"b":[1,-2.5e3,true,null,{},[],["x"]]},"c":""}`, `{"q\"":"\\","r":"\\\":","s":"}],:"}`, `[ "a" , { "b" : false } ]`, `"`, `]`, `{"a":`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		_, _ = new(Extractor).Extract(text, func(*Table, Row) {})
		text = bytes.ToValidUTF8(text, nil)
		d := parseDocument(text)
		if (d != nil) != json.Valid(text) {
			t.Fatalf("parsed = %v, but the standard library says valid = %v", d != nil, json.Valid(text))
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if d != nil && (decoder.Decode(&want) != nil || !reflect.DeepEqual(d.tree(root), want)) {
			t.Fatalf("read as %v, want %v", d.tree(root), want)
		}
	})
}
