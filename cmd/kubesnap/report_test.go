package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReportFile(t *testing.T) {
	u := newIncidentUser(t)
	path := filepath.Join(u.home, "report.html")
	wantFile := func(content string, mode fs.FileMode) {
		t.Helper()
		if info, err := os.Stat(path); err != nil || info.Mode() != mode || readFile(t, path) != content {
			t.Errorf("the report is not the one expected, with mode %v: %v, %v", mode, info, err)
		}
		if drafts, _ := filepath.Glob(filepath.Join(u.home, ".*.tmp")); drafts != nil {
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
		{exitUsage, "--since 2026-03-04 --at 2026-03-02", "--since 2026-03-04 is after the report's snapshot"},
		{exitUsage, "--since latest --at first", "--since latest is after the report's snapshot"},
		{exitUsage, "--baseline latest --at first", "is after the report's snapshot"},
		{1, "--baseline 2020-01-01", "no snapshot"},
		{1, "-n shoop", "did you mean shop?"},
	} {
		wantContains(t, u.exits(slip.code, append([]string{"report"}, strings.Fields(slip.flags)...)...).stderr, slip.say)
	}
	wantFile(first, 0o644)
}
