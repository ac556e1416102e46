package analyze

import (
	"fmt"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/present/output"
	"kubesnap/internal/human"
	"kubesnap/schema"
	"kubesnap/sql"
)

// Tables describes every built-in table and view, with all the columns that a query sees.
func Tables() []*schema.Table { return engine.Catalog(nil) }

// functionsTopic is the name under which Schema lists the functions.
const functionsTopic = "functions"

// Schema describes the tables, or the columns of the one named, or with
// "functions" the SQL functions. It reads nothing from the archive.
func (s *Session) Schema(name string, out Output) error {
	catalog := s.engine.Catalog()
	name = name[strings.LastIndexByte(name, '.')+1:] // history.pods has the columns of pods.
	if table := engine.FindTable(catalog, name); table != nil {
		return writeColumns(table, out)
	}
	switch strings.ToLower(name) {
	case "":
		if out.ForPeople() {
			defer s.say("Each is also under baseline. and history. 'kubesnap schema TABLE' lists its columns, and 'kubesnap schema functions' the functions.")
		}
		return writeTables(catalog, out)
	case functionsTopic:
		return writeFunctions(out)
	}
	return fmt.Errorf("there is no table %s%s\n'kubesnap schema' lists the tables.",
		name, human.DidYouMean(name, append(engine.TableNames(catalog), functionsTopic)))
}

func writeTables(catalog []*schema.Table, out Output) error {
	var rows [][]any
	for _, table := range catalog {
		rows = append(rows, []any{table.Name, plainDoc(table.Doc, out)})
	}
	return out.Rows(schemaHeader(out, "table", "description"), rows)
}

func writeColumns(table *schema.Table, out Output) error {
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

func writeFunctions(out Output) error {
	var rows [][]any
	var text strings.Builder
	for _, function := range sql.Functions() {
		doc := plainDoc(function.Doc, out)
		if function.SQLite {
			doc = "For SQLite's users. " + doc
		}
		rows = append(rows, []any{function.Signature, doc, function.Example, function.Result})
		fmt.Fprintf(&text, "%s\n  %s\n  %s\n", out.Paint(output.Bold, function.Signature), doc,
			out.Paint(output.Dim, "SELECT "+function.Example+"  -- "+function.Result))
	}
	if !out.ForPeople() {
		return out.Rows([]string{"function", "description", "example", "result"}, rows)
	}
	_, err := fmt.Fprint(out.Writer, text.String())
	return err
}

// plainDoc takes the Markdown out of a description that goes to a terminal.
func plainDoc(doc string, out Output) string {
	if out.ForPeople() {
		return strings.ReplaceAll(doc, "`", "")
	}
	return doc
}

func schemaHeader(out Output, names ...string) []string {
	if out.ForPeople() {
		return strings.Split(strings.ToUpper(strings.Join(names, " ")), " ")
	}
	return names
}
