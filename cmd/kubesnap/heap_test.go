package main

import (
	"fmt"
	"strings"
	"testing"

	"kubesnap/internal/testenv/sketch"
)

func TestTheHeapLimitFollowsWhatIsLive(t *testing.T) {
	for _, test := range []struct{ live, limit, want int64 }{{10, 0, 280}, {400, 0, 600}, {10, 256, 192}, {250, 0, 330}, {340, 512, 398}, {800, 512, 916}} {
		if got := softLimit(test.live<<20, test.limit<<20) >> 20; got != test.want {
			t.Errorf("%+v: got %d MiB", test, got)
		}
	}
}

func TestDuckDBGetsHalfTheMemoryLimit(t *testing.T) {
	t.Parallel()
	u := newIncidentUser(t)
	u.wantRows("SELECT current_setting('memory_limit')", "256.0 MiB", "--memory-limit", "512Mi")
	wantContains(t, u.exits(2, "capacity", "--memory-limit", "512").stderr, "such as 512Mi")
}

func TestAbsurdInputsAreRefusedAtOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	pod := fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"},"spec":{"containers":[%s{"name":"c"}]}}`, strings.Repeat(`{"name":"c"},`, 50_000))
	wantContains(t, u.exits(1, "import", "--cluster", "c", "--at", "now", u.write("pod.json", pod)).stderr, "more than the limit of 50000 containers")
	for _, at := range []string{"1971-01-01T00:00:00Z", "2026-01-01T00:00:00Z"} {
		u.ok("import", "--cluster", "c", "--at", at, u.write("calm.yaml", sketch.Dump(sketch.Calm()...)))
	}
	wantContains(t, u.exits(1, "trend", "--step", "hour").stderr, "more than 100000 hours", "--since")
	u.ok("trend", "--step", "month")
}
