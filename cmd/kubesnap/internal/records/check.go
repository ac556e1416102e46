package records

import (
	"math"

	"kubesnap/analyze/check"
	"kubesnap/analyze/measure"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/simulate/cluster"
)

type checkRow struct {
	Cluster    string         `json:"cluster"`
	SnapshotTS int64          `json:"snapshot_ts"`
	Check      string         `json:"check"`
	Group      *string        `json:"group"`
	Resource   *string        `json:"resource"`
	Passes     bool           `json:"passes"`
	Result     string         `json:"result"`
	Value      measure.Amount `json:"value"`
	Limit      measure.Amount `json:"limit"`
	Reason     string         `json:"reason"`
}

// Check writes a row for each result. Days that never end are null, as JSON has no infinity.
func Check(out output.Output, reports []*check.Report) error {
	names := map[cluster.Answer]string{cluster.Yes: "passed", cluster.No: "failed", cluster.Unknown: "unknown"}
	var rows []checkRow
	for _, r := range reports {
		for _, result := range r.Findings {
			rows = append(rows, checkRow{
				r.Cluster(), r.Capacity.Snapshot.Time, string(result.Check), orNull(result.Group), orNull(result.Resource.KubernetesName()), result.Passes == cluster.Yes,
				names[result.Passes], result.Value.If(!math.IsInf(float64(result.Value), 0)), result.Limit, words.CheckResult(r, result),
			})
		}
	}
	return out.Records(rows)
}
