package custom

import (
	"bytes"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// parts names the members of an object that some expression can reach. A nil
// parts is the whole value. Skipping the rest is what makes decoding cheap.
type parts map[string]parts

// with returns p extended by everything under path.
func (p parts) with(path []string) parts {
	if p == nil || len(path) == 0 {
		return nil
	}
	below, known := p[path[0]]
	if !known {
		below = parts{}
	}
	p[path[0]] = below.with(path[1:])
	return p
}

// bigInteger holds the digits of an integer that a float64 might round.
type bigInteger string

func (b bigInteger) MarshalJSON() ([]byte, error) { return []byte(b), nil }

const maxExactInteger = 1<<53 - 1

// decoder builds the untyped values that JMESPath works on.
type decoder struct {
	json jsontext.Decoder
	// sawBig says that some value decoded so far holds a bigInteger.
	sawBig bool
}

func (d *decoder) decode(text []byte, want parts) (any, error) {
	d.json.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return d.value(want)
}

func (d *decoder) value(want parts) (any, error) {
	token, err := d.json.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return d.object(want)
	case '[':
		return d.list()
	case '"':
		return token.String(), nil
	case '0':
		return d.number(token.String()), nil
	case 'n':
		return nil, nil
	}
	return token.Bool(), nil
}

func (d *decoder) object(want parts) (any, error) {
	members := map[string]any{}
	for {
		token, err := d.json.ReadToken()
		if err != nil || token.Kind() == '}' {
			return members, err
		}
		name := token.String()
		if below, wanted := want[name]; wanted || want == nil {
			members[name], err = d.value(below)
		} else {
			_, err = d.json.ReadValue()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (d *decoder) list() (any, error) {
	elements := []any{}
	for d.json.PeekKind() != ']' {
		element, err := d.value(nil)
		if err != nil {
			return nil, err
		}
		elements = append(elements, element)
	}
	_, err := d.json.ReadToken()
	return elements, err
}

func (d *decoder) number(text string) any {
	number, _ := strconv.ParseFloat(text, 64) // Out of range is infinite, which no type accepts.
	if math.Abs(number) > maxExactInteger && !bytes.ContainsAny([]byte(text), ".eE") {
		d.sawBig = true
		return bigInteger(text)
	}
	return number
}

// clone copies a value, passing what is neither map nor list through leaf.
func clone(value any, leaf func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[name] = clone(member, leaf)
		}
		return members
	case []any:
		elements := make([]any, len(value))
		for i, element := range value {
			elements[i] = clone(element, leaf)
		}
		return elements
	}
	return leaf(value)
}

func rounded(value any) any {
	if digits, big := value.(bigInteger); big {
		number, _ := strconv.ParseFloat(string(digits), 64)
		return number
	}
	return value
}
