package main

import (
	"fmt"
	"math"
	"slices"

	"kubesnap/collect"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// redactJournal is all that a rebuild can do for one, since its other tables are derived when they are read.
func redactJournal(k archiveCommand, snapshots []archive.Ref, options collect.RebuildOptions) error {
	if !options.Redact {
		return nil
	}
	refs, err := segmentsToRedact(k, snapshots)
	if err != nil || len(refs) == 0 {
		return err
	}
	within := k
	within.archive = k.archive.Journal()
	rows := rebuildEach(within, refs, options)
	var values int64
	for _, row := range rows {
		if row.RedactedValues != nil {
			values += *row.RedactedValues
		}
	}
	k.note(fmt.Sprintf("Redaction %s %s from %s.", k.verb("removed", "would remove"), human.Count(values, "value"), countIn(within.archive, len(rows))))
	if err := rebuildFailures(rows); err != nil {
		return fmt.Errorf("in the folder %s, %w", archive.JournalFolder, err)
	}
	return nil
}

// segmentsToRedact returns those from the first of each cluster's chosen snapshots to --until.
func segmentsToRedact(k archiveCommand, snapshots []archive.Ref) (refs []archive.Ref, err error) {
	until, err := momentFlag(k.Context, "until")
	if _, _, isFixed := until.Span(); !isFixed {
		until = archive.At(math.MaxInt64)
	}
	for _, own := range archive.ByCluster(snapshots) {
		segments, listErr := k.archive.Journal().List(k.Context.Context, own[0].Cluster)
		if listErr != nil {
			return nil, listErr
		}
		// The segment that holds a second may begin before it.
		if earlier := len(archive.Between(segments, archive.Moment{}, archive.At(own[0].Time))); k.IsSet("since") && earlier > 0 {
			segments = segments[earlier-1:]
		}
		refs = slices.Concat(refs, archive.Between(segments, archive.Moment{}, until))
	}
	return refs, err
}
