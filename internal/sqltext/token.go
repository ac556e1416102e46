// Package sqltext reads and writes SQL as text: tokens, statements and literals.
// It follows DuckDB's rules for quotes and comments, and parses no grammar.
package sqltext

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is the class of a token.
type Kind int

// The kinds of token.
const (
	Word       Kind = iota // a keyword, a bare name or a number
	QuotedName             // "name"
	String                 // 'text', E'text' or $$text$$
	Parameter              // $name
	Symbol                 // any other single byte
)

// Token is one token. Text has no quotes around it.
type Token struct {
	Kind       Kind
	Text       string
	Start, End int
}

// Is reports whether the token is one of these keywords or symbols.
func (t Token) Is(texts ...string) bool {
	for _, text := range texts {
		if (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, text) {
			return true
		}
	}
	return false
}

// IsName reports whether the token could name a table, column or function.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

var dollarQuote = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)

// Tokens returns the tokens of text, without spaces and comments. A quote or
// comment that is never closed runs to the end.
func Tokens(text string) []Token {
	var tokens []Token
	for rest := skipBlank(text); rest != ""; {
		kind, content, length := next(rest)
		at := len(text) - len(rest)
		tokens = append(tokens, Token{Kind: kind, Text: content, Start: at, End: at + length})
		rest = skipBlank(rest[length:])
	}
	return tokens
}

func next(text string) (kind Kind, content string, length int) {
	switch c := text[0]; {
	case c == '"':
		content, length = quoted(text, false)
		return QuotedName, content, length
	case c == '\'':
		content, length = quoted(text, false)
		return String, content, length
	case (c == 'e' || c == 'E') && strings.HasPrefix(text[1:], "'"):
		content, length = quoted(text[1:], true)
		return String, content, length + 1
	case c == '$':
		if tag := dollarQuote.FindString(text); tag != "" {
			content, _, _ = strings.Cut(text[len(tag):], tag)
			return String, content, min(len(text), len(content)+2*len(tag))
		}
		length = 1 + wordLength(text[1:])
		return Parameter, text[1:length], length
	case wordLength(text) > 0:
		length = wordLength(text)
		return Word, text[:length], length
	}
	return Symbol, text[:1], 1
}

func quoted(text string, backslashes bool) (content string, length int) {
	quote := text[:1]
	for i := 1; i < len(text); i++ {
		switch {
		case backslashes && text[i] == '\\', strings.HasPrefix(text[i:], quote+quote):
			i++
		case text[i] == quote[0]:
			return strings.ReplaceAll(text[1:i], quote+quote, quote), i + 1
		}
	}
	return text[1:], len(text)
}

func wordLength(text string) int { return len(text) - len(strings.TrimLeftFunc(text, isInWord)) }

func isInWord(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && !isSpace(r)
}

// isSpace also knows the wide and invisible spaces that DuckDB passes over.
// They come with SQL that was pasted from a web page or saved on Windows.
func isSpace(r rune) bool {
	return r == ' ' || '\t' <= r && r <= '\r' || 0x2000 <= r && r <= 0x200f || r >= 0xa0 && strings.ContainsRune("\u00a0\u202f\u205f\u2060\u3000\ufeff", r)
}

// skipBlank returns text without the spaces and comments that open it.
func skipBlank(text string) string {
	text = strings.TrimLeftFunc(text, isSpace)
	switch {
	case strings.HasPrefix(text, "--"):
		return skipBlank(strings.TrimLeftFunc(text, func(r rune) bool { return r != '\r' && r != '\n' }))
	case strings.HasPrefix(text, "/*"):
		return skipBlank(text[commentLength(text):])
	}
	return text
}

func commentLength(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			if depth == 0 {
				return i + 2
			}
			i++
		}
	}
	return len(text)
}

// Statement is one statement of a script, without its semicolon.
type Statement struct {
	Text string
	// Start is the offset of Text in the script. Those of Tokens are in the script too.
	Start  int
	Tokens []Token
}

// Statements splits a script at its semicolons, and drops empty statements.
func Statements(script string) []Statement {
	var statements []Statement
	tokens, first := Tokens(script), 0
	for i := 0; i <= len(tokens); i++ {
		if i < len(tokens) && !tokens[i].Is(";") {
			continue
		}
		if first < i {
			start := tokens[first].Start
			statements = append(statements, Statement{script[start:tokens[i-1].End], start, tokens[first:i]})
		}
		first = i + 1
	}
	return statements
}
