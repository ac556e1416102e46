// Package sql holds kubesnap's SQL: the functions, the views and the queries
// behind the reports. Functions and views are documented in the comments above
// them, from which the references are made.
package sql

import (
	"embed"
	"strings"
)

//go:embed functions.sql sqlite.sql views queries cookbook
var files embed.FS

// Query returns the text of queries/NAME.sql. It panics if there is none.
func Query(name string) string {
	return read("queries/" + name + ".sql")
}

func read(path string) string {
	text, err := files.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// splitHeader parts the comment lines that open text from the rest.
func splitHeader(text string) (comments []string, body string) {
	for strings.HasPrefix(text, "-- ") {
		var line string
		line, text, _ = strings.Cut(text[len("-- "):], "\n")
		comments = append(comments, line)
	}
	return comments, strings.TrimSpace(text)
}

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

// Recipe is a query from the cookbook, which `kubesnap query` runs by name.
type Recipe struct {
	Name     string
	Question string
	// Note says what to keep in mind when reading the answer. It may be empty.
	Note  string
	Query string
}

// Cookbook returns every recipe, by name.
func Cookbook() []Recipe {
	entries, _ := files.ReadDir("cookbook") // What is embedded can always be read.
	recipes := make([]Recipe, len(entries))
	for i, entry := range entries {
		comments, query := splitHeader(read("cookbook/" + entry.Name()))
		recipes[i] = Recipe{strings.TrimSuffix(entry.Name(), ".sql"), comments[0], strings.Join(comments[1:], " "), query}
	}
	return recipes
}
