package schema

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/valyala/fastjson"
)

// reject records that the field is not what it should be. The first fault stands.
func (f field) reject(want string) {
	if f.in.fault != nil {
		return
	}
	where, got := f.key, "a list"
	switch f.json.Type() {
	case fastjson.TypeObject:
		got = "an object"
	case fastjson.TypeArray:
	default:
		got = fmt.Sprintf("%.60s", appendJSON(nil, f.json))
	}
	// The parser shares one true and one false, so those cannot be searched for.
	if got != "true" && got != "false" {
		if path, found := pathTo(f.in.json, f.json); found && path != "" {
			where = path[1:]
		}
	}
	f.in.fault = fmt.Errorf("%s is %s, not %s", where, got, want)
}

func pathTo(from, target *fastjson.Value) (path string, found bool) {
	if from == target {
		return "", true
	}
	for i, item := range from.GetArray() {
		if rest, ok := pathTo(item, target); ok {
			return "[" + strconv.Itoa(i) + "]" + rest, true
		}
	}
	from.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		if rest, ok := pathTo(value, target); ok && !found {
			path, found = "."+string(key)+rest, true
		}
	})
	return path, found
}

// appendJSON stands in for Value.MarshalTo, which quotes strings as Go does,
// not as JSON does, once they have been read.
func appendJSON(out []byte, value *fastjson.Value) []byte {
	quote := func(s []byte) {
		quoted, _ := json.Marshal(string(s))
		out = append(out, quoted...)
	}
	separate := func() {
		if last := out[len(out)-1]; last != '{' && last != '[' {
			out = append(out, ',')
		}
	}
	switch value.Type() {
	case fastjson.TypeString:
		quote(value.GetStringBytes())
	case fastjson.TypeArray:
		out = append(out, '[')
		for _, item := range value.GetArray() {
			separate()
			out = appendJSON(out, item)
		}
		out = append(out, ']')
	case fastjson.TypeObject:
		out = append(out, '{')
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			separate()
			quote(key)
			out = appendJSON(append(out, ':'), member)
		})
		out = append(out, '}')
	default:
		out = value.MarshalTo(out)
	}
	return out
}
