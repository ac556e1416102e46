package sql

import (
	"embed"
	"strings"
)

//go:embed cookbook
var cookbook embed.FS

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
	entries, _ := cookbook.ReadDir("cookbook") // What is embedded can always be read.
	recipes := make([]Recipe, len(entries))
	for i, entry := range entries {
		text, _ := cookbook.ReadFile("cookbook/" + entry.Name())
		comments, query := splitHeader(string(text))
		recipes[i] = Recipe{strings.TrimSuffix(entry.Name(), ".sql"), comments[0], strings.Join(comments[1:], " "), query}
	}
	return recipes
}
