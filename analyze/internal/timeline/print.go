package timeline

import (
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/change"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/render"
	"kubesnap/internal/human"
)

type record struct {
	Cluster   string  `json:"cluster"`
	Namespace *string `json:"namespace"`
	Time      string  `json:"time"`
	TS        int64   `json:"ts"`
	Type      Type    `json:"type"`
	// Observed is set if TS is that of a snapshot, and it happened after SinceTS.
	Observed bool           `json:"observed"`
	SinceTS  *int64         `json:"since_ts"`
	UID      *string        `json:"uid"`
	Text     string         `json:"text"`
	Fields   []change.Field `json:"fields"`
	Reason   *string        `json:"reason"`
	Message  *string        `json:"message"`
	Count    *int64         `json:"count"`
	LastTS   *int64         `json:"last_ts"`
}

// Write prints reports, one for each cluster. --top keeps the newest entries.
func Write(out render.Output, reports []*Report) error {
	if out.ForPeople() {
		page := &measure.Page{Out: out}
		for i, report := range reports {
			page.Cluster(report.Cluster, i, len(reports))
			report.print(page)
		}
		return page.Err
	}
	var records []record
	for _, r := range reports {
		for _, e := range r.newest(out.Top) {
			row := record{
				Cluster: r.Cluster, Namespace: measure.Set(r.Namespace), Time: human.UTC(e.Time), TS: e.Time, Type: e.Type,
				Observed: e.Type == Seen || e.Type == Gone, SinceTS: measure.Set(e.Since), UID: measure.Set(e.UID), Text: e.Text, Fields: e.Fields,
			}
			if event := e.Event; event != nil {
				row.Reason, row.Message, row.Count, row.LastTS = &event.Reason, &event.Message, &event.Count, &event.LastTS
			}
			records = append(records, row)
		}
	}
	return out.Records(records)
}

func (r *Report) newest(top int) []Entry {
	_, hidden := measure.Top(r.Entries, top)
	return r.Entries[hidden:]
}

// Headline says what became of the subject.
func (r *Report) Headline() string {
	subject := r.Kind.Name + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
	if r.Present == 0 {
		return subject + " is in no snapshot, but it left events."
	}
	share := fmt.Sprintf("%s is in %d of %s", subject, r.Present, human.Count(r.Snapshots, "snapshot"))
	if r.GoneBy != 0 {
		return fmt.Sprintf("%s: last seen %s, gone by %s.", share, measure.Date(r.LastSeen, measure.Minute), measure.Date(r.GoneBy, measure.Minute))
	}
	return fmt.Sprintf("%s, last on %s.", share, measure.Date(r.LastSeen, measure.Minute))
}

const mostFields = 4

func (r *Report) print(page *measure.Page) {
	page.Lead(render.Bold, r.Headline())
	entries := r.newest(page.Out.Top)
	if hidden := len(r.Entries) - len(entries); hidden > 0 {
		page.Lead(render.Dim, fmt.Sprintf("... %d earlier (--top 0 shows all)", hidden))
	}
	layout, width := measure.Clock, 0
	if measure.Date(entries[0].Time, "2006") != measure.Date(max(r.LastSeen, entries[len(entries)-1].Time), "2006") {
		layout = measure.Minute
	}
	for _, entry := range entries {
		width = max(width, len(entry.Type))
	}
	for _, entry := range entries {
		style := render.Plain
		if entry.Type == Gone || entry.Type == Exited || entry.Event != nil && entry.Event.Warning {
			style = render.Yellow
		}
		page.Wrap(style, fmt.Sprintf("%s  %-*s  ", measure.Date(entry.Time, layout), width, entry.Type), entry.Text)
		fields, hidden := entry.Fields, 0
		if page.Out.Top > 0 {
			fields, hidden = measure.Top(entry.untold(), mostFields)
		}
		indent := strings.Repeat(" ", len(layout)+width+6)
		for _, field := range fields {
			page.Line(render.Dim, "%s%s", indent, field)
		}
		if hidden > 0 {
			page.Line(render.Dim, "%s... and %s", indent, human.Count(hidden, "more field"))
		}
	}
	if r.Blind > 0 {
		page.Lead(render.Dim, human.Count(r.Blind, "snapshot")+" did not collect it, and cannot tell whether it was there.")
	}
	page.Lead(render.Dim, "Times are UTC. Seen and gone give the first snapshot that showed it, not when it happened.")
}

// untold returns the fields that the entry's text does not sum up.
func (e Entry) untold() []change.Field {
	return slices.DeleteFunc(slices.Clone(e.Fields), func(f change.Field) bool {
		return e.summarised && (f.IsStep() || strings.HasPrefix(f.Path, "status.") || strings.HasSuffix(f.Path, "/revision"))
	})
}
