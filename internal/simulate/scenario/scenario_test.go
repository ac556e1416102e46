package scenario_test

import (
	"slices"
	"testing"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
	"kubesnap/internal/simulate/scenario"
	"kubesnap/internal/testenv/minicluster"
)

func TestScenarios(t *testing.T) {
	// Each node has 4 cores. Web has 2 of them on a1 and 2 on b1, and b2 is cordoned.
	base := []string{
		minicluster.NodeYAML("a1", "4"), minicluster.NodeYAML("b1", "4"), minicluster.NodeYAML("b2", "4", "unschedulable: true"),
		minicluster.DeploymentYAML("web", 2, minicluster.TemplateYAML("2")), minicluster.PodYAML("web-1", "a1", "2"), minicluster.PodYAML("web-2", "b1", "2"),
	}
	web := cluster.Workload{Kind: cluster.KindDeployment, Namespace: "ns", Name: "web"}
	a1, zoneB := []scenario.NodeGroup{{By: scenario.ByNode, Name: "a1"}}, []scenario.NodeGroup{{By: scenario.ByZone, Name: "b"}}
	budget := func(version, spec string) string {
		return `{apiVersion: policy/` + version + `, kind: PodDisruptionBudget, metadata: {namespace: ns, name: b}, spec: {` + spec + `}}`
	}
	scale := func(replicas int) []scenario.Scale { return []scenario.Scale{{Workload: web, Replicas: replicas}} }
	for name, test := range map[string]struct {
		more             []string
		changes          scenario.Scenario
		fits             cluster.Answer
		placed, unplaced int
		blocker          fact.Kind
	}{
		"a lost node's pod moves":            {nil, scenario.Scenario{Lose: a1}, cluster.Yes, 1, 0, 0},
		"a lost node's daemon does not":      {[]string{minicluster.PodYAML("agent-1", "a1", "1")}, scenario.Scenario{Lose: a1}, cluster.Yes, 1, 0, 0},
		"a cordoned node takes nothing":      {nil, scenario.Scenario{Scale: scale(5)}, cluster.No, 2, 1, 0},
		"until it is uncordoned":             {nil, scenario.Scenario{Scale: scale(6), Uncordon: []string{"b2"}}, cluster.Yes, 4, 0, 0},
		"an added node brings its daemon":    {[]string{minicluster.PodYAML("agent-1", "a1", "1")}, scenario.Scenario{Scale: scale(5), Add: []scenario.Addition{{Like: "a1", Count: 1}}}, cluster.No, 2, 1, 0},
		"a loss and a scale-up compete":      {nil, scenario.Scenario{Lose: zoneB, Scale: scale(3)}, cluster.No, 1, 1, 0},
		"growth rounds up":                   {nil, scenario.Scenario{Growth: &scenario.Growth{Percent: 10}}, cluster.Yes, 1, 0, 0},
		"a drain moves a pod":                {[]string{budget("v1", "minAvailable: 1, selector: {}")}, scenario.Scenario{Drain: a1}, cluster.Yes, 1, 0, 0},
		"a budget blocks a drain":            {[]string{budget("v1", "minAvailable: 2, selector: {}")}, scenario.Scenario{Drain: a1}, cluster.No, 0, 0, fact.BudgetAllowsNone},
		"an empty v1beta1 selector does not": {[]string{budget("v1beta1", "minAvailable: 2, selector: {}")}, scenario.Scenario{Drain: a1}, cluster.Yes, 1, 0, 0},
		"a bare pod blocks a drain":          {[]string{minicluster.PodYAML("bare-1", "b2", "1")}, scenario.Scenario{Drain: []scenario.NodeGroup{{By: scenario.ByNode, Name: "b2"}}}, cluster.No, 0, 0, fact.BarePod},
		"missing pods leave it open":         {[]string{"no Pod"}, scenario.Scenario{Lose: a1}, cluster.Unknown, 1, 0, 0},
	} {
		got, err := scenario.Simulate(t.Context(), minicluster.ClusterOf(slices.Concat(base, test.more)...).Input, &test.changes)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var blocker fact.Kind
		if got.Drain != nil && !got.Drain.Ends {
			blocker = got.Drain.Blockers[0].Kind
		}
		if got.Fits != test.fits || got.Placed != test.placed || got.Unplaced != test.unplaced || blocker != test.blocker {
			t.Errorf("%s: fits %v, with %d placed, %d not, and the blocker %d", name, got.Fits, got.Placed, got.Unplaced, blocker)
		}
	}
}
