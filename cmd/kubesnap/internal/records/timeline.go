package records

import (
	"kubesnap/analyze/change"
	"kubesnap/analyze/timeline"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/human"
)

type objectEntry struct {
	Cluster   string      `json:"cluster"`
	Namespace *string     `json:"namespace"`
	Time      string      `json:"time"`
	TS        int64       `json:"ts"`
	Type      change.Type `json:"type"`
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

// ObjectTimeline writes a row for each entry. Of a list that is cut, it keeps the newest.
func ObjectTimeline(out output.Output, reports []*timeline.ObjectReport) error {
	var rows []objectEntry
	for _, r := range reports {
		_, earlier := layout.Top(r.Entries, out.Top)
		for _, e := range r.Entries[earlier:] {
			row := objectEntry{
				Cluster: r.Cluster, Namespace: orNull(r.Namespace), Time: human.UTC(e.Time), TS: e.Time, Type: e.Type,
				Observed: e.Type == timeline.Seen || e.Type == timeline.Gone, SinceTS: orNull(e.Since), UID: orNull(e.UID), Text: words.Entry(e), Fields: e.Fields,
				Inferred: e.Inferred,
			}
			if event := e.Event; event != nil {
				row.Reason, row.Message, row.Count, row.LastTS = &event.Reason, &event.Message, &event.Count, &event.LastSeenTS
			}
			rows = append(rows, row)
		}
	}
	return out.Records(rows)
}

type clusterEntry struct {
	Cluster string      `json:"cluster"`
	Time    string      `json:"time"`
	TS      int64       `json:"ts"`
	Type    change.Type `json:"type"`
	// A workload has a namespace and a name. Nodes have a pool, if any.
	Kind      string  `json:"kind"`
	Namespace *string `json:"namespace"`
	Name      *string `json:"name"`
	Pool      *string `json:"pool"`
	Text      string  `json:"text"`
	Inferred  bool    `json:"inferred"`
	// Exact is not set if it happened at some time from SinceTS to TS.
	Exact     bool          `json:"exact"`
	SinceTS   *int64        `json:"since_ts"`
	Source    change.Source `json:"source"`
	Count     int           `json:"count"`
	LastTS    int64         `json:"last_ts"`
	Objects   []string      `json:"objects"`
	By        []string      `json:"by"`
	Revision  *int64        `json:"revision"`
	Container *string       `json:"container"`
	Reason    *string       `json:"reason"`
	Message   *string       `json:"message"`
}

// ClusterTimeline writes a row for each entry. Of a list that is cut, it keeps the most important.
func ClusterTimeline(out output.Output, reports []*timeline.ClusterReport) error {
	var rows []clusterEntry
	for _, r := range reports {
		for _, e := range r.MostImportant(out.Top) {
			row := clusterEntry{
				Cluster: r.Cluster, Time: human.UTC(e.Time), TS: e.Time, Type: e.Type, Kind: e.Kind, Namespace: orNull(e.Namespace), Name: orNull(e.Name),
				Text: words.Change(e), Inferred: e.Inferred(), Exact: !e.Bounded, SinceTS: orNull(e.After), Source: e.Source, Count: e.Count, LastTS: e.Last,
				Objects: e.Objects, By: e.By, Revision: orNull(e.Revision), Container: orNull(e.Container), Reason: orNull(e.Reason), Message: orNull(e.Message),
			}
			if e.IsPool() {
				row.Name, row.Pool = nil, row.Name
			}
			rows = append(rows, row)
		}
	}
	return out.Records(rows)
}
