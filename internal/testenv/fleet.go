package testenv

import (
	"os/exec"
	"strconv"
	"testing"
)

// Fleet runs testdata/tools/gen-fleet for some days, and returns its folder. That has
// prices.csv, and prod-eu, prod-us and staging, each with a dump for every night from 2026-10-16.
func Fleet(t testing.TB, days int) string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.Command(OnPath(t, "python3"), Fixture("tools/gen-fleet"), dir, "--days", strconv.Itoa(days)).CombinedOutput(); err != nil {
		t.Fatalf("gen-fleet: %v\n%s", err, out)
	}
	return dir
}
