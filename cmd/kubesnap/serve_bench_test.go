package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kubesnap/internal/testenv"
)

// BenchmarkServe times kubectl: a list of 15,000 pods against the real API server's, and one pod of 150,000 against that list.
func BenchmarkServe(b *testing.B) {
	u, plane := newBusyUser(b, 500, 15_000), testenv.NewControlPlane(b)
	dump, err := os.Create(filepath.Join(u.home, "pods.json"))
	u.check(err)
	_, err = io.WriteString(dump, u.ok("get", "pods", "-o", "json").stdout)
	u.check(err)
	u.check(plane.Load(dump.Name()))
	large := newBusyUser(b, 5000, 150_000)
	seconds := func(lines int, run func() string) float64 {
		start := time.Now()
		if got := strings.Count(run(), "\n"); got != lines {
			b.Fatalf("%d lines, want %d", got, lines)
		}
		return time.Since(start).Seconds()
	}
	var ours, theirs, one, megabytes float64
	for b.Loop() {
		s := u.serve()
		ours += seconds(15_001, func() string { return s.kubectl("get", "pods", "-A").stdout })
		megabytes = numberAfter(b, fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid), "VmHWM:") / 1000
		s.stop()
		theirs += seconds(15_001, func() string { out, _ := plane.Kubectl("", "get", "pods", "-A"); return out })
		s = large.serve()
		s.kubectl("version")
		one += seconds(2, func() string { return s.kubectl("get", "pod", "-n", "team0", "app5000-hash-125001").stdout })
		s.stop()
	}
	b.ReportMetric(ours/theirs, "x-api-server")
	b.ReportMetric(one/ours, "one-pod/list")
	b.ReportMetric(megabytes, "peak-MB")
}
