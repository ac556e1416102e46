package compare

import (
	"fmt"
	"testing"

	"kubesnap/analyze/change"
)

func TestDifferencesOfContainers(t *testing.T) {
	facts := func(containers string) []change.Fact {
		return containerFacts(*decodeAs[podSpec]([]byte(`{"containers":[` + containers + `]}`)))
	}
	names := map[change.Aspect]string{change.Container: "container", change.Image: "image", change.Request: "request", change.Limit: "limit"}
	for _, c := range []struct{ before, after, want string }{
		{`{"name":"a","resources":{"requests":{"memory":"1Gi"}}}`, `{"name":"a","resources":{"requests":{"memory":"1024Mi"}}}`, "[]"},
		{`{"name":"a","resources":{"limits":{"cpu":1}}}`, `{"name":"a","resources":{"limits":{"cpu":"2"}}}`, "[request a 2]"},
		{`{"name":"b","resources":{"requests":{"cpu":"1"}}}`, `{"name":"b","resources":{"requests":{"cpu":"1"},"limits":{"cpu":"2"}}}`, "[limit b 2]"},
		{`{"name":"a","image":"a:1"}`, `{"name":"a","image":"a:2"},{"name":"b","resources":{"limits":{"cpu":"1"}}}`, "[image a 0 container b 0]"},
		{``, `{"name":"a","image":"a:1"}`, "[]"},
	} {
		var got []string
		for _, d := range Differences(facts(c.before), facts(c.after)) {
			got = append(got, fmt.Sprint(names[d.Fact().Aspect], " ", d.Fact().Name, " ", d.Fact().Amount))
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s to %s: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestAValueOfTheWrongTypeDoesNotHideTheRest(t *testing.T) {
	node := parseNode([]byte(`{"metadata":{"labels":{"a":1,"b":true,"c":null,"d":[]}},"spec":{"unschedulable":true}}`))
	if !node.node.isCordoned || len(node.facts) != 4 || node.facts[0].Text != "1" || node.facts[1].Text != "true" {
		t.Errorf("got %+v", node)
	}
}
