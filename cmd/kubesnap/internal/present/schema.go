package present

import (
	"fmt"
	"strings"

	"kubesnap/analyze"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/internal/human"
	"kubesnap/schema"
	"kubesnap/sql"
)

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
	var rows [][]any
	for _, table := range catalog {
		rows = append(rows, []any{table.Name, plainDoc(table.Doc, out)})
	}
	return out.Rows(schemaHeader(out, "table", "description"), rows)
}

func writeColumns(table *schema.Table, out output.Output) error {
	if out.ForPeople() && !out.NoHeader {
		if _, err := fmt.Fprintf(out.Writer, "%s: %s\n\n", out.Paint(output.Bold, table.Name), out.Paint(output.Plain, plainDoc(table.Doc, out))); err != nil {
			return err
		}
	}
	var rows [][]any
	for _, column := range table.Columns {
		rows = append(rows, []any{column.Name, column.Type, plainDoc(column.Doc, out)})
	}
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
		return strings.Split(strings.ToUpper(strings.Join(names, " ")), " ")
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
