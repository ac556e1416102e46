package records

import (
	"kubesnap/analyze/activity"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/human"
)

type activityEntry struct {
	Cluster string        `json:"cluster"`
	Time    string        `json:"time"`
	TS      int64         `json:"ts"`
	Type    activity.Type `json:"type"`
	// A workload has a namespace and a name. Nodes have a pool, if any.
	Kind      string  `json:"kind"`
	Namespace *string `json:"namespace"`
	Name      *string `json:"name"`
	Pool      *string `json:"pool"`
	Text      string  `json:"text"`
	Inferred  bool    `json:"inferred"`
	// Exact is not set if it happened at some time from SinceTS to TS.
	Exact     bool            `json:"exact"`
	SinceTS   *int64          `json:"since_ts"`
	Source    activity.Source `json:"source"`
	Count     int             `json:"count"`
	LastTS    int64           `json:"last_ts"`
	Objects   []string        `json:"objects"`
	By        []string        `json:"by"`
	Revision  *int64          `json:"revision"`
	Container *string         `json:"container"`
	Reason    *string         `json:"reason"`
	Message   *string         `json:"message"`
}

// Activity writes a row for each entry. Of a list that is cut, it keeps the most important.
func Activity(out output.Output, reports []*activity.Report) error {
	var rows []activityEntry
	for _, r := range reports {
		for _, e := range r.MostImportant(out.Top) {
			row := activityEntry{
				Cluster: r.Cluster, Time: human.UTC(e.Time), TS: e.Time, Type: e.Type, Kind: e.Kind, Namespace: orNull(e.Namespace), Name: orNull(e.Name),
				Text: words.Activity(e), Inferred: e.Inferred(), Exact: !e.Bounded, SinceTS: orNull(e.After), Source: e.Source, Count: e.Count, LastTS: e.Last,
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
