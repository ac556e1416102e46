package collect

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kubesnap/collect/internal/record"
	"kubesnap/internal/archive"
	"kubesnap/internal/testenv"
)

// A fault begins when it is called, and ends when the function that it returns is.
type recorderFault func(*recorderLab, *rand.Rand) (end func())

func networkFault(faults clusterFaults) recorderFault {
	return func(l *recorderLab, _ *rand.Rand) func() {
		l.setFaults(faults)
		return func() { l.setFaults(clusterFaults{}) }
	}
}

var recorderFaults = map[string]recorderFault{
	"silence":         networkFault(clusterFaults{silent: true}),
	"stalled watches": networkFault(clusterFaults{stalled: true}),
	"held headers":    networkFault(clusterFaults{holdsHeaders: true}),
	"dead watches": func(l *recorderLab, _ *rand.Rand) func() {
		l.locked(func() { l.watchesDieAt = time.Now() })
		return func() {}
	},
	"throttling": func(l *recorderLab, random *rand.Rand) func() {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		return networkFault(clusterFaults{throttles: func(loggedRequest) bool { return own.IntN(3) == 0 }})(l, random)
	},
	"clock step": func(l *recorderLab, random *rand.Rand) func() {
		l.locked(func() {
			l.machineLead = []time.Duration{-30 * time.Second, 4 * time.Second, -time.Hour, 400 * 24 * time.Hour}[random.IntN(4)]
		})
		return func() { l.locked(func() { l.machineLead = 0 }) }
	},
	"suspended machine": func(l *recorderLab, _ *rand.Rand) func() {
		l.change("pods", "a", "")
		l.locked(func() { l.skipped += 90 * time.Second })
		return func() {}
	},
	"unstorable object": func(l *recorderLab, random *rand.Rand) func() {
		l.change("pods", "odd", unstorableValue)
		repair := []string{"", deletedValue}[random.IntN(2)]
		return func() { l.change("pods", "odd", repair) }
	},
	"slow archive": func(l *recorderLab, _ *rand.Rand) func() { return l.slowArchive() },
	"archive out of reach": func(l *recorderLab, _ *rand.Rand) func() {
		l.linkArchiveTo("record.prom")
		return func() { l.linkArchiveTo("archive") }
	},
}

// pruneUntil keeps only the newest snapshot, again and again.
func (l *recorderLab) pruneUntil(stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case <-time.After(7 * time.Second):
			// It fails while the archive is out of reach.
			if plan, err := l.archive.PlanRetention(l.t.Context(), "lab", archive.Policy{Last: 1}); err == nil {
				_ = l.archive.Prune(l.t.Context(), plan)
			}
		}
	}
}

func TestEachRecordedSecondIsRightOrInAGap(t *testing.T) {
	names := slices.Sorted(maps.Keys(recorderFaults))
	first, last := testenv.Seeds(t, "1-3")
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inRecorderLab(t, func(l *recorderLab) {
				random := rand.New(rand.NewPCG(uint64(seed), 22))
				l.options.Every = 70 * time.Second
				l.options.Flush = []time.Duration{5 * time.Second, 30 * time.Second}[seed%2]
				l.start()
				stopPruning := make(chan struct{})
				defer close(stopPruning)
				go l.pruneUntil(stopPruning)
				// Each fault comes once, and may overlap the one before it.
				endLast := func() {}
				for _, i := range random.Perm(len(names)) {
					l.hear(fmt.Sprintf("(%s begins at %s)", names[i], time.Unix(l.second(), 0).UTC().Format(time.TimeOnly)))
					end := recorderFaults[names[i]](l, random)
					l.churn(random, time.Duration(random.IntN(4))*time.Second)
					endLast()
					l.churn(random, []time.Duration{2, 4, 12, 50}[random.IntN(4)]*time.Second)
					endLast = end
					if random.IntN(3) > 0 {
						endLast()
						endLast = func() {}
						l.churn(random, time.Duration(random.IntN(20))*time.Second)
					}
				}
				endLast()
				l.churn(random, 80*time.Second)
				healthy := l.second()
				l.churn(random, 10*time.Second)
				stopped := l.second()
				l.check(l.stop())
				l.wantExact(healthy, stopped)
				if slices.ContainsFunc(l.gaps(), func(gap archive.Gap) bool { return gap.Reason == archive.ReasonStartLost }) {
					t.Errorf("a prune removed what the journal needs: %+v", l.gaps())
				}
			})
		})
	}
}

func TestEachFaultAloneLeavesNoWrongSecond(t *testing.T) {
	// Changes are made throughout, so the others must leave a gap.
	harmless := []string{"held headers", "clock step", "slow archive", "archive out of reach"}
	for name, fault := range recorderFaults {
		t.Run(name, func(t *testing.T) {
			inRecorderLab(t, func(l *recorderLab) {
				random := rand.New(rand.NewPCG(1, 2))
				l.start()
				l.churn(random, 8*time.Second)
				end := fault(l, random)
				l.churn(random, 25*time.Second)
				end()
				l.churn(random, 15*time.Second)
				healthy := l.second()
				l.churn(random, 5*time.Second)
				l.check(l.stop())
				l.wantExact(healthy, healthy+5)
				if gaps := l.gaps(); (len(gaps) == 0) != slices.Contains(harmless, name) {
					t.Errorf("the gaps are %+v", gaps)
				}
			})
		})
	}
}

