package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"kubesnap/internal/testenv"
)

const flippedNight = "2026-03-03"

// flipCommands are run after each flip, over the incident's three nights.
var flipCommands = map[string][]string{
	"query":       {"query", "SELECT snapshot_ts, round(sum(cpu_eff), 6), count(*) FROM history.pods WHERE holds_resources = 1 GROUP BY 1 ORDER BY 1", "-o", "json"},
	"own column":  {"query", "SELECT name, own_ip FROM history.nodes ORDER BY ALL", "--since", "2026-03-02", "-o", "json"},
	"capacity":    {"capacity", "--at", flippedNight, "-o", "json"},
	"trend":       {"trend", "--since", "first", "-o", "json"},
	"diff":        {"diff", "2026-03-02", flippedNight, "-o", "json"},
	"timeline":    {"timeline", "deploy/checkout", "--since", "2026-03-02", "-o", "json"},
	"why-pending": {"why-pending", "--at", flippedNight, "-o", "json"},
	"get":         {"get", "pods", "-n", "shop", "--at", flippedNight, "-o", "json"},
	"report":      {"report", "--at", flippedNight, "--out", "-"},
}

const ownColumn = "extend: [{table: nodes, columns: [{name: own_ip, path: 'status.addresses[0].address'}]}]\n"

// uncheckedValues are the values of a manifest without a checksum that docs/archive-format.md lists as beyond checking.
var uncheckedValues = regexp.MustCompile(`"(?:kubesnap_version|cluster_uid|origin|digest|resource|short_names)":("[^"]*"|\[[^]]*])`)

func TestFlippedBitsNeverGiveAWrongAnswer(t *testing.T) {
	small, large := newIncidentUser(t), newLargeIncidentUser(t)
	for i, c := range []struct {
		name             string
		from             *user
		withoutChecksums bool
	}{
		{"small", small, false}, {"small, without checksums", small, true},
		{"large", large, false}, {"large, without checksums", large, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			o := owner{user: newUser(t)}
			o.check(os.CopyFS(o.archive, os.DirFS(c.from.archive)))
			if c.withoutChecksums {
				o.stripChecksums()
			}
			if c.withoutChecksums && c.from == small {
				o.ok("copy", o.archive, "--replace", "--archive", testenv.Fixture("archives/format-1/every-table"))
			}
			f := newBitFlipper(o, uint64(i))
			f.flipInManifest()
			f.flipInTable([]string{"objects", "nodes", "pods"}[i%3])
			// Here a flipped bit most often decodes to another number.
			for range 3 {
				f.flipInColumn("pods", "cpu_eff")
			}
			f.flipInEachCacheFile()
		})
	}
}

func TestFlippedBitsInTheCacheOfABucket(t *testing.T) {
	bucket, source := testenv.NewBucket(t), owner{user: newIncidentUser(t)}
	source.stripChecksums()
	source.ok("prune", "--snapshot", "latest")
	source.ok("import", incidentDump(2))
	o := owner{newUser(t), bucket}
	o.archive, o.env = bucket.URL("archive"), bucket.Env()
	o.ok("copy", o.archive, "--archive", source.archive)
	newBitFlipper(o, 9).flipInEachCacheFile()
}

// newLargeIncidentUser adds earlier nights of pods with random labels, until the history of pods is over 16 MiB.
func newLargeIncidentUser(t *testing.T) *user {
	o, random := owner{user: newIncidentUser(t)}, rand.New(rand.NewPCG(1, 2))
	var dump bytes.Buffer
	for pod := range 750 {
		labels := map[string]string{}
		for label := range 200 {
			for range 4 {
				labels[fmt.Sprint("l", label)] += strconv.FormatUint(random.Uint64(), 36)
			}
		}
		text, err := json.Marshal(labels)
		o.check(err)
		fmt.Fprintf(&dump, `{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"padding","name":"p%d","uid":"u%[1]d","labels":%s},`+
			`"spec":{"containers":[{"name":"c"}]},"status":{"phase":"Succeeded"}}`+"\n", pod, text)
	}
	padding := o.write("padding.json", dump.String())
	for day := 1; day <= 4; day++ {
		o.ok("import", "--cluster", "shop", "--at", fmt.Sprintf("2026-02-%02d 02:00", day), padding, filepath.Join(incidentDump(0), "nodes.json"))
	}
	size := 0
	for _, path := range o.glob("pods/*/*/*") {
		size += len(o.read(path))
	}
	if size <= 16<<20 {
		t.Fatalf("the history of pods has only %d bytes", size)
	}
	return o.user
}

func (o owner) glob(pattern string) []string {
	o.t.Helper()
	paths, err := filepath.Glob(filepath.Join(o.archive, pattern))
	if o.check(err); len(paths) == 0 {
		o.t.Fatalf("the archive has no %s", pattern)
	}
	return paths
}

func (o owner) read(path string) []byte {
	o.t.Helper()
	data, err := os.ReadFile(path)
	o.check(err)
	return data
}

