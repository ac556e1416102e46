package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kubesnap/internal/archive"
	"kubesnap/internal/testenv"
)

// BenchmarkRecord records the reference workload of 15,000 pods: for two minutes at 20 changes a
// second, then as fast as they come up to a day's 200,000. It reads /proc. Run it with -benchtime 1x.
func BenchmarkRecord(b *testing.B) {
	const rate, steady, day = 20, 2 * time.Minute, 200_000
	u := newUser(b)
	dump := filepath.Join(u.home, "dump")
	if out, err := exec.Command("python3", testenv.Fixture("tools/gen-dump"), dump, "--pods", "15000").CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
	cluster := newChurningCluster(b, dump)
	server := httptest.NewServer(cluster)
	b.Cleanup(server.Close)
	flags := []string{"record", "--server", server.URL, "--cluster", "lab", "--metrics-file", "record.prom"}
	recorder := u.startRecorder(flags...)
	process := "/proc/" + strconv.Itoa(recorder.cmd.Process.Pid)
	megabytes := func(field string) float64 { return numberAfter(b, process+"/status", field+":") / 1000 }
	cpuSeconds := func() float64 {
		fields := strings.Fields(readFile(b, process+"/stat"))
		user, _ := strconv.ParseFloat(fields[13], 64)
		system, _ := strconv.ParseFloat(fields[14], 64)
		return (user + system) / 100
	}
	journalBytes := func() (total float64) {
		for _, m := range u.segments() {
			text, _ := m.Encode()
			total += float64(m.Bytes()) + float64(len(text))
		}
		return total
	}
	written := func() float64 {
		return numberAfter(b, filepath.Join(u.home, "record.prom"), `changes_total{cluster="lab"}`)
	}

	start, cpuBefore := time.Now(), cpuSeconds()
	for tick := time.Tick(time.Second / rate); cluster.sent < rate*int(steady.Seconds()); <-tick {
		cluster.change()
	}
	b.ReportMetric((cpuSeconds()-cpuBefore)/time.Since(start).Seconds(), "cores")
	b.ReportMetric(megabytes("VmHWM"), "peak-MB")
	b.ReportMetric(megabytes("VmRSS"), "MB-at-2m")
	await(b, "the changes", func() bool { return written() == float64(cluster.sent) })
	b.ReportMetric(journalBytes()/float64(cluster.sent), "B/change-unmerged")

	for _, count := range []int{day / 2, day} {
		for cluster.sent < count {
			cluster.change()
		}
		await(b, "the changes", func() bool { return written() == float64(cluster.sent) })
		b.ReportMetric(megabytes("VmRSS"), fmt.Sprintf("MB-at-%dk", count/1000))
	}
	b.ReportMetric(megabytes("VmHWM"), "peak-MB-in-burst")
	recorder.stop()
	segments := u.segments()
	last := segments[len(segments)-1].Segment.End

	// The next recorder merges what this one left.
	recorder = u.startRecorder(append(flags, "--flush", "1s")...)
	await(b, "the compaction", func() bool {
		first := archive.Stretches(u.segments())[0]
		return len(first) == int(last/3600-first[0].Time/3600)+1
	})
	b.ReportMetric(numberAfter(b, fmt.Sprintf("/proc/%d/status", recorder.cmd.Process.Pid), "VmHWM:")/1000, "peak-MB-merging")
	recorder.stop()
	b.ReportMetric(journalBytes()/day, "B/change")

	const sum = "SELECT count(*), sum(cpu_req) FROM pods"
	measure := func(name string, args ...string) {
		cmd, start := u.command(args...), time.Now()
		if got := u.finish(cmd); got.code != exitOK {
			b.Fatal(got.stderr)
		}
		b.ReportMetric(time.Since(start).Seconds(), name+"-s")
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), name+"-cpu-s")
	}
	measure("import", "import", dump, "--archive", "imported", "--cluster", "lab")
	measure("snapshot", "query", sum, "--archive", "imported")
	measure("moment", "query", sum, "--at", fmt.Sprint(last))
	measure("moment-again", "query", sum, "--at", fmt.Sprint(last))
}

func numberAfter(b *testing.B, file, label string) float64 {
	match := regexp.MustCompile(regexp.QuoteMeta(label) + `\s*(\d+)`).FindStringSubmatch(readFile(b, file))
	if match == nil {
		b.Fatalf("%s has no %s", file, label)
	}
	number, _ := strconv.ParseFloat(match[1], 64)
	return number
}

// churningCluster serves a dump's pods and nodes, their usage, and a watch of changes to random pods.
type churningCluster struct {
	b      *testing.B
	lists  map[string][]json.RawMessage
	random *rand.Rand
	sent   int
	// version is that of the newest change, and delivered that of the newest that a watch has sent.
	version, delivered atomic.Int64
	// events has each change by its version.
	events sync.Map
}

