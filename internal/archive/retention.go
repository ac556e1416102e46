package archive

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kubesnap/internal/lists"
)

// Unlimited is the count that keeps a snapshot for every period.
const Unlimited = -1

// ReasonImported is the reason for keeping a snapshot that came from a dump.
const ReasonImported = "imported"

// Policy says which snapshots to keep, as restic's forget does. A snapshot stays
// if any rule keeps it.
type Policy struct {
	Last, Hourly, Daily, Weekly, Monthly, Yearly int
	// Within keeps what is less than this many seconds older than the newest snapshot.
	Within int64
	// IncludeImports lets imported snapshots be dropped like the others.
	IncludeImports bool
	// Changes and Usage keep so many seconds of each journal and of measured usage, or if they are 0 all. They are no rules for snapshots.
	Changes, Usage int64
	// DropUnreplayable removes the recorded changes that have lost the snapshot or the earlier changes that they need.
	DropUnreplayable bool
}

// HasSnapshotRule reports whether the policy says which snapshots to keep.
func (p Policy) HasSnapshotRule() bool {
	return p.Within != 0 || slices.ContainsFunc(p.rules(), func(r rule) bool { return r.count != 0 })
}

// rule keeps the newest snapshot in each of so many periods.
type rule struct {
	name   string
	count  int
	period func(time.Time) int64
}

func (p Policy) rules() []rule {
	return []rule{
		{"last", p.Last, time.Time.Unix},
		{"hourly", p.Hourly, func(t time.Time) int64 { return t.Unix() / hour }},
		{"daily", p.Daily, func(t time.Time) int64 { return t.Unix() / day }},
		{"weekly", p.Weekly, func(t time.Time) int64 { year, week := t.ISOWeek(); return int64(year*100 + week) }},
		{"monthly", p.Monthly, func(t time.Time) int64 { return int64(t.Year()*100 + int(t.Month())) }},
		{"yearly", p.Yearly, func(t time.Time) int64 { return int64(t.Year()) }},
	}
}

// Decision is what becomes of a snapshot: it stays if there is a reason to keep it.
type Decision struct {
	Inspection
	Reasons []string
	// byRule says that a rule of the policy keeps it.
	byRule bool
}

// Keep reports whether the snapshot stays.
func (d Decision) Keep() bool { return len(d.Reasons) > 0 }

// plan decides on snapshots that are in order of cluster, then time. It is pure.
func (p Policy) plan(snapshots []Inspection, now int64) []Decision {
	decisions := make([]Decision, len(snapshots))
	byCluster := map[string][]*Decision{}
	for i, snapshot := range slices.Backward(snapshots) {
		decisions[i].Inspection = snapshot
		byCluster[snapshot.Cluster] = append(byCluster[snapshot.Cluster], &decisions[i])
	}
	for _, newestFirst := range byCluster {
		p.planCluster(newestFirst, now)
	}
	return decisions
}

// planCluster runs the rules once for each scope that the snapshots have. In each
// run only snapshots that cover that scope take part, so that none is ever
// dropped in favour of one that holds less. The newest complete snapshot leads
// its own run, so any rule keeps it.
func (p Policy) planCluster(newestFirst []*Decision, now int64) {
	var candidates []*Decision
	var scopeOf []*scope
	scopes := map[string]*scope{}
	for _, d := range newestFirst {
		if reason := p.exemption(d.Inspection, now); reason != "" {
			d.Reasons = []string{reason}
			continue
		}
		own := newScope(d.Inspection)
		key := own.key()
		if scopes[key] == nil {
			scopes[key] = own
		}
		candidates, scopeOf = append(candidates, d), append(scopeOf, scopes[key])
	}
	for _, own := range scopes {
		covering := map[*scope]bool{}
		for _, other := range scopes {
			covering[other] = other == own || other.covers(own)
		}
		var rivals []int
		var times []int64
		for i, d := range candidates {
			if covering[scopeOf[i]] {
				rivals, times = append(rivals, i), append(times, d.Time)
			}
		}
		for at, reasons := range p.apply(times) {
			if i := rivals[at]; scopeOf[i] == own {
				candidates[i].Reasons, candidates[i].byRule = reasons, len(reasons) > 0
			}
		}
	}
	p.explainExtras(candidates)
}

