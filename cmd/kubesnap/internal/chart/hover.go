package chart

import (
	"encoding/json"
	"math"

	"kubesnap/analyze/measure"
	"kubesnap/internal/lists"
)

// Hover is what the page's script needs to give the values under the pointer.
type Hover struct {
	From  int64      `json:"from"`
	To    int64      `json:"to"`
	Bytes bool       `json:"bytes,omitempty"`
	Gaps  [][2]int64 `json:"gaps,omitempty"`
	Past  Table      `json:"past"`
	Ahead *Table     `json:"ahead,omitempty"`
}

// Table has readings at some times.
type Table struct {
	Times    []int64   `json:"times"`
	Readings []Reading `json:"readings"`
}

// Values are null in JSON where they are unknown.
type Values []float64

// MarshalJSON writes the numbers as every other output does.
func (v Values) MarshalJSON() ([]byte, error) {
	return json.Marshal(lists.Map(v, func(value float64) measure.Amount { return measure.Amount(value) }))
}

func (c *Chart) hover() Hover {
	hover := Hover{From: c.Axis.From, To: c.Axis.To, Bytes: c.Unit.Bytes}
	hover.Past = Table{lists.Map(c.Samples, func(sample int) int64 { return c.Axis.Times[sample] }), c.Readings}
	hover.Gaps = lists.Map(c.Axis.drawn, func(gap Span) [2]int64 { return [2]int64{gap.From, gap.To} })
	if f := c.Forecast; f != nil {
		// The forecast's first point is at the time of a sample, which answers for itself.
		rounded := func(values []float64) Values {
			return lists.Map(values[1:], func(value float64) float64 { return math.Round(value*100) / 100 })
		}
		hover.Ahead = &Table{f.Times[1:], []Reading{
			{Name: "High", Values: rounded(f.High)}, {Name: "Likely", Class: "forecast", Values: rounded(f.Likely)}, {Name: "Low", Values: rounded(f.Low)},
		}}
	}
	return hover
}
