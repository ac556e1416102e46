package kubectl

import (
	"cmp"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubesnap/analyze/snapshot"
	"kubesnap/schema"
)

// podCells does not decode the pod, which would take many times as long.
func podCells(o snapshot.Object, at clock) ([]any, error) {
	pod, err := schema.StatusOfPod(o.JSON)
	if err != nil {
		return nil, err
	}
	restarts, age, gates := strconv.FormatInt(pod.Restarts, 10), unknown, none
	if pod.Restarts != 0 && pod.LastRestart != 0 {
		restarts += " (" + at.age(metav1.Unix(pod.LastRestart, 0)) + " ago)"
	}
	if pod.Created != 0 {
		age = at.age(metav1.Unix(pod.Created, 0))
	}
	if pod.Gates > 0 {
		gates = fmt.Sprintf("%d/%d", pod.GatesPassed, pod.Gates)
	}
	return []any{o.Name, pod.Ready, pod.Status, restarts, age, cmp.Or(pod.IP, none), cmp.Or(pod.Node, none), cmp.Or(pod.NominatedNode, none), gates}, nil
}
