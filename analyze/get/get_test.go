package get

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/analyze/kubectl"
	"kubesnap/internal/testenv/sketch"
)

func TestCompute(t *testing.T) {
	session := enginetest.Session(t, sketch.Strained())
	for want, test := range map[string]struct{ words, labels, fields string }{
		"web-h1-a web-h1-b web-h1-c db, 0 absent": {words: "po"},
		"web-h1-c, 0 absent":                      {words: "pods", fields: "status.phase=Pending"},
		"p1 p2, 0 absent":                         {words: "nodes", labels: "cloud.google.com/gke-nodepool in (p)"},
		"q1 db, 1 absent":                         {words: "node/q1 pod/db pod/none"},
	} {
		targets, targetsErr := ParseTargets(strings.Fields(test.words))
		byLabels, labelsErr := labels.Parse(test.labels)
		if err := errors.Join(targetsErr, labelsErr); err != nil {
			t.Fatal(err)
		}
		options := Options{Targets: targets, Selector: kubectl.Selector{Labels: byLabels, Fields: fields.ParseSelectorOrDie(test.fields)}, Rows: true}
		report, err := Compute(t.Context(), session, options)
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
