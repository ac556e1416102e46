package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/duck"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/sqltext"
	"kubesnap/schema"
)

// run is one statement, with the views that were made for it.
type run struct {
	*Engine
	statement sqltext.Statement
	// A user's statement has a selector, and one of ours is given its snapshots.
	selector  *snapshot.Selector
	given     Inputs
	condensed Condensed
	// builtIn hides the user's tables, and most of the user's columns.
	builtIn bool
	use     func() columnUse
	// tree is that of a user's statement.
	tree func() syntax
	// useInViews has the columns that the views which were bound so far read.
	useInViews columnUse

	views []viewName
	// fetched has the files that the views read, from snapshots, the journal and usage.
	fetched map[*archive.Archive][]archive.File
}

type viewName struct{ schema, table string }

func (v viewName) String() string { return v.schema + "." + sqltext.Name(v.table) }

// execute tries the statement, lets DuckDB say which table it misses, adds that and
// tries again. Only its binder knows a table from an alias or a CTE of the same name.
func (r *run) execute(ctx context.Context, try func() error) error {
	if err := r.ready(); err != nil {
		return err
	}
	if r.running {
		return errors.New("a statement was started while another was being read")
	}
	r.running, r.fetched = true, map[*archive.Archive][]archive.File{}
	defer func() { r.running = false }()
	defer r.dropViews(ctx)
	catalog := Catalog(r.custom)
	if r.builtIn {
		catalog = Catalog(nil)
	}
	if err := cmp.Or(r.defineFunctions(ctx, r.statement.Tokens), r.showCatalog(ctx, catalog)); err != nil {
		return err
	}
	for {
		err := try()
		fault, _ := errors.AsType[*duck.Error](err)
		if fault == nil {
			return err
		}
		view, known := r.missingView(fault, catalog)
		if !known {
			return r.blameFiles(ctx, err)
		}
		relation, err := r.relation(ctx, view.table, scopes[view.schema])
		if err != nil {
			return err
		}
		if err := r.createView(ctx, view, withTime(FindTable(catalog, view.table), scopes[view.schema], relation)); err != nil {
			return r.blameFiles(ctx, err)
		}
	}
}

// scopes has the scope that each schema shows. Kugl's users write kubernetes.pods.
var scopes = map[string]snapshot.Scope{"main": snapshot.Current, "kubernetes": snapshot.Current, "baseline": snapshot.Baseline, "history": snapshot.History}

// willRead returns a table's stored files, and remembers them for blameFiles.
func (r *run) willRead(from *archive.Archive, manifests []*archive.Manifest, table *schema.Table) (files []archive.File) {
	for _, m := range manifests {
		if file, stored := m.File(table.Name); stored {
			files = append(files, file)
		}
		if m.Base != nil {
			r.willRead(from, []*archive.Manifest{m.Base}, table)
		}
	}
	r.fetched[from] = append(r.fetched[from], files...)
	return files
}

// blameFiles looks for the cause of DuckDB's error among the files that were
// fetched: one may have gone or changed since. DuckDB rarely names it.
func (r *run) blameFiles(ctx context.Context, err error) error {
	for from, files := range r.fetched {
		_, fault := from.Fetch(ctx, files)
		err = cmp.Or(fault, err)
	}
	return err
}

func (r *run) createView(ctx context.Context, view viewName, relation string) error {
	r.views = append(r.views, view)
	err := r.db.Exec(ctx, fmt.Sprintf("CREATE VIEW %s AS %s", view, relation))
	if fault, ok := errors.AsType[*duck.Error](err); ok {
		fault.Position = -1 // It is not a place in the statement.
	}
	return err
}

func (r *run) dropViews(ctx context.Context) {
	for _, view := range r.views {
		_ = r.db.Exec(context.WithoutCancel(ctx), "DROP VIEW IF EXISTS memory."+view.String()) // If it stays, creating it again fails aloud.
	}
	r.views = nil
}

// missingView returns the view that would mend the error. DuckDB gives the
// table's name and place, but not its schema.
func (r *run) missingView(fault *duck.Error, catalog []*schema.Table) (viewName, bool) {
	table := FindTable(catalog, fault.MissingTable())
	if table == nil {
		return viewName{}, false
	}
	for _, schemaName := range r.schemasNaming(table.Name, r.statement.Start+fault.Position) {
		view := viewName{strings.ToLower(schemaName), table.Name}
		if scopes[view.schema] != "" && !slices.Contains(r.views, view) {
			return view, true
		}
	}
	return viewName{}, false
}

// schemasNaming returns the schema before the table's name at that offset. If the
// name is not there, it is inside a string or a view of the user's, and every
// schema that precedes it in those is returned.
func (r *run) schemasNaming(table string, offset int) []string {
	tokens := r.statement.Tokens
	if at := tokenAt(tokens, offset); at >= 0 {
		end := at
		for end+2 < len(tokens) && tokens[end+1].Is(".") {
			end += 2
		}
		if schemas := qualifiers(tokens[at:end+1], table); len(schemas) > 0 {
			return schemas
		}
	}
	var schemas []string
	for _, token := range tokens {
		if token.Kind == sqltext.String {
			schemas = append(schemas, qualifiers(sqltext.Tokens(token.Text), table)...)
		}
	}
	return slices.Concat(schemas, qualifiers(r.definitions, table), qualifiers(tokens, table))
}

func qualifiers(tokens []sqltext.Token, table string) []string {
	var schemas []string
	for i, token := range tokens {
		switch {
		case !strings.EqualFold(token.Text, table):
		case i >= 2 && tokens[i-1].Is(".") && !tokens[i-2].Is("memory"):
			schemas = append(schemas, tokens[i-2].Text)
		default:
			schemas = append(schemas, string(snapshot.Current))
		}
	}
	return schemas
}

// showCatalog gives SHOW TABLES and information_schema something to list: a view
// of the right shape for each table that the statement does not name.
func (r *run) showCatalog(ctx context.Context, catalog []*schema.Table) error {
	tokens := r.statement.Tokens
	lists := tokens[0].Is("SHOW", "DESCRIBE") && (len(tokens) == 1 || tokens[1].Is("TABLES", "ALL"))
	if !lists && !slices.ContainsFunc(tokens, func(t sqltext.Token) bool {
		return t.Is("information_schema", "sqlite_master", "sqlite_schema", "duckdb_columns", "duckdb_views")
	}) {
		return nil
	}
	for _, table := range catalog {
		if r.mentions(table.Name) {
			continue
		}
		shape := "SELECT " + projection(table.Columns, nil) + " WHERE error('this table cannot be read beside the catalog')"
		if err := r.createView(ctx, viewName{string(snapshot.Current), table.Name}, shape); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) mentions(name string) bool {
	return slices.ContainsFunc(r.statement.Tokens, func(t sqltext.Token) bool { return t.IsName() && strings.EqualFold(t.Text, name) })
}
