package records

import (
	"kubesnap/analyze/change"
	"kubesnap/analyze/timeline"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/human"
)

type entry struct {
	Cluster   string        `json:"cluster"`
	Namespace *string       `json:"namespace"`
	Time      string        `json:"time"`
	TS        int64         `json:"ts"`
	Type      timeline.Type `json:"type"`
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
	Inferred bool           `json:"inferred"`
}

// Timeline writes a row for each entry. Of a list that is cut, it keeps the newest.
func Timeline(out output.Output, reports []*timeline.Report) error {
	var rows []entry
	for _, r := range reports {
		_, earlier := layout.Top(r.Entries, out.Top)
		for _, e := range r.Entries[earlier:] {
			row := entry{
				Cluster: r.Cluster, Namespace: orNull(r.Namespace), Time: human.UTC(e.Time), TS: e.Time, Type: e.Type,
				Observed: e.Type == timeline.Seen || e.Type == timeline.Gone, SinceTS: orNull(e.Since), UID: orNull(e.UID), Text: words.Entry(e), Fields: e.Fields,
				Inferred: e.Inferred,
			}
			if event := e.Event; event != nil {
				row.Reason, row.Message, row.Count, row.LastTS = &event.Reason, &event.Message, &event.Count, &event.LastTS
			}
			rows = append(rows, row)
		}
	}
	return out.Records(rows)
}
