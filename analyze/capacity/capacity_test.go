package capacity

import (
	"fmt"
	"testing"

	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/analyze/measure"
	"kubesnap/internal/testenv/sketch"
)

func TestCompute(t *testing.T) {
	overcommitted := append(sketch.Calm(), sketch.Pod("a/huge", "p2", "cpu: 14"))
	e, nights := enginetest.Nights(t, sketch.Strained(), overcommitted, sketch.Calm()[:3])
	unknown := measure.Unknown
	// Cores that are allocatable, requested, free, free but cordoned, and pending.
	type cores = [5]measure.Amount
	for name, test := range map[string]struct {
		night   int
		request Request
		want    map[string]cores
	}{
		"a cordoned node's room is not free":      {0, Request{Options: Options{By: measure.ByPool}}, map[string]cores{"p": {20, 8, 2, 10, 4}, "q": {10, 5, 5, 0, 0}}},
		"a namespace narrows only pending pods":   {0, Request{Options: Options{By: measure.ByPool}, Namespaces: []string{"b"}}, map[string]cores{"p": {20, 8, 2, 10, 0}, "q": {10, 5, 5, 0, 0}}},
		"pods have no room of their own":          {0, Request{Options: Options{By: measure.ByNamespace}}, map[string]cores{"a": {unknown, 8, unknown, unknown, 4}, "b": {unknown, 5, unknown, unknown, 0}}},
		"an overcommitted node takes from none":   {1, Request{Options: Options{By: measure.ByPool}}, map[string]cores{"p": {20, 18, 6, 0, 0}, "q": {10, 5, 5, 0, 0}}},
		"without pods, free room is not all room": {2, Request{Options: Options{By: measure.ByPool}}, map[string]cores{"p": {20, unknown, unknown, unknown, unknown}, "q": {10, unknown, unknown, unknown, unknown}}},
	} {
		report, err := Measure(t.Context(), e, nights[test.night], test.request)
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]cores{}
		for _, row := range report.Rows {
			cpu := row.Of[measure.CPU]
			got[row.Group] = cores{cpu.Alloc, cpu.Eff, cpu.Free, cpu.FreeCordoned, cpu.Pending}
		}
		if fmt.Sprint(got) != fmt.Sprint(test.want) || (len(report.Omissions) > 0) != (test.night == 2) {
			t.Errorf("%s:\n got %v with omissions %q\nwant %v", name, got, report.Omissions, test.want)
		}
	}
}

func TestAPodThatSeveralPoolsCouldTakeIsOnlyInTheTotal(t *testing.T) {
	e, nights := enginetest.Nights(t, append(sketch.Calm(), sketch.Pod("a/anywhere", "", "cpu: 1")))
	report, err := Measure(t.Context(), e, nights[0], Request{Options: Options{By: measure.ByPool}})
	if err != nil {
		t.Fatal(err)
	}
	if total := report.Total.Of[measure.CPU]; report.Unassigned != 1 || total.Pending != 1 || total.Slot != 10 || report.Total.SlotNode != "p2" {
		t.Errorf("%d unassigned, and in all %+v", report.Unassigned, report.Total)
	}
}

// The clusters have the same time, and nodes and pods of the same names.
func TestEachClusterOfAFleetHasItsOwnFigures(t *testing.T) {
	metered := append(sketch.Calm(), `{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: p1}, usage: {cpu: "3", memory: 1Gi}}`)
	a, snapshots := sketch.Fleet(t, sketch.Strained(), metered, sketch.Calm()[:3], sketch.Calm())
	reports, err := MeasureEach(t.Context(), enginetest.Open(t, a), snapshots, Request{Options: Options{By: measure.ByPool}})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		"c0: 13 requested, 4 pending, NaN used, 0 unmeasured, 5 on q1; free in p 2, q 5",
		"c1: 9 requested, 0 pending, 3 used, 2 unmeasured, 10 on p2; free in p 16, q 5",
		"c2: NaN requested, NaN pending, NaN used, 0 unmeasured, NaN on ; free in p NaN, q NaN",
		"c3: 9 requested, 0 pending, NaN used, 0 unmeasured, 10 on p2; free in p 16, q 5",
	} {
		total, cpu, rows := reports[i].Total, reports[i].Total.Of[measure.CPU], reports[i].Rows
		got := fmt.Sprintf("%s: %v requested, %v pending, %v used, %d unmeasured, %v on %s; free in %s %v, %s %v", total.Group, cpu.Eff, cpu.Pending, cpu.Used,
			total.Unmeasured, cpu.Slot, total.SlotNode, rows[0].Group, rows[0].Of[measure.CPU].Free, rows[1].Group, rows[1].Of[measure.CPU].Free)
		if got != want || len(rows) != 2 {
			t.Errorf("in %d rows,\n got %s\nwant %s", len(rows), got, want)
		}
	}
}
