package redact

import (
	"regexp"
	"slices"
	"strings"
)

// minTokenLength tells a token from a word or a user's name.
const minTokenLength = 20

// tokenPrefixes start tokens that need no name beside them to be recognised.
// eyJ is the base64 of {", with which a JWT and an encoded Docker config begin.
var tokenPrefixes = strings.Fields(`eyJ AKIA ASIA AIza ya29. GOCSPX- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glptt- glrt- gldt-
	xoxa- xoxb- xoxp- xoxr- xoxs- xapp- sk- sk_live_ sk_test_ rk_live_ whsec_ hvs. hvb. hf_ npm_ pypi- dckr_pat_ dop_v1_ SG.
	glsa_ glc_ shpat_ NRAK- tskey- ATATT AGE-SECRET-KEY-`)

// isToken wants a capital or an underscore, which no name of an object can have.
func isToken(word string) bool {
	return len(word) >= minTokenLength && slices.ContainsFunc(tokenPrefixes, func(prefix string) bool {
		return word[0] == prefix[0] && strings.HasPrefix(word, prefix) &&
			strings.ContainsAny(word, capitals+"_") && strings.ContainsAny(word[len(prefix):], capitals+digits)
	})
}

// tokenEnd runs on through the punctuation of base64.
func tokenEnd(text string, end int) int {
	for end < len(text) && strings.IndexByte("+/=", text[end]) >= 0 {
		end = wordEnd(text, end+1)
	}
	return end
}

// pattern finds a credential by what surrounds it: its first and second groups stay.
type pattern struct {
	// Only text that has one of the hints is searched.
	hints  []string
	regexp *regexp.Regexp
}

func newPattern(expression string, hints ...string) pattern {
	return pattern{hints, regexp.MustCompile(expression)}
}

var patterns = []pattern{
	newPattern(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]+-----|$)`, "PRIVATE KEY"),
	newPattern(`(jdbc:oracle:\w+:)[^@\s]+(@)`, "jdbc:oracle:"),
	newPattern(`(?i)((?:identified(?: with \S+)? by|\bpassword) \\?['"])[^'"]+?(\\?['"])`, "IDENTIFIED ", "identified ", "PASSWORD '", "password '"),
	newPattern(`(IDENTIFIED BY )[^\s'"\\;]+`, "IDENTIFIED BY "),
	// The path of a chat's webhook is all that it takes to post there.
	newPattern(`((?:hooks\.slack\.com|webhook\.office\.com|outlook\.office\.com/webhook|discord(?:app)?\.com/api/webhooks|hooks\.zapier\.com)/)[^\s"'\\]+`, "hook"),
	newPattern(`(://\S+/hooks?/)[\w/-]{20,}`, "/hook"),
	newPattern(`(api\.telegram\.org/bot)[^\s"'\\/]+`, "api.telegram.org"),
}

func maskPatterns(text string) string {
	if !strings.Contains(text, " ") && !strings.Contains(text, "/") {
		return text // Each pattern has one of these.
	}
	for _, p := range patterns {
		if slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			text = p.regexp.ReplaceAllString(text, "${1}"+Mask+"${2}")
		}
	}
	return text
}
