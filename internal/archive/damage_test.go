package archive

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func eachFlip(text string, visit func(at int, flipped []byte)) {
	flipped := []byte(text)
	for at := range flipped {
		for bit := range 8 {
			flipped[at] ^= 1 << bit
			visit(at, flipped)
			flipped[at] ^= 1 << bit
		}
	}
}

// A changed tag names a file that is not there, which every reader finds.
func TestEveryFlippedBitOfAManifestIsFound(t *testing.T) {
	f := inFolder(t)
	m := f.commit(night(0), "a", func(m *Manifest) {
		m.Namespaces, m.EarlierDigests, m.Files[0].Rules, m.Redaction.Rules = []string{"shop"}, []string{"z"}, 1, 1
	})
	f.rewriteManifest(night(0), `"digest"`, `"added_later":[1],"digest"`)
	text := f.text(night(0).manifestPath())
	want(t, "the manifest", fmt.Sprint(must(decodeManifest(night(0), []byte(text)))), fmt.Sprint(m))
	eachFlip(text, func(at int, flipped []byte) {
		got, err := decodeManifest(night(0), flipped)
		if err == nil {
			_, err = f.Fetch(t.Context(), got.Files)
		}
		if err == nil || !strings.Contains(err.Error(), "damaged") && !strings.Contains(err.Error(), "missing") {
			t.Fatalf("with byte %d changed: %v\n%s", at, err, flipped)
		}
	})
}

func TestManifestWithoutAChecksumMustHaveItsFixedForm(t *testing.T) {
	f := inFolder(t)
	ref := f.withoutChecksum().Ref()
	good := f.text(ref.manifestPath())
	for _, c := range [][3]string{
		{`"kinds"`, `"namespacer":["shop"],"kinds"`, `a key, "namespacer"`},
		{`"short_names"`, `"short_namer"`, `a key, "short_namer"`},
		{`"rows"`, `"xxh3":"0123456789abcdef","rows"`, `a key, "xxh3"`},
		{`"rows"`, `"rules":1,"rows"`, `a key, "rules"`},
		{`"kinds"`, `"redaction":{"rules":1},"kinds"`, `a key, "redaction"`},
		{`"kinds"`, `"earlier_digests":["a"],"kinds"`, `a key, "earlier_digests"`},
		{`"collected"`, `"collectee"`, `"collectee" is not a valid outcome`},
		{`"import"`, `"impost"`, `"impost" is not a valid source`},
		{`"time_source":"name"`, `"time_source":"lame"`, `"lame" is not a valid time_source`},
		{`"PodDisruptionBudget"`, `"PodDisruptionBudgeu"`, "PodDisruptionBudget.policy"},
		{`"objects":28`, `"objects":29`, "29 pods, and 28 rows"},
		{`"objects":5`, `"objects":4`, "4 nodes, and 5 rows"},
		{`"objects":113`, `"objects":112`, "184 objects, and 185 rows"},
	} {
		_, err := decodeManifest(ref, []byte(strings.Replace(good, c[0], c[1], 1)))
		wantMessage(t, err, c[2])
		want(t, "is damage", IsDamage(err), true)
	}
}

// Only the values that docs/archive-format.md lists can change unnoticed.
func TestFlippedBitsOfAManifestWithoutAChecksum(t *testing.T) {
	f := inFolder(t)
	m := f.withoutChecksum()
	text, random := []byte(f.text(m.Ref().manifestPath())), rand.New(rand.NewPCG(1, 2))
	listed := regexp.MustCompile(`"(?:kubesnap_version|cluster_uid|origin|digest|resource|short_names)":("[^"]*"|\[[^]]*])`).FindAllSubmatchIndex(text, -1)
	for at := range text {
		if slices.ContainsFunc(listed, func(value []int) bool { return value[2] <= at && at < value[3] }) {
			continue
		}
		flipped := slices.Clone(text)
		flipped[at] ^= 1 << random.IntN(7)
		got, err := decodeManifest(m.Ref(), flipped)
		if err == nil {
			_, err = f.Fetch(t.Context(), slices.DeleteFunc(got.Files, func(file File) bool {
				unchanged, _ := m.File(file.Table)
				return reflect.DeepEqual(file, unchanged)
			}))
		}
		if err == nil {
			t.Errorf("a change at byte %d passes: %s", at, flipped[max(0, at-30):min(len(text), at+30)])
		}
	}
}