func (l *recorderLab) completeSecond() (second int64) {
	text, err := os.ReadFile(l.options.Collect.MetricsFile)
	l.check(err)
	_, err = fmt.Sscan(string(regexp.MustCompile(`complete_timestamp_seconds\{.*\} (\d+)`).FindSubmatch(text)[1]), &second)
	l.check(err)
	return second
}

// The server keeps less history than services are quiet for, and sends no bookmarks.
func TestExactSecondsFollowThePresentInQuietKindsToo(t *testing.T) {
	inRecorderLab(t, func(l *recorderLab) {
		random := rand.New(rand.NewPCG(1, 2))
		l.options.Flush = 30 * time.Second
		l.setFaults(clusterFaults{holdsHeaders: true})
		l.start()
		l.churn(random, 30*time.Second)
		for range 50 {
			l.churn(random, 3*time.Second)
			segments := l.segments()
			if behind := l.second() - segments[len(segments)-1].Segment.End; behind > 32 {
				t.Fatalf("the journal is %d seconds behind", behind)
			}
		}
		l.check(l.stop())
		l.wantNoGaps()
		l.wantExact(l.segments()[0].Time, l.completeSecond())
	})
}

func TestOneThrottledRequestIsWaitedOutAlone(t *testing.T) {
	for _, verb := range []string{"version", "watch"} {
		inRecorderLab(t, func(l *recorderLab) {
			l.start()
			var throttled loggedRequest
			l.setFaults(clusterFaults{throttles: func(request loggedRequest) bool {
				isFirst := throttled.at.IsZero() && request.verb == verb && request.resource != "events"
				if isFirst {
					throttled = request
				}
				return isFirst
			}})
			time.Sleep(25 * time.Second)
			l.check(l.stop())
			l.wantNoGaps()
			l.mutex.Lock()
			defer l.mutex.Unlock()
			for _, request := range l.requests {
				waited := request.at.Sub(throttled.at)
				if waited > 0 && waited < retryAfter && request.resource == throttled.resource && request.verb == verb {
					t.Errorf("the %s request was made again after %s", verb, waited)
				}
				if waited > 0 && waited < retryAfter && verb == "version" && request.verb == "watch" {
					t.Errorf("the watch of %s was started again", request.resource)
				}
			}
			if throttled.at.IsZero() {
				t.Error("nothing was throttled")
			}
		})
	}
}

func TestRecordingGoesOnAfterAClockThatWasAheadIsCorrected(t *testing.T) {
	for _, lead := range []time.Duration{30 * time.Second, 3 * time.Minute, 400 * 24 * time.Hour} {
		inRecorderLab(t, func(l *recorderLab) {
			random := rand.New(rand.NewPCG(1, 2))
			l.machineLead = lead
			l.start()
			l.wantSaid("this machine's clock and the API server's are")
			l.churn(random, 10*time.Second)
			l.locked(func() { l.machineLead = 0 })
			l.churn(random, 30*time.Second)
			// A restart is not refused either.
			if err := l.stop(); err != nil {
				t.Fatal(err)
			}
			l.start()
			l.churn(random, 4*time.Minute)
			stopped := l.second()
			l.check(l.stop())
			// The first recording is as wrong as its clock was. The others must keep clear of it.
			refs, err := l.archive.Journal().List(l.t.Context(), "lab")
			l.check(err)
			all, err := l.archive.Journal().Manifests(l.t.Context(), refs)
			l.check(err)
			for i, m := range all {
				if i > 0 && m.Time <= all[i-1].Segment.End {
					t.Errorf("with a lead of %s, two segments hold %d", lead, m.Time)
				}
				if m.Segment.Base == l.log[0].at.Add(lead).Unix() {
					l.check(os.Remove(filepath.Join(l.folder, "archive/journal/snapshots/cluster=lab", time.Unix(m.Time, 0).UTC().Format("20060102T150405Z.json"))))
				}
			}
			l.wantExact(stopped-20, stopped)
		})
	}
}

func TestNoFlippedBitInTheClaimPreventsRecording(t *testing.T) {
	inRecorderLab(t, func(l *recorderLab) {
		l.start()
		l.check(l.stop())
		for _, claim := range []string{
			`{"holder": "other", "through_ts": 3798754809, "expires_ts": 0}`,
			`{"holder": "other", "through_ts": 0, "expires_ts": 3798754809}`,
			`{"holder": "other", "through_ts"; 0, "expires_ts": 0}`,
		} {
			l.check(os.WriteFile(l.claimFile(), []byte(claim), 0o600))
			l.start()
			l.check(l.stop())
			l.wantExact(l.second()-3, l.second()-2)

			// Nor does it keep a running recorder standing by.
			l.start()
			l.check(os.WriteFile(l.claimFile(), []byte(claim), 0o600))
			time.Sleep(20 * time.Second)
			l.check(l.stop())
			l.wantExact(l.second()-3, l.second()-2)
		}
	})
}

