package metricsfile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kubesnap/internal/archive"
)

func TestRunsKeepTheLastSuccess(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubesnap.prom")
	const name, quoted = `pr"od\`, `{cluster="pr\"od\\"`
	pods := archive.KindStatus{Kind: "Pod", Outcome: archive.Collected, Objects: 7}
	jobs := archive.KindStatus{Group: "batch", Kind: "Job", Outcome: archive.Forbidden}
	for i, step := range []struct {
		cluster  string
		snapshot *archive.Manifest
		want     []string
	}{
		{name, nil, []string{"last_run_success@} 0", "last_success_timestamp_seconds@} 0", "last_run_duration_seconds@} 1.5"}},
		{name, &archive.Manifest{Time: 100, Kinds: []archive.KindStatus{pods}},
			[]string{"last_run_success@} 1", "last_success_timestamp_seconds@} 100", `objects@,group="",kind="Pod"} 7`}},
		{name, &archive.Manifest{Time: 200, Kinds: []archive.KindStatus{pods, jobs}},
			[]string{"last_run_success@} 0", "last_success_timestamp_seconds@} 100", "last_snapshot_timestamp_seconds@} 200",
				`kind_incomplete@,group="batch",kind="Job",outcome="forbidden"} 1`}},
		{"", nil, []string{"last_run_timestamp_seconds@} 1001", "last_success_timestamp_seconds@} 100",
			"last_snapshot_timestamp_seconds@} 200", `objects@,group="",kind="Pod"} 7`}},
		{"other", nil, []string{`last_success_timestamp_seconds{cluster="other"} 0`}},
	} {
		start := time.Unix(1000, 0)
		if err := Write(path, Run{step.cluster, start, start.Add(1500 * time.Millisecond), step.snapshot}); err != nil {
			t.Fatal(err)
		}
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range step.want {
			if want = "kubesnap_" + strings.Replace(want, "@", quoted, 1); !slices.Contains(strings.Split(string(text), "\n"), want) {
				t.Errorf("run %d lacks %s:\n%s", i, want, text)
			}
		}
		if strings.Contains(string(text), `kubesnap_objects`+quoted+`,group="batch"`) {
			t.Errorf("run %d counts a kind that was not collected:\n%s", i, text)
		}
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o644 {
		t.Errorf("the exporter's user could not read it: %v, %v", info, err)
	}
}

func TestSeveralClustersShareAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubesnap.prom")
	err := errors.Join(Write(path, Run{Cluster: "a", Snapshot: &archive.Manifest{Time: 1}}, Run{Cluster: "b", Snapshot: &archive.Manifest{Time: 2}}),
		// The context of b has gone, so its run has no name.
		Write(path, Run{Cluster: "a", Snapshot: &archive.Manifest{Time: 3}}, Run{}))
	text, readErr := os.ReadFile(path)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	second := string(text)
	const want = `# TYPE kubesnap_last_success_timestamp_seconds gauge
kubesnap_last_success_timestamp_seconds{cluster="a"} 3
kubesnap_last_success_timestamp_seconds{cluster="b"} 2
`
	if !strings.Contains(second, want) || !strings.Contains(second, `kubesnap_last_run_success{cluster="b"} 0`) {
		t.Errorf("the file holds:\n%s", second)
	}
}

func TestAFailedRunWithAnInvalidNameIsReported(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubesnap.prom")
	err := errors.Join(os.WriteFile(path, []byte("not {metrics"), 0o600), Write(path, Run{Cluster: "a\xff"}))
	if text, _ := os.ReadFile(path); err != nil || !strings.Contains(string(text), "kubesnap_last_run_success{cluster=\"a\uFFFD\"} 0") {
		t.Errorf("%v\n%s", err, text)
	}
}
