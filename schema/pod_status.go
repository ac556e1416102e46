package schema

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
)

// podSummary is the STATUS, READY and RESTARTS of `kubectl get pods`. The API
// server computes them in a package that cannot be imported.
type podSummary struct {
	status       string
	ready, total int
	restarts     restarts
}

type restarts struct{ count, latest int64 }

func (r *restarts) add(status field) {
	r.count += status.at("restartCount").count().Int
	r.latest = max(r.latest, status.at("lastState", "terminated", "finishedAt").time().Int)
}

// PodStatus is what kubectl shows of a pod.
type PodStatus struct {
	Ready, Status string
	// The times are 0 if there is none. Scheduled is the last change of the condition PodScheduled.
	Restarts, LastRestart, Created, Scheduled int64
	IP, Node, NominatedNode                   string
	// GatesPassed counts those of its readiness gates that are true.
	Gates, GatesPassed int
}

var documents = sync.Pool{New: func() any { return new(document) }}

// StatusOfPod takes a stored pod, which is compact and valid JSON.
func StatusOfPod(stored []byte) (PodStatus, error) {
	indexed := documents.Get().(*document)
	defer documents.Put(indexed)
	if !indexed.index(stored) {
		return PodStatus{}, errNotJSON
	}
	pod, _ := openObject(indexed) // It fails only without a document.
	s := summarize(pod)
	status := PodStatus{
		Ready: s.readiness(), Status: s.status, Restarts: s.restarts.count, LastRestart: s.restarts.latest, Created: pod.created.Int,
		IP: pod.at("status", "podIP").string(), Node: pod.at("spec", "nodeName").string(), NominatedNode: pod.at("status", "nominatedNodeName").string(),
	}
	status.Scheduled = pod.condition("PodScheduled").at("lastTransitionTime").time().Int
	for gate := range pod.at("spec", "readinessGates").items() {
		status.Gates++
		if passed := pod.condition(gate.at("conditionType").string()).at("status"); passed.equals("True") || passed.equals("true") { // Hand-written YAML makes True a flag.
			status.GatesPassed++
		}
	}
	return status, pod.fault
}

func (s podSummary) readiness() string { return strconv.Itoa(s.ready) + "/" + strconv.Itoa(s.total) }

func summarize(pod *object) podSummary {
	status := pod.at("status")
	s := podSummary{status: cmp.Or(status.at("reason").string(), status.at("phase").string())}
	if pod.condition("PodScheduled").at("reason").equals("SchedulingGated") {
		s.status = "SchedulingGated"
	}
	s.total = pod.at("spec", "containers").length()
	sidecarRestarts, initializing := s.addInitContainers(pod)
	if !initializing || pod.conditionHolds("Initialized") {
		s.restarts = sidecarRestarts
		s.addContainers(pod)
	}
	if pod.deleting() {
		if status.at("reason").equals("NodeLost") {
			s.status = "Unknown"
		} else if !pod.finished() {
			s.status = "Terminating"
		}
	}
	return s
}

// addInitContainers goes as far as the first one that is not done.
func (s *podSummary) addInitContainers(pod *object) (sidecarRestarts restarts, initializing bool) {
	specs, sidecars := initContainers(pod.field), map[string]bool{}
	for spec := range specs.items() {
		if isSidecar(spec) {
			sidecars[spec.at("name").string()] = true
			s.total++
		}
	}
	for i, status := range slices.Collect(initStatuses(pod.field).items()) {
		s.restarts.add(status)
		sidecar := sidecars[status.at("name").string()]
		if sidecar {
			sidecarRestarts.add(status)
		}
		terminated, waitingFor := status.at("state", "terminated"), status.at("state", "waiting", "reason").string()
		switch {
		case terminated.present() && exitCode(terminated) == 0:
			continue
		case sidecar && status.at("started").isTrue():
			if status.at("ready").isTrue() {
				s.ready++
			}
			continue
		case terminated.present():
			s.status = "Init:" + terminationReason(terminated)
		case waitingFor != "" && waitingFor != "PodInitializing":
			s.status = "Init:" + waitingFor
		default:
			s.status = "Init:" + strconv.Itoa(i) + "/" + strconv.Itoa(specs.length())
		}
		return sidecarRestarts, true
	}
	return sidecarRestarts, false
}

// addContainers lets the first container that is not running name the status.
func (s *podSummary) addContainers(pod *object) {
	var firstReason, firstFailure string
	running := false
	for status := range pod.at("status", "containerStatuses").items() {
		s.restarts.add(status)
		state := status.at("state")
		terminated, waitingFor := state.at("terminated"), state.at("waiting", "reason").string()
		switch {
		case waitingFor != "":
			firstReason = cmp.Or(firstReason, waitingFor)
		case terminated.present():
			firstReason = cmp.Or(firstReason, terminationReason(terminated))
			if exitCode(terminated) != 0 {
				firstFailure = cmp.Or(firstFailure, terminationReason(terminated))
			}
		case status.at("ready").isTrue() && state.at("running").present():
			running = true
			s.ready++
		}
	}
	s.status = cmp.Or(firstReason, s.status)
	switch {
	case s.status != "Completed":
	case running && pod.conditionHolds("Ready"):
		s.status = "Running"
	case firstFailure != "":
		s.status = firstFailure
	case running:
		s.status = "NotReady"
	}
}

func exitCode(terminated field) int64 { return terminated.at("exitCode").count().Int }

func terminationReason(terminated field) string {
	if reason := terminated.at("reason").string(); reason != "" {
		return reason
	}
	if signal := terminated.at("signal").count().Int; signal != 0 {
		return "Signal:" + strconv.FormatInt(signal, 10)
	}
	return "ExitCode:" + strconv.FormatInt(exitCode(terminated), 10)
}
