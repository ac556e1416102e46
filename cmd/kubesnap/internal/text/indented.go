package text

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/valyala/fastjson"
)

// appendIndented writes a value as kubectl does, which is as encoding/json writes it once decoded: with
// its keys in order. Going by maps took ten times as long.
func appendIndented(out []byte, v *fastjson.Value, depth int) []byte {
	const indent = "    "
	newLine := func(i, depth int) {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, '\n')
		for range depth {
			out = append(out, indent...)
		}
	}
	var count int
	var closer byte
	switch v.Type() {
	case fastjson.TypeString:
		return appendQuoted(out, v.GetStringBytes())
	case fastjson.TypeArray:
		out, count, closer = append(out, '['), len(v.GetArray()), ']'
		for i, item := range v.GetArray() {
			newLine(i, depth+1)
			out = appendIndented(out, item, depth+1)
		}
	case fastjson.TypeObject:
		members := sortedMembers(v.GetObject(), make([]member, 0, 16))
		out, count, closer = append(out, '{'), len(members), '}'
		for i, m := range members {
			newLine(i, depth+1)
			out = appendIndented(append(appendQuoted(out, m.key), ": "...), m.value, depth+1)
		}
	default:
		return v.MarshalTo(out)
	}
	if count > 0 {
		newLine(0, depth)
	}
	return append(out, closer)
}

type member struct {
	key   []byte
	value *fastjson.Value
}

// sortedMembers keeps the last of a key that is there twice.
func sortedMembers(object *fastjson.Object, members []member) []member {
	sorted := true // As stored objects are.
	object.Visit(func(key []byte, value *fastjson.Value) {
		sorted = sorted && (len(members) == 0 || bytes.Compare(members[len(members)-1].key, key) < 0)
		members = append(members, member{key, value})
	})
	if sorted {
		return members
	}
	slices.Reverse(members)
	slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
	return slices.CompactFunc(members, func(a, b member) bool { return bytes.Equal(a.key, b.key) })
}

func appendQuoted(out, text []byte) []byte {
	if slices.ContainsFunc(text, func(c byte) bool {
		return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&'
	}) {
		quoted, _ := json.Marshal(string(text)) // A string cannot fail.
		return append(out, quoted...)
	}
	return append(append(append(out, '"'), text...), '"')
}
