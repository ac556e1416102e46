package html

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"kubesnap/analyze/landmark"
	"kubesnap/analyze/snapshot"
	"kubesnap/cmd/kubesnap/internal/chart"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/human"
)

// MarksPath is where the time bar's script gets the marks, for the page whose path is in BarPage.
const MarksPath = "/marks"

// The time bar's parameters. barZoom names a zoom, and barFrom is the first of two times to compare.
const (
	barPrefix = "bar."
	barZoom   = barPrefix + "zoom"
	barFrom   = barPrefix + "from"
	BarPage   = barPrefix + "path"
)

const toTheSecond = "2006-01-02 15:04:05"

// zoom is how many seconds the time bar spans, and how many a step takes in a recording.
type zoom struct {
	name       string
	span, step int64
}

var zooms = []zoom{
	{"90d", 90 * 86400, 86400}, {"30d", 30 * 86400, 6 * 3600}, {"7d", 7 * 86400, 3600},
	{"1d", 86400, 600}, {"2h", 7200, 60}, {"20m", 1200, 10}, {"2m", 120, 1},
}

// TimeBar shows which moments the archive knows, and leads to them.
type TimeBar struct {
	Extent *landmark.Extent
	place  Place
	// Window is the time that it spans, and Time where its handle is.
	Window landmark.Span
	Time   int64

	// Moment is the page's time, and Kind what the archive has there. Caveat explains a time in a gap.
	Moment, Kind, Caveat string
	// These are addresses, or "" where there is nowhere to go.
	Oldest, Earlier, Later, Newest string
	Zooms                          []Link
	// Stops are the moments that the handle can rest on: those in the window, and one beyond each end.
	Stops []int64

	// Snapshots is an SVG path. Gaps lie between snapshots, and Lost within what is Recorded.
	Snapshots                    string
	Recorded, Gaps, Lost, Chosen []stretch
	Dates                        []chart.Label
	// Kept is what the form for typing a time keeps of the page.
	Kept []field

	// From is the first of two times to compare, or 0, and FromText says it.
	From     int64
	FromText string
	// Compare chooses the page's time as that first one, Changes shows the comparison, and Cancel gives it up.
	Compare, Changes, Cancel string

	// Marks is nil until they are known, and MarksAddress gives them.
	Marks        *timeMarks
	MarksAddress string
}

// stretch is a part of the time bar, in percent.
type stretch struct {
	Left, Width float64
	Title       string
}

// NewTimeBar takes the time that the URL asked for, or 0, and the marks if they are known.
func NewTimeBar(place Place, extent *landmark.Extent, asked int64, marks *landmark.Result) *TimeBar {
	whole := extent.Whole()
	b := &TimeBar{Extent: extent, place: place, Time: cmp.Or(place.Time, whole.End), Kept: place.leavingTime().fieldsBut()}
	step := b.chooseWindow(whole)
	margin := landmark.Span{Start: b.Window.Start - step, End: b.Window.End + step}
	b.link(extent.Stops(margin, step), max(asked, b.Time))
	b.draw()
	b.describe(asked)
	b.offerComparison()
	other := place
	other.Path = MarksPath
	b.MarksAddress = other.With(BarPage, place.Path)
	return b.WithMarks(marks)
}

// chooseWindow returns the step of the zoom. The window stays put until the time comes within a quarter of its edge.
func (b *TimeBar) chooseWindow(whole landmark.Span) (step int64) {
	b.Window = whole
	b.Zooms = []Link{{Text: "All", Address: b.place.With(barZoom, ""), Current: true}}
	for _, z := range zooms {
		if z.span >= whole.End-whole.Start {
			step = z.step
			continue
		}
		first, _ := slices.BinarySearch(b.Extent.Snapshots, b.Time-z.span/2)
		last, _ := slices.BinarySearch(b.Extent.Snapshots, b.Time+z.span/2)
		isRecorded := slices.ContainsFunc(b.Extent.Recorded, func(s landmark.Span) bool { return s.Start <= b.Time+z.span/2 && s.End >= b.Time-z.span/2 })
		isChosen := b.place.Query.Get(barZoom) == z.name
		if isChosen {
			half := z.span / 2
			start := min(max(b.Time/half*half-half/2, whole.Start), whole.End-z.span)
			b.Window, step, b.Zooms[0].Current = landmark.Span{Start: start, End: start + z.span}, z.step, false
		}
		if isChosen || isRecorded || last-first >= 3 {
			b.Zooms = append(b.Zooms, Link{z.name, b.place.With(barZoom, z.name), isChosen})
		}
	}
	if len(b.Zooms) == 1 {
		b.Zooms = nil
	}
	return step
}

