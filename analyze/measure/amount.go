// Package measure says what the answers measure: amounts that may be unknown, of
// resources, in groups.
package measure

import (
	"math"
	"strconv"

	"kubesnap/internal/human"
)

// Amount is cores, bytes, devices or pods. An unknown one is NaN, so that
// whatever is computed from it is unknown too.
type Amount float64

// Unknown stands for what a snapshot cannot tell.
var Unknown = Amount(math.NaN())

// Known reports whether the amount is a number.
func (a Amount) Known() bool { return !math.IsNaN(float64(a)) }

// If returns the amount if known is true, else Unknown.
func (a Amount) If(known bool) Amount {
	if !known {
		return Unknown
	}
	return a
}

// MarshalJSON writes null for Unknown.
func (a Amount) MarshalJSON() ([]byte, error) {
	if !a.Known() {
		return []byte("null"), nil
	}
	return []byte(human.Number(float64(a))), nil
}

// UnmarshalJSON takes null for unknown.
func (a *Amount) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		*a = Unknown
		return nil
	}
	number, err := strconv.ParseFloat(string(text), 64)
	*a = Amount(number)
	return err
}
