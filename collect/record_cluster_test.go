package collect

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// faultyCluster is an API server in memory, for a synctest bubble. Its log is the truth that a recording is judged by.
type faultyCluster struct {
	mutex sync.Mutex
	log   []loggedChange
	// revisions are those of the main etcd and, as in large clusters, of another for Events.
	revisions map[bool]int
	// skipped is time that passed while the recorder's machine was suspended, and machineLead how wrong its clock is.
	skipped, machineLead time.Duration
	faults               clusterFaults
	// watchesDieAt silences for good each watch that was opened before it.
	watchesDieAt time.Time
	requests     []loggedRequest
}

type clusterFaults struct {
	// silent holds back every answer, and stalled what watches send. Both then deliver it late.
	silent, stalled bool
	// holdsHeaders is a proxy that sends a watch's headers only with its first event, or at its end.
	holdsHeaders bool
	// throttles says which requests get a 429.
	throttles func(loggedRequest) bool
}

type loggedRequest struct {
	at       time.Time
	resource string
	// verb is list, watch, or version for a list that asks only for the resource version.
	verb string
}

type loggedChange struct {
	at             time.Time
	resource, name string
	revision       int
	// value is a label of the object. It is deletedValue or unstorableValue, or else differs for each change.
	value string
}

const (
	deletedValue    = "deleted"
	unstorableValue = "unstorable"
	latency         = 20 * time.Millisecond
	historyKept     = 40 * time.Second
	retryAfter      = 3 * time.Second
)

var kindOfResource = map[string]string{"pods": "Pod", "nodes": "Node", "services": "Service", "events": "Event"}

func (c *faultyCluster) locked(do func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	do()
}

// now is the true time. The mutex must be held.
func (c *faultyCluster) now() time.Time { return time.Now().Round(0).Add(c.skipped) }

func (c *faultyCluster) machineClock() (now time.Time) {
	c.locked(func() { now = c.now().Add(c.machineLead) })
	return now
}

func (c *faultyCluster) second() (second int64) {
	c.locked(func() { second = c.now().Unix() })
	return second
}

func (c *faultyCluster) setFaults(faults clusterFaults) { c.locked(func() { c.faults = faults }) }

// change sets an object's value, or with "" gives it a new one.
func (c *faultyCluster) change(resource, name, value string) {
	c.locked(func() {
		if value == deletedValue && c.stateAt(resource, c.now().Add(1))[name].value == "" {
			return
		}
		c.revisions[resource == "events"]++
		revision := c.revisions[resource == "events"]
		if value == "" {
			value = fmt.Sprint("v", revision)
		}
		c.log = append(c.log, loggedChange{c.now(), resource, name, revision, value})
	})
}

// stateAt returns the last change of each object that exists just before a time.
func (c *faultyCluster) stateAt(resource string, at time.Time) map[string]loggedChange {
	state := map[string]loggedChange{}
	for _, change := range c.log {
		switch {
		case change.resource != resource || !change.at.Before(at):
		case change.value == deletedValue:
			delete(state, change.name)
		default:
			state[change.name] = change
		}
	}
	return state
}

func (change loggedChange) object() string {
	cpu := "1"
	if change.value == unstorableValue {
		cpu = "1e40"
	}
	return fmt.Sprintf(`{"metadata": {"name": %q, "uid": "%[1]s-%s", "resourceVersion": "%d", "labels": {"value": %q}},
		"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": %q}}}]}}`, change.name, change.resource, change.revision, change.value, cpu)
}

// await returns once no fault holds an answer back. It is false if the client gives up first.
func (c *faultyCluster) await(r *http.Request, isHeld func() bool) bool {
	for held := true; held; {
		select {
		case <-time.After(latency):
			c.locked(func() { held = c.faults.silent || isHeld() })
		case <-r.Context().Done():
			return false
		}
	}
	return true
}

func (c *faultyCluster) RoundTrip(r *http.Request) (*http.Response, error) {
	request, query := loggedRequest{time.Now(), path.Base(r.URL.Path), "list"}, r.URL.Query()
	if query.Has("watch") {
		request.verb = "watch"
	} else if query.Get("limit") == "1" {
		request.verb = "version"
	}
	// Without discovery, every default kind is asked for. It cannot be delayed: synctest's clock stands while others wait on its mutex.
	if request.resource == "apis" || request.resource == "v1" {
		return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
	}
	if !c.await(r, func() bool { return false }) {
		return nil, r.Context().Err()
	}
	c.mutex.Lock()
	c.requests = append(c.requests, request)
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Date": {c.now().UTC().Format(http.TimeFormat)}}, Body: http.NoBody}
	var firstSent chan struct{}
	switch {
	case c.faults.throttles != nil && c.faults.throttles(request):
		response.StatusCode = http.StatusTooManyRequests
		response.Header.Set("Retry-After", fmt.Sprint(retryAfter.Seconds()))
	case request.resource == "version":
		response.Body = io.NopCloser(strings.NewReader("{}"))
	case kindOfResource[request.resource] == "" || strings.Contains(r.URL.Path, "metrics"):
		response.StatusCode = http.StatusNotFound
	case request.verb == "watch":
		body, out := io.Pipe()
		sent := make(chan struct{})
		response.Body = body
		if c.faults.holdsHeaders {
			firstSent = sent
		}
		go func() { _ = out.CloseWithError(c.serveWatch(r, request, out, sync.OnceFunc(func() { close(sent) }))) }()
	default:
		var items []string
		for _, change := range c.stateAt(request.resource, c.now().Add(1)) {
			if !query.Has("fieldSelector") {
				items = append(items, change.object())
			}
		}
		response.Body = io.NopCloser(strings.NewReader(fmt.Sprintf(`{"kind": "List", "metadata": {"resourceVersion": "%d"}, "items": [%s]}`,
			c.revisions[request.resource == "events"], strings.Join(items, ","))))
	}
	c.mutex.Unlock()
	if firstSent != nil {
		<-firstSent
	}
	body := response.Body
	context.AfterFunc(r.Context(), func() { _ = body.Close() })
	return response, nil
}

// serveWatch sends no bookmarks, as a server without a watch cache does not.
func (c *faultyCluster) serveWatch(r *http.Request, request loggedRequest, out io.Writer, sendHeaders func()) error {
	defer sendHeaders()
	version, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	seconds, _ := strconv.Atoi(r.URL.Query().Get("timeoutSeconds"))
	end := time.Now().Add(time.Duration(seconds) * time.Second)
	var isExpired bool
	c.locked(func() {
		isExpired = slices.ContainsFunc(c.log, func(change loggedChange) bool {
			return (change.resource == "events") == (request.resource == "events") && change.revision > version && c.now().Sub(change.at) > historyKept
		})
	})
	if isExpired {
		sendHeaders()
		_, err := io.WriteString(out, `{"type": "ERROR", "object": {"kind": "Status", "code": 410}}`)
		return err
	}
	for next := 0; time.Now().Before(end); {
		if !c.await(r, func() bool { return c.faults.stalled || request.at.Before(c.watchesDieAt) }) {
			return r.Context().Err()
		}
		var changes []loggedChange
		c.locked(func() { changes, next = c.log[next:], len(c.log) })
		for _, change := range changes {
			if change.resource != request.resource || change.revision <= version {
				continue
			}
			eventType := "MODIFIED"
			if change.value == deletedValue {
				eventType = "DELETED"
			}
			sendHeaders()
			if _, err := fmt.Fprintf(out, `{"type": %q, "object": %s}`, eventType, change.object()); err != nil {
				return err
			}
		}
	}
	return nil
}
