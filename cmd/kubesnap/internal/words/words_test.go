package words

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/activity"
	"kubesnap/analyze/change"
	"kubesnap/analyze/diff"
	"kubesnap/analyze/timeline"
	"kubesnap/internal/simulate/fact"
)

func TestEverythingHasAWording(t *testing.T) {
	check := func(what string, number int, text string) {
		if text == "" || strings.ContainsAny(text, "{}") {
			t.Errorf("%s %d reads %q", what, number, text)
		}
	}
	for kind := fact.Kind(1); kind < fact.KindCount; kind++ {
		check("fact", int(kind), Fact(fact.Fact{Kind: kind, Name: "a", Other: "b", Nodes: &corev1.NodeSelector{}}))
	}
	for kind := diff.DetailKind(1); kind < diff.DetailKindCount; kind++ {
		check("detail", int(kind), detail(diff.Detail{Kind: kind, Name: "a", Step: change.Step{Kind: change.ContainerAdded}}))
	}
	for i, what := range activity.Types {
		check("activity", i, Activity(activity.Entry{Type: what}))
	}
	for kind := timeline.FactKind(1); kind < timeline.ContainerStep; kind++ {
		check("state", int(kind), stateFact(timeline.Fact{Kind: kind, Text: "a"}))
	}
}

func TestSteps(t *testing.T) {
	spec := func(containers string) []change.Container {
		return change.Containers([]byte(`{"jobTemplate":{"spec":{"template":{"spec":{"containers":[` + containers + `]}}}}}`))
	}
	for _, c := range []struct{ before, after, want string }{
		{`{"name":"a","resources":{"requests":{"memory":"1Gi"}}}`, `{"name":"a","resources":{"requests":{"memory":"1024Mi"}}}`, "[]"},
		{`{"name":"a","resources":{"limits":{"cpu":"1"}}}`, `{"name":"a","resources":{"limits":{"cpu":"2"}}}`, "[CPU 1 -> 2]"},
		{`{"name":"a"},{"name":"b","resources":{"requests":{"cpu":"1"}}}`, `{"name":"a"},{"name":"b","resources":{"requests":{"cpu":"1"},"limits":{"cpu":"2"}}}`, "[b CPU limit none -> 2]"},
		{`{"name":"a","image":"one.example/a:1"}`, `{"name":"a","image":"two.example/a:1"},{"name":"b"}`, "[one.example/a:1 -> two.example/a:1 container b added]"},
	} {
		steps := change.Steps(spec(c.before), spec(c.after))
		if got := fmt.Sprint(each(steps, func(s change.Step) string { return step(s, true) })); got != c.want {
			t.Errorf("%s to %s: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestEveryHintHasAWording(t *testing.T) {
	if at := slices.Index(hints[1:], ""); at >= 0 {
		t.Errorf("hint %d has none", at+1)
	}
}
