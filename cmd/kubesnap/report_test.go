package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubesnap/internal/testenv/sketch"
)

func TestReportFile(t *testing.T) {
	u := newIncidentUser(t)
	path := filepath.Join(u.home, "report.html")
	wantFile := func(content string, mode fs.FileMode) {
		t.Helper()
		if info, err := os.Stat(path); err != nil || info.Mode() != mode || readFile(t, path) != content {
			t.Errorf("the report is not the one expected, with mode %v: %v, %v", mode, info, err)
		}
		if drafts, _ := filepath.Glob(filepath.Join(u.home, ".*.html*")); drafts != nil {
			t.Errorf("left behind: %v", drafts)
		}
	}

	page := u.ok("report", "--out", "-").stdout
	if !strings.HasPrefix(page, "<!DOCTYPE html>") || !strings.HasSuffix(page, "</html>\n") || strings.Contains(page, "CANARY") {
		t.Fatalf("stdout is not the page alone:\n%s", page)
	}
	if got := u.ok("report"); got.stdout != "" || !strings.Contains(got.stderr, "Wrote report.html") {
		t.Errorf("report printed %+v", got)
	}
	wantFile(page, 0o600)

	// A page that was opened up to a web server stays so, also behind a link, and its reader never sees it change.
	old, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer old.Close()
	if err := old.Chmod(0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(path, filepath.Join(u.home, "link.html")); err != nil {
		t.Fatal(err)
	}
	u.ok("report", "--out", "link.html", "--at", "first")
	first := u.ok("report", "--out", "/dev/stdout", "--at", "first").stdout
	wantFile(first, 0o644)
	if info, err := old.Stat(); err != nil || info.Size() != int64(len(page)) || len(first) == len(page) {
		t.Errorf("the old file was written over: %v, %v", info, err)
	}

	for _, slip := range []struct {
		code       int
		flags, say string
	}{
		{exitUsage, "page.html", "--out"},
		{exitUsage, "--out .", "is a folder"},
		{exitUsage, "--out s3://bucket/report.html", "takes a local file"},
		{1, "--out missing/report.html", "there is no folder missing"},
		{exitUsage, "--since 2026-03-04 --at 2026-03-02", "would start after the chosen snapshot"},
		{exitUsage, "--since latest --at first", "Give --since an earlier time"},
		{exitUsage, "--baseline latest --at first", "is after the report's snapshot"},
		{1, "--baseline 2020-01-01", "no snapshot"},
		{1, "-n shoop", "did you mean shop?"},
	} {
		wantContains(t, u.exits(slip.code, append([]string{"report"}, strings.Fields(slip.flags)...)...).stderr, slip.say)
	}
	wantFile(first, 0o644)
}

func TestReportTracesAnIncidentToTheLastGoodSnapshot(t *testing.T) {
	u, args := newUser(t), []string{"import", "--each"}
	for day, waiting := range []int{0, 1, 4, 5, 3, 1} {
		objects := []string{sketch.Node("n", "p"), sketch.Pod("a/web", "n", "cpu: 9")}
		for i := range waiting {
			objects = append(objects, sketch.Pod(fmt.Sprint("a/late-h1-", i), "", "cpu: 2"))
		}
		args = append(args, u.sketch(fmt.Sprintf("2026-03-0%dT0200Z", day+1), objects...))
	}
	u.ok(args...)
	u.says("report --out -", "1 pod is pending", "On 2026-03-04 02:00 UTC, 5 pods were pending", "2026-03-02 02:00 UTC to 2026-03-04 02:00 UTC")

	// Three of five is no recovery, so the page is about the present.
	ongoing := u.says("report --out - --at 2026-03-05", "3 pods are pending", "The most at one time was 5 pods, on 2026-03-04 02:00 UTC.")
	wantSilentOn(t, ongoing.stdout, "were pending")
	wantSilentOn(t, u.says("report --out - --since 2026-03-06", "1 pod is pending").stdout, "were pending", "The most at one time")
}

func TestReportWarnsOfAnObjectThatWhyPendingCannotRead(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const driver = "{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: odd}, spec: {drivers: 7}}"
	u.importNight("shop", 0, append(sketch.Strained(), driver)...)
	for range 2 { // The second finds the simulations in the cache.
		wantContains(t, u.ok("report", "--out", "-").stderr, "CSINode odd is left out")
	}
}
