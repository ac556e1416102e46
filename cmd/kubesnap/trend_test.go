package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kubesnap/internal/testenv/sketch"
)

func TestTrendOfTheIncident(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	// First against last would hide it.
	got := u.says("trend --resource memory --by label:team",
		"25.5Gi 73.5Gi 25.5Gi +48Gi (36.8Gi pending) ml", "64Gi 80Gi 48Gi +16Gi (32Gi pending)",
		"These drove the peak: shop/checkout +48Gi, ml/finetune +16Gi.", "too few for a forecast")
	wantContains(t, got.stderr, "pod label team")
	// Demand is bound plus pending.
	u.wantFigures("trend --by cluster --resource cpu", "demand eff pending alloc nodes", "37.575,37.575,0,63.46,6 | 41.475,26.225,15.25,55.55,5 | 33.675,33.675,0,71.37,7")
	u.wantFigures("trend --by cluster --resource cpu --step month", "period demand", "2026-03-01T00:00:00Z,41.475")
	u.says("trend --resource cpu", "(pending) ▁█▁ 0 15.25 0", "17.275 12.025 17.375 +100m 14.265")
	u.wantFigures("trend --by pool --resource gpu -n shop", "group demand free", "gpu,2,0 | gpu,2,0 | gpu,1,1 | (pending),0, | (pending),1, | (pending),0,")
	u.wantFigures("trend -n shop --resource memory --top 1 --since 2026-03-03 --until 2026-03-03", "group", "shop/checkout")
	wantContains(t, u.runShownSQL("trend --resource cpu"), "1772503200,false,general,3,23.73,12.025,6.12")
	wantContains(t, u.runShownSQL("trend --resource cpu,ephemeral-storage --by namespace -n ml"), "1772503200,true,ml,10,0")
	wantContains(t, u.exits(exitUsage, "trend", "--step", "weak").stderr, "did you mean week?")
}

type trendAnswer struct {
	Group    string
	Peak     float64
	Forecast struct {
		Outlook    string
		Rate       float64
		DaysLeft   float64 `json:"days_left"`
		RunsOutTS  int64   `json:"runs_out_ts"`
		EarliestTS int64   `json:"earliest_ts"`
		LatestTS   int64   `json:"latest_ts"`
	}
}

func TestTrendForecastsThroughSpikesAndGaps(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	start, whole := time.Date(2026, 3, 2, 2, 0, 0, 0, time.UTC), []string{"import", "--each"}
	for day := range 21 {
		// Pool p gains 100m a day and ends at 4 of 10 cores. Its cordoned node is no help.
		millicores := 2000 + 100*day
		if day == 17 {
			millicores = 9500
		}
		nodes := []string{sketch.Node("p1", "p"), sketch.Node("p2", "p", "unschedulable: true"), sketch.Node("q1", "q")}
		objects := append(slices.Clone(nodes[:3]), sketch.Pod("a/web-h1-a", "p1", fmt.Sprintf("cpu: %dm", millicores)), sketch.Pod("b/db", "q1", "cpu: 5"))
		switch name := start.AddDate(0, 0, day).Format("2006-01-02T1504Z"); day {
		case 3:
		case 4:
			whole = append(whole, u.sketch(name, nodes...))
		case 5:
			u.importSalvaged(name, objects...)
		case 6:
			u.ok("import", "-n", "b", u.sketch(name, append(nodes, objects[4])...))
		default:
			whole = append(whole, u.sketch(name, objects...))
		}
	}
	u.ok(whole...)

	got := u.says("trend --resource cpu", "These grew most: a/web +2.", "····", "60d (60-60)", "steady", "1 day without a snapshot and 3 days without all the pods")
	if !strings.HasPrefix(got.stdout, "Pool p runs out of CPU around 2026-05-21, 60 days after") {
		t.Errorf("it does not lead with what runs out:\n%s", got.stdout)
	}
	for _, step := range []string{"day", "month"} {
		series := decodeAnswer[[]trendAnswer](t, u.ok("trend", "--resource", "cpu", "--step", step, "-o", "json"))
		due, f := start.AddDate(0, 0, 80).Unix(), series[0].Forecast
		if series[0].Peak != 9.5 || f.Rate != 0.1 || f.DaysLeft != 60 || f.RunsOutTS != due || f.EarliestTS > due || f.LatestTS < due || series[1].Forecast.Outlook != "steady" {
			t.Errorf("by %s: %+v", step, series)
		}
	}
	gaps := "--resource cpu --since 2026-03-04 --until 2026-03-09"
	u.wantFigures("trend --by cluster "+gaps, "demand alloc", "7.2,30 | , | ,30 | ,30 | ,30 | 7.7,30")
	// A snapshot of one namespace is whole for that one.
	u.wantFigures("trend --by namespace "+gaps, "group demand", "a,2.2 | a, | a, | a, | a, | a,2.7 | b,5 | b, | b, | b, | b,5 | b,5")
	u.says("trend --by namespace --resource cpu", "+700m")
	u.wantFigures("trend --by cluster --resource cpu --step week", "period demand",
		"2026-03-02T00:00:00Z,7.2 | 2026-03-09T00:00:00Z,8.3 | 2026-03-16T00:00:00Z,14.5")
}

func TestTrendShowsEachDaysPeak(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	dumps := []string{"import", "--each"}
	for hour, cores := range []int{1, 1, 8, 2, 2, 2, 2, 3} {
		name := time.Date(2026, 3, 2, 20+hour, 0, 0, 0, time.UTC).Format("2006-01-02T1504Z")
		dumps = append(dumps, u.sketch(name, sketch.Node("n1", "p"), sketch.Pod("a/x", "n1", fmt.Sprint("cpu: ", cores))))
	}
	u.ok(dumps...)
	u.wantFigures("trend --resource cpu", "snapshot_ts demand", "1772488800,8 | 1772506800,3")
	u.wantFigures("trend --resource cpu --step hour", "demand", "1 | 1 | 8 | 2 | 2 | 2 | 2 | 3")
	u.says("trend --resource cpu", "went from 1 to 3, and peaked at 8", "8 snapshots are too few")

	u.ok("import", "--cluster", "other", u.sketch("2026-03-02T2200Z", sketch.Node("n1", "p"), sketch.Pod("a/x", "n1", "cpu: 4")))
	u.wantFigures("trend --resource cpu --all-clusters", "cluster demand", "default,8 | default,3 | other,4")
	wantContains(t, u.runShownSQL("trend --resource cpu --all-clusters"), "default,1772488800,false,p,1,10,8,2", "other,1772488800,false,p,1,10,4,6")
}

func TestHistoryNamesADamagedFile(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	for table, command := range map[string][]string{"condensed_nodes": {"trend"}, "nodes": {"trend", "--by", "node"}, "objects": {"timeline", "deploy/checkout"}} {
		paths, _ := filepath.Glob(filepath.Join(u.archive, table, "*", "*", "*.parquet"))
		data := []byte(readFile(t, paths[1]))
		clear(data[4 : len(data)/2])
		if err := errors.Join(os.Remove(paths[1]), os.WriteFile(paths[1], data, 0o600)); err != nil {
			t.Fatal(err)
		}
		wantContains(t, u.exits(exitFailed, command...).stderr, filepath.Base(paths[1]))
	}
}
