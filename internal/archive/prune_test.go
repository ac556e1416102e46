package archive

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPruneRemovesWholeSnapshots(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.commit(night(0), "a")
		newest, other := f.commit(night(1), "b"), f.commit(Ref{"test", march3}, "c")
		wantError(t, f.prune(Policy{Last: 1}), nil)
		f.wantOnly(newest, other)
		want(t, "folders left", lines(must(f.store.Names(t.Context(), "pods/cluster=prod", 0))...), "snapshot_ts=1772589600")
	})
}

func TestPruneDoesNotCountOnADamagedSnapshot(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.commit(night(0), "a")
		f.remove(f.commit(night(1), "b").Files[0].Path)
		wantError(t, f.prune(Policy{Last: 1}), nil)
		want(t, "snapshots", f.digests(), "a b")
	})
}

func TestPruneReadsWhatItReliesOn(t *testing.T) {
	for name, c := range map[string]struct {
		policy  Policy
		damaged []int
		left    string
	}{
		"the newest":              {Policy{Last: 1}, []int{4}, "3 4"},
		"the two newest":          {Policy{Last: 1}, []int{3, 4}, "2 3 4"},
		"one that fills a place":  {Policy{Daily: 3}, []int{3}, "1 2 3 4"},
		"the only one of its age": {Policy{Within: hour}, []int{4}, "3 4"},
		"the last of its month":   {Policy{Last: 1, Monthly: Unlimited}, []int{4}, "0 3 4"},
		"one that goes anyway":    {Policy{Last: 2}, []int{1}, "3 4"},
	} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(t *testing.T, f fixture) {
				for i := range 5 {
					if m := f.commit(night(int64(i)), fmt.Sprint(i)); slices.Contains(c.damaged, i) {
						f.flipByte(m.Files[1].Path)
					}
				}
				wantError(t, f.prune(c.policy), nil)
				want(t, "snapshots", f.digests(), c.left)
			})
		})
	}
}

func TestPruneDoesNotReadALongHistory(t *testing.T) {
	var snapshots []Inspection
	for i := range int64(400) {
		snapshots = append(snapshots, Inspection{Ref: night(i), Manifest: &Manifest{Source: SourceCollect}})
	}
	policy := Policy{Within: 399 * day}
	want(t, "what is read", fmt.Sprint(policy.reliedOn(policy.plan(snapshots, maxTime))), fmt.Sprint([]Ref{night(1), night(399)}))
}

func TestPruneSparesWhatWasReplacedMeanwhile(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.commit(night(0), "a")
		f.commit(night(1), "b")
		f.commit(night(2), "c")
		plan := must(f.PlanRetention(t.Context(), "", Policy{Last: 1}))
		wantError(t, f.prune(Policy{Last: 2}), nil)
		_, _, err := f.tryCommit(night(1), "new", true)
		wantError(t, err, nil)
		wantError(t, f.Prune(t.Context(), plan), nil)
		want(t, "decisions", kept(plan.Decisions), "1 replaced meanwhile; 2 last")
		want(t, "snapshots", f.digests(), "new c")
		f.wantOnly(f.manifests()...)
	})
}

func TestRemovalNeedsAnExactName(t *testing.T) {
	f := inFolder(t)
	for i, ref := range []Ref{night(0), night(1), {"prod", night(1).Time + 60}, {"test", march3}} {
		f.commit(ref, string(rune('a'+i)))
	}
	for _, c := range [][3]string{
		{"", "latest", "several clusters: prod, test"},
		{"prd", "latest", `no cluster "prd"`},
		{"prod", "2026-03-04", "2 snapshots on that day"},
		{"prod", "2026-03-03 02:00:01", "The nearest is 2026-03-03T02:00:00Z"},
		{"prod", "2026-03-04 01:00", "The nearest is 2026-03-04T02:00:00Z"},
		{"prod", "2026-03-01", "no snapshot on 2026-03-01"},
	} {
		_, err := f.PlanRemoval(t.Context(), c[0], moment(c[1]), false)
		wantMessage(t, err, c[2])
	}
	f.editManifest(night(0), `"format_version":1`, `"format_version":2`)
	_, err := f.PlanRemoval(t.Context(), "prod", moment("first"), false)
	wantMessage(t, err, "Upgrade")
	f.plant(night(0).manifestPath(), []byte("damaged"))
	for _, text := range []string{"2026-03-03", "2026-03-04 02:01"} {
		wantError(t, f.Prune(t.Context(), must(f.PlanRemoval(t.Context(), "prod", moment(text), false))), nil)
	}
	want(t, "snapshots", f.digests(), "b d")
}

