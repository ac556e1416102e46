package duck

import (
	"encoding/json"
	"strings"
)

// Error is an error from DuckDB.
type Error struct {
	// Class is Parser, Catalog, Binder, Conversion, IO and so on.
	Class   string `json:"exception_type"`
	Message string `json:"exception_message"`
	// Subtype is MISSING_ENTRY or COLUMN_NOT_FOUND when Name was not found.
	Subtype string `json:"error_subtype"`
	Name    string `json:"name"`
	// Entry is what Name should have been: Table, Scalar Function.
	Entry string `json:"type"`
	// Position is an offset into the statement, or -1.
	Position int `json:"position,string"`
}

func (e *Error) Error() string { return e.Message }

// MissingTable returns the name of the table whose absence is the error, or "". A
// CTE that reads a missing table of its own name is taken for a circle.
func (e *Error) MissingTable() string {
	if e.Subtype == "MISSING_ENTRY" && e.Entry == "Table" {
		return e.Name
	}
	rest, circular := strings.CutPrefix(e.Message, `Circular reference to CTE "`)
	if name, _, _ := strings.Cut(rest, `"`); circular {
		return name
	}
	return ""
}

func parseError(text string) *Error {
	parsed := &Error{Position: -1}
	start := max(0, strings.Index(text, `{"`))
	_ = json.Unmarshal([]byte(text[start:]), parsed) // An error that is not JSON leaves the message empty.
	if parsed.Message != "" {
		return parsed
	}
	if class, message, found := strings.Cut(text, " Error: "); found {
		return &Error{Class: class, Message: message, Position: -1}
	}
	return &Error{Message: text, Position: -1}
}