func TestManifestThatDisagreesWithItsFileIsDamaged(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		m := f.withoutChecksum()
		// What is cached now must not excuse the changed manifest.
		must(f.Fetch(t.Context(), m.Files))
		good := f.text(m.Ref().manifestPath())
		for _, c := range [][3]string{
			{`"holds_resources"`, `"hnlds_resources"`, `table pods: it has no column "hnlds_resources"`},
			{`"holds_resources",`, ``, "table pods: its columns are"},
			{`"rows":106`, `"rows":107`, "table pod_labels: it has 106 rows, not 107"},
		} {
			f.plant(m.Ref().manifestPath(), []byte(strings.Replace(good, c[0], c[1], 1)))
			for _, reader := range []fixture{f, f.another()} {
				_, err := reader.Fetch(t.Context(), must(f.Manifest(t.Context(), m.Ref())).Files)
				wantMessage(t, err, "is damaged: "+m.Ref().manifestPath()+": it is wrong about "+c[2])
			}
			want(t, "verify --full", f.damage(true), "0")
			want(t, "copy", f.copyAll(inFolder(t), CopyOptions{}), "fault")
		}
		mirror := inFolder(t)
		mirror.withoutChecksum()
		want(t, "a copy onto it", mirror.copyAll(f, CopyOptions{}), "repaired")
		f.wantOnly(f.manifests()...)
		want(t, "the copy gained a checksum", strings.Contains(f.text(m.Ref().manifestPath()), "checksum"), false)
	})
}

func TestFlippedBitIsFoundBeforeUse(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		for _, m := range []*Manifest{f.commit(night(0), "a"), f.withoutChecksum()} {
			f.flipByte(m.Files[0].Path)
			_, err := f.Fetch(t.Context(), m.Files)
			wantMessage(t, err, m.Files[0].Path+": its content does not match")
			must(f.Fetch(t.Context(), m.Files[1:]))
		}
	})
}

// flipInPlace changes a bit and then sets the file's modification time.
func flipInPlace(t *testing.T, path string, later time.Duration) {
	modified, data := must(os.Stat(path)).ModTime(), must(os.ReadFile(path))
	data[len(data)/2] ^= 1
	wantError(t, os.WriteFile(path, data, 0o600), nil)
	wantError(t, os.Chtimes(path, time.Time{}, modified.Add(later)), nil)
}

func TestAFileIsHashedOncePerProcessWhileUnchanged(t *testing.T) {
	f := inFolder(t)
	for _, m := range []*Manifest{f.commit(night(0), "a"), f.withoutChecksum()} {
		paths := must(f.Fetch(t.Context(), m.Files))
		flipInPlace(t, paths[0], 0)
		must(f.Fetch(t.Context(), m.Files))
		_, err := f.another().Fetch(t.Context(), m.Files)
		wantMessage(t, err, m.Files[0].Path+": its content does not match")

		flipInPlace(t, paths[1], time.Second)
		_, err = f.Fetch(t.Context(), m.Files)
		wantMessage(t, err, m.Files[1].Path+": its content does not match")
	}
}

func TestDamagedCopyFromS3IsNeverReturned(t *testing.T) {
	f := onS3(t)
	for _, m := range []*Manifest{f.commit(night(0), "a"), f.withoutChecksum()} {
		flipInPlace(t, must(f.Fetch(t.Context(), m.Files))[0], time.Second)
		_, err := f.Fetch(t.Context(), m.Files)
		wantMessage(t, err, "the cached copy of "+m.Files[0].Path)
		want(t, "the next command's copy", hashOf(must(os.ReadFile(must(f.another().Fetch(t.Context(), m.Files))[0]))), m.Files[0].SHA256)
	}
}

func TestCommitRefusesAStagedFileThatChanged(t *testing.T) {
	_, _, err := inFolder(t).tryCommit(night(0), "a", false, func(m *Manifest) { m.Files[0].SHA256 = hashOf(nil) })
	wantMessage(t, err, "does not hold the bytes that were written")
}

func TestTheSameContentMendsADamagedManifest(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.commit(night(0), "a")
		f.editManifest(night(0), `"Name"`, `"Lame"`)
		_, _, err := f.tryCommit(night(0), "b", false)
		wantError(t, err, ErrConflict)
		wantMessage(t, err, "is damaged: it does not match its checksum")
		m, result, err := f.tryCommit(night(0), "a", false)
		wantError(t, err, nil)
		want(t, "result", result, Repaired)
		f.wantOnly(m)
	})
}

func TestSweepSparesAFileWhoseNameIsDamagedInItsManifest(t *testing.T) {
	f := inFolder(t)
	m := f.commit(night(0), "a")
	f.editManifest(night(0), m.Files[0].Path, night(0).dataPath("nodes", "0123abcd"))
	wantError(t, f.later(2*sweepAge).prune(Policy{}), nil)
	want(t, "files", f.paths(), lines(pathsOf(m)...))
}
