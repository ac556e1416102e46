package duck

import (
	"encoding/json"
	"strconv"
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
	Position int `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// MissingTable reports whether the error is that no table is called Name.
func (e *Error) MissingTable() bool { return e.Subtype == "MISSING_ENTRY" && e.Entry == "Table" }

func parseError(text string) *Error {
	var parsed struct {
		Error
		Position string `json:"position"`
	}
	start := max(0, strings.Index(text, `{"`))
	if json.Unmarshal([]byte(text[start:]), &parsed) != nil || parsed.Message == "" {
		class, message, found := strings.Cut(text, " Error: ")
		if !found {
			class, message = "", text
		}
		return &Error{Class: class, Message: message, Position: -1}
	}
	position, err := strconv.Atoi(parsed.Position)
	if err != nil {
		position = -1
	}
	parsed.Error.Position = position
	return &parsed.Error
}
