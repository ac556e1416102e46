package record

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"kubesnap/collect/internal/metricsfile"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// commitTimeout keeps an archive that hangs from holding up the spool for ever.
const commitTimeout = 5 * time.Minute

var (
	errSpoolLeft = errors.New("the next recorder that starts on this machine will write them")
	errBaseGone  = errors.New("the snapshot that the recording started from has been removed, so its seconds cannot be read")
)

// commitSpool commits each entry in order until the spool is closed. It fails if the claim is lost, or if ctx ends first.
func (g *recording) commitSpool(ctx context.Context) error {
	var last *archive.Manifest
	var uncompacted int
	var baseGone error
	for entry := range g.spool.entries {
		hasBase, err := g.commitPatiently(ctx, entry)
		if err != nil {
			return err
		}
		g.spool.removeEntry(entry)
		g.measureRoom()
		m := entry.manifest
		if m.Segment == nil {
			continue
		}
		if !hasBase {
			baseGone = errBaseGone
			g.end(baseGone)
		}
		g.releaseBases(func(second int64) bool { return second < m.Segment.Base })
		g.update(func(status *metricsfile.Recorder) { noteCommitted(status, m, hasBase) })
		uncompacted++
		if last == nil || !canMerge(last, m) || uncompacted >= mostSmallSegments {
			uncompacted = 0
			select {
			case g.compactionDue <- m.Segment.End:
			default: // One is due already.
			}
		}
		last = m
	}
	return baseGone
}

func noteCommitted(status *metricsfile.Recorder, m *archive.Manifest, hasBase bool) {
	complete := m.Segment.End
	for slices.ContainsFunc(m.Segment.Gaps, func(gap archive.Gap) bool { return gap.Start <= complete && complete <= gap.End }) {
		complete--
	}
	if !hasBase {
		status.Complete = 0
	} else if complete >= m.Time {
		status.Complete = complete
	}
	for _, file := range m.Files {
		status.Changes += file.Rows
	}
}

func (g *recording) commitPatiently(ctx context.Context, entry spooled) (hasBase bool, err error) {
	var firstFailure error
	for delay := firstDelay; ; delay = min(2*delay, longestDelay) {
		switch hasBase, err := g.commit(ctx, entry); {
		case err == nil:
			if firstFailure != nil {
				g.Note("The archive takes changes again")
			}
			return hasBase, nil
		case errors.Is(err, errClaimLost):
			return false, err
		case firstFailure == nil:
			firstFailure = err
			g.Warn(fmt.Sprintf("spooling changes in %s until the archive takes them: %v", g.spool.dir, err))
		}
		if !sleep(ctx, delay) {
			//nolint:errorlint // The failure must not pass for a mere interruption.
			return false, fmt.Errorf("the changes from %s on could not be written: %v\nThey are in %s, and %w.",
				human.UTC(entry.manifest.Time), firstFailure, g.spool.dir, errSpoolLeft)
		}
	}
}

// commit writes a segment even if its base is gone: its changes can still be listed, and it declares its seconds a gap.
func (r *recorder) commit(ctx context.Context, entry spooled) (hasBase bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	m, into, lastSecond := *entry.manifest, r.Archive.Usage(), entry.manifest.Time-1
	if m.Segment != nil {
		into, lastSecond = r.Archive.Journal(), m.Segment.End
	}
	// Staging comes first: in a folder that is out of reach, the claim and the base may look removed.
	staging, err := into.Stage(ctx)
	if err != nil {
		return false, err
	}
	defer staging.Discard()
	if err := r.extendClaim(ctx, lastSecond); err != nil {
		return false, err
	}
	if m.Segment != nil {
		hasBase, err = r.Archive.HasBase(ctx, &m)
		if err != nil {
			return false, err
		}
		if !hasBase {
			segment := *m.Segment
			segment.Gaps = []archive.Gap{{Start: m.Time, End: segment.End, Reason: archive.ReasonStartLost}}
			m.Segment = &segment
		}
	}
	// A commit uses up its files even when it fails.
	if err := os.CopyFS(staging.Dir(), os.DirFS(entry.dir)); err != nil {
		return false, err
	}
	switch _, err := staging.Commit(ctx, &m, false); {
	case errors.Is(err, archive.ErrConflict):
		return false, fmt.Errorf("%w %s", errClaimLost, r.Cluster)
	case err != nil && !errors.Is(err, archive.ErrOldFilesRemain):
		return false, err
	}
	return hasBase, nil
}
