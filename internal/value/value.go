// Package value holds what a SQL result is made of, and spells it as text and JSON.
//
// A value is nil, a bool, an int64, a float64, a string, a json.Number (exact
// digits), a json.RawMessage, a []any or an Object.
package value

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"kubesnap/internal/lists"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"kubesnap/internal/human"
)

// Object is a map or struct whose members keep their order.
type Object []Member

// Member is one entry of an Object.
type Member struct {
	Name  string
	Value any
}

// Add appends a member.
func (o *Object) Add(name string, value any) { *o = append(*o, Member{name, value}) }

// Names returns those of the members.
func (o Object) Names() []string { return lists.Map(o, func(m Member) string { return m.Name }) }

// Values returns those of the members.
func (o Object) Values() []any { return lists.Map(o, func(m Member) any { return m.Value }) }

// MarshalJSONTo writes the members in their order.
func (o Object) MarshalJSONTo(encoder *jsontext.Encoder) error {
	err := encoder.WriteToken(jsontext.BeginObject)
	for _, member := range o {
		err = cmp.Or(err, encoder.WriteToken(jsontext.String(member.Name)), jsonv2.MarshalEncode(encoder, &member.Value))
	}
	return cmp.Or(err, encoder.WriteToken(jsontext.EndObject))
}

var lenient = jsonv2.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

var options = jsonv2.JoinOptions(lenient, jsontext.PreserveRawStrings(true), jsonv2.Deterministic(true), jsonv2.WithMarshalers(jsonv2.JoinMarshalers(
	jsonv2.MarshalToFunc(func(encoder *jsontext.Encoder, number float64) error {
		if math.IsNaN(number) || math.IsInf(number, 0) { // JSON has no such numbers, and null would hide them.
			return encoder.WriteToken(jsontext.String(floatText(number)))
		}
		return encoder.WriteValue(jsontext.Value(floatText(number)))
	}),
	jsonv2.MarshalFunc(func(number json.Number) ([]byte, error) { return []byte(number), nil }),
	jsonv2.MarshalFunc(func(raw json.RawMessage) ([]byte, error) {
		if !jsontext.Value(raw).IsValid(lenient) { // DuckDB's JSON may hold NaN, or trailing commas.
			return jsonv2.Marshal(string(raw), lenient)
		}
		return raw, nil
	}),
)))

// steersTerminal matches the characters that JSON allows bare, and terminals obey.
var steersTerminal = regexp.MustCompile(`[\x{7f}-\x{9f}]`)

// JSON spells any Go value. One that has no JSON becomes the text that fmt gives it.
func JSON(value any) []byte {
	text, err := jsonv2.Marshal(value, options)
	if err != nil {
		return JSON(fmt.Sprint(value))
	}
	if bytes.IndexByte(text, 0x7f) < 0 && bytes.IndexByte(text, 0xc2) < 0 {
		return text
	}
	return steersTerminal.ReplaceAllFunc(text, func(r []byte) []byte { return fmt.Appendf(nil, `\u%04x`, r[len(r)-1]) })
}

// Text returns a value as a flat format holds it: "" for NULL, JSON for what is nested.
func Text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		return floatText(value)
	case encoding.TextMarshaler:
		text, _ := value.MarshalText()
		return string(text)
	}
	return string(JSON(value))
}

func floatText(value float64) string {
	switch {
	case math.IsInf(value, 1):
		return "Infinity"
	case math.IsInf(value, -1):
		return "-Infinity"
	}
	return human.Number(value)
}

// Of turns any Go value into one of the listed types, by way of its JSON.
func Of(value any) any {
	switch value.(type) {
	case nil, bool, int64, float64, string, json.Number, json.RawMessage, []any, Object:
		return value
	}
	return Decode(JSON(value))
}

// Decode keeps the order of members and the digits of numbers. What is not JSON
// comes back as text.
func Decode(text []byte) any {
	if !jsontext.Value(text).IsValid(lenient) {
		return string(text)
	}
	return decodeValid(jsontext.NewDecoder(bytes.NewBuffer(text), lenient))
}

func decodeValid(decoder *jsontext.Decoder) any {
	token, _ := decoder.ReadToken()
	switch token.Kind() {
	case 'n':
		return nil
	case '"':
		return token.String()
	case '0':
		return json.Number(token.String())
	case '[':
		list := []any{}
		for decoder.PeekKind() != ']' {
			list = append(list, decodeValid(decoder))
		}
		_, _ = decoder.ReadToken()
		return list
	case '{':
		object := Object{}
		for decoder.PeekKind() != '}' {
			object.Add(Text(decodeValid(decoder)), decodeValid(decoder))
		}
		_, _ = decoder.ReadToken()
		return object
	}
	return token.Bool()
}
