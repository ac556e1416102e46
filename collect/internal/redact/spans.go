package redact

import (
	"slices"
	"strings"
)

// wordEnd returns where the name that starts at text[at] ends.
func wordEnd(text string, at int) int {
	for ; at < len(text); at++ {
		if b := text[at]; b|0x20-'a' > 'z'-'a' && b-'0' > 9 && b != '-' && b != '_' && b != '.' {
			break
		}
	}
	return at
}

// valueEnd returns where the shell word that starts at text[from] ends. In a
// list such as a URL's query, opener is the separator before the value's name.
func valueEnd(text string, from int, opener byte) int {
	const closers = " \t\r\n,;)]}"
	if opener == '?' {
		opener = '&'
	}
	for at := from; at < len(text); at++ {
		b := text[at]
		atEdge := at+1 == len(text) || strings.IndexByte(closers, text[at+1]) >= 0
		switch {
		case b == ' ' || b == '\t' || b == '\r' || b == '\n',
			b == opener && (b == '&' || b == ';'),
			b == ';' && atEdge,
			at == from && (b == '|' || b == '&' && strings.HasPrefix(text[at:], "&& ")):
			return at
		case b == '\\':
			at++
		case b == '$' && strings.HasPrefix(text[at:], "$("):
			at = indexOrEnd(text, at, ")\n")
		case b == '"' || b == '\'':
			if atEdge && at > from {
				return at // It closes a quotation that began before the name.
			}
			at = closingQuote(text, at)
			if end := min(at+1, len(text)); opener == ',' || hasAnyPrefix(text[end:], ",", "]") {
				return end
			}
		case opener == ',' && (b == ',' || b == '}'):
			return at
		}
	}
	return len(text)
}

func closingQuote(text string, open int) int {
	at := open + 1
	for ; at < len(text) && text[at] != text[open]; at++ {
		if text[at] == '\\' && text[open] == '"' {
			at++
		}
	}
	return at
}

// insideQuotes leaves the quotes around a value, so that JSON stays JSON.
func insideQuotes(text string, from, to int) (int, int) {
	if quote := text[from]; (quote == '"' || quote == '\'') && to-from >= 2 && text[to-1] == quote {
		return from + 1, to - 1
	}
	return from, to
}

// nextArgument steps from the end of a flag to the word after it, in a script
// or in a quoted or YAML list. It returns end if nothing separates the two.
func nextArgument(text string, end int) int {
	at := end
	if hasAnyPrefix(text[at:], `"`, "'") {
		at = skipAny(text, at+1, ",")
		if at > end+1 && hasAnyPrefix(text[at:], `"`, "'") {
			return at
		}
	}
	spaced := at
	for {
		at = skipAny(text, at, " \t\r\n")
		if !hasAnyPrefix(text[at:], "\\\n", "\\\r", "- ") {
			break
		}
		at += 2
	}
	if at == spaced {
		return end
	}
	return at
}

func startsWithFlag(text string) bool {
	text = strings.TrimLeft(text, `"'`)
	return strings.HasPrefix(text, "--") || len(text) >= 2 && text[0] == '-' && wordEnd(text, 1) == 2 && (len(text) == 2 || text[2] == ' ')
}

func startsLine(text string, at int) bool {
	before := strings.TrimRight(text[:at], " \t-")
	return before == "" || before[len(before)-1] == '\n'
}

func byteBefore(text string, at int) byte {
	if at == 0 {
		return 0
	}
	return text[at-1]
}

func skipAny(text string, at int, set string) int {
	return len(text) - len(strings.TrimLeft(text[at:], set))
}

func indexOrEnd(text string, from int, set string) int {
	if i := strings.IndexAny(text[from:], set); i >= 0 {
		return from + i
	}
	return len(text)
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
