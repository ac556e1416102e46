package sql

import "strings"

// Function is one SQL macro.
type Function struct {
	Name string
	// Signature is the name with its parameters: to_age(seconds).
	Signature string
	// Doc is a few sentences, with code in backquotes.
	Doc string
	// Example is an expression, and Result is what it prints.
	Example, Result string
	// SQLite marks a function that is there for queries written for SQLite.
	SQLite bool
	// Definition is the statement that creates it, with its semicolon.
	Definition string
}

// Functions returns every function. Each comes after those that it calls.
func Functions() []Function {
	return append(parseFunctions("functions.sql", false), parseFunctions("sqlite.sql", true)...)
}

func parseFunctions(path string, sqlite bool) []Function {
	var functions []Function
	for block := range strings.SplitSeq(read(path), "\n\n") {
		comments, definition := splitHeader(block)
		function := Function{Doc: comments[0], SQLite: sqlite, Definition: definition}
		function.Example, function.Result, _ = strings.Cut(strings.TrimPrefix(comments[1], "Example: "), " => ")
		function.Signature, _, _ = strings.Cut(strings.TrimPrefix(definition, "CREATE OR REPLACE MACRO "), " AS")
		function.Name, _, _ = strings.Cut(function.Signature, "(")
		functions = append(functions, function)
	}
	return functions
}
