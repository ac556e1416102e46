package redact

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// What a byte says about the string that it is in.
const (
	// endsPlainRun is a quote, a backslash, a control or a byte beyond ASCII.
	endsPlainRun = 1 << iota
	// mayHideCredential is a byte that every rule about text needs one of, but for bare tokens.
	mayHideCredential
	isCapitalOrUnderscore
)

var traitsOf = func() (traits [256]uint8) {
	for b := range traits {
		switch {
		case b == '"' || b == '\\' || b < ' ' || b >= utf8.RuneSelf:
			traits[b] = endsPlainRun
		case b == '=' || b == ' ' || b == '@' || b == '<':
			traits[b] = mayHideCredential
		case b >= 'A' && b <= 'Z' || b == '_':
			traits[b] = isCapitalOrUnderscore
		}
	}
	return traits
}()

// copyString copies the string that opens at the current position.
func (r *Redactor) copyString() (traits uint8, err error) {
	in, end := r.in, r.pos+1
	for ; end < len(in); end++ {
		t := traitsOf[in[end]]
		if t&endsPlainRun != 0 {
			break
		}
		traits |= t
	}
	if end == len(in) || in[end] != '"' {
		return mayHideCredential, r.respellString(end)
	}
	r.out = append(r.out, in[r.pos:end+1]...)
	r.pos = end + 1
	return traits, nil
}

// respellString copies a string that has escapes or is not ASCII, from end on.
func (r *Redactor) respellString(end int) error {
	for ; end < len(r.in) && r.in[end] != '"'; end++ {
		if r.in[end] == '\\' {
			end++
		}
	}
	var text string
	if end >= len(r.in) || jsonv2.Unmarshal(r.in[r.pos:end+1], &text, jsontext.AllowInvalidUTF8(true)) != nil {
		r.out = append(r.out, `""`...)
		return r.expected("a string that ends, with valid escapes and no raw control characters")
	}
	r.out = appendQuoted(r.out, text)
	r.pos = end + 1
	return nil
}

// stringValue copies and redacts the string at the current position.
func (r *Redactor) stringValue(in place, key []byte) error {
	start := len(r.out)
	traits, err := r.copyString()
	// An env value is masked in any case, unless the config keeps some, and a copy of a manifest is dropped.
	if err != nil || in == inEnvVariable && string(key) == "value" && len(r.settings.KeepEnv) == 0 || in == inAnnotations && namesManifest(key) {
		return err
	}
	raw := r.out[start+1 : len(r.out)-1]
	mayMatchRules := traits&mayHideCredential != 0 && !isImageDigest(raw) || in != inLabels && mayHoldToken(raw, traits)
	isFreeText := !r.scope.keepsAsItIs(key) && !in.hasOwnSetting(key) && !isPlainText(raw)
	if !mayMatchRules && !isFreeText {
		return nil
	}
	text, in := unquote(r.out[start:]), in.ofString(key)
	edited := text
	if string(key) == "image" || string(key) == "imageID" {
		edited = maskImageUser(edited)
	}
	if mayMatchRules {
		edited = r.redactText(edited, in, new(scrubber).text)
	}
	if isFreeText {
		edited = r.redactFreeText(edited, in, key)
	}
	r.replaceString(start, text, edited)
	return nil
}

// redactFreeText treats an annotation that holds a field of a pod or a node as that field would be treated.
func (r *Redactor) redactFreeText(text string, in place, key []byte) string {
	if in == inFieldAsJSON && json.Valid([]byte(text)) {
		inner := r.nested([]byte(text))
		inner.scope = scope{kept: r.scope.kept.member(key), typed: true}
		if err := inner.value(anywhere); err == nil && inner.edits > 0 {
			return string(inner.out)
		} else if err == nil {
			return text
		}
	}
	return r.redactWords(text, in, key)
}

// isImageDigest spares a search of NAME@sha256:HASH, which every container's status has.
func isImageDigest(text []byte) bool {
	at := len(text) - len("@sha256:") - hex.EncodedLen(sha256.Size)
	return at > 0 && bytes.HasPrefix(text[at:], []byte("@sha256:")) && bytes.IndexAny(text, `@ =<\`) == at
}

// mayHoldToken rules out most strings: names, uids and digests have no capital,
// and times start with a digit.
func mayHoldToken(text []byte, traits uint8) bool {
	if len(text) < minTokenLength || text[0]-'0' <= 9 {
		return false
	}
	return traits&isCapitalOrUnderscore != 0 || text[0] == 'h' && bytes.Contains(text, []byte("/hook"))
}

// replaceString edits the string that the output ends with.
func (r *Redactor) replaceString(start int, text, edited string) {
	if edited != text {
		r.out = appendQuoted(r.out[:start], edited)
		r.edits++
	}
}

// unquote takes a string that appendQuoted or copyString wrote.
func unquote(quoted []byte) string {
	text := string(quoted[1 : len(quoted)-1])
	if strings.IndexByte(text, '\\') >= 0 {
		_ = json.Unmarshal(quoted, &text)
	}
	return text
}

// appendQuoted escapes only what JSON requires.
func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // Bytes that are not UTF-8 become U+FFFD, as in Kubernetes.
	return out
}
