package archive

import (
	"context"
	"slices"

	"kubesnap/internal/archive/internal/store"
)

// Records returns the archives within this one that have anything of a cluster, or with "" of any: the journal, then usage.
func (a *Archive) Records(ctx context.Context, cluster string) (records []*Archive, err error) {
	for _, inner := range []*Archive{a.Journal(), a.Usage()} {
		folders, err := inner.store.Names(ctx, "", store.All)
		if cluster != "" && err == nil {
			folders, err = inner.store.Names(ctx, manifestFolder(cluster), store.All)
			folders = slices.DeleteFunc(folders, func(name string) bool { _, isManifest := parseManifestName(name); return !isManifest })
		}
		if err != nil {
			return nil, inner.cannot("read", err)
		}
		if slices.Contains(folders, manifestsDir) || cluster != "" && len(folders) > 0 {
			records = append(records, inner)
		}
	}
	return records, nil
}

// Folder returns where an archive is within another, or "".
func (a *Archive) Folder() string { return a.folder }

// ReasonJournal is the reason for keeping a snapshot that recorded changes grow from.
const ReasonJournal = "a journal starts from it"

// planRecords plans for the journal and for usage, and keeps the snapshots that the remaining journal starts from.
func (a *Archive) planRecords(ctx context.Context, plan *Plan, cluster string, policy Policy) error {
	records, err := a.Records(ctx, cluster)
	if err != nil {
		return err
	}
	bases := map[Ref]bool{}
	for _, inner := range records {
		survey, err := inner.survey(ctx, cluster)
		if err != nil {
			return err
		}
		own := planSweep(survey)
		own.Archive, plan.Records = inner, append(plan.Records, own)
		if inner == a.Usage() {
			own.Decisions = expiredUsage(survey.Snapshots, policy.Usage, a.now().Unix())
			continue
		}
		for _, decision := range planJournal(survey.Snapshots, policy.Changes, a.now().Unix()) {
			if !decision.Keep() {
				own.Decisions = append(own.Decisions, decision)
			} else if m := decision.Manifest; m != nil && m.Segment != nil {
				bases[Ref{m.Cluster, m.Segment.Base}] = true
			}
		}
	}
	for i, decision := range plan.Decisions {
		if bases[decision.Ref] && !decision.Keep() {
			plan.Decisions[i].Reasons = []string{ReasonJournal}
		}
	}
	return nil
}

// expiredUsage returns the windows that end so many seconds or more before their cluster's newest, and none for 0.
func expiredUsage(windows []Inspection, keepUsage, now int64) (expired []Decision) {
	newest := map[string]int64{}
	for _, found := range windows {
		newest[found.Cluster] = min(now, found.Time)
	}
	for _, found := range windows {
		if keepUsage > 0 && found.Manifest != nil && found.Time <= newest[found.Cluster]-keepUsage {
			expired = append(expired, Decision{Inspection: found})
		}
	}
	return expired
}

// planJournal keeps every segment if keepChanges is 0. Otherwise it keeps those that end within so
// many seconds of their cluster's newest, and the earlier ones that their moments need.
func planJournal(segments []Inspection, keepChanges, now int64) []Decision {
	decisions, keepFrom := make([]Decision, len(segments)), map[string]int64{}
	neededFrom := map[string]int64{}
	for i, found := range slices.Backward(segments) {
		decisions[i].Inspection = found
		if found.Manifest == nil || found.Manifest.Segment == nil || keepChanges == 0 {
			decisions[i].Reasons = []string{"no rule applies"}
			continue
		}
		segment := found.Manifest.Segment
		if _, known := keepFrom[found.Cluster]; !known {
			keepFrom[found.Cluster] = min(now, segment.End) - keepChanges
		}
		if segment.End > keepFrom[found.Cluster] {
			decisions[i].Reasons, neededFrom[found.Cluster] = []string{"within"}, segment.NeedsFrom()
		} else if needed, known := neededFrom[found.Cluster]; known && segment.End >= needed {
			decisions[i].Reasons = []string{"later moments need it"}
		}
	}
	return decisions
}

// Since returns the names in an inner archive that may hold anything of a cluster from a snapshot's time on, up to a fixed time if until is one.
func (a *Archive) Since(ctx context.Context, first Ref, until Moment) ([]Ref, error) {
	refs, err := a.List(ctx, first.Cluster)
	if _, _, isFixed := until.Span(); !isFixed {
		until = Moment{}
	}
	// The segment that holds a second may begin before it.
	return Between(refs[max(0, firstAfter(refs, first.Time)-1):], Moment{}, until), err
}
