package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubesnap/internal/human"

	"kubesnap/internal/archive/internal/store"
	"kubesnap/internal/lists"
)

// Plan is what a prune will do. A dry run shows it, and Prune carries it out.
type Plan struct {
	Archive   *Archive
	Decisions []Decision
	// Sweep holds the leftovers that are old enough to go, and Young those that are not.
	Sweep, Young []UnlistedFile
	// Orphans stay, unless IncludeOrphans is called.
	Orphans []UnlistedFile
	// Nested has the plans for the journal and for usage. Their decisions list only what goes.
	Nested []*Plan
}

// Parts returns the plan, then its nested plans.
func (p *Plan) Parts() []*Plan { return append([]*Plan{p}, p.Nested...) }

// IncludeOrphans treats the orphans as leftovers.
func (p *Plan) IncludeOrphans() {
	for _, part := range p.Parts() {
		part.addLeftovers(part.Orphans)
		part.Orphans = nil
	}
}

func (p *Plan) addLeftovers(leftovers []UnlistedFile) {
	for _, leftover := range leftovers {
		if leftover.Due {
			p.Sweep = append(p.Sweep, leftover)
		} else {
			p.Young = append(p.Young, leftover)
		}
	}
}

// planner has what a prune decides from.
type planner struct {
	snapshots, journal, usage *Survey
	recorders                 []Recorder
}

// newPlanner reads snapshots, then claims, then segments. A recorder's claim names a snapshot from before it is committed
// until a segment does, so in this order no snapshot that a recorder starts from can seem to be free.
func (a *Archive) newPlanner(ctx context.Context, cluster string) (p planner, err error) {
	if err := a.mustExist(ctx); err != nil {
		return p, err
	}
	if p.snapshots, err = a.survey(ctx, cluster); err != nil {
		return p, err
	}
	if p.recorders, err = a.Recorders(ctx, cluster); err != nil {
		return p, err
	}
	if p.journal, err = a.Journal().survey(ctx, cluster); err != nil {
		return p, err
	}
	p.usage, err = a.Usage().survey(ctx, cluster)
	return p, err
}

func (p planner) plan(snapshots, segments, windows []Decision) *Plan {
	newPlan := func(survey *Survey, decisions []Decision) *Plan {
		plan := &Plan{Archive: survey.Archive, Decisions: decisions, Orphans: survey.Orphans}
		plan.addLeftovers(survey.Leftovers)
		return plan
	}
	plan := newPlan(p.snapshots, snapshots)
	plan.Nested = []*Plan{newPlan(p.journal, segments), newPlan(p.usage, windows)}
	return plan
}

// PlanRetention applies a policy to one cluster, or with "" to each, and plans
// the sweep. With an empty policy, it plans the sweep alone.
func (a *Archive) PlanRetention(ctx context.Context, cluster string, policy Policy) (*Plan, error) {
	p, err := a.newPlanner(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var lost []*Replay
	if policy.DropUnreplayable {
		if lost, err = a.unreplayableForGood(ctx, p); err != nil {
			return nil, err
		}
	}
	now := a.now().Unix()
	isExpired := expiredChanges(p.journal.Snapshots, policy.Changes, now)
	segments, keptSegments := planJournal(p.journal.Snapshots, func(m *Manifest) bool {
		return isExpired(m) || slices.ContainsFunc(lost, func(r *Replay) bool {
			return r.Ref().Cluster == m.Cluster && r.Start <= m.Time && m.Time <= r.last().Time
		})
	})
	var snapshots []Decision
	if policy.HasSnapshotRule() {
		pins := map[Ref]string{}
		for _, recorder := range p.recorders {
			for _, base := range recorder.Bases {
				pins[Ref{recorder.Cluster, base}] = ReasonRecorder
			}
		}
		pinBases(pins, keptSegments, p.snapshots.Snapshots)
		if snapshots, err = a.planChecked(ctx, policy, p.snapshots.Snapshots, pins); err != nil {
			return nil, err
		}
	}
	return p.plan(snapshots, segments, expiredUsage(p.usage.Snapshots, policy.Usage, now)), nil
}

// unreplayableForGood refuses where there are orphans, since putting their manifests back may be all that a journal needs.
func (a *Archive) unreplayableForGood(ctx context.Context, p planner) (lost []*Replay, err error) {
	orphans := slices.Concat(p.snapshots.Orphans, p.journal.Orphans)
	for _, cluster := range p.journal.clusterNames() {
		own, err := a.unreplayable(ctx, cluster)
		if err != nil {
			return nil, err
		}
		if len(own) > 0 && slices.ContainsFunc(orphans, func(file UnlistedFile) bool { return file.Ref.Cluster == cluster }) {
			return nil, fmt.Errorf("nothing was removed, because cluster %s has data without a manifest that its recorded changes may need\n"+
				"Put the manifests back, or delete that data first. 'kubesnap verify' explains how.", cluster)
		}
		lost = append(lost, own...)
	}
	return lost, nil
}

// planChecked reads the data of each snapshot in whose favour another would be removed. It decides
// anew after each round, since a damaged snapshot gives its place to one that has not been read yet.
func (a *Archive) planChecked(ctx context.Context, policy Policy, snapshots []Inspection, pins map[Ref]string) ([]Decision, error) {
	checked := map[Ref]bool{}
	for {
		now := a.now().Unix()
		decisions := policy.plan(snapshots, now)
		for i, decision := range decisions {
			if reason := pins[decision.Ref]; reason != "" && !decision.Keep() {
				decisions[i].Reasons = []string{reason}
			}
		}
		unchecked := slices.DeleteFunc(policy.reliedOn(decisions), func(ref Ref) bool { return checked[ref] })
		if len(unchecked) == 0 {
			return decisions, nil
		}
		found, err := a.inspectAll(ctx, unchecked, a.checkContent)
		if err != nil {
			return nil, err
		}
		for _, ref := range unchecked {
			checked[ref] = true
		}
		snapshots = slices.Concat(found, slices.DeleteFunc(snapshots, func(i Inspection) bool { return slices.Contains(unchecked, i.Ref) }))
		slices.SortFunc(snapshots, func(a, b Inspection) int {
			return cmp.Or(strings.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Time, b.Time))
		})
	}
}

