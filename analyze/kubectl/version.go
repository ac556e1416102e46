package kubectl

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/valyala/fastjson"

	"kubesnap/analyze/snapshot"
)

// InVersion returns an object as one of the version that its kind is served in. An event is converted.
// Anything else comes from a group that Kubernetes has retired, and is only given the new name.
func InVersion(o snapshot.Object, apiVersion string) []byte {
	if o.APIVersion == apiVersion {
		return o.JSON
	}
	if o.Kind.String() == "Event" {
		if event, err := decodeEvent(o.JSON); err == nil {
			event.APIVersion = apiVersion
			text, _ := json.Marshal(event)
			return text
		}
	}
	parsed, err := fastjson.ParseBytes(o.JSON)
	if err != nil {
		return o.JSON
	}
	parsed.Set("apiVersion", new(fastjson.Arena).NewString(apiVersion))
	return AppendJSON(nil, parsed)
}

// AppendJSON is MarshalTo, which would write a control character in a key as Go does.
func AppendJSON(text []byte, value *fastjson.Value) []byte {
	switch value.Type() {
	case fastjson.TypeString:
		text, _ = jsontext.AppendQuote(text, value.GetStringBytes())
		return text
	case fastjson.TypeObject:
		text = append(text, '{')
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			text, _ = jsontext.AppendQuote(text, key)
			text = append(AppendJSON(append(text, ':'), member), ',')
		})
		return closeWith(text, '}')
	case fastjson.TypeArray:
		text = append(text, '[')
		for _, item := range value.GetArray() {
			text = append(AppendJSON(text, item), ',')
		}
		return closeWith(text, ']')
	}
	return value.MarshalTo(text)
}

func closeWith(text []byte, bracket byte) []byte {
	if text[len(text)-1] == ',' {
		text = text[:len(text)-1]
	}
	return append(text, bracket)
}
