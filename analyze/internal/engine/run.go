package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/duck"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// run is one statement, with the views that were made for it.
type run struct {
	*Engine
	statement sqltext.Statement
	trusted   bool
	views     []viewName
	// delivered is set once rows have left, after which there is no second try.
	delivered  bool
	allColumns bool
}

type viewName struct{ schema, table string }

func (v viewName) String() string { return v.schema + "." + sqltext.Name(v.table) }

// execute runs the statement, and once more if a file was gone and the
// manifests may have changed.
func (r *run) execute(ctx context.Context, read func(*duck.Rows) error) error {
	if err := r.ready(); err != nil {
		return err
	}
	if r.running {
		return errors.New("a statement was started while another was being read")
	}
	r.running = true
	defer func() { r.running = false }()
	if err := r.defineFunctions(ctx, r.statement.Tokens); err != nil {
		return err
	}
	err := r.attempt(ctx, read)
	if err != nil && !r.delivered && strings.Contains(err.Error(), ColumnLeftOut) {
		r.allColumns = true
		err = r.attempt(ctx, read)
	}
	if errors.Is(err, archive.ErrGone) {
		if !r.aim.refresh(ctx) || r.delivered {
			return errChanged
		}
		err = r.attempt(ctx, read)
	}
	r.aim.answered = r.aim.answered || r.trusted
	return err
}

// attempt lets DuckDB say which table it misses, adds it and asks again. Only
// its binder knows a table from an alias or a CTE of the same name.
func (r *run) attempt(ctx context.Context, read func(*duck.Rows) error) error {
	defer r.dropViews(ctx)
	catalog := r.Catalog()
	if r.trusted || r.builtIn {
		catalog = Catalog(nil)
	}
	if err := r.showCatalog(ctx, catalog); err != nil {
		return err
	}
	for {
		err := r.conn.Query(ctx, r.statement.Text, read)
		fault, _ := errors.AsType[*duck.Error](err)
		if fault == nil {
			return err
		}
		view, known := r.missingView(fault, catalog)
		if !known {
			return r.blameFiles(ctx, err)
		}
		scope, _ := scopeOf(view.schema)
		relation, err := r.relation(ctx, view.table, scope)
		if err != nil {
			return err
		}
		if err := r.createView(ctx, view, relation); err != nil {
			return r.blameFiles(ctx, err)
		}
	}
}

func (r *run) createView(ctx context.Context, view viewName, relation string) error {
	r.views = append(r.views, view)
	err := r.conn.Exec(ctx, fmt.Sprintf("CREATE VIEW %s AS %s", view, relation))
	if fault, ok := errors.AsType[*duck.Error](err); ok {
		fault.Position = -1 // It is not a place in the statement.
	}
	return err
}

func (r *run) dropViews(ctx context.Context) {
	for _, view := range r.views {
		_ = r.conn.Exec(context.WithoutCancel(ctx), "DROP VIEW IF EXISTS memory."+view.String()) // If it stays, creating it again fails aloud.
	}
	r.views, r.fetched = nil, nil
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
		if _, known := scopeOf(schemaName); known && !slices.Contains(r.views, view) {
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
	if at := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Start == offset }); at >= 0 {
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
			schemas = append(schemas, string(Current))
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
		if slices.ContainsFunc(tokens, func(t sqltext.Token) bool { return t.IsName() && strings.EqualFold(t.Text, table.Name) }) {
			continue
		}
		shape := "SELECT " + projection(table.Columns, nil) + " WHERE error('this table cannot be read beside the catalog')"
		if err := r.createView(ctx, viewName{string(Current), table.Name}, shape); err != nil {
			return err
		}
	}
	return nil
}
