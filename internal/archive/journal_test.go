package archive

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"kubesnap/internal/archive/internal/store"
)

// second is so many seconds after the first night.
func second(offset int64) Ref { return Ref{"prod", march3 + offset} }

// segment commits one with two files. Each snapshot's digest must be "base".
func (f fixture) segment(start, end, began, base int64) *Manifest {
	f.t.Helper()
	m, _, err := fixture{f.Journal(), f.t}.tryCommit(second(start), fmt.Sprint(end), true, func(m *Manifest) {
		m.Source, m.Segment = SourceRecord, &Segment{End: march3 + end, Began: march3 + began, Base: march3 + base, BaseDigest: "base"}
	})
	wantError(f.t, err, nil)
	return m
}

// record makes one recording from 1 to 400, in segments of 100 seconds. It starts from a
// snapshot at 0, and from 201 on from one at 150. Another job took a snapshot at 350.
func (f fixture) record() fixture {
	for _, at := range []int64{0, 150, 350} {
		f.commit(second(at), "base")
	}
	for start, base := range map[int64]int64{1: 0, 101: 0, 201: 150, 301: 150} {
		f.segment(start, start+99, 1, base)
	}
	return f
}

func offsets(refs []Ref) string {
	var times []string
	for _, ref := range refs {
		times = append(times, fmt.Sprint(ref.Time-march3))
	}
	return strings.Join(times, " ")
}

// holds returns the times of the snapshots, and of the segments.
func (f fixture) holds() string {
	return offsets(must(f.List(f.t.Context(), "prod"))) + " | " + offsets(must(f.Journal().List(f.t.Context(), "prod")))
}

func (f fixture) unreplayableTime() string {
	var spans []string
	for _, lost := range must(f.Verify(f.t.Context(), VerifyOptions{})).Unreplayable {
		spans = append(spans, fmt.Sprint(lost.Start-march3, "-", lost.End-march3))
	}
	return strings.Join(spans, " ")
}

func (f fixture) lose(m *Manifest) {
	for _, path := range pathsOf(m) {
		f.remove(path)
	}
}

func TestVerifyFindsTimeThatCannotBeReplayed(t *testing.T) {
	loseSnapshot := func(at int64) func(fixture) {
		return func(f fixture) { f.lose(must(f.Manifest(t.Context(), second(at)))) }
	}
	loseSegment := func(at int64) func(fixture) {
		return func(f fixture) { loseSnapshot(at)(fixture{f.Journal(), t}) }
	}
	for name, c := range map[string]struct {
		harm       func(fixture)
		lost, left string
	}{
		"nothing":              {func(fixture) {}, "", "0 150 350 | 1 101 201 301"},
		"the first snapshot":   {loseSnapshot(0), "1-100", "150 350 | 101 201 301"},
		"the later snapshot":   {loseSnapshot(150), "201-400", "0 350 | 1 101"},
		"another in its place": {func(f fixture) { _, _, _ = f.tryCommit(second(150), "other", true) }, "201-400", "0 150 350 | 1 101"},
		"a segment":            {loseSegment(201), "301-400", "0 150 350 | 1 101"},
		"the segment in which the later snapshot was taken": {loseSegment(101), "201-400", "0 150 350 | 1"},
	} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(t *testing.T, f fixture) {
				c.harm(f.record())
				want(t, "unreplayable", f.unreplayableTime(), c.lost)
				wantError(t, f.prune(Policy{DropUnreplayable: true}), nil)
				want(t, "after dropping it", f.holds(), c.left)
				want(t, "unreplayable then", f.unreplayableTime(), "")
			})
		})
	}
}

func TestChangesAreNotDroppedWhileTheirSnapshotOnlyLacksItsManifest(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.record().remove(second(150).manifestPath())
		wantMessage(t, f.prune(Policy{DropUnreplayable: true}), "data without a manifest")
		want(t, "what is left", f.holds(), "0 350 | 1 101 201 301")
	})
}

func TestGapsIncludeTimeThatLostAnEarlierSegment(t *testing.T) {
	f := inFolder(t).record()
	fixture{f.Journal(), t}.lose(must(f.Journal().Manifest(t.Context(), second(201))))
	gaps := must(f.Recording(t.Context(), "prod", march3+350, maxTime)).Gaps(0, maxTime)
	want(t, "gaps", fmt.Sprint(gaps), fmt.Sprint([]Gap{{Start: march3 + 301, End: march3 + 400, Reason: ReasonStartLost}}))
}

func TestAThinnedJournalCanBeReplayedAfterEachStep(t *testing.T) {
	f := inFolder(t).record()
	pruner := f.another()
	pruner.Journal().store = hookedStore{pruner.Journal().store, func(_ string, do func() error) error {
		defer func() { want(t, "unreplayable", f.unreplayableTime(), "") }()
		return do()
	}}
	f.segment(401, 500, 1, 350)
	pruner.width = 1
	wantError(t, pruner.prune(Policy{Changes: 100}), nil)
	want(t, "what is left", f.holds(), "0 150 350 | 301 401")
}

