package text

import (
	"io"
	"slices"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/present/output"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/analyze/internal/value"
	"kubesnap/internal/human"
)

// SQL writes statements for `kubesnap query`, under a comment with the flags that choose the same snapshots.
func SQL(out output.Output, statements ...engine.Statement) error {
	over := statements[0].Over
	all := slices.Concat(over.Current, over.History)
	flags := " --all-clusters"
	if len(snapshot.ByCluster(all)) == 1 {
		flags = " --cluster " + human.Printable(all[0].Cluster)
		for _, m := range over.Current {
			flags += " --at " + human.UTC(m.Time)
		}
		for _, m := range over.Baseline {
			flags += " --baseline " + human.UTC(m.Time)
		}
		if len(over.Current) == 0 {
			flags += " --since " + human.UTC(all[0].Time) + " --until " + human.UTC(all[len(all)-1].Time)
		}
	}
	text := "-- Run with: kubesnap query" + flags + " -f FILE\n"
	for _, statement := range statements {
		query, err := statement.SQL()
		if err != nil {
			return err
		}
		text += "\n" + query + ";\n"
	}
	_, err := io.WriteString(out.Writer, text)
	return err
}

// Result writes the rows of a user's statement as they come, in any format.
func Result(out output.Output, rows *engine.Rows) error {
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