// PlanRemoval plans to remove the one snapshot that a moment names, whatever its source or state, and
// to sweep its cluster. The cluster may be "" if the archive has only one. If recorded changes start
// from the snapshot, they go too with dropJournal, and without it the error is ErrStartsJournal.
func (a *Archive) PlanRemoval(ctx context.Context, cluster string, at Moment, dropJournal bool) (*Plan, error) {
	ref, err := a.named(ctx, cluster, at)
	if err != nil {
		return nil, err
	}
	p, err := a.newPlanner(ctx, ref.Cluster)
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(p.snapshots.Snapshots, func(i Inspection) bool { return i.Ref == ref })
	if index < 0 {
		return nil, fmt.Errorf("the snapshot of %s has just been removed by another process", ref)
	}
	found := p.snapshots.Snapshots[index]
	if found.Manifest == nil && !IsDamage(found.Faults[0]) {
		return nil, found.Faults[0]
	}
	for _, recorder := range p.recorders {
		if slices.Contains(recorder.Bases, ref.Time) && recorder.IsLive(a.now().Unix()) {
			return nil, fmt.Errorf("the snapshot of %s was not removed, because a recorder is recording from it\n"+
				"Stop that recorder (%s), or wait until it has taken its next snapshot.", ref, recorder.Name)
		}
	}
	startsFromIt := func(m *Manifest) bool { return m.Segment.Base == ref.Time }
	segments, _ := planJournal(p.journal.Snapshots, startsFromIt)
	isBase := slices.ContainsFunc(p.journal.Snapshots, func(i Inspection) bool { return i.segment() != nil && startsFromIt(i.Manifest) })
	if isBase && !dropJournal {
		return nil, fmt.Errorf("the snapshot of %s was not removed, because %w", ref, ErrStartsJournal)
	}
	return p.plan([]Decision{{Inspection: found}}, segments, nil), nil
}

// named does not fall back to an earlier snapshot as a query does, because a
// typo in the time must not remove the wrong one.
func (a *Archive) named(ctx context.Context, cluster string, at Moment) (Ref, error) {
	refs, err := a.ListAll(ctx, cluster)
	if err != nil {
		return Ref{}, err
	}
	if len(refs) == 0 {
		return Ref{}, fmt.Errorf("the archive %s has %w", a.location, ErrNoSnapshot)
	}
	if clusters := ByCluster(refs); len(clusters) > 1 {
		names := lists.Map(clusters, func(own []Ref) string { return own[0].Cluster })
		return Ref{}, human.Usagef("the archive has several clusters: %s\nName one with --cluster.", strings.Join(names, ", "))
	}
	start, end := at.Resolve(refs)
	switch matches := Between(refs, at, at); {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return Ref{}, human.Usagef("cluster %s has %d snapshots on that day, from %s to %s\nGive the exact time of one.",
			refs[0].Cluster, len(matches), human.UTC(matches[0].Time), human.UTC(matches[len(matches)-1].Time))
	}
	nearest := refs[0]
	if choice, err := Choose(refs, at); choice.Nearer != nil {
		nearest = *choice.Nearer
	} else if err == nil {
		nearest = choice.Ref
	}
	asked := "at " + human.UTC(start)
	if start != end {
		asked = "on " + human.UTC(start)[:len("2006-01-02")]
	}
	return Ref{}, fmt.Errorf("cluster %s has %w %s\nGive its exact time. The nearest is %s.", nearest.Cluster, ErrNoSnapshot, asked, human.UTC(nearest.Time))
}

// Prune carries out a plan. A snapshot that was replaced since the plan
// was made stays, and its decision is changed to say so.
func (a *Archive) Prune(ctx context.Context, plan *Plan) error {
	// A journal goes before the snapshot that it starts from.
	for _, nested := range plan.Nested {
		if err := nested.Archive.Prune(ctx, nested); err != nil {
			return err
		}
	}
	removed := 0
	for i := range plan.Decisions {
		decision := &plan.Decisions[i]
		if decision.Keep() {
			continue
		}
		if err := a.removeSnapshot(ctx, decision); err != nil {
			return a.cannot("prune", fmt.Errorf("%w\nPrune had removed %s by then. The rest are intact, so run it again.", err, human.Count(removed, "snapshot")))
		}
		removed++
	}
	if err := a.sweep(ctx, plan.Sweep); err != nil {
		return a.cannot("sweep", err)
	}
	return nil
}

// removeSnapshot removes the manifest first, so that a crash leaves leftovers and not damage.
func (a *Archive) removeSnapshot(ctx context.Context, decision *Decision) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	removal := a.beginRemoval(ctx, decision.Ref, decision.Manifest, len(decision.Faults) > 0, nil)
	err := a.store.RemoveIf(ctx, decision.manifestPath(), decision.version)
	if err == nil {
		return a.finishRemoval(ctx, removal)
	}
	held, loadErr := a.load(ctx, decision.Ref)
	if !errors.Is(err, store.ErrChanged) {
		if held.version == decision.version {
			a.unmark(ctx, removal.markers)
		}
		return err
	}
	if errors.Is(held.fault, ErrGone) {
		return a.finishRemoval(ctx, removal)
	}
	a.unmark(ctx, removal.markers)
	decision.Reasons = []string{"replaced meanwhile"}
	return loadErr
}
