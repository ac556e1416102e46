// Package jsonfield reads and edits a few fields of a stored object, without decoding the rest.
package jsonfield

import (
	"bytes"
	"iter"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is valid JSON, or nil for a field that is absent. One of another type than a method expects counts as empty.
type Value []byte

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// parts visits what stands directly inside an object or an array: its items, or each name and then its value.
func (v Value) parts(kind jsontext.Kind, visit func(Value) bool) {
	if jsontext.Value(v).Kind() != kind {
		return
	}
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(v), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		var part jsontext.Value
		part, err = decoder.ReadValue()
		if end := int(decoder.InputOffset()); err == nil && !visit(v[end-len(part):end:end]) {
			return
		}
	}
}

// Members yields those of an object, in their order.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		var name Value
		v.parts('{', func(part Value) bool {
			if name == nil {
				name = part
				return true
			}
			text := name.Text()
			name = nil
			return yield(text, part)
		})
	}
}

// Items returns those of an array.
func (v Value) Items() (items []Value) {
	v.parts('[', func(item Value) bool {
		items = append(items, item)
		return true
	})
	return items
}

// At follows a path of member names. It returns nil for null too.
func (v Value) At(path ...string) Value {
	if len(path) == 0 && string(v) != "null" {
		return v
	}
	var name, found Value
	v.parts('{', func(part Value) bool {
		switch {
		case name == nil:
			name = part
		case name.isText(path[0]):
			found = part.At(path[1:]...)
			return false
		default:
			name = nil
		}
		return true
	})
	return found
}

// isText compares a string without making a copy of it, unless it has escapes.
func (v Value) isText(text string) bool {
	if bytes.IndexByte(v, '\\') >= 0 {
		return v.Text() == text
	}
	return string(v[1:len(v)-1]) == text
}

// Text takes a value that YAML left unquoted as text too, as the tables do.
func (v Value) Text() string {
	if text, err := jsontext.AppendUnquote(make([]byte, 0, 64), v); err == nil {
		return string(text)
	}
	return string(v.At())
}

// Texts returns an object of labels or the like.
func (v Value) Texts() map[string]string {
	texts := map[string]string{}
	for name, member := range v.Members() {
		texts[name] = member.Text()
	}
	return texts
}

// Quote returns text as a Value.
func Quote(text string) Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // Bytes that are not UTF-8 are replaced.
	return quoted
}

// Edit returns an object with each member as change returns it. Nil leaves the member out.
func (v Value) Edit(change func(name string, member Value) Value) Value {
	edited := append(make(Value, 0, len(v)), '{')
	for name, member := range v.Members() {
		member = change(name, member)
		if member == nil {
			continue
		}
		if len(edited) > 1 {
			edited = append(edited, ',')
		}
		edited = append(append(append(edited, Quote(name)...), ':'), member...)
	}
	return append(edited, '}')
}

// Replace returns an object with another value at a path that it has. Nil removes the field.
func (v Value) Replace(value Value, path ...string) Value {
	return v.Edit(func(name string, member Value) Value {
		switch {
		case name != path[0]:
			return member
		case len(path) > 1:
			return member.Replace(value, path[1:]...)
		}
		return value
	})
}
