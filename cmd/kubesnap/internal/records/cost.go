package records

import (
	"math"

	"kubesnap/analyze/cost"
	"kubesnap/analyze/price"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/internal/lists"
)

type costRow struct {
	Cluster        string  `json:"cluster"`
	Group          string  `json:"group"`
	CPU            float64 `json:"cpu_cost"`
	Memory         float64 `json:"mem_cost"`
	GPU            float64 `json:"gpu_cost"`
	Volume         float64 `json:"volume_cost"`
	Total          float64 `json:"total_cost"`
	Idle           float64 `json:"idle_cost"`
	Estimated      float64 `json:"estimated_cost"`
	By             string  `json:"by"`
	Basis          string  `json:"basis"`
	SnapshotTS     *int64  `json:"snapshot_ts"`
	StartTS        *int64  `json:"start_ts"`
	EndTS          *int64  `json:"end_ts"`
	Hours          float64 `json:"hours"`
	RecordedHours  float64 `json:"recorded_hours"`
	UncoveredHours float64 `json:"uncovered_hours"`
	VolumesCounted bool    `json:"volumes_counted"`
	Currency       *string `json:"currency"`
}

// rounded drops the noise of floating point, and keeps far more than cents so that rows add up.
func rounded(amount float64) float64 { return math.Round(amount*1e8)/1e8 + 0 }

// Cost writes a row for each group.
func Cost(out output.Output, reports []*cost.Report) error {
	var rows []costRow
	for _, r := range reports {
		row := costRow{Cluster: r.Cluster, By: r.By.Name, Basis: "run_rate", Hours: price.HoursAMonth, VolumesCounted: !r.VolumesMissing, Currency: orNull(r.Prices.Sign())}
		if p := r.Period; p == nil {
			row.SnapshotTS = &r.Snapshot.Time
		} else {
			hours := func(seconds int64) float64 { return rounded(float64(seconds) / 3600) }
			row.StartTS, row.EndTS, row.Hours, row.RecordedHours, row.UncoveredHours = &p.Start, &p.End, hours(p.Sampled+p.Recorded), hours(p.Recorded), hours(p.Uncovered())
			switch {
			case p.Sampled == 0:
				row.Basis = "recorded"
			case p.Recorded > 0:
				row.Basis = "mixed"
			default:
				row.Basis = "snapshots"
			}
		}
		for _, group := range lists.First(r.Rows, out.Top) {
			row.Group, row.CPU, row.Memory, row.GPU, row.Volume = group.Group, rounded(group.CPU), rounded(group.Memory), rounded(group.GPU), rounded(group.Volume)
			row.Total, row.Idle, row.Estimated = rounded(group.Total()), rounded(group.Idle), rounded(group.Estimated)
			rows = append(rows, row)
		}
	}
	return out.Records(rows)
}

// costChange is by the month.
type costChange struct {
	Before          float64 `json:"before"`
	After           float64 `json:"after"`
	Delta           float64 `json:"delta"`
	Saving          float64 `json:"saving"`
	EstimatedBefore float64 `json:"estimated_before"`
	EstimatedAfter  float64 `json:"estimated_after"`
	Currency        *string `json:"currency"`
}

func costChangeOf(c *price.Change) *costChange {
	if c == nil {
		return nil
	}
	return &costChange{
		rounded(c.Before), rounded(c.After), rounded(c.After - c.Before), rounded(max(0, c.Before-c.After)), rounded(c.EstimatedBefore), rounded(c.Estimated), orNull(c.Currency),
	}
}
