package schema

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"
)

// field is a place in an object's JSON. Reading an absent or null field gives
// the zero value or NULL. Reading one of the wrong type records a fault, which
// fails the object: a wrong number is worse than none.
type field struct {
	document *document
	// node is 0 for a field that is absent.
	node int32
	in   *object
}

func (f field) self() field { return f }

func (f field) present() bool { return f.node != 0 }

func (f field) json() []byte { return f.document.value(f.node) }

func (f field) child(node int32) field {
	if node != 0 && f.document.opener(node) == 'n' {
		node = 0
	}
	return field{f.document, node, f.in}
}

func (f field) at(keys ...string) field {
	for _, key := range keys {
		if !f.present() || f.document.opener(f.node) != '{' { // Spares a call in the hottest loop of an import.
			f.is('{', "an object")
			return field{in: f.in}
		}
		f = f.child(f.document.member(f.node, key))
	}
	return f
}

// or returns the first field that is present.
func (f field) or(other field) field {
	if f.present() {
		return f
	}
	return other
}

func (f field) is(opener byte, described string) bool {
	if f.present() && f.document.opener(f.node) != opener {
		f.reject(described)
		return false
	}
	return f.present()
}

// reject records that the field is not what it should be. The first fault stands.
func (f field) reject(want string) {
	if f.in.fault != nil {
		return
	}
	where := strings.TrimPrefix(f.document.pathTo(f.node), ".")
	if f.document != f.in.document {
		where = "the JSON of an annotation " + where
	}
	got := map[byte]string{'{': "an object", '[': "a list"}[f.document.opener(f.node)]
	f.in.fault = fmt.Errorf("%s is %.60s, not %s", strings.TrimSpace(where), cmp.Or(got, string(f.json())), want)
}

func (f field) items() iter.Seq[field] {
	return func(yield func(field) bool) {
		if !f.is('[', "a list") {
			return
		}
		for item := range f.document.children(f.node) {
			if !yield(f.child(item)) {
				return
			}
		}
	}
}

func (f field) length() (n int) {
	for range f.items() {
		n++
	}
	return n
}

func (f field) isList() bool { return f.present() && f.document.opener(f.node) == '[' }

func (f field) first() field {
	for item := range f.items() {
		return item
	}
	return field{in: f.in}
}

// find returns the first item of a list whose key has that value.
func (f field) find(key, value string) field {
	for item := range f.items() {
		if item.at(key).equals(value) {
			return item
		}
	}
	return field{in: f.in}
}

func (f field) eachEntry(visit func(key string, value field)) {
	if f.is('{', "an object") {
		for member := range f.document.children(f.node) {
			visit(string(unescape(f.document.key(member))), f.child(member))
		}
	}
}

// bytes returns a scalar as it was written: hand-written files leave label
// values and quantities unquoted.
func (f field) bytes() []byte {
	if !f.present() {
		return nil
	}
	switch written := f.json(); written[0] {
	case '"':
		return unescape(written[1 : len(written)-1])
	case '{', '[':
		f.reject("text")
		return nil
	default:
		return written
	}
}

func (f field) string() string { return string(f.bytes()) }

func (f field) equals(s string) bool { return string(f.bytes()) == s }

func (f field) strings() []string {
	var list []string
	for item := range f.items() {
		list = append(list, item.string())
	}
	return list
}

// pairs returns a map's keys and values in turn.
func (f field) pairs() []string {
	pairs := make([]string, 0, 16)
	f.eachEntry(func(key string, value field) { pairs = append(pairs, key, value.string()) })
	return pairs
}

func (f field) isTrue() bool {
	switch string(f.bytes()) {
	case "true", "True":
		return true
	case "", "false", "False":
	default:
		f.reject("true or false")
	}
	return false
}

func (f field) text() Value { return optionalText(f.string()) }

func (f field) flag() Value { return flag(f.isTrue()) }

func (f field) integer() Value {
	value := f.bigInt()
	if value.isNull() {
		return null
	}
	if value.Int < math.MinInt32 || value.Int > math.MaxInt32 {
		f.reject("a 32-bit whole number")
	}
	return integer(value.Int)
}

// count is for the numbers that the API omits when they are zero.
func (f field) count() Value { return f.integer().or(integer(0)) }

func (f field) bigInt() Value {
	if !f.present() {
		return null
	}
	// Tools that pass numbers through floats write 3 as 3.0.
	n, err := strconv.ParseFloat(f.string(), 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) > 1<<53 {
		f.reject("a whole number")
		return null
	}
	return bigInt(int64(n))
}

func (f field) time() Value {
	written := f.bytes()
	if len(written) == 0 {
		return null
	}
	moment, ok := parseTime(written)
	if !ok {
		f.reject("an RFC 3339 time")
	}
	if moment.IsZero() {
		return null
	}
	return bigInt(moment.Unix())
}

func parseTime(written []byte) (time.Time, bool) {
	var moment time.Time
	if len(written) == 0 || moment.UnmarshalText(written) == nil {
		return moment, true
	}
	// YAML libraries write times back with a space for the T.
	moment, err := time.Parse("2006-01-02 15:04:05Z07:00", string(written))
	return moment, err == nil
}

func (f field) textList() Value {
	if list := f.strings(); len(list) > 0 {
		return Value{Type: TextList, List: list}
	}
	return null
}

// textOfEach returns what each item of a list has at a path, if anything.
func (f field) textOfEach(keys ...string) Value {
	texts := Value{Type: TextList}
	for item := range f.items() {
		if found := item.at(keys...); found.present() {
			texts.List = append(texts.List, found.string())
		}
	}
	return texts
}

func (f field) textMap() Value { return textMap(f.pairs()) }

// raw returns the field as JSON.
func (f field) raw() Value {
	if !f.present() {
		return null
	}
	return Value{Type: JSON, Text: string(f.json())}
}
