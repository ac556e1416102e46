package schema

import "slices"

// Value is one cell. Type says which field holds it, and is empty for NULL.
type Value struct {
	Type   Type
	Int    int64
	Double float64
	Text   string
	// List holds a list's elements, or a map's keys and values in turn.
	List []string
}

// Row holds a value for each of a table's columns.
type Row []Value

// Emit receives a row, which is valid only during the call.
type Emit func(*Table, Row)

var null Value

func (v Value) isNull() bool { return v.Type == "" }

// or returns the first value that is not NULL.
func (v Value) or(others ...Value) Value {
	if i := slices.IndexFunc(others, func(o Value) bool { return !o.isNull() }); v.isNull() && i >= 0 {
		return others[i]
	}
	return v
}

func text(s string) Value { return Value{Type: Text, Text: s} }

// optionalText makes "" NULL. The API omits empty strings, so the two mean the
// same, and dumps of one cluster must agree whichever they hold.
func optionalText(s string) Value {
	if s == "" {
		return null
	}
	return text(s)
}

func integer(n int64) Value { return Value{Type: Integer, Int: n} }

func bigInt(n int64) Value { return Value{Type: BigInt, Int: n} }

func double(f float64) Value { return Value{Type: Double, Double: f} }

func flag(set bool) Value {
	if set {
		return integer(1)
	}
	return integer(0)
}

func textMap(pairs []string) Value { return Value{Type: TextMap, List: pairs} }

// lookup finds a key among alternating keys and values.
func lookup(pairs []string, key string) (string, bool) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i] == key {
			return pairs[i+1], true
		}
	}
	return "", false
}
