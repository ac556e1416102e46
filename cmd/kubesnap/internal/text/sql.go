package text

import (
	"fmt"
	"strings"

	"kubesnap/analyze"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/internal/human"
	"kubesnap/internal/value"
)

// SQL writes statements for `kubesnap query`, under a comment with the flags that choose the same snapshots.
func SQL(out output.Output, r *analyze.SQL) error {
	flags := " --cluster " + human.Printable(r.Selection.Cluster)
	if r.Selection.AllClusters {
		flags = " --all-clusters"
	}
	for i, moment := range []analyze.Time{r.Selection.At, r.Selection.Baseline, r.Selection.Since, r.Selection.Until} {
		if second, _, isFixed := moment.Span(); isFixed {
			flags += " --" + []string{"at", "baseline", "since", "until"}[i] + " " + human.UTC(second)
		}
	}
	_, err := fmt.Fprintf(out.Writer, "-- Run with: kubesnap query%s -f FILE\n\n%s;\n", flags, strings.Join(r.Statements, ";\n\n"))
	return err
}

// Rows writes the rows of a user's statement as they come, in any format.
func Rows(out output.Output, rows *analyze.Rows) error {
	if rows.IsPlan() && out.ForPeople() {
		p := &page{Output: out}
		return rows.Each(func(row []any) error {
			for line := range strings.Lines(value.Text(row[len(row)-1])) {
				p.line(output.Plain, strings.TrimSuffix(line, "\n"))
			}
			return p.err
		})
	}
	stream := out.Stream(rows.Columns())
	if err := rows.Each(stream.Row); err != nil {
		return err // What is held back stays so: a closed JSON array would look complete.
	}
	return stream.Close()
}
