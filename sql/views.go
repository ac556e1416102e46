package sql

import "strings"

// View is a table that is computed from others.
type View struct {
	Name string
	Doc  string
	// Columns are followed by cluster and snapshot_ts, as in every table.
	Columns []Column
	// Reads names the tables in Select. The first gives the view its rows; the
	// others may be empty for a snapshot that lacks them.
	Reads []string
	// Select is the query, in SQL that Spark and Trino take too.
	Select string
}

// Column is one column of a view.
type Column struct {
	Name, Type, Doc string
}

// Views returns every view.
func Views() []View {
	return []View{parseView("node_capacity")}
}

func parseView(name string) View {
	comments, query := splitHeader(read("views/" + name + ".sql"))
	view := View{Name: name, Doc: comments[0], Select: query}
	view.Reads = strings.Split(strings.TrimPrefix(comments[1], "Reads: "), ", ")
	for _, comment := range comments[2:] {
		declaration, doc, _ := strings.Cut(comment, ": ")
		column, kind, _ := strings.Cut(declaration, " ")
		view.Columns = append(view.Columns, Column{Name: column, Type: kind, Doc: doc})
	}
	return view
}
