package collect

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/schema"
)

// Two pods share a uid, so the second is given another.
const podsWithEnv = `
kind: Pod
metadata: {name: a, uid: u}
spec: {containers: [{name: c, command: [serve], env: [{name: A, value: one}, {name: B, value: two}]}]}
---
kind: Pod
metadata: {name: b, uid: u}
spec: {containers: [{name: c, env: [{name: B, value: two}]}]}
---
kind: Node
metadata: {name: node}
`

func (i importer) must(err error) {
	i.Helper()
	if err != nil {
		i.Fatal(err)
	}
}

func (i importer) imported(options ImportOptions, dump string) *Summary {
	i.Helper()
	summary, err := i.importText(options, dump)
	i.must(err)
	return summary
}

// manifest returns that of the archive's one snapshot.
func (i importer) manifest() *archive.Manifest {
	i.Helper()
	refs, err := i.archive.ListAll(i.Context(), "")
	i.must(err)
	m, err := i.archive.Manifest(i.Context(), refs[0])
	i.must(err)
	return m
}

// editManifest saves the manifest as another release might have.
func (i importer) editManifest(edit func(*archive.Manifest)) {
	m := i.manifest()
	edit(m)
	text, err := m.Encode()
	i.must(err)
	paths, _ := filepath.Glob("archive/snapshots/*/*.json")
	i.write(paths[0], string(text))
}

func (i importer) rebuilt(options RebuildOptions) Rebuilt {
	i.Helper()
	result, err := Rebuild(i.Context(), i.archive, i.manifest().Ref(), options)
	i.must(err)
	result.BytesRead = 0
	return *result
}

