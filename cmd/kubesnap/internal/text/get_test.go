package text

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"text/tabwriter"

	"kubesnap/analyze/get"
	"kubesnap/analyze/kubectl"
)

func TestSectionIsWhatTabwriterWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		section := &get.Section{Printer: kubectl.Printer{Titles: []string{"NAME", "A", "+B", "CREATED AT"}[:1+random.IntN(4)]}}
		for range 1 + random.IntN(4) {
			var row get.Row
			for range section.Printer.Titles {
				row.Cells = append(row.Cells, strings.Repeat([]string{"a", "é", "漢", "\t"}[random.IntN(4)], random.IntN(12)))
			}
			section.Rows = append(section.Rows, row)
		}
		report, style := &get.Result{}, GetStyle{NoHeader: random.IntN(2) == 0}
		var got, want strings.Builder
		printSection(&got, report, section, style)
		table := tabwriter.NewWriter(&want, 6, 4, 3, ' ', 0)
		eachLine(report, section, style, func(cells []string) { fmt.Fprintln(table, strings.Join(cells, "\t")) })
		if err := table.Flush(); err != nil || got.String() != want.String() {
			t.Fatalf("got %v and\n%s\nwant\n%s", err, &got, &want)
		}
	}
}
