package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubesnap/analyze"
	"kubesnap/analyze/inventory"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/schema"
	"kubesnap/sql"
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

// functionsTopic is the name under which Schema lists the functions.
const functionsTopic = "functions"

// Schema describes the tables of a catalog, or the columns of the one named, or the SQL functions.
func Schema(out output.Output, catalog []*schema.Table, name string) error {
	name = name[strings.LastIndexByte(name, '.')+1:] // history.pods has the columns of pods.
	var names []string
	for _, table := range catalog {
		if strings.EqualFold(table.Name, name) {
			return writeColumns(table, out)
		}
		names = append(names, table.Name)
	}
	switch strings.ToLower(name) {
	case "":
		return writeTables(catalog, out)
	case functionsTopic:
		return writeFunctions(out)
	}
	return fmt.Errorf("there is no table %s%s\n'kubesnap schema' lists the tables.", name, human.DidYouMean(name, append(names, functionsTopic)))
}

func writeTables(catalog []*schema.Table, out output.Output) error {
	rows := lists.Map(catalog, func(table *schema.Table) []any { return []any{table.Name, plainDoc(table.Doc, out)} })
	return out.Rows(schemaHeader(out, "table", "description"), rows)
}

func writeColumns(table *schema.Table, out output.Output) error {
	if out.ForPeople() && !out.NoHeader {
		if _, err := fmt.Fprintf(out.Writer, "%s: %s\n\n", out.Paint(output.Bold, table.Name), out.Paint(output.Plain, plainDoc(table.Doc, out))); err != nil {
			return err
		}
	}
	rows := lists.Map(table.Columns, func(c schema.Column) []any { return []any{c.Name, c.Type, plainDoc(c.Doc, out)} })
	return out.Rows(schemaHeader(out, "column", "type", "description"), rows)
}

func writeFunctions(out output.Output) error {
	var rows [][]any
	var page strings.Builder
	for _, function := range sql.Functions() {
		doc := plainDoc(function.Doc, out)
		if function.SQLite {
			doc = "For SQLite's users. " + doc
		}
		rows = append(rows, []any{function.Signature, doc, function.Example, function.Result})
		fmt.Fprintf(&page, "%s\n  %s\n  %s\n", out.Paint(output.Bold, function.Signature), doc,
			out.Paint(output.Dim, "SELECT "+function.Example+"  -- "+function.Result))
	}
	if !out.ForPeople() {
		return out.Rows([]string{"function", "description", "example", "result"}, rows)
	}
	_, err := fmt.Fprint(out.Writer, page.String())
	return err
}

// plainDoc takes the Markdown out of a description that goes to a terminal.
func plainDoc(doc string, out output.Output) string {
	if out.ForPeople() {
		return strings.ReplaceAll(doc, "`", "")
	}
	return doc
}

func schemaHeader(out output.Output, names ...string) []string {
	if out.ForPeople() {
		return lists.Map(names, strings.ToUpper)
	}
	return names
}

// Shortcuts writes each shortcut's name and purpose. Formats for programs also get its SQL.
func Shortcuts(out output.Output, shortcuts []analyze.Shortcut) error {
	header := schemaHeader(out, "shortcut", "source", "description", "args")
	if out.ForPeople() {
		header = header[:3]
	}
	var rows [][]any
	for _, shortcut := range shortcuts {
		source := "config"
		if shortcut.BuiltIn {
			source = "built-in"
		}
		rows = append(rows, []any{shortcut.Name, source, strings.TrimSpace(shortcut.Comment), shortcut.Args}[:len(header)])
	}
	return out.Rows(header, rows)
}
