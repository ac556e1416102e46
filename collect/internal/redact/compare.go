package redact

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
)

// MatchesEarlier reports whether two redacted objects can come from one original,
// if earlier rules redacted the first of them before today's did. A mask there
// may hide what today's rules keep, or keep the type of, so it matches anything.
func MatchesEarlier(earlier, today []byte) bool {
	a, errA := fastjson.ParseBytes(earlier)
	b, errB := fastjson.ParseBytes(today)
	return errA == nil && errB == nil && valueMatches(a, b)
}

func valueMatches(earlier, today *fastjson.Value) bool {
	switch {
	case string(earlier.GetStringBytes()) == Mask:
		return true
	case earlier.Type() != today.Type():
		return false
	}
	switch earlier.Type() {
	case fastjson.TypeObject:
		matches := earlier.GetObject().Len() == today.GetObject().Len()
		earlier.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			other := today.GetObject().Get(string(key))
			matches = matches && other != nil && valueMatches(member, other)
		})
		return matches
	case fastjson.TypeArray:
		return slices.EqualFunc(earlier.GetArray(), today.GetArray(), valueMatches)
	case fastjson.TypeString:
		return textMatches(string(earlier.GetStringBytes()), string(today.GetStringBytes()))
	default:
		return bytes.Equal(earlier.MarshalTo(nil), today.MarshalTo(nil))
	}
}

func textMatches(earlier, today string) bool {
	if earlier == today || !strings.Contains(earlier, Mask) {
		return earlier == today
	}
	// Embedded JSON was given a new spelling when something in it was masked.
	if today == Mask || MatchesEarlier([]byte(earlier), []byte(today)) {
		return true
	}
	anything := strings.NewReplacer(regexp.QuoteMeta(quotedMask), ".*", regexp.QuoteMeta(Mask), ".*")
	matches, _ := regexp.MatchString("(?s)^"+anything.Replace(regexp.QuoteMeta(earlier))+"$", today)
	return matches
}
