package analyze

import (
	"slices"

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

// Script returns how to run the shortcut's SQL. A built-in one expects the built-in tables, and one cluster at a time.
func (s Shortcut) Script(text string) Script {
	return Script{Text: text, BuiltIn: s.BuiltIn, EachCluster: s.BuiltIn}
}
