package sql

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"
)

// View is a table that is computed from others.
type View struct {
	Name string
	Doc  string
	// Columns are followed by cluster and snapshot_ts, as in every table.
	Columns []Column
	// Widens says that all the columns of the first table in Reads come before Columns.
	Widens bool
	// Reads names the tables in Select. The first gives the view its rows; the
	// others may be empty for a snapshot that lacks them.
	Reads []string
	// Select is the query. Unless it reads prices, Spark and Trino take it too.
	Select string
}

// Column is one column of a view.
type Column struct {
	Name, Type, Doc string
}

// Views returns every view.
func Views() []View {
	return slices.Clone(views())
}

var views = sync.OnceValue(func() []View {
	return []View{parseView("node_capacity"), parseView("node_accelerators"), parseView("pod_accelerators"), parseView("pods_wide"), parseView("containers_wide"), parseView("costs")}
})

// Shared returns the templates that views and the answers' queries share.
func Shared() string {
	return Query("parts") + Query("node_totals") + Query("accelerators") + Query("costs")
}

// Costs returns the query of the view costs, and one for what it needs prices for, which reads the same tables.
// If billed is set, each node and volume is priced by itself.
func Costs(billed bool) (view, items string) {
	_, query := splitHeader(read("views/costs.sql"))
	return expandFor(query, billed), expandFor(`{{template "cost items" .}}`, billed)
}

// IsAccelerator judges a resource's name as the queries do.
func IsAccelerator(resource string) bool {
	return strings.ContainsAny(resource, "./") && !noAccelerators().MatchString(strings.ToLower(resource))
}

var noAccelerators = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expand(`{{template "no accelerators"}}`)) })

// IsBilledDevice reports whether an accelerator is of a family that clouds are known to bill for.
func IsBilledDevice(resource string) bool {
	return billedDevices().MatchString(strings.ToLower(resource))
}

var billedDevices = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expand(`{{template "billed devices"}}`)) })

// expand fills in the shared templates, for tables without a prefix.
func expand(query string) string { return expandFor(query, false) }

func expandFor(query string, billed bool) string {
	type resource struct {
		Key   string
		Other bool
	}
	data := struct {
		Resources                                        []resource
		Prefix, NodeLabel, NamespaceLabel, Join, Columns string
		InDetail, Billed, Fargate                        bool
	}{Resources: []resource{{Key: "cpu"}, {Key: "gpu"}, {Key: "mem"}, {Key: "pods"}}, Join: "LEFT", InDetail: true, Billed: billed, Fargate: true,
		Columns: "p.workload_kind, p.workload_name, p.uid AS pod_uid, node_name, n.pool"}
	same := func(text string) string { return text }
	var text strings.Builder
	parsed := template.Must(template.New("").Funcs(template.FuncMap{"table": same, "quote": same, "members": func(string) string { return "1" }, "quoteAll": same, "has": func(...string) bool { return true }}).Parse(Shared() + query))
	if err := parsed.Execute(&text, data); err != nil {
		panic(err)
	}
	return text.String()
}

func parseView(name string) View {
	comments, query := splitHeader(read("views/" + name + ".sql"))
	view := View{Name: name, Doc: comments[0], Select: expand(query)}
	view.Reads = strings.Split(strings.TrimPrefix(comments[1], "Reads: "), ", ")
	for _, comment := range comments[2:] {
		if comment == "*" {
			view.Widens = true
			continue
		}
		declaration, doc, _ := strings.Cut(comment, ": ")
		column, kind, _ := strings.Cut(declaration, " ")
		view.Columns = append(view.Columns, Column{Name: column, Type: kind, Doc: doc})
	}
	return view
}