// stripChecksums keeps only the keys that a manifest without a checksum has.
func (o owner) stripChecksums() {
	for _, path := range o.glob("snapshots/*/*.json") {
		var manifest map[string]json.RawMessage
		o.check(json.Unmarshal(o.read(path), &manifest))
		keepKeys(manifest, "format_version kubesnap_version cluster cluster_uid snapshot_ts time_source source origin server_version namespaces kinds digest files")
		for list, keys := range map[string]string{
			"kinds": "group kind resource short_names outcome objects detail optional",
			"files": "table path columns rows bytes sha256",
		} {
			var entries []map[string]json.RawMessage
			err := json.Unmarshal(manifest[list], &entries)
			o.check(err)
			for _, entry := range entries {
				keepKeys(entry, keys)
			}
			manifest[list], err = json.Marshal(entries)
			o.check(err)
		}
		text, err := json.Marshal(manifest)
		o.check(err)
		o.check(os.WriteFile(path, text, 0o600))
	}
}

func keepKeys(object map[string]json.RawMessage, keys string) {
	maps.DeleteFunc(object, func(key string, _ json.RawMessage) bool { return !slices.Contains(strings.Fields(keys), key) })
}

// bitFlipper compares what commands print after a flip with what they printed before any.
type bitFlipper struct {
	owner
	random    *rand.Rand
	undamaged map[string]string
}

func newBitFlipper(o owner, seed uint64) bitFlipper {
	o.env = append(o.env, "KUBESNAP_CONFIG="+o.write("config.yaml", ownColumn))
	f := bitFlipper{o, rand.New(rand.NewPCG(seed, 12)), map[string]string{}}
	for name, args := range flipCommands {
		f.undamaged[name] = o.ok(args...).stdout
	}
	return f
}

// flip changes a bit of one byte, and returns a description and the way back.
func (f bitFlipper) flip(path string, at int) (what string, undo func()) {
	data, bit := f.read(path), f.random.IntN(8)
	toggle := func() {
		data[at] ^= 1 << bit
		f.check(os.WriteFile(path, data, 0o600))
	}
	toggle()
	return fmt.Sprintf("bit %d of byte %d of %s", bit, at, path), toggle
}

func (f bitFlipper) flipInManifest() {
	path := f.glob("snapshots/*/20260303T020000Z.json")[0]
	text := f.read(path)
	var unchecked [][]int
	if !bytes.Contains(text, []byte(`"checksum"`)) {
		unchecked = uncheckedValues.FindAllSubmatchIndex(text, -1)
	}
	at := f.random.IntN(len(text))
	for slices.ContainsFunc(unchecked, func(value []int) bool { return value[2] <= at && at < value[3] }) {
		at = f.random.IntN(len(text))
	}
	f.flipInArchive(path, at)
}

func (f bitFlipper) tableFile(table string) string {
	return f.glob(table + "/*/*/20260303T020000Z-*")[0]
}

func (f bitFlipper) flipInTable(table string) {
	path := f.tableFile(table)
	f.flipInArchive(path, f.random.IntN(len(f.read(path))))
}

func (f bitFlipper) flipInArchive(path string, at int) {
	what, undo := f.flip(path, at)
	defer undo()
	for name := range flipCommands {
		f.wantRightAnswerOrDamage(name, what)
	}
	for _, args := range [][]string{{"verify", "--full"}, {"copy", "spare", "--at", flippedNight}} {
		if got := f.finish(f.command(args...)); got.code != exitFailed || !strings.Contains(got.stderr, "shop at 2026-03-03T02:00:00Z: ") {
			f.t.Errorf("%s does not name the snapshot after a flip of %s: exit code %d\n%s", args[0], what, got.code, got.stderr)
		}
	}
}

func (f bitFlipper) flipInColumn(table, column string) {
	path := f.tableFile(table)
	data := f.read(path)
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	f.check(err)
	leaf, _ := file.Schema().Lookup(column)
	chunk := file.Metadata().RowGroups[0].Columns[leaf.ColumnIndex].MetaData
	what, undo := f.flip(path, int(cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)+f.random.Int64N(chunk.TotalCompressedSize)))
	defer undo()
	// The query reads this file, so even a flip that leaves its answer right must be found.
	wantContains(f.t, f.exits(exitFailed, flipCommands["query"]...).stderr, "2026-03-03T02:00:00Z is damaged")
	f.wantRightAnswerOrDamage("trend", what)
}

func (f bitFlipper) wantRightAnswerOrDamage(name, flipped string) {
	f.t.Helper()
	got := f.finish(f.command(flipCommands[name]...))
	isRight := got.code == exitOK && got.stdout == f.undamaged[name]
	namesDamage := strings.Contains(got.stderr, "2026-03-03T02:00:00Z") && strings.Contains(got.stderr, "is damaged")
	if !isRight && !namesDamage {
		f.t.Errorf("%s neither answers rightly nor names the damage after a flip of %s: exit code %d\n%.600s%s", name, flipped, got.code, got.stdout, got.stderr)
	}
}

// A damaged cache is made again, so here only the right answer will do.
func (f bitFlipper) flipInEachCacheFile() {
	flips := 0
	f.check(filepath.WalkDir(filepath.Join(f.home, "cache"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && len(f.read(path)) > 0 {
			f.flip(path, f.random.IntN(len(f.read(path))))
			flips++
		}
		return err
	}))
	if flips == 0 {
		f.t.Fatal("the cache is empty, so this shows nothing")
	}
	for name, args := range flipCommands {
		if f.ok(args...).stdout != f.undamaged[name] {
			f.t.Errorf("%s answers differently from a damaged cache", name)
		}
	}
}
