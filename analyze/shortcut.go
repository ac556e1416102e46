package analyze

import (
	"slices"
	"strings"

	"kubesnap/internal/config"
	"kubesnap/sql"
)

// Shortcut is a saved query: the user's, or one from the cookbook.
type Shortcut struct {
	config.Shortcut
	BuiltIn bool
}

// Shortcuts returns the user's shortcuts, and then the built-in ones that they do not replace.
func Shortcuts(settings *config.Config) []Shortcut {
	var shortcuts []Shortcut
	for _, own := range settings.Shortcuts {
		shortcuts = append(shortcuts, Shortcut{Shortcut: own})
	}
	for _, recipe := range sql.Cookbook() {
		if !slices.ContainsFunc(settings.Shortcuts, func(own config.Shortcut) bool { return own.Name == recipe.Name }) {
			shortcuts = append(shortcuts, Shortcut{config.Shortcut{Name: recipe.Name, Comment: recipe.Question, Args: []string{recipe.Query}}, true})
		}
	}
	return shortcuts
}

// ListShortcuts writes each shortcut's name and purpose. Formats for programs also get its SQL.
func ListShortcuts(shortcuts []Shortcut, out Output) error {
	header := schemaHeader(out, "shortcut", "source", "description", "args")
	if out.ForPeople() {
		header = header[:3]
	}
	var rows [][]any
	for _, shortcut := range shortcuts {
		source := "config"
		if shortcut.BuiltIn {
			source = "built-in"
		}
		rows = append(rows, []any{shortcut.Name, source, strings.TrimSpace(shortcut.Comment), shortcut.Args}[:len(header)])
	}
	return out.Rows(header, rows)
}
