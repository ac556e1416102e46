package redact

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/valyala/fastjson"

	"kubesnap/internal/archive"
	"kubesnap/internal/config"
)

// DescribeAgain returns what a manifest records once objects that were redacted as
// stored says have been redacted with these settings too: what is gone stays gone.
// needed is false if that would change nothing.
func DescribeAgain(stored archive.Redaction, settings config.Redaction) (record archive.Redaction, needed bool) {
	record = Describe(settings)
	record.Rules = max(record.Rules, stored.Rules)
	switch {
	case stored.AllowList != 0:
		// The list only grows, so the stored version is the one whose gaps the objects have.
		record = archive.Redaction{Rules: record.Rules, AllowList: stored.AllowList}
	case stored.Rules != 0:
		record.KeepTerminationMessages = record.KeepTerminationMessages && stored.KeepTerminationMessages
		if containsAll(record.KeepEnv, stored.KeepEnv) {
			record.KeepEnv = stored.KeepEnv
		}
		if stored.Rules >= judgesWords && containsAll(record.Keep, stored.Keep) {
			record.Keep = stored.Keep
		}
	}
	return record, !reflect.DeepEqual(record, stored)
}

func containsAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(entry string) bool { return !slices.Contains(list, entry) })
}

// Stored redacts an object that has been stored, and so declares its type.
func (r *Redactor) Stored(src []byte) ([]byte, error) {
	result, err := r.Object(src, func(declared TypeMeta) TypeMeta { return declared })
	return result.JSON, err
}

// CountRemoved counts the values of an object that redaction has dropped, or masked in whole or in part.
func CountRemoved(before, after []byte) (int64, error) {
	if bytes.Equal(before, after) {
		return 0, nil
	}
	a, errA := fastjson.ParseBytes(before)
	b, errB := fastjson.ParseBytes(after)
	if cmp.Or(errA, errB) != nil {
		// The library's message would quote the object.
		return 0, errors.New("it is not valid JSON")
	}
	return countRemoved(a, b), nil
}

// countRemoved takes nil for a value that is gone.
func countRemoved(before, after *fastjson.Value) (count int64) {
	switch before.Type() {
	case fastjson.TypeObject:
		before.GetObject().Visit(func(key []byte, member *fastjson.Value) { count += countRemoved(member, after.Get(string(key))) })
	case fastjson.TypeArray:
		kept := after.GetArray()
		for i, element := range before.GetArray() {
			if i < len(kept) {
				count += countRemoved(element, kept[i])
			} else {
				count += countRemoved(element, nil)
			}
		}
	default:
		if after == nil || !bytes.Equal(before.MarshalTo(nil), after.MarshalTo(nil)) {
			return 1
		}
	}
	return count
}
