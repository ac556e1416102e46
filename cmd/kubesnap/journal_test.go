package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/internal/testenv"
	"kubesnap/internal/testenv/sketch"
	"kubesnap/schema"
)

// journalled writes a journal by hand, so that every second in it is known. Times count from the first night.
type journalled struct {
	*user
	sequence int64
}

func second(offset int64) string { return fmt.Sprint(sketch.Night(0) + offset) }

func (j *journalled) change(at int64, what, object string) tablefile.Change {
	text, err := yaml.YAMLToJSON([]byte(object))
	j.check(err)
	o, err := new(schema.Extractor).Extract(text, func(*schema.Table, schema.Row) {})
	j.check(err)
	j.sequence++
	return tablefile.Change{Time: sketch.Night(0) + at, Sequence: j.sequence, Type: what, Object: tablefile.Object{
		Kind: o.Kind, APIVersion: o.APIVersion, Namespace: o.Namespace, Name: o.Name, UID: o.UID, JSON: text,
	}}
}

func (j *journalled) segment(start int64, segment archive.Segment, changes ...tablefile.Change) {
	ctx, night := j.t.Context(), sketch.Night(0)
	a, err := archive.Open(ctx, j.archive, archive.Options{})
	j.check(err)
	defer a.Close()
	segment.End, segment.Began, segment.Base = night+segment.End, night+segment.Began, night+segment.Base
	for i := range segment.Gaps {
		segment.Gaps[i].Start, segment.Gaps[i].End = night+segment.Gaps[i].Start, night+segment.Gaps[i].End
	}
	base, err := a.Manifest(ctx, archive.Ref{Cluster: "c", Time: segment.Base})
	j.check(err)
	segment.BaseDigest = base.Digest
	staging, err := a.Journal().Stage(ctx)
	j.check(err)
	m := &archive.Manifest{Cluster: "c", Time: night + start, Source: archive.SourceRecord, Segment: &segment, Digest: fmt.Sprint(segment.End)}
	if len(changes) > 0 {
		file, err := tablefile.Create(staging.Dir(), schema.Changes())
		for _, change := range changes {
			err = cmp.Or(err, file.WriteRow(change.Row()))
		}
		j.check(cmp.Or(err, file.Finish()))
		m.Files = []archive.File{file.Entry}
	}
	_, err = staging.Commit(ctx, m, true)
	j.check(err)
}

// newJournalled has Calm at 0, with 9 cores requested. A recording runs from 1 to 300, with a gap from 150 to 159.
// Another starts from a snapshot at 1000, which has lost the pod b/db, and runs to 1100.
func newJournalled(t *testing.T) *journalled {
	j := &journalled{user: newUser(t)}
	brief, calm := sketch.Pod("a/brief", "p2", "cpu: 2"), sketch.Calm()
	j.ok("import", "--cluster", "c", "--at", second(0), j.write("calm.yaml", sketch.Dump(calm...)))
	j.ok("import", "--cluster", "c", "--at", second(1000), j.write("later.yaml", sketch.Dump(calm[:4]...)))
	first, deleted := j.change(10, schema.Added, brief), j.change(10, schema.Deleted, brief)
	j.segment(1, archive.Segment{End: 100, Began: 1}, deleted, first,
		j.change(20, schema.Added, sketch.Pod("a/big", "", "cpu: 11")), j.change(30, schema.Modified, sketch.Node("p2", "p", "unschedulable: true")))
	j.segment(101, archive.Segment{End: 200, Began: 1, Gaps: []archive.Gap{{Kind: "Pod", Start: 150, End: 159, Reason: "the watch ended"}}},
		j.change(140, schema.Deleted, sketch.Pod("a/big", "", "cpu: 11")), j.change(159, schema.Added, sketch.Pod("a/late", "p1", "cpu: 1", "hostname: eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJDQU5BUlkifQ.c2lnbmF0dXJlLXNpZ25hdHVyZQ")))
	j.segment(201, archive.Segment{End: 300, Began: 1})
	j.segment(1001, archive.Segment{End: 1100, Began: 1001, Base: 1000}, j.change(1050, schema.Deleted, calm[3]))
	return j
}

const demandQuery = "SELECT snapshot_ts % 10000 - 6800, sum(cpu_eff) FROM pods GROUP BY 1"

