package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kubesnap/collect/internal/metricsfile"
	"kubesnap/collect/internal/redact"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// toleratedSkew is how many seconds another recorder's clock may be ahead of this one's.
const toleratedSkew = 60

var errClaimLost = errors.New("another recorder has taken over")

// claimEntry describes this recorder, which others may take for dead unless it is heard from again within that time.
func (r *recorder) claimEntry(within time.Duration) archive.Recorder {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return archive.Recorder{
		Name: r.name, Expires: r.clock.now().Add(within).Unix(),
		Bases: slices.Clone(r.bases), Redaction: redact.Describe(r.Redaction), Spool: r.spoolDir,
	}
}

func (r *recorder) claimDuration() time.Duration { return 3*r.Flush + 10*time.Second }

// othersStarting returns the recorders that are starting, without this one and without dead ones.
func (r *recorder) othersStarting(claim archive.Claim) []archive.Recorder {
	return slices.DeleteFunc(slices.Clone(claim.Starting), func(other archive.Recorder) bool {
		return other.Name == r.name || !other.IsLive(r.clock.second())
	})
}

// claimBase keeps prunes away from a snapshot. A failure must not cost the snapshot: the next
// write of the claim names it too, and each commit checks that its base is still there.
func (r *recorder) claimBase(ctx context.Context, second int64) {
	r.mutex.Lock()
	r.bases = append(r.bases, second)
	r.mutex.Unlock()
	_, _ = r.Archive.UpdateClaim(ctx, r.Cluster, func(claim archive.Claim) (archive.Claim, error) {
		if claim.Name == r.name {
			claim.Recorder = r.claimEntry(r.claimDuration())
		} else {
			claim.Starting = append(r.othersStarting(claim), r.claimEntry(commitTimeout))
		}
		return claim, nil
	})
}

// releaseBase leaves a snapshot out of the claim from its next write on.
func (r *recorder) releaseBase(second int64) {
	r.releaseBases(func(base int64) bool { return base == second })
}

func (r *recorder) releaseBases(matches func(second int64) bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.bases = slices.DeleteFunc(r.bases, matches)
}

// takeClaim takes the journal from whoever has it, and returns the first second that is free.
func (r *recorder) takeClaim(ctx context.Context, earliest int64) (int64, error) {
	claim, err := r.Archive.UpdateClaim(ctx, r.Cluster, func(held archive.Claim) (archive.Claim, error) {
		// That comes from damage or a wrong clock. What the journal really holds is avoided by awaitUnrecordedTime.
		if held.Through > r.clock.second()+toleratedSkew {
			held.Through = 0
		}
		return archive.Claim{Recorder: r.claimEntry(r.claimDuration()), Through: max(held.Through, earliest-1), Starting: r.othersStarting(held)}, nil
	})
	return claim.Through + 1, err
}

func (r *recorder) extendClaim(ctx context.Context, through int64) error {
	_, err := r.Archive.UpdateClaim(ctx, r.Cluster, func(held archive.Claim) (archive.Claim, error) {
		switch held.Name {
		case r.name:
			return archive.Claim{Recorder: r.claimEntry(r.claimDuration()), Through: max(held.Through, through), Starting: r.othersStarting(held)}, nil
		case "":
			return held, fmt.Errorf("%w, or the journal of %s was removed", errClaimLost, r.Cluster)
		}
		return held, fmt.Errorf("%w %s (%s)", errClaimLost, r.Cluster, held.Name)
	})
	return err
}

// leaveClaim says that a recorder has stopped and left no spool, so that one which stands by may take over at once.
func leaveClaim(ctx context.Context, a *archive.Archive, cluster, name string) error {
	_, err := a.UpdateClaim(ctx, cluster, func(claim archive.Claim) (archive.Claim, error) {
		if claim.Name == name {
			claim.Recorder = archive.Recorder{Name: name}
		}
		claim.Starting = slices.DeleteFunc(slices.Clone(claim.Starting), func(other archive.Recorder) bool { return other.Name == name })
		return claim, nil
	})
	return err
}

// standBy waits until the archive answers and no other recorder is at work. It is false if ctx ends first.
func (r *recorder) standBy(ctx context.Context) bool {
	defer r.update(func(s *metricsfile.Recorder) { s.StandingBy = false })
	for {
		claim, err := r.Archive.Claim(ctx, r.Cluster)
		if err == nil && (claim.Name == r.name || !claim.IsLive(r.clock.second())) {
			return true
		}
		r.update(func(s *metricsfile.Recorder) { s.StandingBy = err == nil })
		if !sleep(ctx, min(r.Flush, 10*time.Second)) {
			return false
		}
	}
}

// awaitUnrecordedTime sets the clock, and waits until it shows a second that the journal does not hold, as
// a clock that was ahead may have filled some. It returns the next second that the journal does hold.
func (r *recorder) awaitUnrecordedTime(ctx context.Context) (limit int64, err error) {
	for hasWarned := false; ; hasWarned = true {
		correction, err := r.clockCorrection(ctx)
		if err != nil {
			return 0, err
		}
		r.clock.correct(correction)
		free, limit := r.unrecordedTime(ctx)
		wait := r.clock.until(free)
		if wait > answerTimeout && !hasWarned {
			r.Warn(fmt.Sprintf("the journal of %s already holds the time until %s, so recording begins then\n"+
				"Either this machine's clock is behind, or the clock of an earlier recording was ahead.", r.Cluster, human.UTC(free)))
		}
		// A long wait is taken in steps, since the clock may yet be corrected.
		const step = toleratedSkew * time.Second
		if !sleep(ctx, min(wait, step)) || wait <= step {
			return limit, ctx.Err()
		}
	}
}

// unrecordedTime returns the first stretch of time from now on that no segment holds, from free until before limit.
func (r *recorder) unrecordedTime(ctx context.Context) (free, limit int64) {
	const never = 1 << 37
	free = r.clock.second()
	// A damaged journal must not prevent recording, and the snapshot reports an archive that is out of reach.
	segments, _ := r.Archive.Segments(ctx, r.Cluster, free, never)
	for _, m := range segments {
		if m.Time > free+toleratedSkew {
			return free, m.Time
		}
		free = m.Segment.End + 1
	}
	return free, never
}
