package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kubesnap/internal/testenv"
)

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, path string) *Config {
	t.Helper()
	config, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func loadText(t *testing.T, text string) *Config {
	t.Helper()
	return mustLoad(t, write(t, filepath.Join(t.TempDir(), "c.yaml"), text))
}

func wantSame[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(Place{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestSettings(t *testing.T) {
	wantSame(t, loadText(t, `
archive: s3://bucket/prefix
cluster: 007
kinds: {include: [ingresses], exclude: events}
redaction:
  keep_env: [GOMAXPROCS, "JAVA_*"]
  keep_termination_messages: true
retention: {last: 1, hourly: 2, daily: 3, weekly: 4, monthly: 5, yearly: unlimited, within: 30d}
file_mode: 0640
dir_mode: "750"
cache_size: 1.5Gi
extend:
`), &Config{
		Archive: "s3://bucket/prefix", Cluster: "007",
		Kinds:     Kinds{Include: []string{"ingresses"}, Exclude: []string{"events"}},
		Redaction: Redaction{KeepEnv: []string{"GOMAXPROCS", "JAVA_*"}, KeepTerminationMessages: true},
		Retention: Retention{Last: 1, Hourly: 2, Daily: 3, Weekly: 4, Monthly: 5, Yearly: Unlimited, Within: "30d"},
		FileMode:  0o640, DirMode: 0o750, CacheBytes: 3 << 29,
	})
	for _, empty := range []string{"", "# nothing\n", "---\n", "\ufeff"} {
		wantSame(t, loadText(t, empty), &Config{})
	}
}

func TestWhichFileIsRead(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("KUBESNAP_CONFIG", "")
	wantSame(t, mustLoad(t, ""), &Config{})
	write(t, home+"/.config/kubesnap/config.yaml", "archive: ~/a")
	wantSame(t, mustLoad(t, "").Archive, home+"/a")
	t.Setenv("XDG_CONFIG_HOME", home+"/xdg")
	write(t, home+"/xdg/kubesnap/config.yaml", "archive: b")
	wantSame(t, mustLoad(t, "").Archive, home+"/xdg/kubesnap/b")
	t.Setenv("KUBESNAP_CONFIG", write(t, home+"/env.yaml", "archive: /c"))
	wantSame(t, mustLoad(t, "").Archive, "/c")
	write(t, home+"/flag.yaml", "archive: /d")
	wantSame(t, mustLoad(t, "~/flag.yaml").Archive, "/d")
	for path, want := range map[string]string{home + "/gone.yaml": "no such file", home + "/xdg": "holds no .yaml file"} {
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Load(%s) = %v, want %q", path, err, want)
		}
	}
}

func TestKuglFolder(t *testing.T) {
	config := mustLoad(t, testenv.Fixture("kugl"))
	wantSame(t, config.Resources(), []string{"computeclasses", "services", "nodes"})
	wantSame(t, config.Create[0].Foreign, "exec")
	wantSame(t, config.Create[2], Table{
		Name: "selectors", Resource: "services", RowSource: []Step{{"items", false}, {"spec.selector", true}},
		Columns: []Column{
			{Name: "service", Type: Text, Path: &Path{1, "metadata.name"}},
			{Name: "key", Type: Text, Path: &Path{0, "key"}},
			{Name: "value", Type: Text, Path: &Path{0, "value"}},
		},
	})
	wantSame(t, config.Extend[1].Columns[0].Labels, []Path{{0, "example.com/shape"}, {0, "node.kubernetes.io/instance-type"}})
	wantSame(t, config.Shortcuts[0].Args[0], "-a")
}

func TestAnchorsAndEarlierForms(t *testing.T) {
	config := loadText(t, `
utils:
  - &sized {type: size, name: base, path: a}
  - &loop {<<: *loop, name: c, label: ^^x}
create:
  - {table: t, resource: pods, columns: [{<<: [*sized], name: b}, *loop]}
shortcuts:
  old: [-a, SELECT 1]
`)
	wantSame(t, config.Create[0].Columns, []Column{
		{Name: "b", Type: Size, Path: &Path{0, "a"}}, {Name: "c", Type: Text, Labels: []Path{{2, "x"}}},
	})
	wantSame(t, config.Create[0].RowSource, []Step{{Path: "items"}})
	wantSame(t, config.Shortcuts, []Shortcut{{Name: "old", Args: []string{"-a", "SELECT 1"}}})
}

func TestResourcesLeaveOutWhatCannotBeCollected(t *testing.T) {
	wantSame(t, loadText(t, `
kinds: {include: [a], exclude: [b]}
resources: [{name: a}, {name: b}, {name: secrets}, {name: cm}, {name: c}, {name: f, file: stdin}]
`).Resources(), []string{"a", "c"})
}

func TestMistakes(t *testing.T) {
	column := "extend:\n- table: pods\n  columns:\n  - "
	for text, want := range map[string]string{
		"cluster: a\narchvie: x":                                   `:2: unknown key "archvie"; did you mean archive?`,
		"daily: 7":                                                 `:1: unknown key "daily"; did you mean retention.daily?`,
		"retention:\n  dayly: 7":                                   `:2: unknown key "dayly"; did you mean daily?`,
		"retention:\n  daily: -1":                                  `:2: daily must be a count or unlimited, not "-1"`,
		"retention: {within: 30}":                                  `:1: within must be an age`,
		"retention: 7":                                             `:1: retention must be a map`,
		"redaction: {keep_termination_messages: maybe}":            `must be true or false`,
		"file_mode: 0400":                                          `:1: file_mode must be octal`,
		"dir_mode: 0790":                                           `:1: dir_mode must be octal`,
		"cache_size: 2GB":                                          `:1: cache_size must be a size`,
		"cluster: [a]":                                             `:1: cluster must be text, not a list`,
		"cluster: a\ncluster: b":                                   `:2: key cluster is given twice`,
		"cluster: a\n  b: c":                                       `:2: not valid YAML`,
		"- a":                                                      `:1: the file must be a map`,
		"extend:\n  table: pods":                                   `:2: extend must be a list`,
		"create:\n- table: t":                                      `:2: an entry of create needs the key resource`,
		column + "{name: a, lable: b}":                             `:4: unknown key "lable"; did you mean label?`,
		column + "{name: a}":                                       `:4: column a needs either path or label`,
		column + "{name: a, path: b, label: c}":                    `:4: column a needs either path or label`,
		column + "{name: a, path: b, type: intger}":                `:4: unknown type "intger"; did you mean integer?`,
		column + "{name: a, path: labels.a-b}":                     `:4: labels.a-b is not valid JMESPath`,
		column + "{name: a, path: \"a\\x80\"}":                     `is not valid JMESPath`,
		column + "{name: a, path: size(b)}":                        `unknown function: size`,
		column + `{name: "", path: b}`:                             `:4: name must be a name`,
		column + "{name: a, path: b}\n  - {name: A, path: b}":      `:5: column pods.A is already defined at`,
		"create:\n- {table: t, resource: r, row_source: ['a; k']}": `:2: a; k is not valid JMESPath`,
		"create:\n- {table: t, resource: r}\n- {table: T, resource: r}": `:3: table T is already defined`,
		"shortcuts:\n- {name: a, args: []}":                             `:2: shortcut a has no SQL`,
		"shortcuts:\n  name: a\n  args: [b]":                            `:2: shortcuts must be a list`,
		"shortcuts:\n- {name: a, args: [b]}\n- {name: a, args: [c]}":    `:3: shortcut a is already defined`,
	} {
		path := write(t, filepath.Join(t.TempDir(), "c.yaml"), text)
		if _, err := Load(path); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestKeysAreDescribed(t *testing.T) {
	var names []string
	for _, key := range Keys() {
		if key.Type == "" || !strings.HasSuffix(key.Doc, ".") || slices.Contains(names, key.Name) {
			t.Errorf("key %+v needs a type, a sentence and a name of its own", key)
		}
		names = append(names, key.Name)
	}
	for _, name := range []string{"archive", "retention.daily", "create[].columns[].type"} {
		if !slices.Contains(names, name) {
			t.Errorf("%s is missing from %v", name, names)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"init", "kubernetes", "ec2"} {
		text, err := os.ReadFile(testenv.Fixture("kugl/" + name + ".yaml"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	path := filepath.Join(f.TempDir(), "c.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Load(write(t, path, text)); err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
