// Package human writes numbers, sizes and untrusted text for people to read.
package human

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/xrash/smetrics"
)

// Printable escapes the characters that a terminal would act on instead of showing.
func Printable(text string) string {
	if !strings.ContainsFunc(text, isTerminalControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isTerminalControl(r) {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isTerminalControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r)
}

// Nearest returns the candidate that word is most likely a typo for, or "". A word of
// up to six letters may have one typo, and a longer word one more for every three further letters.
func Nearest(word string, candidates []string) string {
	normal := func(name string) string { return strings.TrimLeft(strings.ToLower(name), "-.") }
	word = normal(word)
	allowed := max(1, (len(word)-1)/3)
	best, bestDistance := "", math.MaxInt
	for _, candidate := range candidates {
		distance := typos(word, normal(candidate))
		isNear := distance <= allowed && distance < len(word)
		if len(word) >= 4 && strings.HasPrefix(normal(candidate), word) {
			distance, isNear = min(distance, 2), true
		}
		if isNear && distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// typos is the edit distance, except that swapping two letters where the words first differ counts as one.
func typos(a, b string) int {
	distance := smetrics.WagnerFischer(a, b, 1, 1, 1)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		return min(distance, 1+smetrics.WagnerFischer(a[2:], b[2:], 1, 1, 1))
	}
	return distance
}

// DidYouMean returns "; did you mean X?" for the nearest candidate, or "".
func DidYouMean(word string, candidates []string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

// List joins the first few names: "a, b and 3 more".
func List(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// And joins words as a sentence does: "a, b and c".
func And(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns an error that is the command line's fault.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// IsUsage reports whether err is, or wraps, an error from Usagef.
func IsUsage(err error) bool {
	_, is := errors.AsType[usageError](err)
	return is
}