func (i importer) wantEqual(what string, got, want any) {
	i.Helper()
	if !reflect.DeepEqual(got, want) {
		i.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func fileOf(m *archive.Manifest, table string) *archive.File {
	return &m.Files[slices.IndexFunc(m.Files, func(f archive.File) bool { return f.Table == table })]
}

func dropTable(table string) func(*archive.Manifest) {
	return func(m *archive.Manifest) {
		m.Files = slices.DeleteFunc(m.Files, func(f archive.File) bool { return f.Table == table })
	}
}

// content is a manifest without the names of its files, which each write draws anew.
func content(m *archive.Manifest) archive.Manifest {
	for i := range m.Files {
		m.Files[i].Path = ""
	}
	m.EarlierTags = nil
	return *m
}

func TestRebuildGivesWhatAnImportGivesToday(t *testing.T) {
	withOnlyNames := func(i importer) {
		i.editManifest(func(m *archive.Manifest) {
			file := fileOf(m, "pods")
			path := filepath.Join("archive", file.Path)
			type pod struct {
				Name string `parquet:"name"`
			}
			i.must(parquet.WriteFile(path, []pod{{"a"}, {"b"}}))
			data, err := os.ReadFile(path)
			i.must(err)
			file.Columns, file.Bytes, file.SHA256, file.XXH3 = []string{"name"}, int64(len(data)), fmt.Sprintf("%x", sha256.Sum256(data)), ""
		})
	}
	for name, age := range map[string]func(importer){"table": func(i importer) { i.editManifest(dropTable("pods")) }, "column": withOnlyNames} {
		// Neither the env values that were kept nor the NULLs of strict redaction depend on today's settings.
		for _, settings := range []config.Redaction{{KeepEnv: []string{"*"}}, {Strict: true}} {
			t.Run(fmt.Sprint("without a ", name, settings), func(t *testing.T) {
				i := newImporter(t)
				i.imported(ImportOptions{Redaction: settings}, podsWithEnv)
				today := i.manifest()
				age(i)
				old := i.manifest()
				i.wantEqual("a dry run", i.rebuilt(RebuildOptions{DryRun: true}), Rebuilt{Tables: []string{"pods"}})
				i.wantEqual("after a dry run", i.manifest(), old)
				i.wantEqual("the result", i.rebuilt(RebuildOptions{}), Rebuilt{Tables: []string{"pods"}})
				i.wantEqual("the snapshot", content(i.manifest()), content(today))
				rebuilt := i.manifest()
				i.wantEqual("a second run", i.rebuilt(RebuildOptions{}), Rebuilt{})
				i.wantEqual("importing again", i.imported(ImportOptions{Redaction: settings}, podsWithEnv).Result, archive.Unchanged)
				i.wantEqual("after both", i.manifest(), rebuilt)
			})
		}
	}
}

func TestRebuildAppliesACorrectionAndKeepsTheObjectsFile(t *testing.T) {
	i, _ := withOldArchive(t)
	before := i.manifest()
	pods := schema.TableNamed("pods")
	corrections := pods.Corrections
	pods.Corrections = append(slices.Clone(corrections), []string{"status"})
	t.Cleanup(func() { pods.Corrections = corrections })
	if result := i.rebuilt(RebuildOptions{}); !slices.Contains(result.Tables, "pods") || result.Redacted {
		t.Errorf("the result is %+v", result)
	}
	after := i.manifest()
	i.wantEqual("the rules of pods", fileOf(after, "pods").Rules, len(corrections)+1)
	i.wantEqual("the objects", fileOf(after, "objects").SHA256, fileOf(before, "objects").SHA256)
	after.Files, before.Files = nil, nil
	i.wantEqual("the rest", content(after), content(before))
	i.wantEqual("a second run", i.rebuilt(RebuildOptions{}), Rebuilt{})
}

func TestRebuildGivesATableToAKindThatWasUnknown(t *testing.T) {
	i := newImporter(t)
	i.imported(ImportOptions{}, `{"apiVersion":"cloud.google.com/v1","kind":"ComputeClass","metadata":{"name":"batch"}}`)
	i.editManifest(func(m *archive.Manifest) {
		m.Kinds = []archive.KindStatus{{Group: "cloud.google.com", Kind: "ComputeClass", Outcome: archive.Collected, Objects: 1}}
		m.Files = []archive.File{*fileOf(m, "objects")}
	})
	i.wantEqual("the tables", i.rebuilt(RebuildOptions{}).Tables, []string{"compute_classes", "compute_class_priorities"})
	i.wantEqual("the rows", fileOf(i.manifest(), "compute_classes").Rows, int64(1))
	i.wantEqual("the files", len(i.manifest().Files), 3)
}

func TestRebuildRefusesWhatALaterReleaseWrote(t *testing.T) {
	for named, edit := range map[string]func(*archive.Manifest){
		"the column pods.mood": func(m *archive.Manifest) {
			fileOf(m, "pods").Columns = append(slices.Clone(fileOf(m, "pods").Columns), "mood")
		},
		"the table gizmos": func(m *archive.Manifest) {
			file := fileOf(m, "pods")
			file.Table, file.Path = "gizmos", strings.Replace(file.Path, "pods", "gizmos", 1)
		},
		"corrected values in the table pods": func(m *archive.Manifest) { fileOf(m, "pods").Rules++ },
		"a later version of redaction":       func(m *archive.Manifest) { m.Redaction.Rules++ },
	} {
		t.Run(named, func(t *testing.T) {
			i := newImporter(t)
			i.imported(ImportOptions{}, podsWithEnv)
			i.editManifest(dropTable("nodes"))
			i.editManifest(edit)
			before := i.manifest()
			if _, err := Rebuild(t.Context(), i.archive, before.Ref(), RebuildOptions{}); err == nil || !strings.Contains(err.Error(), named) {
				t.Errorf("the error is %v", err)
			}
			i.wantEqual("the snapshot", i.manifest(), before)
		})
	}
}

func TestRebuildRefusesDamagedObjects(t *testing.T) {
	i := newImporter(t)
	i.imported(ImportOptions{}, podsWithEnv)
	i.editManifest(dropTable("nodes"))
	before := i.manifest()
	objects := fileOf(before, "objects")
	i.write(filepath.Join("archive", objects.Path), strings.Repeat("x", int(objects.Bytes)))
	if _, err := Rebuild(t.Context(), i.archive, before.Ref(), RebuildOptions{}); !archive.IsDamage(err) {
		t.Errorf("the error is %v", err)
	}
	i.wantEqual("the snapshot", i.manifest(), before)
}

func TestRedactingAgainGivesWhatAnImportGivesToday(t *testing.T) {
	loose := ImportOptions{Redaction: config.Redaction{KeepEnv: []string{"A", "B"}}}
	for name, test := range map[string]struct {
		settings        config.Redaction
		objects, values int64
	}{
		"one variable less": {config.Redaction{KeepEnv: []string{"B"}}, 1, 1},
		"the default":       {config.Redaction{}, 2, 3},
		// The command, and the name and value of three variables.
		"strict": {config.Redaction{Strict: true}, 2, 7},
	} {
		t.Run(name, func(t *testing.T) {
			i := newImporter(t)
			i.imported(ImportOptions{Redaction: test.settings}, podsWithEnv)
			today, replace := i.manifest(), loose
			replace.Replace = true
			i.imported(replace, podsWithEnv)
			before := i.manifest()
			counts := Rebuilt{Redacted: true, RedactedObjects: test.objects, RedactedValues: test.values}
			i.wantEqual("a dry run", i.rebuilt(RebuildOptions{Redact: true, Redaction: test.settings, DryRun: true}), counts)
			i.wantEqual("after a dry run", i.manifest(), before)
			i.wantEqual("the result", i.rebuilt(RebuildOptions{Redact: true, Redaction: test.settings}), counts)
			today.EarlierDigests = []string{before.Digest}
			i.wantEqual("the snapshot", content(i.manifest()), content(today))
			for _, options := range []ImportOptions{loose, {Redaction: test.settings}} {
				i.wantEqual("a second run", i.rebuilt(RebuildOptions{Redact: true, Redaction: options.Redaction}), Rebuilt{})
				again := i.imported(options, podsWithEnv)
				i.wantEqual("importing again", again.Result, archive.Unchanged)
			}
		})
	}
}
