package tablefile

import (
	"slices"
	"testing"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

func TestOutdatedColumns(t *testing.T) {
	table := &schema.Table{Name: "t", Columns: []schema.Column{{Name: "a"}, {Name: "b"}, {Name: "c"}}, Corrections: [][]string{{"b", "a"}, {"b"}}}
	all := []string{"a", "b", "c"}
	for name, test := range map[string]struct {
		file archive.File
		want []string
	}{
		"not stored":           {archive.File{Table: "other"}, nil},
		"up to date":           {archive.File{Table: "t", Columns: all, Rules: 2}, nil},
		"of a later release":   {archive.File{Table: "t", Columns: append(all, "d"), Rules: 3}, nil},
		"without a column":     {archive.File{Table: "t", Columns: all[:2], Rules: 2}, []string{"c"}},
		"one correction short": {archive.File{Table: "t", Columns: all, Rules: 1}, []string{"b"}},
		"first rules":          {archive.File{Table: "t", Columns: all[:2]}, all},
	} {
		if got := OutdatedColumns(&archive.Manifest{Files: []archive.File{test.file}}, table); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
