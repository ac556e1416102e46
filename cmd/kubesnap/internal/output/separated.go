package output

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/internal/value"
)

// separated writes CSV or TSV.
type separated struct {
	out  *bytes.Buffer
	tabs bool
	raw  bool
	// terminal is set where CSV too must not carry escapes.
	terminal bool
}

func newSeparated(out *bytes.Buffer, o Output, columns []string) *separated {
	s := &separated{out: out, tabs: o.Format == TSV, raw: o.Raw, terminal: o.Width > 0}
	if !o.NoHeader {
		_ = s.row(lists.Map(columns, func(name string) any { return name }))
	}
	return s
}

var tsvEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

func (s *separated) row(values []any) error {
	separator, escape := ",", quoteCSV
	if s.tabs {
		separator, escape = "\t", tsvEscapes.Replace
	}
	for i, v := range values {
		if i > 0 {
			s.out.WriteString(separator)
		}
		s.out.WriteString(escape(s.text(v)))
	}
	return s.out.WriteByte('\n')
}

func quoteCSV(text string) string {
	if !strings.ContainsAny(text, ",\"\r\n") {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

func (s *separated) end() {}

func (s *separated) text(v any) string {
	text := value.Text(v)
	switch v.(type) {
	case int64, float64, json.Number:
		return text
	}
	if s.raw {
		return text
	}
	if isFormula(text, s.tabs) {
		text = "'" + text
	}
	if s.terminal {
		text = human.Printable(text)
	}
	return text
}

// measurePattern matches a number, a size, an age or a share: -1.5, -2Gi, -75m, -4h30m, +12%.
var measurePattern = regexp.MustCompile(`^[+-]?(\d+(\.\d+)?([eE][+-]?\d+|[KMGTPE]i|[numkMGTPE%])?|(\d+[ydhms])+)$`)

// isFormula reports whether a spreadsheet would run text. One that opens TSV
// takes quotes off first, and some skip spaces.
func isFormula(text string, unquotes bool) bool {
	skipped := " "
	if unquotes {
		skipped = ` "`
	}
	start := strings.TrimLeft(text, skipped)
	return len(start) > 1 && strings.IndexByte("=+-@\t\r\n", start[0]) >= 0 && !measurePattern.MatchString(text)
}
