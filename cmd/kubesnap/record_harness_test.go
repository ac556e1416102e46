package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"kubesnap/internal/archive"
)

// recorderProcess is a running `kubesnap record`.
type recorderProcess struct {
	t   testing.TB
	cmd *exec.Cmd
	log string
}

// startRecorder returns once the recording has begun.
func (u *user) startRecorder(args ...string) *recorderProcess {
	u.t.Helper()
	log, err := os.CreateTemp(u.home, "recorder-*.log")
	if err != nil {
		u.t.Fatal(err)
	}
	defer log.Close()
	r := &recorderProcess{t: u.t, cmd: u.command(args...), log: log.Name()}
	r.cmd.Stdout, r.cmd.Stderr = log, log
	if err := r.cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() {
		if r.kill(); u.t.Failed() {
			u.t.Logf("the recorder said:\n%s", r.output())
		}
	})
	r.awaitOutput("Recording ", 1)
	return r
}

func (u *user) record(flags ...string) *recorderProcess {
	u.t.Helper()
	return u.startRecorder(append([]string{"record", "--flush", "1s"}, flags...)...)
}

func (r *recorderProcess) output() string { return readFile(r.t, r.log) }

func (r *recorderProcess) awaitOutput(text string, times int) {
	r.t.Helper()
	await(r.t, "the recorder to say "+text, func() bool { return strings.Count(r.output(), text) >= times })
}

func (r *recorderProcess) kill() {
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait()
}

func (r *recorderProcess) stop() {
	r.t.Helper()
	_ = r.cmd.Process.Signal(syscall.SIGTERM)
	if err := r.cmd.Wait(); err != nil {
		r.t.Fatalf("after SIGTERM: %v", err)
	}
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// segments returns the journal of lab, from a folder.
func (u *user) segments() []*archive.Manifest {
	u.t.Helper()
	a, err := archive.Open(u.t.Context(), u.archive, archive.Options{})
	if err != nil {
		u.t.Fatal(err)
	}
	defer a.Close()
	segments, err := a.Segments(u.t.Context(), "lab", 0, time.Now().Unix())
	if err != nil {
		u.t.Fatal(err)
	}
	return segments
}

// awaitRecorded returns a second in the journal, in no gap and with no snapshot, that ends well after this call begins.
func (u *user) awaitRecorded(since time.Time) (second int64) {
	u.t.Helper()
	await(u.t, "the journal to catch up", func() bool {
		segments := u.segments()
		if len(segments) == 0 {
			return false
		}
		last := segments[len(segments)-1].Segment
		second = last.End
		return second >= since.Add(1500*time.Millisecond).Unix() &&
			!slices.ContainsFunc(last.Gaps, func(gap archive.Gap) bool { return gap.End == second }) &&
			!slices.ContainsFunc(u.collected("lab"), func(m *archive.Manifest) bool { return m.Time == second })
	})
	return second
}

func (u *user) wantGapAt(second int64, kind string) {
	u.t.Helper()
	u.wantRows(fmt.Sprintf("SELECT count(*) > 0 FROM recording_gaps WHERE %d BETWEEN start_ts AND end_ts AND coalesce(kind, '') = '%s'", second, kind), "true")
}

// watchFaults is a fault for lab.proxy that acts on watches.
type watchFaults struct {
	// down refuses every request.
	down atomic.Bool
	// silent lets no watch deliver anything, or end.
	silent atomic.Bool
	mutex  sync.Mutex
	open   []*proxiedWatch
	// A watch from a resource version before expiredBefore gets a 410.
	expiredBefore atomic.Int64
}

type proxiedWatch struct {
	http.ResponseWriter
	cut           func()
	faults        *watchFaults
	lost, hasBody bool
}

func (w *proxiedWatch) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *proxiedWatch) Write(data []byte) (int, error) {
	w.lost = w.lost || w.faults.silent.Load()
	if w.lost {
		return len(data), nil
	}
	w.hasBody = true
	return w.ResponseWriter.Write(data)
}

// Flush holds the headers back until there is a body, as some proxies do.
func (w *proxiedWatch) Flush() {
	if w.hasBody {
		_ = http.NewResponseController(w.ResponseWriter).Flush()
	}
}

