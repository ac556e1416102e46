package redact

import (
	"path"
	"strings"
)

// scrubber masks credentials in free text: scripts, messages and arguments. It
// carries what one word of a command line means for the next.
type scrubber struct {
	// awaitsValue is set when the text ended with a flag that takes a credential.
	awaitsValue bool
	// passwordFlag is that of the last well-known client named.
	passwordFlag string
	// namedCredential is set by a line such as "name: DB_PASSWORD" in YAML.
	namedCredential bool
}

// argument scrubs one element of a command line. No shell splits it, so a
// value runs on through spaces.
func (s *scrubber) argument(arg string) string {
	if !strings.ContainsAny(arg, "= @\n\t\"") && !strings.HasPrefix(arg, "-") {
		s.noteProgram(path.Base(arg))
		if len(arg) < minTokenLength {
			return arg
		}
	}
	name, value, _ := strings.Cut(arg, "=")
	if strings.HasPrefix(name, "-") && wordEnd(name, 0) == len(name) && value != "" && !isSwitch(value) && s.takesCredential(name) {
		rest := ""
		if next := strings.Index(value, " --"); next >= 0 {
			rest = s.text(value[next:])
		}
		return name + "=" + Mask + rest
	}
	return s.text(arg)
}

func (s *scrubber) noteProgram(word string) {
	if flag := passwordFlagOf(word); flag != "" {
		s.passwordFlag = flag
	}
}

func (s *scrubber) takesCredential(flag string) bool {
	return flag == s.passwordFlag || s.passwordFlag == "-u" && flag == "--user" || isCredentialName(flag)
}

func (s *scrubber) text(text string) string {
	text = maskUserParts(maskPatterns(text))
	var out strings.Builder
	copied := 0
	for at := 0; at < len(text); {
		end := wordEnd(text, at)
		if end == at {
			at++
			continue
		}
		from, to := s.credentialAfter(text, at, end)
		if to <= from || isSwitch(text[from:to]) {
			at = end
			continue
		}
		from, to = insideQuotes(text, from, to)
		out.WriteString(text[copied:from])
		out.WriteString(Mask)
		at, copied = to, to
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// credentialAfter returns the span of the credential that text[start:end] introduces, if any.
func (s *scrubber) credentialAfter(text string, start, end int) (from, to int) {
	word, rest := text[start:end], text[end:]
	switch {
	case isToken(word):
		return start, tokenEnd(text, end)
	case s.passwordFlag != "" && len(word) > 2 && strings.HasPrefix(word, s.passwordFlag):
		return start + 2, valueEnd(text, start+2, 0)
	case strings.HasPrefix(rest, "=") && s.takesCredential(word):
		return end + 1, valueEnd(text, end+1, byteBefore(text, start))
	case strings.HasPrefix(rest, "="):
	case word[0] == '-' && s.takesCredential(word):
		from = nextArgument(text, end)
		s.awaitsValue = end == len(text)
		if from > end && !startsWithFlag(text[from:]) {
			return from, valueEnd(text, from, 0)
		}
	case word == "Bearer" && strings.HasPrefix(rest, " ") && !strings.HasPrefix(rest, " token") && !strings.HasPrefix(rest, " realm"):
		return end + 1, valueEnd(text, end+1, 0)
	case hasAnyPrefix(rest, ":", `":`, "':", `\":`):
		return s.credentialAfterColon(text, start, end)
	default:
		s.noteProgram(word)
	}
	return 0, 0
}

// credentialAfterColon takes headers and embedded YAML or JSON. It spares prose
// such as "failed to fetch token: connection refused", which people need.
func (s *scrubber) credentialAfterColon(text string, start, end int) (from, to int) {
	word := text[start:end]
	colon := end + strings.IndexByte(text[end:], ':')
	from = skipAny(text, colon+1, " \t")
	opener := byteBefore(text, start)
	quoted := opener == '"' || opener == '\''
	if strings.EqualFold(word, "name") {
		name := skipAny(text, from, `\"'`)
		s.namedCredential = isCredentialKey([]byte(text[name:wordEnd(text, name)]))
	}
	isNamedValue := s.namedCredential && strings.EqualFold(word, "value")
	if !isNamedValue && !isCredentialKey([]byte(word)) {
		return 0, 0
	}
	switch {
	case colon > end && from < len(text) && (text[from] == '{' || text[from] == '['):
		return 0, 0
	case colon > end:
		return from, valueEnd(text, from, ',')
	case quoted:
		return from, indexOrEnd(text, from, string(opener)+"\n")
	case startsLine(text, start) || opener == '=':
		return from, indexOrEnd(text, from, "\n")
	case isNamedValue || strings.EqualFold(word, "password"):
		return from, valueEnd(text, from, 0)
	}
	return 0, 0
}
