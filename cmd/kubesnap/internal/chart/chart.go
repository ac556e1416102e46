// Package chart draws amounts over time. The marks are SVG that stretches to any
// size and takes its colours from CSS. Words stay out of it, as labels for the page
// to place: they keep their size on a phone, and no name passes through the SVG writer.
package chart

import (
	"cmp"
	"math"
	"slices"
)

// Chart is what to draw. NaN is unknown, and is left blank.
type Chart struct {
	Axis *Axis
	Unit Unit
	// Samples index Axis.Times. Every slice of values follows them.
	Samples []int
	Layers  []Layer
	// Readings are what hovering shows.
	Readings []Reading
	Forecast *Forecast
	Notes    []Note
}

// Layer is the area from Low to High, with a line along High.
type Layer struct {
	Class string
	// Low is zero if it is nil.
	Low, High []float64
	// Name, if set, is written on the layer, if it fits.
	Name string
}

// Reading is one row of values to show on hovering.
type Reading struct {
	Name   string `json:"name"`
	Class  string `json:"class,omitempty"`
	Values Values `json:"values"`
}

// Forecast is a line into the future, within a band.
type Forecast struct {
	Times             []int64
	Low, Likely, High []float64
	// Limit is the level at which room runs out.
	Limit float64
}

// Note is text at a point. One whose Value is unknown marks a time, from above the chart.
type Note struct {
	Time        int64
	Value       float64
	Class, Text string
}

// Label is text at a place, in percent from the left and from the bottom.
type Label struct {
	X, Y        float64
	Class, Text string
}

// Anchor says which part of the text is at X, so that none hangs over an edge.
func (l Label) Anchor() string {
	switch margin := 1.1 * float64(len(l.Text)); {
	case l.X < min(margin, 50):
		return "start"
	case l.X > 100-margin:
		return "end"
	}
	return "middle"
}

// Figure is a chart, drawn.
type Figure struct {
	// SVG holds only numbers and the layers' classes.
	SVG                   string
	Dates, Levels, Labels []Label
	Hover                 Hover
	// Classes are those of the marks in the SVG.
	Classes map[string]bool
}

// Draw lays the chart out and draws its marks.
func (c *Chart) Draw() *Figure {
	levels := c.Unit.levels(c.highest())
	top := levels[len(levels)-1]
	figure := &Figure{Dates: c.Axis.dates(), Hover: c.hover(), Classes: map[string]bool{}}
	figure.SVG = c.marks(levels, figure.Classes)
	for _, level := range levels {
		figure.Levels = append(figure.Levels, Label{Y: percent(level, top), Text: c.Unit.Format(level)})
	}
	for _, layer := range c.Layers {
		if label, fits := c.name(layer, top); fits {
			figure.Labels = append(figure.Labels, label)
		}
	}
	for _, gap := range c.Axis.drawn {
		if c.Axis.percent(gap.To)-c.Axis.percent(gap.From) >= 22 {
			figure.Labels = append(figure.Labels, Label{X: c.Axis.percent((gap.From + gap.To) / 2), Y: 50, Class: "absent", Text: "no data"})
		}
	}
	for _, note := range c.Notes {
		label := Label{X: c.Axis.percent(note.Time), Y: 100, Class: note.Class, Text: note.Text}
		if !math.IsNaN(note.Value) {
			label.Y = percent(note.Value, top)
		}
		figure.Labels = append(figure.Labels, label)
	}
	return figure
}

func (c *Chart) highest() float64 {
	all := []float64{0}
	for _, layer := range c.Layers {
		all = append(all, layer.High...)
	}
	if c.Forecast != nil {
		all = append(all, c.Forecast.Likely...)
	}
	for _, note := range c.Notes {
		all = append(all, note.Value*1.12) // Its text stands above it.
	}
	return slices.MaxFunc(all, cmp.Compare) // It ranks NaN lowest.
}

func (c *Chart) time(i int) int64 { return c.Axis.Times[c.Samples[i]] }

func (l Layer) low(i int) float64 {
	if l.Low == nil {
		return 0
	}
	return l.Low[i]
}

// name puts a layer's name at its end or, if it is too thin there, where it is thickest.
func (c *Chart) name(layer Layer, top float64) (label Label, fits bool) {
	const lineHeight = 8
	best := 0.0
	for i, high := range layer.High {
		thickness := percent(high-layer.low(i), top)
		if layer.Name != "" && thickness >= lineHeight && (thickness >= best || i == len(layer.High)-1) {
			best, label = thickness, Label{X: c.Axis.percent(c.time(i)), Y: percent((high+layer.low(i))/2, top), Class: "name", Text: layer.Name}
		}
	}
	return label, best > 0
}

// runs splits a layer wherever it is unknown, and at each gap in the axis.
func (c *Chart) runs(layer Layer) []band {
	var runs []band
	open := false
	for i, high := range layer.High {
		known := !math.IsNaN(high + layer.low(i))
		if known && (!open || c.Axis.run[c.Samples[i]] != c.Axis.run[c.Samples[i-1]]) {
			runs = append(runs, nil)
		}
		open = known
		if known {
			runs[len(runs)-1] = append(runs[len(runs)-1], point{float64(c.time(i)), layer.low(i), high})
		}
	}
	return runs
}

// Stack lays each reading on those before it. Where one is unknown, all are.
func Stack(readings []Reading) []Layer {
	floor := make([]float64, len(readings[0].Values))
	for _, reading := range readings {
		for i, value := range reading.Values {
			floor[i] += 0 * value
		}
	}
	var layers []Layer
	for _, reading := range readings {
		layer := Layer{Class: reading.Class, Name: reading.Name, Low: floor, High: slices.Clone(floor)}
		for i, value := range reading.Values {
			layer.High[i] += value
		}
		layers, floor = append(layers, layer), layer.High
	}
	return layers
}