func newChurningCluster(b *testing.B, dump string) *churningCluster {
	c := &churningCluster{b: b, lists: map[string][]json.RawMessage{}, random: rand.New(rand.NewPCG(1, 2))}
	c.version.Store(1)
	c.delivered.Store(1)
	for _, resource := range []string{"pods", "nodes"} {
		var list struct{ Items []json.RawMessage }
		text, err := os.ReadFile(filepath.Join(dump, resource+".json"))
		var compact bytes.Buffer
		if err = cmp.Or(err, json.Compact(&compact, text), json.Unmarshal(compact.Bytes(), &list)); err != nil {
			b.Fatal(err)
		}
		c.lists["/api/v1/"+resource] = list.Items
	}
	const usage = "/apis/metrics.k8s.io/v1beta1/pods"
	for i := range c.lists[podsPath] {
		pod := c.pod(i)
		var containers []string
		for _, container := range pod.Spec.Containers {
			containers = append(containers, fmt.Sprintf(`{"name":%q,"usage":{"cpu":"%dn","memory":"%dKi"}}`, container.Name, c.random.IntN(1e9), c.random.IntN(1e6)))
		}
		c.lists[usage] = append(c.lists[usage],
			fmt.Appendf(nil, `{"metadata":{"namespace":%q,"name":%q},"containers":[%s]}`, pod.Namespace, pod.Name, strings.Join(containers, ",")))
	}
	return c
}

func (c *churningCluster) pod(i int) (pod corev1.Pod) {
	if err := json.Unmarshal(c.lists[podsPath][i], &pod); err != nil {
		c.b.Fatal(err)
	}
	return pod
}

func (c *churningCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch query := r.URL.Query(); {
	case query.Has("watch"):
		seconds, _ := strconv.Atoi(query.Get("timeoutSeconds"))
		c.serveWatch(w, r, time.Duration(seconds)*time.Second)
	case query.Has("fieldSelector"):
		fmt.Fprintf(w, `{"kind":"List","metadata":{"resourceVersion":"%d"},"items":[]}`, c.version.Load())
	case query.Has("limit"):
		items := c.lists[r.URL.Path]
		from, _ := strconv.Atoi(query.Get("continue"))
		limit, _ := strconv.Atoi(query.Get("limit"))
		to, next := len(items), ""
		if from+limit < to {
			to, next = from+limit, strconv.Itoa(from+limit)
		}
		page, _ := json.Marshal(append([]json.RawMessage{}, items[from:to]...))
		fmt.Fprintf(w, `{"kind":"List","metadata":{"resourceVersion":"%d","continue":%q},"items":%s}`, c.version.Load(), next, page)
	default: // Without discovery, every default kind is listed.
		w.WriteHeader(http.StatusForbidden)
	}
}

func (c *churningCluster) serveWatch(w http.ResponseWriter, r *http.Request, duration time.Duration) {
	ctx, cancel := context.WithTimeout(r.Context(), duration)
	defer cancel()
	if r.URL.Path != podsPath {
		_ = http.NewResponseController(w).Flush()
		<-ctx.Done()
		return
	}
	version, _ := strconv.ParseInt(r.URL.Query().Get("resourceVersion"), 10, 64)
	for ctx.Err() == nil {
		if event, ok := c.events.Load(version + 1); ok {
			_, _ = w.Write(event.([]byte))
			version++
			c.delivered.Store(version)
		} else {
			_ = http.NewResponseController(w).Flush()
			time.Sleep(5 * time.Millisecond)
		}
	}
}

// change restarts a container of a random pod or, one time in three, replaces the pod by one that then starts.
func (c *churningCluster) change() {
	i := c.random.IntN(len(c.lists[podsPath]))
	pod, now := c.pod(i), metav1.Now()
	send := func(eventType string) {
		for c.version.Load() > c.delivered.Load()+100 {
			time.Sleep(time.Millisecond)
		}
		version := c.version.Load() + 1
		pod.ResourceVersion = fmt.Sprint(version)
		c.lists[podsPath][i], _ = json.Marshal(pod)
		c.events.Store(version, fmt.Appendf(nil, `{"type":%q,"object":%s}`+"\n", eventType, c.lists[podsPath][i]))
		c.events.Delete(version - 20_000)
		c.version.Store(version)
		c.sent++
	}
	if c.random.IntN(3) == 0 {
		send("DELETED")
		status := pod.Status
		pod.UID, pod.CreationTimestamp, pod.Status = types.UID(uuid.NewString()), now, corev1.PodStatus{Phase: corev1.PodPending}
		pod.Name = pod.Name[:strings.LastIndex(pod.Name, "-")+1] + string(pod.UID[:8])
		send("ADDED")
		pod.Status = status
	}
	pod.Status.StartTime, pod.Status.Message = &now, fmt.Sprint("change ", c.sent)
	for i := range pod.Status.Conditions {
		pod.Status.Conditions[i].LastTransitionTime = now
	}
	if statuses := pod.Status.ContainerStatuses; len(statuses) > 0 {
		statuses[0].RestartCount++
		statuses[0].ContainerID = fmt.Sprintf("containerd://%016x%016x%016x%016x", c.random.Uint64(), c.random.Uint64(), c.random.Uint64(), c.random.Uint64())
	}
	send("MODIFIED")
}
