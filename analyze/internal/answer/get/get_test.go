package get

import (
	"fmt"
	"strings"
	"testing"

	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/internal/testenv/sketch"
)

func TestCompute(t *testing.T) {
	e, nights := enginetest.Nights(t, sketch.Strained())
	for want, options := range map[string]Options{
		"web-h1-a web-h1-b web-h1-c db, 0 absent": {Words: []string{"po"}},
		"web-h1-c, 0 absent":                      {Words: []string{"pods"}, Fields: "status.phase=Pending"},
		"p1 p2, 0 absent":                         {Words: []string{"nodes"}, Labels: "cloud.google.com/gke-nodepool in (p)"},
		"q1 db, 1 absent":                         {Words: []string{"node/q1", "pod/db", "pod/none"}},
	} {
		request, err := Parse(options)
		if err != nil {
			t.Fatal(err)
		}
		report, err := Compute(t.Context(), e, nights[0], request, nil)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, section := range report.Sections {
			for _, row := range section.Rows {
				names = append(names, fmt.Sprint(row.Cells[0]))
			}
		}
		if got := fmt.Sprintf("%s, %d absent", strings.Join(names, " "), len(report.Absences)); got != want {
			t.Errorf("%+v: got %s, want %s", options, got, want)
		}
	}
}
