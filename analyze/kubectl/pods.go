package kubectl

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubesnap/analyze/snapshot"
	"kubesnap/schema"
)

// slimPod is what schema.StatusOfPod does not tell. Decoding whole pods would take several times as long.
type slimPod struct {
	Metadata struct {
		CreationTimestamp metav1.Time
	}
	Spec struct {
		NodeName       string
		ReadinessGates []struct{ ConditionType string }
	}
	Status struct {
		PodIP, NominatedNodeName string
		Conditions               []podCondition
	}
}

type podCondition struct {
	Type   string
	Status any // Hand-written YAML makes True a flag.
}

func podCells(o snapshot.Object, at clock) ([]any, error) {
	var pod slimPod
	summary, err := schema.StatusOfPod(o.JSON)
	if err = cmp.Or(err, json.Unmarshal(o.JSON, &pod, json.MatchCaseInsensitiveNames(true))); err != nil {
		return nil, err
	}
	restarts := fmt.Sprint(summary.Restarts)
	if summary.Restarts != 0 && summary.LastRestart != 0 {
		restarts += " (" + at.age(metav1.Unix(summary.LastRestart, 0)) + " ago)"
	}
	return []any{o.Name, summary.Ready, summary.Status, restarts, at.age(pod.Metadata.CreationTimestamp),
		cmp.Or(pod.Status.PodIP, none), cmp.Or(pod.Spec.NodeName, none), cmp.Or(pod.Status.NominatedNodeName, none), pod.readinessGates()}, nil
}

func (p *slimPod) readinessGates() string {
	if len(p.Spec.ReadinessGates) == 0 {
		return none
	}
	passed := 0
	for _, gate := range p.Spec.ReadinessGates {
		if slices.ContainsFunc(p.Status.Conditions, func(c podCondition) bool {
			return c.Type == gate.ConditionType && (c.Status == "True" || c.Status == true)
		}) {
			passed++
		}
	}
	return fmt.Sprintf("%d/%d", passed, len(p.Spec.ReadinessGates))
}
