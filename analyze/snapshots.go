package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/present/output"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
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
	// RecordedUntil is the end of the stretch that starts from the snapshot, or that it lies in.
	RecordedUntil *int64 `json:"recorded_until_ts"`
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
	stretches, err := s.stretches(ctx)
	if err != nil {
		return err
	}
	for _, stretch := range stretches {
		for i, row := range snapshots {
			if row.Cluster == stretch.Cluster && stretch.SnapshotTS <= row.SnapshotTS && row.SnapshotTS <= stretch.EndTS {
				snapshots[i].RecordedUntil = &stretch.EndTS
			}
		}
	}
	if !out.ForPeople() {
		return out.Records(snapshots)
	}
	if len(snapshots) == 0 && len(stretches) > 0 {
		return printStretches(out, stretches)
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
	if err := out.Rows(header, rows); err != nil || len(stretches) == 0 || out.NoHeader {
		return err
	}
	_, err = fmt.Fprintln(out.Writer)
	return cmp.Or(err, printStretches(out, stretches))
}

type stretchRow struct {
	Cluster                                                string
	SnapshotTS, StartTS, EndTS, Changes, Bytes, GapSeconds int64
}

// stretches only warns of a damaged journal: this is where people look for what is left.
func (s *Session) stretches(ctx context.Context) (stretches []stretchRow, err error) {
	if recorded, err := s.engine.Archive().Journal().Clusters(ctx); len(recorded) == 0 {
		return nil, err
	}
	err = s.run(ctx, engine.Script{Text: sql.Query("recordings"), Selector: s.selector, BuiltIn: true}, func(rows *engine.Rows) error {
		return engine.Scan(rows, func(row stretchRow) error { stretches = append(stretches, row); return nil })
	})
	if archive.IsDamage(err) || errors.Is(err, snapshot.ErrEmpty) {
		s.tell(snapshot.Notices{{Code: snapshot.Unreadable, Err: err}})
		return nil, nil
	}
	return stretches, err
}

func printStretches(out Output, stretches []stretchRow) error {
	rows := make([][]any, len(stretches))
	for i, s := range stretches {
		gaps := output.Cell{Text: "none"}
		if s.GapSeconds > 0 {
			gaps = output.Cell{Text: (time.Duration(s.GapSeconds) * time.Second).String() + " in all; see the table recording_gaps", Style: output.Yellow}
		}
		rows[i] = []any{s.Cluster, human.UTC(s.StartTS), human.UTC(s.EndTS), s.Changes, human.Size(float64(s.Bytes)), gaps}
	}
	return out.Rows([]string{"CLUSTER", "RECORDED FROM", "TO", "CHANGES", "SIZE", "GAPS"}, rows)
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
