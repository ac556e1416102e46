// Package sql holds kubesnap's SQL: the functions, the views and the queries
// behind the reports. Functions and views are documented in the comments above
// them, from which the references are made.
package sql

import (
	"embed"
	"strings"
)

//go:embed functions.sql sqlite.sql views queries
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
