package engine

import (
	"slices"
	"strings"

	"kubesnap/internal/hint"
	"kubesnap/internal/sqltext"
)

func notAllowed(script string, offset int, what string) error {
	return hint.SaveRows.Add(placed(script, offset, what+" is not allowed",
		"Queries cannot change the archive or write files. SELECT, DESCRIBE, SUMMARIZE, PIVOT, EXPLAIN and\nCREATE TEMP TABLE, VIEW or MACRO work."))
}

// Statements that change something. DuckDB's own word on a statement's type is
// checked too, but it does not tell what is under EXPLAIN ANALYZE, and it acts
// on a PRAGMA or IMPORT as soon as it parses one.
var changingStatements = []string{
	"ABORT", "ALTER", "ANALYSE", "ANALYZE", "ATTACH", "BEGIN", "CALL", "CHECKPOINT", "COMMENT", "COMMIT", "COPY",
	"DEALLOCATE", "DELETE", "DETACH", "END", "EXECUTE", "EXPORT", "FORCE", "IMPORT", "INSERT", "INSTALL", "LOAD",
	"MERGE", "PRAGMA", "PREPARE", "RESET", "ROLLBACK", "SET", "START", "TRUNCATE", "UPDATE", "USE", "VACUUM",
}

var queryStarts = []string{"SELECT", "FROM", "WITH", "VALUES", "TABLE", "(", "PIVOT", "UNPIVOT", "DESCRIBE", "SUMMARIZE"}

// Table functions that can write a file from inside a SELECT.
var writingFunctions = []string{"enable_logging", "enable_profiling"}

// checkReadOnly passes what it does not know, for the parser to report.
func checkReadOnly(script string, tokens []sqltext.Token) error {
	first := tokens[0]
	for _, name := range calledFunctions(tokens) {
		if slices.Contains(writingFunctions, name) {
			return notAllowed(script, first.Start, name+"()")
		}
	}
	if first.Is("EXPLAIN") {
		if inner := explained(tokens[1:]); len(inner) > 0 && !inner[0].Is(queryStarts...) {
			return notAllowed(script, inner[0].Start, "EXPLAIN of anything but a query")
		}
	}
	if first.Is(changingStatements...) || first.Is("CREATE", "DROP") && !isTemporary(tokens) {
		return notAllowed(script, first.Start, strings.ToUpper(first.Text))
	}
	return nil
}

// explained skips EXPLAIN's options.
func explained(tokens []sqltext.Token) []sqltext.Token {
	if len(tokens) > 1 && tokens[0].Is("(") && !tokens[1].Is(queryStarts...) {
		return tokens[1+slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Is(")") }):]
	}
	for len(tokens) > 0 && tokens[0].Is("ANALYZE", "ANALYSE", "VERBOSE") {
		tokens = tokens[1:]
	}
	return tokens
}

// isTemporary reports whether a CREATE or DROP touches only the session's memory.
func isTemporary(tokens []sqltext.Token) bool {
	temporary := tokens[0].Is("DROP")
	for _, token := range tokens[1:] {
		if token.Is("TEMP", "TEMPORARY") {
			temporary = true
		} else if !token.Is("OR", "REPLACE") {
			return temporary && token.Is("TABLE", "VIEW", "MACRO", "FUNCTION")
		}
	}
	return false
}
