package output

// MarkdownText escapes a sentence that stands beside a Markdown table, as its cells are.
func MarkdownText(text string) string { return markdownEscapes.Replace(text) }
