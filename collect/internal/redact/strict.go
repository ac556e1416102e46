package redact

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"kubesnap/internal/allowlist"
	"kubesnap/schema"
)

// onlyAllowed is strict redaction. It runs after the other rules, so what it keeps has been through them too.
func onlyAllowed(redacted []byte, of TypeMeta) ([]byte, error) {
	fields, _ := allowlist.ForKind(schema.KindOf(of.APIVersion, of.Kind).String())
	allowed, err := appendAllowed(make([]byte, 0, len(redacted)), jsontext.NewDecoder(bytes.NewBuffer(redacted), jsontext.AllowDuplicateNames(true)), fields)
	if err != nil { // The library's message would quote the object.
		return nil, &SyntaxError{Want: "JSON that strict redaction can read"}
	}
	return allowed, nil
}

// appendAllowed keeps the type of a value that has the wrong one, so that a
// malformed object is refused as it would be otherwise.
func appendAllowed(out []byte, in *jsontext.Decoder, fields allowlist.Fields) (_ []byte, err error) {
	opener := in.PeekKind()
	if opener != '{' && opener != '[' {
		value, err := in.ReadValue()
		if opener != '"' || fields == nil || string(value) == `""` {
			return append(out, value...), err
		}
		embedded, embeddedErr := appendAllowed(nil, jsontext.NewDecoder(bytes.NewBufferString(unquote(value))), fields)
		if embeddedErr != nil {
			return append(out, quotedMask...), err
		}
		return appendQuoted(out, string(embedded)), err
	}
	_, err = in.ReadToken()
	out = append(out, byte(opener))
	closer := opener + 2
	if opener == '{' {
		out, err = appendAllowedMembers(out, in, fields)
	}
	for err == nil && in.PeekKind() != closer {
		out, err = appendAllowed(out, in, fields)
		out = append(out, ',')
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return closeWith(out, byte(closer)), err
}

func appendAllowedMembers(out []byte, in *jsontext.Decoder, fields allowlist.Fields) ([]byte, error) {
	// A condition's message comes before the type that decides whether it is kept.
	var messageStart, messageEnd int
	var objectType string
	for in.PeekKind() == '"' {
		token, err := in.ReadToken()
		if err != nil {
			return out, err
		}
		key, start := token.String(), len(out)
		below, kept := fields.Member(key)
		if !kept && key != "message" {
			err = in.SkipValue()
		} else {
			out, err = appendAllowed(append(appendQuoted(out, key), ':'), in, below)
			out = append(out, ',')
		}
		switch {
		case err != nil:
			return out, err
		case !kept && key == "message":
			messageStart, messageEnd = start, len(out)
		case kept && key == "type":
			objectType = unquoted(out[start+len(`"type":`) : len(out)-1])
		}
	}
	if _, kept := fields["message if type is "+objectType]; !kept {
		out = slices.Delete(out, messageStart, messageEnd)
	}
	return out, nil
}
