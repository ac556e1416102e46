package analyze

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/present/output"
	"kubesnap/internal/human"
	"kubesnap/sql"
)

type snapshotRow struct {
	Cluster       string    `json:"cluster"`
	Time          string    `json:"time"`
	SnapshotTS    int64     `json:"snapshot_ts"`
	Source        *string   `json:"source"`
	Status        string    `json:"status"`
	Nodes         *int64    `json:"nodes"`
	Pods          *int64    `json:"pods"`
	Objects       *int64    `json:"objects"`
	Bytes         *float64  `json:"bytes"`
	Namespaces    *[]string `json:"namespaces"`
	Missing       []string  `json:"missing"`
	ServerVersion *string   `json:"server_version"`
	TimeSource    *string   `json:"time_source"`
	Origin        *string   `json:"origin"`
}

// Snapshots lists the snapshots of the selected cluster, or of all, oldest first.
func (s *Session) Snapshots(ctx context.Context, out Output) error {
	var snapshots []snapshotRow
	err := s.run(ctx, engine.Script{Text: sql.Query("snapshots"), Selector: s.selector, BuiltIn: true}, func(rows *engine.Rows) error {
		return engine.Scan(rows, func(row snapshotRow) error { snapshots = append(snapshots, row); return nil })
	})
	if err != nil {
		return err
	}
	if !out.ForPeople() {
		return out.Records(snapshots)
	}
	if len(snapshots) == 0 {
		if selection := s.selector.Selection; cmp.Or(selection.Since, selection.Until) != "" {
			s.say("No snapshot is within --since and --until.")
		}
		return nil
	}
	header := []string{"CLUSTER", "TIME", "SOURCE", "NODES", "PODS", "OBJECTS", "SIZE", "STATUS"}
	rows := make([][]any, len(snapshots))
	for i, snapshot := range snapshots {
		size := "-"
		if snapshot.Bytes != nil {
			size = human.Size(*snapshot.Bytes)
		}
		rows[i] = []any{
			snapshot.Cluster, snapshot.Time, orDash(snapshot.Source),
			orDash(snapshot.Nodes), orDash(snapshot.Pods), orDash(snapshot.Objects), size, snapshot.statusCell(),
		}
	}
	return out.Rows(header, rows)
}

func orDash[T any](value *T) any {
	if value == nil {
		return "-"
	}
	return *value
}

func (r snapshotRow) statusCell() output.Cell {
	cell := output.Cell{Text: r.Status, Style: map[string]output.Style{"partial": output.Yellow, "unreadable": output.Red}[r.Status]}
	details := slices.Clone(r.Missing)
	for i, detail := range details {
		details[i], _, _ = strings.Cut(detail, " (")
	}
	if len(details) > 2 {
		details = append(details[:2], human.Count(len(details)-2, "more kind"))
	}
	if r.Namespaces != nil {
		details = append(details, "only in "+strings.Join(*r.Namespaces, ", "))
	}
	if len(details) > 0 {
		cell.Text += ": " + strings.Join(details, "; ")
	}
	return cell
}
