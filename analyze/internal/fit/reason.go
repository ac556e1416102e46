package fit

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
)

// reason is why a node refuses a pod. Reasons are in the order in which the
// scheduler finds them, and a node gives only the first.
type reason uint8

const (
	admitted reason = iota
	// These refuse the pod before any node is looked at.
	overQuota
	outsideLimitRange
	gated
	claimUnusable
	claimUnbound
	volumeGone
	// These are the filters.
	notNamed
	cordoned
	tainted
	wrongNode
	portTaken
	tooSmall
	diskConflict
	claimInUse
	tooManyVolumes
	volumeElsewhere
	noVolume
	volumeElsewhereAndNoVolume
	wrongVolumeZone
	noSpreadLabel
	skewed
	noAffinity
	antiAffinity
	othersAntiAffinity
)

const (
	keyTooManyPods  = "too_many_pods"
	keyInsufficient = "insufficient:"
)

// reasons gives each reason's key in results, and its name for people.
var reasons = [...]struct{ key, word string }{
	overQuota:                  {"quota", "quota"},
	outsideLimitRange:          {"limit_range", "limit range"},
	gated:                      {"scheduling_gated", "scheduling gate"},
	claimUnusable:              {"claim_unusable", "volume claim"},
	claimUnbound:               {"claim_unbound", "unbound volume claim"},
	volumeGone:                 {"claim_unusable", "volume claim"},
	notNamed:                   {"node_affinity", "node affinity"},
	cordoned:                   {"unschedulable", "cordon"},
	tainted:                    {"taint", "taint"},
	wrongNode:                  {"node_affinity", "node affinity"},
	portTaken:                  {"host_port", "host port"},
	diskConflict:               {"disk_conflict", "disk in use"},
	claimInUse:                 {"claim_in_use", "volume claim in use"},
	tooManyVolumes:             {"too_many_volumes", "volume limit"},
	volumeElsewhere:            {"volume_node_affinity", "volume's location"},
	noVolume:                   {"volume_binding", "volume binding"},
	volumeElsewhereAndNoVolume: {"volume_node_affinity", "volume's location"},
	wrongVolumeZone:            {"volume_zone", "volume's zone"},
	noSpreadLabel:              {"topology_spread", "topology spread"},
	skewed:                     {"topology_spread", "topology spread"},
	noAffinity:                 {"pod_affinity", "pod affinity"},
	antiAffinity:               {"pod_anti_affinity", "pod anti-affinity"},
	othersAntiAffinity:         {"existing_pod_anti_affinity", "other pods' anti-affinity"},
}

// refusal is a node's answer to a pod; the zero value admits it. Nodes that
// refuse for the same cause give equal refusals.
type refusal struct {
	reason reason
	// short has a bit for each of the pod's requests that the node cannot meet.
	short uint64
	// alone is set when a cordon or a taint is all that keeps the pod from looking for room.
	alone  bool
	detail string
}

func (r refusal) refused() bool { return r.reason != admitted }

// shortages yields those of the pod's requests that the node cannot meet.
func (r refusal) shortages(requests Amounts) iter.Seq[Amount] {
	return func(yield func(Amount) bool) {
		for i, request := range requests {
			if r.short&shortBit(i) != 0 && !yield(request) {
				return
			}
		}
	}
}

// shortBit lets requests past the 64th share a bit, so that they still refuse.
func shortBit(request int) uint64 { return 1 << min(request, 63) }

// keys returns what the refusal counts as. Like the scheduler, it counts every shortage.
func (r refusal) keys(requests Amounts) []string {
	switch r.reason {
	case tooSmall:
		var keys []string
		for request := range r.shortages(requests) {
			if request.Name == corev1.ResourcePods {
				keys = append(keys, keyTooManyPods)
			} else {
				keys = append(keys, keyInsufficient+string(request.Name))
			}
		}
		return keys
	case volumeElsewhereAndNoVolume:
		return []string{reasons[volumeElsewhere].key, reasons[noVolume].key}
	}
	return []string{reasons[r.reason].key}
}