func TestTheNewestRecordedSecondIsTheDefault(t *testing.T) {
	t.Parallel()
	j := &journalled{user: newUser(t)}
	j.ok("import", "--cluster", "c", "--at", second(0), j.write("calm.yaml", sketch.Dump(append(sketch.Calm(), "{apiVersion: v1, kind: Service, metadata: {name: s, namespace: a}}")...)))
	j.segment(1, archive.Segment{End: 100, Began: 1, Unwatched: []string{"Service"}}, j.change(20, schema.Added, sketch.Pod("a/big", "", "cpu: 11")))

	j.says("why-pending", "1 pod is pending")
	j.says("why-pending --at latest", "No pod is waiting")
	j.says("capacity", "1 pod is pending")
	j.says("get pod big", "Pending")
	j.says("diff", "big")
	j.says("what-if --add-node-like p1", "0 of 1 pending pod")
	j.exits(exitDoesNotFit, "check", "--max-pending", "0", "--max-age", "99y")
	j.ok("check", "--max-pending", "0", "--at", "latest")
	wantContains(t, j.ok("report", "--out", "-").stdout, "1 pod is pending")
	j.wantRows("SELECT max(snapshot_ts), (SELECT max(snapshot_ts) FROM history.pods) FROM pods", second(100)+","+second(0))

	// What the recorder does not follow is read from the snapshot, unless a second was asked for.
	unwatched := j.ok("query", "-H", "SELECT name, snapshot_ts FROM services")
	wantContains(t, unwatched.stdout+unwatched.stderr, second(0), "The recorder does not follow services")
	j.exits(exitFailed, "query", "FROM services", "--at", second(50))
}

func TestAtGivesEachRecordedSecond(t *testing.T) {
	t.Parallel()
	j := newJournalled(t)
	for at, want := range map[int64]string{0: "0,9", 10: "10,9", 19: "19,9", 20: "20,20", 139: "139,20", 140: "140,9", 155: "149,9", 160: "160,10", 300: "300,10", 999: "300,10", 1000: "1000,4", 1049: "1049,4"} {
		j.wantRows(demandQuery, want, "--at", second(at))
	}
	j.wantRows(demandQuery, "1000,4", "--at", "latest")
	j.wantRows("SELECT max(snapshot_ts) FROM nodes", second(1100))
	j.wantRows(demandQuery, "1000,4", "--at", "2026-03-02")
	j.wantRows("SELECT max(snapshot_ts), sum(is_cordoned) FROM nodes", second(1100)+",0", "--at", "now")
	j.wantRows("SELECT DISTINCT snapshot_ts FROM baseline.pods", second(0), "--at", second(160))
	j.wantRows("SELECT count(DISTINCT snapshot_ts) FROM history.pods", "2", "--at", second(160))
	wantContains(t, j.ok("why-pending", "--at", "2026-03-02 02:00:25").stdout, "a/big")
	wantContains(t, j.ok("diff", "--baseline", second(25), "--at", second(145)).stdout, "p2 cordoned", "big")
	wantContains(t, j.ok("capacity", "--at", second(155)).stderr, "lies in a gap in the recording of Pod (the watch ended)", "02:02:29Z")
	wantContains(t, j.ok("capacity", "--at", second(999)).stderr, "nothing was recorded")
	wantContains(t, j.ok("snapshots").stdout, "RECORDED FROM", "10s in all")

	// Without its start, a journal is a gap.
	j.check(os.Remove(filepath.Join(j.archive, "snapshots/cluster=c/20260302T021640Z.json")))
	j.wantRows("SELECT max(snapshot_ts) FROM nodes", second(300), "--at", second(1060))
	j.wantRows("SELECT start_ts, end_ts FROM recording_gaps WHERE reason LIKE '%gone'", second(1001)+","+second(1100))
}

func TestRecordedTables(t *testing.T) {
	t.Parallel()
	j := newJournalled(t)
	j.wantRows("SELECT change_type, name FROM changes ORDER BY sequence", "added,brief | deleted,brief | added,big | modified,p2", "--until", second(30))
	j.wantRows("SELECT name FROM changes", "late", "--since", second(141), "--until", second(1000), "-n", "a")
	j.wantRows("SELECT name, workload_name, node_name, end_ts - "+second(0)+", end_reason, cpu_eff FROM pod_runs ORDER BY name",
		"brief,brief,p2,10,deleted,2 | db,db,q1,300,unrecorded,5 | late,late,p1,300,unrecorded,1 | web-h1-a,web,p1,1050,deleted,4")
	j.wantRows("SELECT name, end_ts FROM pod_runs ORDER BY name", "db, | web-h1-a,", "--since", second(11), "--until", second(100))
	j.wantRows("SELECT kind, end_ts - start_ts + 1 FROM recording_gaps ORDER BY start_ts", "Pod,10 | ,700")
	j.wantRows("SELECT end_ts - start_ts + 1, changes FROM recordings ORDER BY start_ts", "300,6 | 100,1")
	wantContains(t, j.ok("query", "FROM changes").stderr, "the recording of c has gaps")

	// A merged segment hides the small ones until they are removed, and replaces its predecessor in a copy.
	copied := filepath.Join(j.home, "copy")
	j.ok("copy", copied)
	j.segment(101, archive.Segment{End: 300, Began: 1}, j.change(140, schema.Deleted, sketch.Pod("a/big", "", "cpu: 11")))
	j.ok("copy", copied)
	j.wantRows("SELECT end_ts - start_ts + 1, changes FROM recordings ORDER BY start_ts", "300,5 | 100,1", "--archive", copied)
}

