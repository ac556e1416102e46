package collect

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/testenv"
)

// The time of the snapshot in testdata/first-release is in the name.
const firstReleaseDump = "2026-03-03T02:00:00Z.yaml"

// afterFirstRelease returns an importer whose archive the first release wrote, and the dump that it read.
func afterFirstRelease(t *testing.T) (importer, string) {
	dump, written := fixtureText(t, "without-checksums/dump.yaml"), os.DirFS(testenv.Fixture("without-checksums/archive"))
	i := newImporter(t)
	if err := os.CopyFS("archive", written); err != nil {
		t.Fatal(err)
	}
	return i, dump
}

func (i importer) importText(options ImportOptions, dump string) (*Summary, error) {
	options.Paths = []string{i.write(firstReleaseDump, dump)}
	return Import(i.Context(), i.archive, options)
}

func TestImportingWhatTheFirstReleaseImported(t *testing.T) {
	i, dump := afterFirstRelease(t)
	reordered := strings.Split(dump, "---\n")
	slices.Reverse(reordered)
	for _, options := range []ImportOptions{{}, {DryRun: true}, {Redaction: config.Redaction{Strict: true}}} {
		for _, same := range []string{dump, strings.Join(reordered, "---\n")} {
			summary, err := i.importText(options, same)
			if err != nil || summary.Result != archive.Unchanged {
				t.Fatalf("%+v: %+v, %v", options, summary, err)
			}
			i.wantWarnings(summary, "--replace")
		}
	}
	for _, edit := range [][2]string{{"app:1", "app:2"}, {"workers=4", "workers=5"}, {`"port": 1`, `"port": 2`}, {"{name: g}", "{name: h}"}, {"{name: l}", "{name: l, uid: u}"}} {
		if _, err := i.importText(ImportOptions{}, strings.Replace(dump, edit[0], edit[1], 1)); !errors.Is(err, archive.ErrConflict) {
			t.Errorf("with %s: %v, want a conflict", edit[1], err)
		}
	}
	if _, err := i.importText(ImportOptions{Namespaces: []string{"a"}}, dump); !errors.Is(err, archive.ErrConflict) {
		t.Errorf("with other namespaces: %v, want a conflict", err)
	}
}

func TestImportingAgainOverDamage(t *testing.T) {
	for table, want := range map[string]archive.CommitResult{"pods": archive.Repaired, "objects": ""} {
		t.Run(table, func(t *testing.T) {
			i, dump := afterFirstRelease(t)
			refs, _ := i.archive.List(t.Context(), "c")
			held, err := i.archive.Manifest(t.Context(), refs[0])
			if err != nil {
				t.Fatal(err)
			}
			file, _ := held.File(table)
			i.write(filepath.Join("archive", file.Path), strings.Repeat("x", int(file.Bytes)))
			summary, err := i.importText(ImportOptions{}, dump)
			if want == "" && !errors.Is(err, archive.ErrConflict) || want != "" && (err != nil || summary.Result != want) {
				t.Fatalf("%+v, %v", summary, err)
			}
		})
	}
}

func TestAKindThatTheStoredSnapshotDidNotKnow(t *testing.T) {
	i := newImporter(t)
	first, err := i.importText(ImportOptions{}, bareNode)
	if err != nil {
		t.Fatal(err)
	}
	// The snapshot is saved anew as by a release that had not heard of the kind.
	m := *first.Manifest
	m.Kinds, m.Files = slices.DeleteFunc(slices.Clone(m.Kinds), func(k archive.KindStatus) bool { return k.Kind == "LimitRange" }), nil
	staging, err := i.archive.Stage(t.Context())
	if err == nil {
		_, err = staging.Commit(t.Context(), &m, true)
	}
	if err != nil {
		t.Fatal(err)
	}
	again, err := i.importText(ImportOptions{}, bareNode+`{"apiVersion":"v1","kind":"LimitRangeList","items":[]}`)
	if err != nil || again.Result != archive.Unchanged {
		t.Fatalf("%+v, %v", again, err)
	}
}

func TestTheManifestRecordsTheRedaction(t *testing.T) {
	i := newImporter(t)
	settings := config.Redaction{Keep: []string{"spec.a"}, KeepEnv: []string{"A"}, KeepTerminationMessages: true}
	for strict, want := range map[bool]archive.Redaction{
		false: {Rules: 2, Keep: []string{"spec.a"}, KeepEnv: []string{"A"}, KeepTerminationMessages: true},
		true:  {Rules: 2, AllowList: 1},
	} {
		settings.Strict = strict
		if got := i.ok(ImportOptions{Redaction: settings}, i.write("node.json", bareNode)).Manifest.Redaction; !reflect.DeepEqual(got, want) {
			t.Errorf("%+v, want %+v", got, want)
		}
	}
}