func (f *watchFaults) serve(e exchange) {
	ctx, cut := context.WithCancel(e.request.Context())
	defer cut()
	e.request = e.request.WithContext(ctx)
	f.mutex.Lock()
	down, expired := f.down.Load(), false
	watch, isWatch := &proxiedWatch{ResponseWriter: e.ResponseWriter, cut: cut, faults: f}, e.request.URL.Query().Has("watch")
	if isWatch && !down {
		e.ResponseWriter, f.open = watch, append(f.open, watch)
		version, _ := strconv.ParseInt(e.request.URL.Query().Get("resourceVersion"), 10, 64)
		expired = version < f.expiredBefore.Load()
	}
	f.mutex.Unlock()
	switch {
	case down:
		refuse(http.StatusServiceUnavailable)(e)
	case expired:
		fmt.Fprintln(e, `{"type": "ERROR", "object": {"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Expired", "code": 410}}`)
	default:
		e.forward()
	}
	if isWatch && (watch.lost || f.silent.Load()) {
		e.hang()
	}
}

// disconnect cuts every watch, and refuses requests until down is cleared.
func (f *watchFaults) disconnect() {
	f.down.Store(true)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, watch := range f.open {
		watch.cut()
	}
	f.open = nil
}

func (l lab) do(method, path, format string, args ...any) {
	l.t.Helper()
	if _, err := l.Do(method, path, fmt.Appendf(nil, format, args...)); err != nil {
		l.t.Fatal(err)
	}
}

func (l lab) addPod(namespace, name string) {
	l.t.Helper()
	l.do("POST", "/api/v1/namespaces/"+namespace+"/pods", `{"metadata": {"name": %q}, "spec": {"containers": [{"name": "app", "image": "app"}]}}`, name)
}

// activity creates, changes, deletes and replaces a few objects of several kinds, at random.
type activity struct {
	lab
	random *rand.Rand
	exists map[string]bool
}

// activeKinds have NAME and NUMBER in their texts.
var activeKinds = []struct {
	path, create string
	// changes are merge patches. One that starts with status goes to that subresource.
	changes []string
}{
	{"/api/v1/namespaces/default/pods", `"spec": {"nodeName": "x1", "containers": [{"name": "app", "image": "app", "env": [{"name": "KEY", "value": "CANARY-NUMBER"}],
		"resources": {"requests": {"cpu": "NUMBERm"}}}]}`, []string{
		`"metadata": {"labels": {"round": "rNUMBER"}}`,
		`"status": {"phase": "Running", "containerStatuses": [{"name": "app", "image": "app", "restartCount": NUMBER, "state": {"running": {}}}]}`,
	}},
	{"/api/v1/nodes", `"status": {"allocatable": {"cpu": "4"}, "conditions": [{"type": "Ready", "status": "True"}]}`, []string{
		`"spec": {"unschedulable": true}`, `"spec": {"unschedulable": false}`, `"status": {"allocatable": {"memory": "NUMBERGi"}}`,
		`"status": {"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": "2NUMBER-01-01T00:00:00Z"}]}`,
	}},
	{"/apis/apps/v1/namespaces/kube-system/deployments", `"spec": {"selector": {"matchLabels": {"app": "NAME"}},
		"template": {"metadata": {"labels": {"app": "NAME"}}, "spec": {"containers": [{"name": "app", "image": "app:NUMBER"}]}}}`, []string{`"spec": {"replicas": NUMBER}`}},
	{"/api/v1/namespaces/default/events", `"involvedObject": {"kind": "Pod", "namespace": "default", "name": "NAME"}, "reason": "BackOff", "count": 1`, []string{`"count": NUMBER`}},
	{"/api/v1/namespaces/default/services", `"spec": {"clusterIP": "None", "selector": {"round": "rNUMBER"}}`, []string{`"spec": {"selector": {"round": "rNUMBER"}}`}},
}

func (a *activity) act(steps int) {
	a.t.Helper()
	for range steps {
		kind, name := activeKinds[a.random.IntN(len(activeKinds))], fmt.Sprint("x", a.random.IntN(4))
		fill := strings.NewReplacer("NAME", name, "NUMBER", fmt.Sprint(100+a.random.IntN(5))).Replace
		switch path := kind.path + "/" + name; {
		case !a.exists[path]:
			a.do("POST", kind.path, `{"metadata": {"name": %q}, %s}`, name, fill(kind.create))
			a.exists[path] = true
		case a.random.IntN(3) == 0:
			a.do("DELETE", path, `{"gracePeriodSeconds": 0}`)
			a.exists[path] = false
		default:
			patch := kind.changes[a.random.IntN(len(kind.changes))]
			if strings.HasPrefix(patch, `"status"`) {
				path += "/status"
			}
			a.do("PATCH", path, "{%s}", fill(patch))
		}
	}
}
