package redact

import (
	"github.com/valyala/fastjson"

	"kubesnap/internal/allowlist"
	"kubesnap/schema"
)

// allowListFilter is strict redaction. It runs after the other rules, since only
// then is an object's kind known, and so what it keeps has been through them too.
type allowListFilter struct {
	parser fastjson.Parser
	out    []byte
}

// apply returns JSON that is valid until the next call.
func (f *allowListFilter) apply(redacted []byte, of TypeMeta) ([]byte, error) {
	object, err := f.parser.ParseBytes(redacted)
	if err != nil {
		// The library's message would quote the object.
		return nil, &SyntaxError{Want: "JSON that strict redaction can read"}
	}
	fields, _ := allowlist.ForKind(schema.KindOf(of.APIVersion, of.Kind).String())
	f.out = appendAllowed(f.out[:0], object, fields)
	return f.out, nil
}

// appendAllowed keeps the type of a value that has the wrong one, so that a
// malformed object is refused as it would be otherwise.
func appendAllowed(out []byte, value *fastjson.Value, fields allowlist.Fields) []byte {
	switch value.Type() {
	case fastjson.TypeObject:
		out = append(out, '{')
		objectType := string(value.GetStringBytes("type"))
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			if below, kept := fields.Member(string(key), objectType); kept {
				out = append(appendQuoted(out, string(key)), ':')
				out = append(appendAllowed(out, member, below), ',')
			}
		})
		return closeWith(out, '}')
	case fastjson.TypeArray:
		out = append(out, '[')
		for _, element := range value.GetArray() {
			out = append(appendAllowed(out, element, fields), ',')
		}
		return closeWith(out, ']')
	case fastjson.TypeString:
		text := string(value.GetStringBytes())
		if fields != nil && text != "" {
			text = allowedOfEmbeddedJSON(text, fields)
		}
		return appendQuoted(out, text)
	default:
		return value.MarshalTo(out)
	}
}

func allowedOfEmbeddedJSON(text string, fields allowlist.Fields) string {
	embedded, err := fastjson.Parse(text)
	if err != nil {
		return Mask
	}
	return string(appendAllowed(nil, embedded, fields))
}
