package chart

import (
	"math"
	"slices"

	"kubesnap/internal/human"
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
	text := []byte{'['}
	for i, value := range v {
		if i > 0 {
			text = append(text, ',')
		}
		if math.IsNaN(value) {
			text = append(text, "null"...)
		} else {
			text = append(text, human.Number(value)...)
		}
	}
	return append(text, ']'), nil
}

func (c *Chart) hover() Hover {
	hover := Hover{From: c.Axis.From, To: c.Axis.To, Bytes: c.Unit.Bytes, Past: Table{Readings: c.Readings}}
	for i := range c.Samples {
		hover.Past.Times = append(hover.Past.Times, c.time(i))
	}
	for _, gap := range c.Axis.drawn {
		hover.Gaps = append(hover.Gaps, [2]int64{gap.From, gap.To})
	}
	if f := c.Forecast; f != nil {
		// The forecast's first point is at the time of a sample, which answers for itself.
		rounded := func(values []float64) Values {
			values = slices.Clone(values[1:])
			for i, value := range values {
				values[i] = math.Round(value*100) / 100
			}
			return values
		}
		hover.Ahead = &Table{f.Times[1:], []Reading{
			{Name: "High", Values: rounded(f.High)}, {Name: "Likely", Class: "forecast", Values: rounded(f.Likely)}, {Name: "Low", Values: rounded(f.Low)},
		}}
	}
	return hover
}
