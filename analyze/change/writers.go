package change

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

// Writer is a manager's latest write to an object.
type Writer struct {
	Manager string `json:"manager"`
	Time    int64  `json:"ts"`
}

// Writers reads managedFields, and returns the writes after from and up to to,
// oldest first. Reports of status are not changes that anyone made.
func Writers(managedFields []byte, from, to int64) []Writer {
	var entries []struct{ Manager, Subresource, Time string }
	_ = json.Unmarshal(managedFields, &entries) // What cannot be read names nobody.
	var writers []Writer
	for _, entry := range entries {
		at, err := time.Parse(time.RFC3339, entry.Time)
		if err == nil && entry.Manager != "" && entry.Subresource != "status" && from < at.Unix() && at.Unix() <= to {
			writers = append(writers, Writer{entry.Manager, at.Unix()})
		}
	}
	slices.SortFunc(writers, func(a, b Writer) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Manager, b.Manager)) })
	return slices.Compact(writers)
}
