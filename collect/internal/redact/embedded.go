package redact

import (
	"encoding/base64"
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"kubesnap/schema"
)

// redactText masks the credentials that scrub can find in a string. Configuration
// and scripts come in more syntaxes than scrub can know, so those are masked
// entirely at any sign of a credential.
func (r *Redactor) redactText(text string, in place, scrub func(string) string) string {
	if in == inMessage && schedulerMessage.MatchString(text) {
		return maskUserParts(text) // Its names of taints and resources are read back.
	}
	if in == inExpression && selectsDevices(text) {
		return maskUserParts(maskPatterns(text))
	}
	edited, isJSON := r.embeddedJSON(text)
	if !isJSON {
		edited = scrub(edited)
	}
	var hasSign bool
	switch multiLine := strings.Contains(strings.TrimSpace(text), "\n"); {
	case in == inMessage:
		// People need errors, which often speak of a token or a secret.
		hasSign = multiLine && quotesCredentialField(text)
	case isJSON && in == inFieldAsJSON:
	case multiLine:
		hasSign = edited != text || mentionsCredential(text)
	case !isJSON:
		hasSign = passesCredential(edited) || encodesCredential(text)
	}
	if hasSign {
		return Mask
	}
	return edited
}

var schedulerMessage = regexp.MustCompile(`^\d+/\d+ nodes are available: .*$`)

// selectsDevices recognises the CEL of DRA, which scheduling evaluates. There
// `.token == "a"` compares an attribute that the driver publishes, and sets nothing.
func selectsDevices(expression string) bool {
	for start, end := range wordsIn(expression) {
		if isToken(expression[start:end]) {
			return false
		}
	}
	return strings.Contains(expression, "device.attributes") || strings.Contains(expression, "device.capacity")
}

// embeddedJSON applies the rules about structure to the JSON in a text, such as a
// patch that an error quotes. isJSON says that the text is nothing else.
func (r *Redactor) embeddedJSON(text string) (edited string, isJSON bool) {
	first := skipAny(text, 0, " \t\r\n")
	at := first
	if !hasAnyPrefix(text[at:], "{", "[") {
		at = nextJSONObject(text, at)
	}
	if at == len(text) {
		return text, false
	}
	var out strings.Builder
	src, copied := []byte(text), 0
	isJSON = at == first && json.Valid(src)
	for at < len(text) {
		inner := r.nested(src[at:])
		if err := inner.value(anywhere); err != nil {
			isJSON = false
		} else if inner.edits > 0 {
			out.WriteString(text[copied:at])
			out.Write(inner.out)
			copied = at + inner.pos
		}
		at = nextJSONObject(text, at+max(inner.pos, 1))
	}
	return out.String() + text[copied:], isJSON
}

func nextJSONObject(text string, from int) int {
	if i := strings.Index(text[from:], `{"`); i >= 0 {
		return from + i
	}
	return len(text)
}

// wordsIn yields where each word of a text starts and ends.
func wordsIn(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(text); start++ {
			end := wordEnd(text, start)
			if end > start && !yield(start, end) {
				return
			}
			start = end
		}
	}
}

func mentionsCredential(text string) bool {
	for start, end := range wordsIn(text) {
		word := text[start:end]
		// Alone, pass and pwd are more often commands.
		isAssigned := hasAnyPrefix(text[skipAny(text, end, ` "'`):], ":", "=")
		if (len(word) > len("pass") || isAssigned) && (isCredentialName(word) || isCredentialKey([]byte(word))) || word == "stringData" {
			return true
		}
	}
	return passesCredential(text)
}

// quotesCredentialField finds a line of YAML that holds a credential or starts a Secret.
func quotesCredentialField(text string) bool {
	for line := range strings.Lines(text) {
		key, value, found := strings.Cut(strings.TrimLeft(line, " \t+-"), ":")
		if found && wordEnd(key, 0) == len(key) && (isCredentialKey([]byte(key)) || key == "kind" && schema.NeverStored(strings.TrimSpace(value))) {
			return true
		}
	}
	return false
}

// passwordCommands take a password at a position of their own, or from a pipe.
var passwordCommands = []string{"chpasswd", "htpasswd", "smbpasswd", "--password-stdin", "add_user", "AUTH"}

// passesCredential finds a credential that a line gives in a way of its own, as
// in "configure set secret_key x", "token = x" and <password>x</password>.
func passesCredential(line string) bool {
	if !strings.ContainsAny(line, " <") {
		return false
	}
	for start, end := range wordsIn(line) {
		word, next := line[start:end], skipAny(line, end, " \t")
		isSetting := next > end && strings.HasPrefix(line[next:], "= ") || byteBefore(line, start) == '<' && strings.HasPrefix(line[end:], ">") && strings.Contains(line[end:], "</"+word)
		if isSetting && isCredentialKey([]byte(word)) || slices.Contains(passwordCommands, word) {
			return true
		}
		isPathOrVariable := strings.IndexByte("/$={", byteBefore(line, start)) >= 0
		hasValue := next > end && next < len(line) && !hasAnyPrefix(strings.TrimLeft(line[next:], `"'`), Mask, "-", "$", "|", "&", ">", "<")
		if hasValue && !isPathOrVariable && namesNextWord(word) {
			return true
		}
	}
	return false
}

// namesNextWord reports whether the word after this one in a command is a
// credential. After a plain "secret" or "token" there is mostly a name or a verb.
func namesNextWord(word string) bool {
	return word != "" && word[0] != '-' && wordEnd(word, 0) == len(word) && isCredentialKey([]byte(word)) &&
		(len(words(word)) > 1 || word == "password" || word == "requirepass")
}

// encodesCredential looks into base64, as cloud-init data and keys often are.
func encodesCredential(text string) bool {
	if len(text) < minTokenLength || len(text)%4 != 0 {
		return false
	}
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil || !utf8.Valid(decoded) {
		return false
	}
	plain := string(decoded)
	return mentionsCredential(plain) || new(scrubber).text(plain) != plain
}