func TestClaimNamesASnapshotFromBeforeItIsSaved(t *testing.T) {
	inRecorderLab(t, func(l *recorderLab) {
		l.options.Every = 20 * time.Second
		var saved int
		l.options.OnSnapshot = func(summary *Summary) {
			saved++
			recorders, err := l.archive.Recorders(l.t.Context(), "")
			if err != nil || len(recorders) != 1 || !slices.Contains(recorders[0].Bases, summary.Manifest.Time) || len(recorders[0].Bases) > 2 {
				t.Errorf("with %v just saved, the recorders are %+v: %v", summary.Manifest.Ref(), recorders, err)
			}
		}
		l.start()
		time.Sleep(65 * time.Second)
		recorders, err := l.archive.Recorders(l.t.Context(), "lab")
		l.check(err)
		if len(recorders) != 1 || !recorders[0].IsLive(l.second()) || recorders[0].Redaction.Rules == 0 {
			t.Errorf("the recorders are %+v", recorders)
		}
		l.check(l.stop())
		if recorders, err := l.archive.Recorders(l.t.Context(), "lab"); err != nil || len(recorders) > 0 || saved != 4 {
			t.Errorf("after %d snapshots and a stop, the recorders are %+v: %v", saved, recorders, err)
		}
	})
}

func TestRecorderWhoseBaseIsGoneBeginsAgain(t *testing.T) {
	inRecorderLab(t, func(l *recorderLab) {
		l.start()
		removed := l.second()
		l.check(os.RemoveAll(filepath.Join(l.folder, "archive/snapshots")))
		time.Sleep(15 * time.Second)
		if complete := l.completeSecond(); complete != 0 {
			t.Errorf("the recorder calls %d complete", complete)
		}
		if gaps := l.segments()[0].Segment.Gaps; len(gaps) != 1 || gaps[0].Kind != "" || gaps[0].Start > removed || gaps[0].End < removed {
			t.Errorf("the first segment declares %+v", gaps)
		}
		l.change("pods", "b", "")
		time.Sleep(3 * time.Second)
		l.check(l.stop())
		l.wantSaid("has been removed")
		l.wantExact(removed+15, removed+17)
	})
}

// leaveSpool stops a recorder while the archive is out of reach, and returns a second that only its spool holds.
func (l *recorderLab) leaveSpool() (second int64) {
	l.start()
	l.linkArchiveTo("record.prom")
	l.change("pods", "b", "")
	second = l.second() + 1
	time.Sleep(15 * time.Second)
	if err := l.stop(); err == nil || !strings.Contains(err.Error(), "the next recorder") || len(l.spools()) != 1 {
		l.t.Fatalf("the spools are %v: %v", l.spools(), err)
	}
	l.linkArchiveTo("archive")
	return second
}

func TestNextRecorderWritesWhatIsLeftInASpool(t *testing.T) {
	inRecorderLab(t, func(l *recorderLab) {
		second := l.leaveSpool()
		l.start()
		l.check(l.stop())
		l.wantExact(second, second+13)
		if left := l.spools(); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	})
}

func TestSpoolWithOtherRedactionIsDropped(t *testing.T) {
	inRecorderLab(t, func(l *recorderLab) {
		l.options.Collect.Config.Redaction.KeepEnv = []string{"TOKEN"}
		second := l.leaveSpool()
		l.options.Collect.Config.Redaction.KeepEnv = nil
		l.start()
		l.check(l.stop())
		l.wantSaid("redacted with other settings")
		if l.judge()[second] || len(l.spools()) > 0 {
			t.Errorf("it was written, or is left in %v", l.spools())
		}
	})
}

func TestPurgeSpoolsRemovesOnlyTheDeadOnesOfAnArchive(t *testing.T) {
	inRecorderLab(t, func(l *recorderLab) {
		purge := func(a *archive.Archive, want int) {
			t.Helper()
			if removed, err := record.PurgeSpools(l.t.Context(), a, "", func(archive.Redaction) bool { return true }); err != nil || len(removed) != want {
				t.Errorf("it removed %v: %v", removed, err)
			}
		}
		l.leaveSpool()
		// The claim leads to a spool in another temporary folder.
		l.check(os.Setenv("TMPDIR", filepath.Join(l.folder, "archive")))
		purge(l.archive.Usage(), 0)
		purge(l.archive, 1)
		if recorders, err := l.archive.Recorders(l.t.Context(), ""); err != nil || len(recorders) > 0 || len(l.spools()) > 0 {
			t.Errorf("%v and %v are left: %v", recorders, l.spools(), err)
		}
		l.start()
		purge(l.archive, 0)
		l.check(l.stop())
	})
}
