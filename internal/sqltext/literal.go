package sqltext

import "strings"

// Name quotes the name of a table or column.
func Name(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Quote returns an expression for any text.
func Quote(text string) string {
	literal := "'" + strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		return "(" + strings.ReplaceAll(literal, "\x00", "' || chr(0) || '") + ")"
	}
	return literal
}

// QuoteAll returns the texts as expressions, with commas between them.
func QuoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return strings.Join(quoted, ", ")
}
