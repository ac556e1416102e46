// Package lists has what package slices lacks.
package lists

import (
	"slices"
)

// Map converts each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// NonEmpty returns the texts that are not "".
func NonEmpty(texts ...string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" })
}

// Top returns the first rows, or all for 0, and how many that leaves out.
func Top[T any](rows []T, top int) (shown []T, hidden int) {
	if top <= 0 || len(rows) <= top {
		return rows, 0
	}
	return rows[:top], len(rows) - top
}

// First is Top without the count.
func First[T any](rows []T, top int) []T {
	shown, _ := Top(rows, top)
	return shown
}
