package archive

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kubesnap/internal/human"

	"kubesnap/internal/archive/internal/store"
)

// Plan is what a prune will do. A dry run shows it, and Prune carries it out.
type Plan struct {
	Decisions []Decision
	// Sweep holds the leftovers that are due, and Young those that are not yet.
	Sweep, Young []Leftover
	// Spared holds the orphans that would be due if they were leftovers.
	Spared []Orphans
	// Records has the plans for the archives within this one, each with its Archive. They list only what goes.
	Records []*Plan
	Archive *Archive
}

// IncludeOrphans gives up the files that were spared.
func (p *Plan) IncludeOrphans() {
	for _, orphans := range p.Spared {
		p.addLeftovers(orphans.Files)
	}
	p.Spared = nil
	for _, inner := range p.Records {
		inner.IncludeOrphans()
	}
}

func (p *Plan) addLeftovers(leftovers []Leftover) {
	for _, leftover := range leftovers {
		if leftover.Due {
			p.Sweep = append(p.Sweep, leftover)
		} else {
			p.Young = append(p.Young, leftover)
		}
	}
}

// PlanRetention applies a policy to one cluster, or with "" to each, and plans
// the sweep. With an empty policy, it plans the sweep alone.
func (a *Archive) PlanRetention(ctx context.Context, cluster string, policy Policy) (*Plan, error) {
	if err := a.mustExist(ctx); err != nil {
		return nil, err
	}
	survey, err := a.survey(ctx, cluster)
	if err != nil {
		return nil, err
	}
	plan := planSweep(survey)
	if !policy.Empty() {
		plan.Decisions = policy.plan(survey.Snapshots, a.now().Unix())
	}
	return plan, a.planRecords(ctx, plan, cluster, policy)
}

func planSweep(survey *Survey) *Plan {
	plan := &Plan{}
	plan.addLeftovers(survey.Leftovers)
	for _, orphans := range survey.Orphans {
		if orphans.due() {
			plan.Spared = append(plan.Spared, orphans)
		} else {
			plan.addLeftovers(orphans.Files)
		}
	}
	return plan
}

// PlanRemoval plans to remove the one snapshot that a moment names, whatever its
// source or state, and to sweep its cluster. The cluster may be "" if the archive
// has only one.
func (a *Archive) PlanRemoval(ctx context.Context, cluster string, at Moment) (*Plan, error) {
	ref, err := a.named(ctx, cluster, at)
	if err != nil {
		return nil, err
	}
	held, err := a.load(ctx, ref)
	if err != nil {
		return nil, err
	}
	if !held.understood() {
		return nil, held.fault
	}
	plan, err := a.PlanRetention(ctx, ref.Cluster, Policy{})
	if err != nil {
		return nil, err
	}
	found := Inspection{Ref: ref, Manifest: held.manifest, version: held.version}
	if held.fault != nil {
		found.Faults = []error{held.fault}
	}
	plan.Decisions = []Decision{{Inspection: found}}
	return plan, nil
}

// named never settles for the snapshot before, as a query does: a slip in the
// time must not remove another.
func (a *Archive) named(ctx context.Context, cluster string, at Moment) (Ref, error) {
	refs, err := a.ListAll(ctx, cluster)
	if err != nil {
		return Ref{}, err
	}
	if len(refs) == 0 {
		return Ref{}, fmt.Errorf("the archive %s has %w", a.location, ErrNoSnapshot)
	}
	if clusters := ByCluster(refs); len(clusters) > 1 {
		var names []string
		for _, own := range clusters {
			names = append(names, own[0].Cluster)
		}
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

// Prune carries out a plan, oldest snapshot first. One that was replaced since
// the plan was made stays, and its decision is changed to say so.
func (a *Archive) Prune(ctx context.Context, plan *Plan) error {
	// A journal goes before the snapshot that it starts from.
	for _, inner := range plan.Records {
		if err := inner.Archive.Prune(ctx, inner); err != nil {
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
			return a.cannot("prune", fmt.Errorf("%w\nSnapshots removed before that: %d. The rest are intact; run prune again.", err, removed))
		}
		removed++
	}
	err := a.each(ctx, len(plan.Sweep), func(ctx context.Context, i int) error { return a.store.Remove(ctx, plan.Sweep[i].Path) })
	if err != nil {
		return a.cannot("sweep", err)
	}
	return nil
}

func (a *Archive) removeSnapshot(ctx context.Context, decision *Decision) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// The manifest goes first, so that a crash leaves leftovers and not damage.
	err := a.store.RemoveIf(ctx, decision.manifestPath(), decision.version)
	if errors.Is(err, store.ErrChanged) {
		held, err := a.load(ctx, decision.Ref)
		if err == nil && !errors.Is(held.fault, ErrGone) {
			decision.Reasons = []string{"replaced meanwhile"}
		}
		return err
	}
	if err != nil || decision.Manifest == nil {
		return err
	}
	return a.removeFiles(ctx, decision.Manifest.Files)
}

// sweepTempFolder removes what killed writers to S3 left on this machine, which
// prune may never run on.
func (a *Archive) sweepTempFolder(ctx context.Context) {
	temps, _ := a.local.Temps(ctx)
	for _, temp := range temps {
		if a.due(temp) {
			_ = a.local.Remove(ctx, temp.Path)
		}
	}
}
