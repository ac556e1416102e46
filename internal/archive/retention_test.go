package archive

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const farFuture = 4e9

// described makes a snapshot from a time and the ways in which it is unusual.
func described(at int64, traits ...string) Inspection {
	m := &Manifest{Cluster: "prod", Time: at, Source: SourceCollect, Kinds: []KindStatus{
		{Kind: "Node", Outcome: Collected}, {Kind: "Pod", Outcome: Collected}, {Kind: "PodMetrics", Outcome: Collected, Optional: true},
	}}
	found := Inspection{Manifest: m}
	for _, trait := range traits {
		switch trait {
		case "partial":
			m.Kinds[0].Outcome = Forbidden
		case "extra-failed":
			m.Kinds = append(m.Kinds, KindStatus{Kind: "Job", Outcome: Failed})
		case "salvaged":
			m.Kinds[1].Outcome = Salvaged
		case "no-pods":
			m.Kinds[1].Outcome = Excluded
		case "no-metrics":
			m.Kinds[2].Outcome = Failed
		case "in-a", "in-b":
			m.Namespaces = append(m.Namespaces, trait)
		case "import":
			m.Source = SourceImport
		case "damaged":
			found.Faults = []error{errInjected}
		case "unreadable":
			found.Faults, found.Manifest = []error{errInjected}, nil
		case "other-cluster":
			m.Cluster = "test"
		case "plain":
		default:
			panic(trait)
		}
	}
	found.Ref = m.Ref()
	return found
}

func TestCalendarRules(t *testing.T) {
	var snapshots []Inspection
	for _, text := range []string{
		"2024-06-01 02:00", "2024-12-29 23:59", // Sunday, the end of week 52.
		"2024-12-30 00:00", "2024-12-31 02:00", "2025-01-01 02:00", // All in week 1 of 2025.
		"2025-03-01 02:00", "2025-03-03 01:00", "2025-03-03 02:00", "2025-03-03 02:30",
	} {
		at, _, _ := moment(text).Span()
		snapshots = append(snapshots, described(at))
	}
	for policy, wanted := range map[Policy]string{
		{Last: 2}:            "7 last; 8 last",
		{Hourly: 2}:          "6 hourly; 8 hourly",
		{Daily: 3}:           "4 daily; 5 daily; 8 daily",
		{Weekly: 4}:          "1 weekly; 4 weekly; 5 weekly; 8 weekly",
		{Monthly: Unlimited}: "0 monthly; 3 monthly; 4 monthly; 8 monthly",
		{Yearly: 2}:          "3 yearly; 8 yearly",
		{Yearly: 3}:          "0 oldest yearly; 3 yearly; 8 yearly",
		{Within: 90 * 60}:    "7 within; 8 within",
		{Within: 90*60 + 1}:  "6 within; 7 within; 8 within",
		{Last: 1, Daily: 2}:  "5 daily; 8 last, daily",
	} {
		want(t, fmt.Sprintf("%+v", policy), kept(policy.plan(snapshots, farFuture)), wanted)
	}
}

func kept(decisions []Decision) string {
	var out []string
	for i, d := range decisions {
		if d.Keep() {
			out = append(out, fmt.Sprint(i, " ", strings.Join(d.Reasons, ", ")))
		}
	}
	return strings.Join(out, "; ")
}

func TestNothingIsDroppedForLess(t *testing.T) {
	const lastAndGuard = "1 last, newer ones hold less; 2 last"
	for nights, wanted := range map[string]string{
		"plain plain plain":                  "2 last",
		"plain plain partial":                lastAndGuard,
		"plain plain extra-failed":           lastAndGuard,
		"plain plain no-pods":                lastAndGuard,
		"plain plain no-metrics":             lastAndGuard,
		"plain plain in-a":                   lastAndGuard,
		"plain plain damaged":                lastAndGuard,
		"plain salvaged salvaged":            "0 last, newer ones hold less; " + lastAndGuard,
		"in-a in-a+in-b in-b":                lastAndGuard,
		"in-a in-a in-b":                     lastAndGuard,
		"plain partial partial":              "0 last, newer ones hold less; 2 last",
		"partial in-a damaged plain":         "3 last",
		"import plain plain import":          "0 imported; 2 last; 3 imported",
		"unreadable plain unreadable":        "0 manifest cannot be read; 1 last; 2 manifest cannot be read",
		"plain plain other-cluster":          "1 last; 2 last",
		"plain plain plain plain plain in-a": "4 last; 5 dated in the future",
	} {
		var snapshots []Inspection
		for i, traits := range strings.Fields(nights) {
			snapshots = append(snapshots, described(night(int64(i)).Time, strings.Split(traits, "+")...))
		}
		want(t, nights, kept(Policy{Last: 1}.plan(snapshots, night(4).Time)), wanted)
	}
	imports := []Inspection{described(1, "import"), described(2, "import")}
	want(t, "with imports included", kept(Policy{Last: 1, IncludeImports: true}.plan(imports, farFuture)), "1 last")
}

func TestPartialNightsDoNotAgeOutCompleteOnes(t *testing.T) {
	var snapshots []Inspection
	for i := range int64(10) {
		snapshots = append(snapshots, described(night(i).Time, map[bool]string{true: "plain", false: "partial"}[i < 4]))
	}
	want(t, "daily", kept(Policy{Daily: 2}.plan(snapshots, farFuture)), "2 daily, newer ones hold less; 3 daily, newer ones hold less; 8 daily; 9 daily")
	want(t, "within", kept(Policy{Within: day}.plan(snapshots, farFuture)), "3 within, newer ones hold less; 9 within")
}

func TestRetentionProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	traits := []string{"plain", "plain", "plain", "plain", "partial", "no-pods", "no-metrics", "in-a", "in-b", "damaged", "import"}
	dropped := 0
	for range 500 {
		var snapshots []Inspection
		traitAt := map[int64]string{}
		for at := int64(march3); len(snapshots) < 40; at += 1 + random.Int64N(1<<random.IntN(24)) {
			traitAt[at] = traits[random.IntN(len(traits))]
			snapshots = append(snapshots, described(at, traitAt[at]))
		}
		policy := Policy{random.IntN(3), random.IntN(3), random.IntN(4), random.IntN(3), random.IntN(3), random.IntN(2), random.Int64N(2) * day, false, 0, 0, false}
		if !policy.HasSnapshotRule() {
			continue
		}
		decisions := policy.plan(snapshots, farFuture)
		var survivors []Inspection
		for i, d := range decisions {
			if d.Keep() {
				survivors = append(survivors, d.Inspection)
				continue
			}
			dropped++
			trait := traitAt[d.Time]
			if trait == "import" || !slices.ContainsFunc(decisions[i+1:], func(newer Decision) bool {
				return newer.Keep() && (traitAt[newer.Time] == "plain" || traitAt[newer.Time] == trait && trait != "damaged")
			}) {
				t.Fatalf("%+v drops snapshot %d (%s) with nothing as good after it", policy, i, trait)
			}
		}
		if again := policy.plan(survivors, farFuture); slices.ContainsFunc(again, func(d Decision) bool { return !d.Keep() }) {
			t.Fatalf("%+v drops more on a second run:\n%s\n%s", policy, kept(decisions), kept(again))
		}
	}
	if dropped < 5000 {
		t.Errorf("only %d snapshots were dropped, too few to show anything", dropped)
	}
}
