package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubesnap/analyze/inventory"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/internal/human"
)

// Inventory lists snapshots, and for people the recordings too.
func Inventory(out output.Output, r *inventory.Result) error {
	Notices(out, r.Notices)
	snapshots := r.Snapshots
	if !out.ForPeople() {
		return out.Records(snapshots)
	}
	if len(snapshots) == 0 {
		return printRecordings(out, r.Recordings)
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
			orDash(snapshot.Nodes), orDash(snapshot.Pods), orDash(snapshot.Objects), size, statusCell(snapshot),
		}
	}
	if err := out.Rows(header, rows); err != nil || len(r.Recordings) == 0 || out.NoHeader {
		return err
	}
	_, err := fmt.Fprintln(out.Writer)
	return cmp.Or(err, printRecordings(out, r.Recordings))
}

func printRecordings(out output.Output, recordings []inventory.Recording) error {
	if len(recordings) == 0 {
		return nil
	}
	rows := make([][]any, len(recordings))
	for i, s := range recordings {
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

func statusCell(r inventory.Snapshot) output.Cell {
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
