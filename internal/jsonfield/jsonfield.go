package jsonfield

import "github.com/valyala/fastjson"

// Text takes a value that YAML left unquoted as text too, as the tables do.
func Text(value *fastjson.Value) string {
	switch {
	case value == nil || value.Type() == fastjson.TypeNull:
		return ""
	case value.Type() == fastjson.TypeString:
		return string(value.GetStringBytes())
	}
	return value.String()
}