func TestRemovingTheStartOfAJournal(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.record()
		_, err := f.PlanRemoval(t.Context(), "", At(march3), false)
		wantError(t, err, ErrStartsJournal)
		wantError(t, f.Prune(t.Context(), must(f.PlanRemoval(t.Context(), "", At(march3), true))), nil)
		want(t, "what is left", f.holds(), "150 350 | 101 201 301")
		want(t, "unreplayable", f.unreplayableTime(), "")
	})
}

func (f fixture) claim(expires int64, bases ...int64) {
	must(f.UpdateClaim(f.t.Context(), "prod", func(Claim) (Claim, error) {
		return Claim{Recorder: Recorder{Name: "host/1/a", Expires: expires, Bases: bases}}, nil
	}))
}

// beforeEachRead calls a hook before each listing and each read of a small file.
type beforeEachRead struct {
	store.Store
	hook func()
}

func (b beforeEachRead) Names(ctx context.Context, dir string, limit int) ([]string, error) {
	b.hook()
	return b.Store.Names(ctx, dir, limit)
}

func (b beforeEachRead) Read(ctx context.Context, path string) ([]byte, store.Version, error) {
	b.hook()
	return b.Store.Read(ctx, path)
}

func TestPruneKeepsWhatARecorderStartsFrom(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.claim(f.now().Unix()+hour, march3)
		f.commit(second(0), "base")
		f.commit(second(5), "newer")
		wantError(t, f.prune(Policy{Last: 1}), nil)
		_, err := f.PlanRemoval(t.Context(), "", At(march3), true)
		wantMessage(t, err, "a recorder is recording from it")

		// The recorder commits its first segment and drops the name from its claim, before each of the prune's reads in turn.
		for turn := 1; !t.Failed(); turn++ {
			f.claim(f.now().Unix()+hour, march3)
			var segment *Manifest
			pruner, reads := f.another(), 0
			pruner.width = 1
			pruner.Journal().store = beforeEachRead{pruner.Journal().store, func() {
				if reads++; reads == turn {
					segment = f.segment(1, 30, 1, 0)
					f.claim(f.now().Unix() + hour)
				}
			}}
			wantError(t, pruner.prune(Policy{Last: 1}), nil)
			if segment == nil {
				want(t, "there were several turns", turn > 3, true)
				return
			}
			want(t, fmt.Sprint("after turn ", turn), f.holds(), "0 5 | 1")
			fixture{f.Journal(), t}.lose(segment)
		}
	})
}

func TestASelectionAnswersAsTheArchiveDoes(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.record()
		at := func(offset int64) Moment { return At(march3 + offset) }
		for _, c := range []struct {
			at, since, until Moment
			from, to         int64
			holds            string
		}{
			{at: at(50), from: 50, to: 50, holds: "0 | 1"},
			{at: at(150), from: 150, to: 150, holds: "150 | "},
			{at: at(160), from: 160, to: 160, holds: "0 150 | 1 101"},
			{at: at(360), from: 360, to: 360, holds: "150 350 | 101 201 301"},
			{at: at(999), from: 999, to: 999, holds: "150 350 | 101 201 301"},
			{at: moment("2026-03-03"), from: 350, to: 350, holds: "350 | "},
			{since: at(210), from: 210, to: 410, holds: "150 350 | 101 201 301"},
			{since: at(150), from: 150, to: 410, holds: "0 150 350 | 1 101 201 301"},
			{since: at(20), until: at(30), from: 20, to: 30, holds: "0 | 1"},
			{until: moment("first"), holds: "0 | "},
		} {
			chosen, copied := must(f.Select(t.Context(), "", c.at, c.since, c.until)), inFolder(t)
			must(f.Copy(t.Context(), copied.Archive, chosen.Snapshots, CopyOptions{}))
			must(f.CopyJournal(t.Context(), copied.Archive, chosen.Segments, CopyOptions{}))
			want(t, "the copy", copied.holds(), c.holds)
			want(t, "unreplayable", copied.unreplayableTime(), "")
			for offset := c.from; offset <= c.to; offset += 50 {
				want(t, fmt.Sprint("the answer for ", offset), copied.answerFor(offset), f.answerFor(offset))
			}
		}
	})
}

// answerFor says what a question about a second would read.
func (f fixture) answerFor(offset int64) string {
	choice := must(Choose(must(f.List(f.t.Context(), "prod")), At(march3+offset)))
	replay, gap, err := f.LastKnown(f.t.Context(), choice.Ref, march3+offset)
	wantError(f.t, err, nil)
	if replay == nil {
		return fmt.Sprint(choice.Ref, gap)
	}
	return fmt.Sprint(replay.Base.Ref(), replay.End, len(replay.Segments), gap)
}

func TestCopyFollowsACompaction(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.record()
		chosen, copied := must(f.Select(t.Context(), "", At(march3+360), Moment{}, Moment{})), inFolder(t)
		must(f.Copy(t.Context(), copied.Archive, chosen.Snapshots, CopyOptions{}))
		must(f.CopyJournal(t.Context(), copied.Archive, chosen.Segments[:2], CopyOptions{}))
		f.segment(201, 400, 1, 150)
		wantError(t, f.Journal().Remove(t.Context(), must(f.Journal().Original(t.Context(), second(301)))), nil)
		must(f.CopyJournal(t.Context(), copied.Archive, chosen.Segments[2:], CopyOptions{}))
		want(t, "the answer", copied.answerFor(360), f.answerFor(360))
	})
}
