package kubectl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// podSummary is what the pods table has already worked out as kubectl does.
type podSummary struct {
	Namespace, Name, Ready, Status string
	Restarts                       int64
}

// slimPod is the rest. Decoding whole pods would take several times as long.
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

func podPrinter(ctx context.Context, e *engine.Engine, m *archive.Manifest, search snapshot.Search) (Printer, error) {
	summaries := map[[2]string]podSummary{}
	err := engine.Each(ctx, e, engine.At(m).Statement("get_pods", search), func(pod podSummary) { summaries[[2]string{pod.Namespace, pod.Name}] = pod })
	titles := strings.Split("NAME,READY,STATUS,RESTARTS,AGE,+IP,+NODE,+NOMINATED NODE,+READINESS GATES", ",")
	return Printer{titles, func(o snapshot.Object, at clock) ([]any, error) {
		return podCells(summaries[[2]string{o.Namespace, o.Name}], o.JSON, at)
	}}, err
}

func podCells(summary podSummary, stored []byte, at clock) ([]any, error) {
	var pod slimPod
	if err := json.Unmarshal(stored, &pod, json.MatchCaseInsensitiveNames(true)); err != nil {
		return nil, err
	}
	restarts := fmt.Sprint(summary.Restarts)
	if summary.Restarts != 0 {
		last, err := schema.LastRestart(stored)
		if err != nil {
			return nil, err
		}
		if last != 0 {
			restarts += " (" + at.age(metav1.Unix(last, 0)) + " ago)"
		}
	}
	return []any{summary.Name, summary.Ready, summary.Status, restarts, at.age(pod.Metadata.CreationTimestamp),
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
