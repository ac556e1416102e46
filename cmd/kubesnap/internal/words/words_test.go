package words

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/change"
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
	for i, what := range change.Types {
		check("change", i, Change(change.Change{Type: what, Fields: []change.Field{{Path: "a"}}}))
	}
	for aspect := range change.AspectCount {
		fact := change.Fact{Aspect: aspect, Name: "a", Text: "b"}
		check("fact", int(aspect), stateFact(fact))
		check("difference", int(aspect), difference(change.Difference{Was: &fact}))
	}
}

func TestAnImageKeepsItsRegistryOnlyIfThatChanged(t *testing.T) {
	was := change.Fact{Aspect: change.Image, Text: "one.example/a:1"}
	for image, want := range map[string]string{"one.example/a:2": "a:1 -> a:2", "two.example/a:1": "one.example/a:1 -> two.example/a:1"} {
		if got := difference(change.Difference{Was: &was, Now: &change.Fact{Aspect: change.Image, Text: image}}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEveryHintHasAWording(t *testing.T) {
	if at := slices.Index(hints[1:], ""); at >= 0 {
		t.Errorf("hint %d has none", at+1)
	}
}
