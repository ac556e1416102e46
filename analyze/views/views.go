// Package views writes the statements that expose an archive in another SQL
// engine. They name no snapshot: the engine reads the manifests itself.
package views

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/schema"
	"kubesnap/sql"
)

//go:embed templates
var templates embed.FS

// Script is what the statements are made from.
type Script struct {
	dialect dialect
	// Newest, History and Files are schemas, ready to stand in a statement.
	Newest, History, Files string
	// Catalog is what their names start with, if anything.
	Catalog string
	// Root is the archive's location as the engine spells it, with a final slash.
	Root string
	// Stored are the tables that have files; no engine here can declare the others.
	Stored []string
	// Records are the archives within this one that have files. Only has the one table of each.
	Records []*Script
	Only    *schema.Table
}

// Anchor is a table that every snapshot with any files has.
func (s *Script) Anchor() string {
	if s.Only != nil {
		return s.Only.Name
	}
	return "objects"
}

// newScript checks the user's choices. The catalog and the schema may be empty.
func newScript(engine, catalog, name string) (*Script, error) {
	d, err := findDialect(engine)
	if err != nil {
		return nil, err
	}
	if catalog != "" && d.catalog == "" {
		return nil, hint.BadOption("Catalog", catalog, fmt.Errorf("a catalog is for Trino\nIn %s the statements use the current catalog.", d.name))
	}
	if !regexp.MustCompile(`^([a-z][a-z0-9_]*)?$`).MatchString(name) {
		return nil, hint.BadOption("Schema", name, errors.New("not a name that every engine takes\nUse a-z, 0-9 and _, and start with a letter."))
	}
	newest, history, files := d.schema, "history", "kubesnap_files"
	if name != "" {
		newest, history, files = d.identifier(name), name+"_history", name+"_files"
	}
	if d.catalog != "" {
		catalog = d.identifier(cmp.Or(catalog, d.catalog)) + "."
	}
	return &Script{dialect: d, Catalog: catalog, Newest: catalog + newest, History: catalog + history, Files: catalog + files}, nil
}

func (s *Script) write() (string, error) {
	parsed, err := template.New("").Funcs(s.helpers()).ParseFS(templates, "templates/script.sql", "templates/functions.sql", "templates/"+s.dialect.name+".sql")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.ExecuteTemplate(&text, "script.sql", s)
	return text.String(), err
}

// table is a table with what a template needs to declare it.
type table struct {
	*Script
	*schema.Table
	HasFiles bool
}

// Tables returns every stored table.
func (s *Script) Tables() []table {
	if s.Only != nil {
		return []table{{s, s.Only, true}}
	}
	return lists.Map(schema.Tables(), func(t *schema.Table) table { return table{s, t, slices.Contains(s.Stored, t.Name)} })
}

func (s *Script) helpers() template.FuncMap {
	d := s.dialect
	text := d.types[schema.Text]
	return template.FuncMap{
		"engine":     func() string { return d.name },
		"format":     func() int { return archive.FormatVersion },
		"views":      portableViews,
		"functions":  sql.Functions,
		"list":       func(items ...string) []string { return items },
		"concat":     slices.Concat[[]string],
		"trimPrefix": strings.TrimPrefix,
		"quote":      d.quote,
		"name":       d.identifier,
		"type":       func(t schema.Type) string { return d.types[t] },
		"string":     func() string { return text },
		"fail":       func(message string) string { return d.fail + "(" + message + ")" },
		// The rest are for functions.sql. Their first argument is a format for the others.
		"digits": func(format string, args ...any) string {
			return fmt.Sprintf("CAST(CAST(%s AS BIGINT) AS %s)", fmt.Sprintf(format, args...), text)
		},
		"dateOf": func(format string, args ...any) string { return fmt.Sprintf(d.dateOf, fmt.Sprintf(format, args...)) },
		"daysOf": func(format string, args ...any) string { return fmt.Sprintf(d.daysOf, fmt.Sprintf(format, args...)) },
		// group is one group of a match in the parameter text, or '' if there is none.
		"group": func(pattern string, n int) string {
			return fmt.Sprintf("coalesce(regexp_extract(text, %s, %d), '')", d.quote(`^[" ]*`+pattern+`[" ]*\z`), n)
		},
	}
}

// portableViews leaves out those that need prices, which no other engine has.
func portableViews() []sql.View {
	return slices.DeleteFunc(sql.Views(), func(view sql.View) bool { return slices.Contains(view.Reads, "prices") })
}

// Options says for which engine the statements are, and under which names.
type Options struct {
	// Engine is duckdb, spark or trino.
	Engine string
	// Catalog, which is for Trino alone, and Schema have defaults.
	Catalog, Schema string
}

// Compute returns the SQL statements that expose an archive in another engine.
func Compute(ctx context.Context, a *archive.Archive, options Options) (string, error) {
	script, err := newScript(options.Engine, options.Catalog, options.Schema)
	if err != nil {
		return "", err
	}
	for _, table := range schema.Tables() {
		found, err := a.HasFiles(ctx, table.Name)
		if err != nil {
			return "", err
		}
		if found {
			script.Stored = append(script.Stored, table.Name)
		}
	}
	if len(script.Stored) == 0 {
		return "", hint.FillArchive.Add(fmt.Errorf("the archive %s has no snapshots, and an engine cannot declare a table that has no files", human.Printable(a.Location())))
	}
	script.Root, err = script.dialect.root(strings.TrimRight(a.Root(), "/") + "/")
	if err != nil {
		return "", err
	}
	for i, table := range []*schema.Table{schema.Changes(), schema.UsageWindows()} {
		inner := []*archive.Archive{a.Journal(), a.Usage()}[i]
		if found, err := inner.HasFiles(ctx, table.Name); err != nil {
			return "", err
		} else if found {
			record := *script
			record.Files, record.Root = script.Files+"_"+inner.Folder(), script.Root+inner.Folder()+"/"
			record.Stored, record.Only, record.Records = []string{table.Name}, table, nil
			script.Records = append(script.Records, &record)
		}
	}
	return script.write()
}