// reliedOn returns the snapshots in whose favour older ones are removed: the next one kept after each, those that
// use up a rule's count, and the newest, from which ages are measured. So a long history is not read at every prune.
func (p Policy) reliedOn(decisions []Decision) (refs []Ref) {
	// unreplaced has, for each cluster with a removal, the scopes of removed snapshots that no later one has covered yet.
	unreplaced, newest := map[string][]*scope{}, map[string]Ref{}
	for _, d := range decisions {
		if d.byRule {
			newest[d.Cluster] = d.Ref
		}
	}
	for _, d := range decisions {
		removed, followsRemoval := unreplaced[d.Cluster]
		if !d.Keep() {
			unreplaced[d.Cluster] = append(removed, newScope(d.Inspection))
		}
		if !followsRemoval || !d.byRule || len(d.Faults) > 0 {
			continue
		}
		unreplaced[d.Cluster] = slices.DeleteFunc(removed, newScope(d.Inspection).covers)
		usesCount := slices.ContainsFunc(p.rules(), func(r rule) bool { return r.count > 0 && slices.Contains(d.Reasons, r.name) })
		if len(unreplaced[d.Cluster]) < len(removed) || usesCount || d.Ref == newest[d.Cluster] {
			refs = append(refs, d.Ref)
		}
	}
	return refs
}

// explainExtras says why a snapshot stays that the rules alone would drop.
func (p Policy) explainExtras(newestFirst []*Decision) {
	times := lists.Map(newestFirst, func(d *Decision) int64 { return d.Time })
	for i, plain := range p.apply(times) {
		if d := newestFirst[i]; d.Keep() && len(plain) == 0 {
			d.Reasons = append(d.Reasons, "newer ones hold less")
		}
	}
}

// exemption names what puts a snapshot beyond the rules. Such a snapshot fills
// no place in them either.
func (p Policy) exemption(snapshot Inspection, now int64) string {
	switch {
	case snapshot.Manifest == nil:
		return "manifest cannot be read"
	case snapshot.Manifest.Source != SourceCollect && !p.IncludeImports:
		return ReasonImported
	case snapshot.Time > now:
		return "dated in the future"
	}
	return ""
}

// apply returns the rules that keep each of the times, which run newest first.
func (p Policy) apply(times []int64) [][]string {
	reasons := make([][]string, len(times))
	for _, rule := range p.rules() {
		used, previous := 0, int64(-1)
		for i := 0; i < len(times) && used != rule.count; i++ {
			if period := rule.period(time.Unix(times[i], 0).UTC()); period != previous {
				reasons[i] = append(reasons[i], rule.name)
				used, previous = used+1, period
			} else if i == len(times)-1 {
				reasons[i] = append(reasons[i], "oldest "+rule.name)
			}
		}
	}
	for i := 0; i < len(times) && times[0]-times[i] < p.Within; i++ {
		reasons[i] = append(reasons[i], "within")
	}
	return reasons
}

// scope is how much of a cluster a snapshot holds.
type scope struct {
	kinds map[string]bool
	// namespaces is empty for all of them.
	namespaces map[string]bool
	partial    bool
	// flawed is the time of a damaged or salvaged snapshot. There is no telling
	// what it lacks, so it has a scope of its own, which covers no other.
	flawed *int64
}

func newScope(snapshot Inspection) *scope {
	m := snapshot.Manifest
	s := &scope{kinds: map[string]bool{}, namespaces: map[string]bool{}, partial: m.Partial()}
	for _, kind := range m.Kinds {
		if kind.Outcome == Collected || kind.Outcome == Salvaged || kind.Objects > 0 {
			s.kinds[kind.Group+"/"+kind.Kind] = true
			if kind.Outcome != Collected {
				s.flawed = &m.Time
			}
		}
	}
	if len(snapshot.Faults) > 0 {
		s.flawed = &m.Time
	}
	for _, namespace := range m.Namespaces {
		s.namespaces[namespace] = true
	}
	return s
}

func (s *scope) key() string {
	if s.flawed != nil {
		return fmt.Sprint(*s.flawed)
	}
	sorted := func(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), "\x00") }
	return fmt.Sprint(s.partial, "\n", sorted(s.kinds), "\n", sorted(s.namespaces))
}

func (s *scope) covers(other *scope) bool {
	return s.flawed == nil && (!s.partial || other.partial) && includes(s.kinds, other.kinds) &&
		(len(s.namespaces) == 0 || len(other.namespaces) > 0 && includes(s.namespaces, other.namespaces))
}

func includes(set, subset map[string]bool) bool {
	for member := range subset {
		if !set[member] {
			return false
		}
	}
	return true
}
