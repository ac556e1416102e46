package trend

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"kubesnap/analyze/internal/derive"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/testenv/sketch"
)

func compute(t *testing.T, e *engine.Engine, nights []*archive.Manifest, by measure.Grouping) *Report {
	t.Helper()
	report, err := Follow(t.Context(), e, nights, Request{By: []measure.Grouping{by}, Resources: measure.Resources{measure.CPU}, Step: Day})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func demands(report *Report, by measure.Grouping) string {
	all := map[string][]measure.Amount{}
	for _, series := range report.Series(by, measure.CPU) {
		for _, point := range series.Points() {
			all[series.Group] = append(all[series.Group], point.Demand)
		}
	}
	return fmt.Sprint(all)
}

func TestDemandByEachGrouping(t *testing.T) {
	orphaned := append(sketch.Calm(), sketch.Pod("b/orphan", "vanished", "cpu: 1"))
	e, nights := enginetest.Nights(t, sketch.Calm(), sketch.Strained(), sketch.Calm()[:3], orphaned)
	var notices snapshot.Notices
	e = e.NoticingIn(&notices)
	for by, want := range map[measure.Grouping]string{
		measure.ByCluster:   "map[c:[9 17 NaN 10]]",
		measure.ByPool:      "map[(pending):[0 4 NaN 0] (unknown node):[0 0 NaN 1] p:[4 8 NaN 4] q:[5 5 NaN 5]]",
		measure.ByNamespace: "map[a:[4 12 NaN 4] b:[5 5 NaN 6]]",
		measure.ByWorkload:  "map[a/web:[4 12 NaN 4] b/db:[5 5 NaN 5] b/orphan:[0 0 NaN 1]]",
	} {
		// The second answer comes from the cached rollup.
		for range 2 {
			if got := demands(compute(t, e, nights, by), by); got != want {
				t.Errorf("by %s: got %s, want %s", by.Name, got, want)
			}
		}
	}
	report := compute(t, e, nights, measure.ByPool)
	if peak := report.Total(measure.CPU).Peak; peak != (Point{Time: sketch.Night(1), Nodes: 3, Alloc: 30, Free: 7, Eff: 13, Pending: 4, Demand: 17}) {
		t.Errorf("the peak is %+v", peak)
	}
	if got := report.Drivers[measure.CPU]; !slices.Equal(got.ToPeak, []Driver{{"a/web", 8}}) || !slices.Equal(got.ToLast, []Driver{{"b/orphan", 1}}) {
		t.Errorf("the drivers are %+v", got)
	}
	if len(notices) == 0 || slices.ContainsFunc(notices, func(n snapshot.Notice) bool { return n.Code != snapshot.FiguresMissing }) {
		t.Errorf("the notices are %+v", notices)
	}
}

func TestASteadyRiseRunsOut(t *testing.T) {
	var rising [][]string
	for night := range 9 {
		rising = append(rising, []string{sketch.Node("p1", "p"), sketch.Pod("a/x", "p1", fmt.Sprintf("cpu: %dm", 1000+500*night))})
	}
	e, nights := enginetest.Nights(t, rising...)
	// It ends at 5 of 10 cores, and gains half a core a day.
	if f := compute(t, e, nights, measure.ByPool).Series(measure.ByPool, measure.CPU)[0].Forecast(); f.Outlook != RunsOut || math.Abs(f.Days-10) > 1e-9 {
		t.Errorf("the forecast is %+v", f)
	}
}

func TestAHistoryOfSeveralPartsHasEverySnapshot(t *testing.T) {
	var dumps [][]string
	var want []measure.Amount
	for night := range 30 {
		dump, cores := sketch.Calm(), measure.Amount(0)
		if night%7 < 5 { // It stays the same for a while, changes, and is gone for two nights.
			cores = measure.Amount(1 + night/3)
			dump = append(dump, sketch.Pod("c/batch", "p2", fmt.Sprint("cpu: ", cores)))
		}
		dumps, want = append(dumps, dump), append(want, cores)
	}
	e, nights := enginetest.Nights(t, dumps...)
	for _, m := range nights {
		m.Files[slices.IndexFunc(m.Files, func(f archive.File) bool { return f.Table == "condensed_pods" })].Rows = 1e6
	}
	if parts := derive.Parts(nights, func(*archive.Manifest) bool { return true }); len(parts) < 2 {
		t.Fatal("the history is one part")
	}
	all := map[string][]measure.Amount{"a": slices.Repeat([]measure.Amount{4}, 30), "b": slices.Repeat([]measure.Amount{5}, 30), "c": want}
	if got := demands(compute(t, e, nights, measure.ByNamespace), measure.ByNamespace); got != fmt.Sprint(all) {
		t.Errorf("got %s\nwant %v", got, all)
	}
}
