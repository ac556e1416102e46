package redact

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"kubesnap/internal/applied"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/jsonfield"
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
	result, err := r.rewrite(src, func(declared TypeMeta) TypeMeta { return declared })
	if err == nil && result.hasRecord() { // What a new record would be made from is gone.
		return applied.RecordOf(src).AddTo(result.JSON), nil
	}
	return result.JSON, err
}

// CountRemoved counts the values of an object that redaction has dropped, or masked in whole or in part.
func CountRemoved(before, after jsonfield.Value) (count int64) {
	switch {
	case bytes.Equal(before, after):
	case before[0] == '{':
		kept := maps.Collect(after.Members())
		for key, member := range before.Members() {
			count += CountRemoved(member, kept[key])
		}
	case before[0] == '[':
		items := before.Items()
		kept := append(after.Items(), make([]jsonfield.Value, len(items))...)
		for i, item := range items {
			count += CountRemoved(item, kept[i])
		}
	case string(before) != "null":
		return 1
	}
	return count
}
