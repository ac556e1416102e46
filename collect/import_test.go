package collect

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	kubeyaml "sigs.k8s.io/yaml"

	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/internal/testenv"
)

// importer is an archive of its own in a working folder of its own.
type importer struct {
	*testing.T
	archive *archive.Archive
}

func newImporter(t *testing.T) importer {
	t.Helper()
	t.Chdir(t.TempDir())
	a, err := archive.Open(t.Context(), "archive", archive.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(a.Close)
	return importer{t, a}
}

func (i importer) write(name, content string) string {
	i.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
		i.Fatal(err)
	}
	return name
}

func (i importer) try(options ImportOptions, paths ...string) (*Summary, error) {
	options.Paths, options.DryRun = paths, true
	return Import(i.Context(), i.archive, options)
}

func (i importer) ok(options ImportOptions, paths ...string) *Summary {
	i.Helper()
	summary, err := i.try(options, paths...)
	if err != nil {
		i.Fatal(err)
	}
	return summary
}

func (i importer) wantWarnings(s *Summary, parts ...string) {
	i.Helper()
	if !slices.EqualFunc(s.Warnings, parts, strings.Contains) {
		i.Errorf("warnings %q, want %q", s.Warnings, parts)
	}
}

func fixtureText(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(testenv.Fixture(path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// podAt is a pod that was created at the given day and time of March 2026.
func podAt(name, created string) string {
	namespace, name, _ := strings.Cut(name, "/")
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":%q,"namespace":%q,"creationTimestamp":"2026-03-%s:00Z"}}`+"\n", name, namespace, created)
}

func listOf(items ...string) string {
	return `{"apiVersion":"v1","items":[` + strings.Join(items, ",") + `],"kind":"List"}` + "\n"
}

const bareNode = `{"apiVersion":"v1","kind":"Node","metadata":{"name":"n"}}` + "\n"

func TestTheTimeOfADump(t *testing.T) {
	i := newImporter(t)
	content := listOf(podAt("a/p", "02T23:00"), podAt("a/q", "03T01:30"))
	modified := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct{ name, content, at, want, source, warning string }{
		{"2026-03-05T0200Z.json", content, "2026-03-04 02:00", "2026-03-04T02:00:00Z", "flag", ""},
		{"x.json", content, "2026-03-03", "2026-03-03T01:30:00Z", "flag", ""},
		{"2026-03-03T0125Z.json", content, "", "2026-03-03T01:25:00Z", "name", ""},
		{"2026-03-03T0030Z.json", content, "", "2026-03-03T00:30:00Z", "name", "events up to 2026-03-03T01:30:00Z"},
		{"2026-03-02.json", content, "", "2026-03-02T23:00:00Z", "name", "events up to"},
		{"2026-03-04.json", content, "", "2026-03-04T00:00:00Z", "name", ""},
		{"2099-03-04.json", content, "", "2099-03-04T00:00:00Z", "name", "in the future"},
		{"x.json", content, "", "2026-03-03T01:30:00Z", "content", ""},
		{"x.json", strings.Replace(content, `"name"`, `"deletionTimestamp":"2026-03-03T09:00:00Z","name"`, 1), "", "2026-03-03T01:30:00Z", "content", ""},
		{"x.json", bareNode, "", "2026-03-09T00:00:00Z", "mtime", ""},
	} {
		at, err := archive.ParseMoment(c.at, time.Now())
		if err := errors.Join(err, os.Chtimes(i.write(c.name, c.content), modified, modified)); err != nil {
			t.Fatal(err)
		}
		s := i.ok(ImportOptions{At: at}, c.name)
		if got := human.UTC(s.Manifest.Time); got != c.want || s.Manifest.TimeSource != c.source {
			t.Errorf("%s --at %q: %s from %s, want %s from %s", c.name, c.at, got, s.Manifest.TimeSource, c.want, c.source)
		}
		i.wantWarnings(s, slices.DeleteFunc([]string{c.warning}, func(w string) bool { return w == "" })...)
	}
}

func outcomes(m *archive.Manifest) string {
	var all []string
	for _, kind := range m.Kinds {
		if kind.Outcome != archive.NotInDump {
			all = append(all, fmt.Sprint(kind.Kind, " ", kind.Outcome, " ", kind.Objects))
		}
	}
	return strings.Join(all, ", ")
}

func TestNoneIsNotTheSameAsNotCollected(t *testing.T) {
	i := newImporter(t)
	m := i.ok(ImportOptions{}, i.write("jobs.json", listOf()), i.write("n.json", bareNode), i.write("secrets.json", listOf())).Manifest
	jobs, hasJobs := m.File("jobs")
	if _, hasPods := m.File("pods"); outcomes(m) != "Node collected 1, Job collected 0" || hasPods || !hasJobs || jobs.Rows != 0 {
		t.Errorf("outcomes %q, files %v", outcomes(m), m.Files)
	}
}

func TestSalvageMarksWhatMayBeIncomplete(t *testing.T) {
	i := newImporter(t)
	i.write("n.json", bareNode)
	p, q := podAt("a/p", "03T01:00"), podAt("b/q", "03T01:00")
	for _, c := range []struct{ name, content, want string }{
		{"x.json", listOf(p, q)[:200], "Pod salvaged 1, Node collected 1"},
		{"x.json", listOf(p, strings.Replace(q, "2026", "never", 1)), "Pod salvaged 1, Node collected 1"},
		{"pods.json", "{", "Pod failed 0, Node collected 1"},
		{"x.json", "{", "Node salvaged 1"},
	} {
		if _, err := i.try(ImportOptions{}, "n.json", i.write(c.name, c.content)); err == nil || !strings.Contains(err.Error(), c.name+", line") {
			t.Errorf("%s without --salvage: error %v", c.content, err)
		}
		s := i.ok(ImportOptions{Salvage: true}, "n.json", c.name)
		if i.wantWarnings(s, "could not be read: "+c.name); outcomes(s.Manifest) != c.want || !s.Manifest.Partial() {
			t.Errorf("%s: outcomes %q, want %q", c.content, outcomes(s.Manifest), c.want)
		}
	}
}

func TestOneNamespaceDoesNotPassForTheCluster(t *testing.T) {
	i := newImporter(t)
	one, two := i.write("one.json", bareNode+podAt("shop/p", "03T01:00")), i.write("two.json", podAt("ml/p", "03T01:00"))
	i.wantWarnings(i.ok(ImportOptions{}, one), "record that with -n shop")
	i.wantWarnings(i.ok(ImportOptions{}, one, two))
	i.wantWarnings(i.ok(ImportOptions{Namespaces: []string{"shpo"}}, one), "no pods in namespace shpo")
	s := i.ok(ImportOptions{Namespaces: []string{"shop"}}, one, two)
	if i.wantWarnings(s); fmt.Sprint(s.Manifest.Namespaces) != "[shop]" || outcomes(s.Manifest) != "Pod collected 1, Node collected 1" {
		t.Errorf("scope %v, outcomes %q", s.Manifest.Namespaces, outcomes(s.Manifest))
	}

	// The nodes and the fourth namespace, twice, are what kubectl writes without -A.
	all := fixtureText(t, "incident/forms/cluster-info-dump.txt")
	rounds := strings.Split(all, "{\n    \"kind\": \"EventList\"")
	system := "{\n    \"kind\": \"EventList\"" + rounds[4]
	some := i.write("some.txt", rounds[0]+system+system)
	s = i.ok(ImportOptions{}, some)
	if i.wantWarnings(s, "covers only kube-system"); fmt.Sprint(s.Manifest.Namespaces) != "[kube-system]" {
		t.Errorf("scope %v", s.Manifest.Namespaces)
	}
	for _, paths := range [][]string{{i.write("all.txt", all)}, {some, testenv.Fixture("incident/forms/raw-api/pods.json")}} {
		if m := i.ok(ImportOptions{}, paths...).Manifest; len(m.Namespaces) > 0 {
			t.Errorf("%v: scope %v", paths, m.Namespaces)
		}
	}
}

func TestAppendedNightsAreRefused(t *testing.T) {
	i := newImporter(t)
	night := func(day, kind string) string {
		return fixtureText(t, "incident/dumps/2026-03-"+day+"T0200Z/"+kind+".json")
	}
	p, q, gone, added := podAt("a/p", "01T00:00"), podAt("a/q", "01T00:00"), podAt("a/z", "02T01:00"), podAt("a/b", "03T01:00")
	for name, content := range map[string]string{
		"pods":              night("02", "pods") + night("03", "pods"),
		"yaml":              string(must(kubeyaml.JSONToYAML([]byte(night("02", "pods"))))) + string(must(kubeyaml.JSONToYAML([]byte(night("03", "pods"))))),
		"backwards":         night("04", "pods") + night("03", "pods"),
		"nodes":             night("02", "nodes") + night("03", "nodes"),
		"both":              night("02", "nodes") + night("02", "pods") + night("03", "nodes") + night("03", "pods"),
		"unchanged overlap": listOf(p, gone) + listOf(added, p),
		"only a loss":       listOf(p, q, gone) + listOf(p, q),
		"lines":             p + q + gone + added + p + q,
		"one list":          listOf(p, q, gone, added, p, q),
		"one object":        p + podAt("a/p", "03T01:00"),
	} {
		if _, err := i.try(ImportOptions{Salvage: true}, i.write("x.json", content)); err == nil || !strings.Contains(err.Error(), "another dump seems to begin here") {
			t.Errorf("%s: error %v", name, err)
		}
	}
	for name, content := range map[string]string{
		"twice":           night("03", "pods") + night("03", "pods"),
		"some, then all":  listOf(p) + listOf(p, podAt("b/new", "03T01:00")),
		"one, then all":   p + listOf(p, added),
		"minutes apart":   listOf(p, added) + listOf(p, podAt("a/c", "03T01:05")),
		"a repeated item": listOf(p, added, p),
	} {
		if s, err := i.try(ImportOptions{}, i.write("x.json", content)); err != nil || len(s.Warnings) > 0 {
			t.Errorf("%s: %+v, error %v", name, s, err)
		}
	}
	i.wantWarnings(i.ok(ImportOptions{}, i.write("x.json", listOf(gone)+listOf(added))), "if it is a later dump")
	i.wantWarnings(i.ok(ImportOptions{}, i.write("mon.json", listOf(p, q, gone)), i.write("tue.json", listOf(p, q, added))), "import them with --each")

	i.write("backup/prod/2026-03-02/pods.json", p)
	i.write("backup/prod/2026-03-03/pods.json", p)
	if _, err := i.try(ImportOptions{}, "backup"); !errors.As(err, new(*SeveralDumpsError)) {
		t.Errorf("nights deep in a folder: error %v", err)
	}
}

func tarOf(members ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for member := range slices.Chunk(members, 2) {
		_ = w.WriteHeader(&tar.Header{Name: member[0], Size: int64(len(member[1])), Mode: 0o600})
		_, _ = w.Write([]byte(member[1]))
	}
	_ = w.Close()
	return out.String()
}

func TestTheFirstCopyInSortedOrderWinsInATarToo(t *testing.T) {
	i := newImporter(t)
	first, second, other := podAt("a/p", "03T01:00"), podAt("a/p", "03T01:01"), podAt("a/q", "03T01:00")
	want := i.ok(ImportOptions{}, i.write("want.json", first+other)).Manifest.Digest
	packed := tarOf("c.json", second, "b.json", listOf(other, second), "a.json", first)
	for _, path := range []string{i.write("x.tar", packed), "-"} {
		s := i.ok(ImportOptions{Stdin: strings.NewReader(packed)}, path)
		if i.wantWarnings(s, "a.json, line 1, and left out"); s.Manifest.Digest != want {
			t.Errorf("%s: the wrong copy was kept", path)
		}
	}
}

func TestTheDefaultCluster(t *testing.T) {
	i := newImporter(t)
	path := i.write("2026-03-03.json", bareNode)
	save := func(cluster string) (*Summary, error) {
		return Import(t.Context(), i.archive, ImportOptions{Paths: []string{path}, Cluster: cluster})
	}
	if got := i.ok(ImportOptions{}, path).Manifest.Cluster; got != "default" {
		t.Errorf("in an empty archive: %s", got)
	}
	s, err := save("shop")
	if got := i.ok(ImportOptions{}, path).Manifest.Cluster; err != nil || got != "shop" {
		t.Fatalf("beside one imported cluster: %s, error %v", got, err)
	}
	staging, err := i.archive.Stage(t.Context())
	if err == nil {
		_, err = staging.Commit(t.Context(), &archive.Manifest{Cluster: "shop", Time: s.Manifest.Time - 1, Source: archive.SourceCollect, Digest: "x"}, false)
	}
	if _, refusal := save(""); err != nil || !human.IsUsage(refusal) {
		t.Errorf("beside a live cluster: errors %v, %v", err, refusal)
	}
	_, err = save("other")
	if _, refusal := save(""); err != nil || !human.IsUsage(refusal) || !strings.Contains(refusal.Error(), "other, shop") {
		t.Errorf("beside two clusters: errors %v, %v", err, refusal)
	}
}

func TestADumpOfAnotherClusterGetsAWarning(t *testing.T) {
	i := newImporter(t)
	system := `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"kube-system","uid":"%d"}}`
	if _, err := Import(t.Context(), i.archive, ImportOptions{Paths: []string{i.write("2026-03-02.json", fmt.Sprintf(system, 1))}}); err != nil {
		t.Fatal(err)
	}
	i.wantWarnings(i.ok(ImportOptions{}, i.write("2026-03-03.json", fmt.Sprintf(system, 1))))
	i.wantWarnings(i.ok(ImportOptions{}, i.write("2026-03-03.json", fmt.Sprintf(system, 2))), "from another cluster")
}