// link takes the time after which the next stop lies. In a gap, that is later than the page's.
func (b *TimeBar) link(stops []int64, after int64) {
	if before, _ := slices.BinarySearch(stops, b.Time); before > 0 {
		b.Oldest, b.Earlier = b.place.WithTime(stops[0]), b.place.WithTime(stops[before-1])
	}
	if next, _ := slices.BinarySearch(stops, after+1); next < len(stops) {
		b.Later = b.place.WithTime(stops[next])
	}
	if b.place.Time != stops[len(stops)-1] {
		b.Newest = b.place.leavingTime().With()
	}
	first, _ := slices.BinarySearch(stops, b.Window.Start)
	last, _ := slices.BinarySearch(stops, b.Window.End+1)
	b.Stops = stops[max(0, first-1):min(len(stops), last+1)]
}

// X says in percent how far along the bar a time is.
func (b *TimeBar) X(time int64) float64 {
	if b.Window.End == b.Window.Start {
		return 100
	}
	return math.Round(min(max(0, float64(time-b.Window.Start)/float64(b.Window.End-b.Window.Start)), 1)*10000) / 100
}

func (b *TimeBar) has(time int64) bool { return b.Window.Start <= time && time <= b.Window.End }

// stretches returns the part of a span that is in the window, if any is.
func (b *TimeBar) stretches(start, end int64, title string) []stretch {
	if end < b.Window.Start || start > b.Window.End {
		return nil
	}
	return []stretch{{b.X(start), math.Round((b.X(end)-b.X(start))*100) / 100, title + " from " + words.Date(start, toTheSecond) + " to " + words.Date(end, toTheSecond)}}
}

// missed returns the times in which snapshots were due and none was taken.
func (b *TimeBar) missed() []chart.Span {
	if len(b.Extent.Snapshots) < 2 {
		return nil
	}
	return chart.NewAxis(b.Extent.Snapshots, 0).Gaps
}

func (b *TimeBar) draw() {
	var path strings.Builder
	drawn := -1.0
	for _, time := range b.Extent.Snapshots {
		if x := b.X(time); b.has(time) && x-drawn >= 0.1 {
			fmt.Fprintf(&path, "M%g 0v1", x)
			drawn = x
		}
	}
	b.Snapshots = path.String()
	for _, gap := range b.missed() {
		b.Gaps = append(b.Gaps, b.stretches(gap.From, gap.To, "No snapshots")...)
	}
	for _, span := range b.Extent.Recorded {
		b.Recorded = append(b.Recorded, b.stretches(span.Start, span.End, "Recorded")...)
	}
	for _, gap := range b.Extent.Gaps {
		b.Lost = append(b.Lost, b.stretches(gap.Start, gap.End, "A gap in the recording ("+gap.Reason+")")...)
	}
	if start := cmp.Or(b.place.timeOf(barFrom), b.place.timeOf("baseline"), b.place.timeOf("since")); start != 0 {
		end := cmp.Or(b.place.timeOf("until"), b.Time)
		b.Chosen = b.stretches(min(start, end), max(start, end), "Chosen")
	}
	if b.Window.End > b.Window.Start {
		b.Dates = chart.Span{From: b.Window.Start, To: b.Window.End}.Calendar()
	}
}

func (b *TimeBar) describe(asked int64) {
	b.Moment = words.Date(b.Time, toTheSecond)
	next, isSnapshot := slices.BinarySearch(b.Extent.Snapshots, b.Time)
	switch {
	case b.place.Time == 0:
		b.Moment = ""
	case b.place.Cluster == "":
		b.Kind = "Each cluster as last known at this time"
	case isSnapshot:
		b.Kind = fmt.Sprintf("Snapshot %d of %d", next+1, len(b.Extent.Snapshots))
	default:
		b.Kind = "A recorded second"
	}
	isMissed := slices.ContainsFunc(b.missed(), func(gap chart.Span) bool { return gap.From < asked && asked < gap.To })
	if asked > b.Time && (isMissed || asked-b.Time > snapshot.StaleAfter) {
		b.Caveat = fmt.Sprintf("The archive has nothing for %s, so this page shows the last known moment before it, %s.", moment(asked), moment(b.Time))
		if next, _ := slices.BinarySearch(b.Extent.Snapshots, asked); next < len(b.Extent.Snapshots) {
			b.Caveat += " The next snapshot is that of " + moment(b.Extent.Snapshots[next]) + "."
		}
	}
}

func (b *TimeBar) offerComparison() {
	b.From = b.place.timeOf(barFrom)
	if b.From == 0 {
		if b.Earlier != "" || b.Later != "" {
			b.Compare = b.place.With(barFrom, human.UTC(b.Time))
		}
		return
	}
	b.FromText, b.Cancel = words.Date(b.From, toTheSecond), b.place.With(barFrom, "")
	if b.From != b.Time {
		b.Changes = b.place.Link("/diff", "baseline", human.UTC(min(b.From, b.Time)), "at", human.UTC(max(b.From, b.Time)), barZoom, b.place.Query.Get(barZoom))
	}
}