func TestJournalsAreKept(t *testing.T) {
	t.Parallel()
	j := newJournalled(t)
	wantContains(t, j.ok("verify", "--full").stderr, "4 journal segments")
	const tokens = "SELECT count(*) FROM changes WHERE object LIKE '%eyJ%'"
	j.wantRows(tokens, "1")
	j.ok("rebuild", "--redact")
	j.wantRows(tokens, "0")
	j.wantRows(demandQuery, "160,10", "--at", second(160))

	// Thinning snapshots neither thins a journal nor takes its start.
	wantContains(t, j.ok("prune", "--keep-last", "1", "--include-imports").stdout, archive.ReasonJournal)
	// The last segment of the first recording is within 14 minutes of the end, and needs the two before it.
	j.ok("prune", "--keep-changes", "0h14m")
	j.wantRows(demandQuery, "20,20", "--at", second(20))
	wantContains(t, j.ok("prune", "--keep-changes", "0h10m", "--keep-last", "1", "--include-imports").stderr, "Removed 1 snapshot", "3 journal segments")
	j.wantRows("SELECT name FROM changes", "web-h1-a")

	files, _ := filepath.Glob(filepath.Join(j.archive, "journal/changes/*/*/*"))
	j.check(os.WriteFile(files[0], []byte(strings.Replace(readFile(t, files[0]), "PAR1", "PAR2", 1)), 0o600))
	wantContains(t, j.exits(exitFailed, "verify", "--full").stderr, "journal/changes/cluster=c")
	wantContains(t, j.exits(exitFailed, "capacity", "--at", second(1077)).stderr, "in the folder journal", "damaged")
	j.exits(exitFailed, "query", "FROM changes")
}

func TestAJournalAndItsSnapshotGoTogether(t *testing.T) {
	t.Parallel()
	j := newJournalled(t)
	wantContains(t, j.exits(exitFailed, "prune", "--snapshot", second(1000)).stderr, "recorded changes are replayed from it", "--drop-journal")
	wantContains(t, j.ok("prune", "--snapshot", second(1000), "--drop-journal").stderr, "Removed 1 snapshot", "Removed 1 journal segment")
	j.ok("verify")

	// This segment has no file, so nothing else shows that it is lost.
	j.segment(301, archive.Segment{End: 400, Began: 1})
	j.check(os.Remove(filepath.Join(j.archive, "journal/snapshots/cluster=c/20260302T020321Z.json")))
	failed := j.exits(exitFailed, "verify", "-o", "json")
	wantColumns(t, failed, "time status", "2026-03-02T02:00:00Z ok | 2026-03-02T02:05:01Z unreplayable")
	wantContains(t, failed.stderr, "from 2026-03-02T02:05:01Z to 2026-03-02T02:06:40Z cannot be replayed", "--drop-unreplayable")
	j.ok("prune", "--drop-unreplayable")
	wantContains(t, j.ok("verify").stderr, "2 journal segments")
}

func TestACopyGivesTheSameRecordedSeconds(t *testing.T) {
	t.Parallel()
	places := map[string]func(name string) string{"folder": func(name string) string { return name }}
	j := newJournalled(t)
	bucket := testenv.NewBucket(t)
	j.env, places["s3"] = bucket.Env(), bucket.URL
	for _, place := range places {
		for _, flag := range []string{"--at", "--since"} {
			copied := place("copy" + flag)
			j.ok("copy", copied, flag, second(139))
			j.wantRows(demandQuery, "139,20", "--at", second(139), "--archive", copied)
			j.ok("verify", "--archive", copied)
		}
	}
}

func TestChangesCanBeQueriedDuringCompaction(t *testing.T) {
	j := newJournalled(t)
	var finished atomic.Bool
	var compacting sync.WaitGroup
	defer compacting.Wait()
	defer finished.Store(true)
	compacting.Go(func() {
		for end := int64(1101); !finished.Load(); end++ {
			j.segment(1001, archive.Segment{End: end, Began: 1001, Base: 1000}, j.change(1050, schema.Deleted, sketch.Calm()[3]))
			time.Sleep(10 * time.Millisecond)
		}
	})
	// Reading the pods makes time pass between finding the journal's files and opening them.
	for range 10 {
		got := j.finish(j.command("query", "SELECT count(*) FROM changes, (SELECT DISTINCT 1 FROM history.pods)", "-o", "csv", "-H"))
		if got.stdout != "7\n" && !strings.Contains(got.stderr, "Run the command again") {
			t.Fatalf("exit code %d\n%s%s", got.code, got.stdout, got.stderr)
		}
	}
}
