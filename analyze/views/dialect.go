package views

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/internal/sqltext"
	"kubesnap/schema"
)

// dialect is an engine's spelling. Its statements are in templates/NAME.sql.
type dialect struct {
	name string
	// catalog and schema are the defaults. Only Trino has a catalog, without
	// which it takes no function's schema.
	catalog, schema string
	types           map[schema.Type]string
	quote           func(string) string
	identifier      func(string) string
	// locate spells a location. Refused are the characters that it cannot.
	locate  func(string) string
	refused string
	// fail is the function that raises an error.
	fail string
	// dateOf and daysOf are formats that convert between dates and days since 1970.
	dateOf, daysOf string
}

var dialects = []dialect{
	{
		name: "duckdb", schema: "main", fail: "error",
		types: typeNames(string(schema.Text), string(schema.JSON), string(schema.TextList), string(schema.TextMap)),
		quote: sqltext.Quote, identifier: sqltext.Name,
		locate: strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace, refused: `\`,
	},
	{
		name: "spark", schema: "kubesnap", fail: "raise_error",
		types: typeNames("STRING", "STRING", "ARRAY<STRING>", "MAP<STRING, STRING>"),
		quote: func(text string) string {
			return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
		},
		identifier: func(name string) string { return "`" + name + "`" },
		locate:     hadoopPath("s3a://"), refused: `\*?[]{}`,
		dateOf: "date_from_unix_date(CAST(%s AS INTEGER))", daysOf: "unix_date(%s)",
	},
	{
		name: "trino", catalog: "hive", schema: "kubesnap", fail: "fail",
		types: typeNames("VARCHAR", "VARCHAR", "ARRAY(VARCHAR)", "MAP(VARCHAR, VARCHAR)"),
		quote: sqltext.Quote, identifier: sqltext.Name,
		locate: hadoopPath("s3://"),
		dateOf: "date_add('day', CAST(%s AS BIGINT), DATE '1970-01-01')", daysOf: "date_diff('day', DATE '1970-01-01', %s)",
	},
}

func typeNames(text, json, list, textMap string) map[schema.Type]string {
	return map[schema.Type]string{
		schema.Integer: "INTEGER", schema.BigInt: "BIGINT", schema.Double: "DOUBLE",
		schema.Text: text, schema.JSON: json, schema.TextList: list, schema.TextMap: textMap,
	}
}

// hadoopPath gives a folder its scheme, or a cluster would look for it on HDFS.
func hadoopPath(s3 string) func(string) string {
	return func(location string) string {
		if rest, remote := strings.CutPrefix(location, "s3://"); remote {
			return s3 + rest
		}
		return "file://" + location
	}
}

func findDialect(engine string) (dialect, error) {
	names := lists.Map(dialects, func(d dialect) string { return d.name })
	if at := slices.Index(names, engine); at >= 0 {
		return dialects[at], nil
	}
	next := "The engines are " + strings.Join(names, ", ") + "."
	if engine == "" {
		return dialect{}, hint.BadOption("Engine", "", fmt.Errorf("views needs an engine\n%s", next))
	}
	return dialect{}, human.Usagef("there is no engine %q%s\n%s", engine, human.DidYouMean(engine, names), next)
}

func (d dialect) root(location string) (string, error) {
	at := strings.IndexFunc(location, func(r rune) bool {
		return strings.ContainsRune(d.refused, r) || unicode.IsControl(r) || r == utf8.RuneError
	})
	if at < 0 {
		return d.locate(location), nil
	}
	odd, _ := utf8.DecodeRuneInString(location[at:])
	return "", hint.LinkArchive.Add(fmt.Errorf("%s cannot read a path that holds %q, as %s does", d.name, odd, human.Printable(location)))
}