func TestSweepTakesOnlyOldLeftoversOfOurs(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		stay := pathsOf(f.commit(night(0), "a"), f.commit(night(1), "unreadable"), f.commit(night(2), "renamed"), f.commit(Ref{"newer", march3}, "b"))
		f.plant(night(1).manifestPath(), []byte("{"))
		f.plant(night(9).manifestPath(), []byte(f.text(night(2).manifestPath())))
		f.remove(night(2).manifestPath())
		stay[slices.Index(stay, night(2).manifestPath())] = night(9).manifestPath()
		f.editManifest(Ref{"newer", march3}, `"format_version":1`, `"format_version":2`)

		orphan := night(3).dataPath("pods", "0123abcd")
		leftovers := []string{orphan, night(0).dataPath("pods", "0123abcd"), Ref{"prod", 0}.dataPath("old_table", "0123abcd"),
			night(3).manifestPath() + ".ABCDEFGH.kubesnap-draft"}
		for _, ref := range []Ref{night(3), night(0), {"prod", 0}} {
			leftovers = append(leftovers, must(f.mark(t.Context(), ref, []string{"0123abcd"}, "write-1"))...)
		}
		others := []string{
			"README.md", "pods/notes.txt", orphan + ".bak", "backup/" + orphan, "Pods" + orphan[4:], ".kubesnap-staging-mine/file",
			strings.Replace(orphan, "0123abcd", "mine", 1), strings.Replace(orphan, "20260306", "20260307", 1),
			strings.Replace(orphan, "ts=", "ts=0", 1), "snapshots/cluster=prod/notes.tmp", "pods/cluster=prod/a.b.kubesnap-draft",
			Ref{"newer", 5}.dataPath("pods", "0123abcd"),
		}
		for _, path := range slices.Concat(leftovers, others) {
			f.plant(path, []byte("x"))
		}
		if _, err := os.Stat(f.local.Path("PODS")); err == nil {
			t.Skip("this file system ignores case")
		}

		wantError(t, f.later(23*time.Hour).prune(Policy{}), nil)
		want(t, "after 23 hours", f.paths(), lines(slices.Concat(stay, others, leftovers)...))
		var reported []string
		for _, leftover := range must(f.Verify(t.Context(), VerifyOptions{})).Leftovers {
			reported = append(reported, leftover.Path)
		}
		want(t, "what verify reports", lines(reported...), lines(leftovers...))
		wantError(t, f.later(25*time.Hour).prune(Policy{}), nil)
		want(t, "after 25 hours", f.paths(), lines(slices.Concat(stay, others)...))
	})
}

func TestAbandonedStagingIsSweptByItsLatestChange(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.commit(night(0), "a")
		dir := must(f.Stage(t.Context())).Dir()
		file, lastWeek := filepath.Join(dir, "pods"), time.Now().AddDate(0, 0, -7)
		wantError(t, os.WriteFile(file, nil, 0o600), nil)
		wantError(t, os.Chtimes(dir, lastWeek, lastWeek), nil)
		for _, wait := range []time.Duration{time.Hour, 25 * time.Hour} {
			// For S3 the folder is on the writer's machine, so the next writer sweeps it.
			must(f.later(wait).Stage(t.Context())).Discard()
			wantError(t, f.later(wait).prune(Policy{}), nil)
			_, err := os.Stat(dir)
			want(t, "still there after "+wait.String(), err == nil, wait == time.Hour)
		}
	})
}

func TestSweepDoesNotFollowLinksOut(t *testing.T) {
	f, other := inFolder(t), inFolder(t)
	f.commit(night(0), "a")
	m := other.commit(night(1), "b")
	folder := filepath.Dir(m.Files[1].Path)
	wantError(t, os.Symlink(other.local.Path(folder), f.local.Path(folder)), nil)
	wantError(t, os.Symlink(other.local.Path("nodes"), f.local.Path("linked")), nil)
	wantError(t, os.Symlink(other.local.Path("nodes/cluster=prod"), f.local.Path("nodes/cluster=linked")), nil)
	wantError(t, os.Symlink(other.local.Path(""), f.local.Path(".kubesnap-staging-1")), nil)
	wantError(t, f.later(2*sweepAge).prune(Policy{}), nil)
	other.wantOnly(m)
}
