package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubesnap/internal/simulate/fact"
)

func amounts(milliCPU, mebibytes int) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU: *resource.NewMilliQuantity(int64(milliCPU), resource.DecimalSI), corev1.ResourceMemory: *resource.NewQuantity(int64(mebibytes)<<20, resource.BinarySI),
	}
}

func nodeOf(name, zone string, milliCPU, mebibytes int) Node {
	allocatable := amounts(milliCPU, mebibytes)
	allocatable[corev1.ResourcePods] = resource.MustParse("110")
	return Node{Zone: zone, Node: &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: zone}},
		Status:     corev1.NodeStatus{Allocatable: allocatable},
	}}
}

// replicasOf makes the pods of a ReplicaSet, whose spec may be edited.
func replicasOf(app string, count, milliCPU, mebibytes int, edits ...func(*corev1.PodSpec)) (pods []*Pod) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: amounts(milliCPU, mebibytes)}}}}}
	for _, edit := range edits {
		edit(&pod.Spec)
	}
	spec, labels := NewSpec(pod), map[string]string{"app": app}
	for i := range count {
		pods = append(pods, &Pod{
			Lineage: &Lineage{Namespace: "ns", Workload: Workload{KindReplicaSet, "ns", app}, Controller: KindReplicaSet, Owner: app}, Situation: JustCreated,
			Name: fmt.Sprint(app, "-", i), Spec: spec, Labels: labels,
		})
	}
	return pods
}

// randomRule gives an app one of the ways in which pods keep each other off nodes, or none.
func randomRule(random *rand.Rand, app string) func(*corev1.PodSpec) {
	key := []string{corev1.LabelHostname, corev1.LabelTopologyZone}[random.IntN(2)]
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": []string{app, "app0"}[random.IntN(2)]}}
	terms, choice := []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: selector}}, random.IntN(10)
	return func(spec *corev1.PodSpec) {
		switch choice {
		case 0, 1:
			spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
		case 2, 3:
			spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector}}
		case 4:
			spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: "z0"}
		case 5:
			spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}}
		}
	}
}

// placeAnywhere takes pods in any order to any node that admits them, as no scheduler would. It reports whether all got one.
func (c *Cluster) placeAnywhere(t *testing.T, random *rand.Rand, pods []*Pod) bool {
	defer c.Checkpoint()()
	all := true
	for _, i := range random.Perm(len(pods)) {
		p := c.cycleFor(pods[i])
		feasible := slices.Clone(p.findFeasible(len(c.nodes), nil))
		if fresh := c.newCycle(pods[i]).findFeasible(len(c.nodes), nil); !slices.Equal(feasible, fresh) {
			t.Fatalf("a cycle that was kept finds the nodes %v for %s, and a new one %v", feasible, pods[i].Name, fresh)
		}
		all = all && len(feasible) > 0
		if len(feasible) > 0 { // The first few nodes are favoured, so that they fill up.
			p.place(pods[i], c.nodes[feasible[random.IntN(1+random.IntN(len(feasible)))]])
		}
	}
	return all
}

func TestNoPlacementContradictsAProof(t *testing.T) {
	proofs := map[Answer]int{}
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var in Input
		for i := range 2 + random.IntN(7) {
			in.Nodes = append(in.Nodes, nodeOf(fmt.Sprint("n", i), fmt.Sprint("z", i%2), 1000*(2+random.IntN(6)), 1024*(2+random.IntN(6))))
		}
		var pods []*Pod
		for i := range 1 + random.IntN(4) {
			app := fmt.Sprint("app", i)
			replicas := replicasOf(app, 2+random.IntN(3), 500*(1+random.IntN(5)), 512*(1+random.IntN(5)), randomRule(random, app))
			replicas[0].NodeName = in.Nodes[random.IntN(len(in.Nodes))].Name
			in.Pods, pods = append(in.Pods, replicas[0]), append(pods, replicas[1:]...)
		}
		c := New(in)
		proved := c.Placing(pods, nil).proved
		proofs[proved]++
		for range 30 {
			if fits := c.placeAnywhere(t, random, pods); proved != Unknown && proved != AnswerOf(fits) {
				t.Fatalf("seed %d: a placement contradicts the proof; it fits: %t", seed, fits)
			}
		}
	}
	if proofs[Yes] < 200 || proofs[No] < 100 {
		t.Errorf("too little was proved to test the proofs: %v", proofs)
	}
}

func TestHowManyTrialsAVerdictTakes(t *testing.T) {
	for name, test := range map[string]struct {
		// The small pod needs one core, and the large one four.
		cores             []int
		policy            Policy
		succeeds          bool
		leastAndMostTried [2]int
	}{
		"proved":                  {[]int{9, 9}, Policy{}, true, [2]int{1, 1}},
		"likely, but not proved":  {[]int{4, 4, 1}, Policy{}, true, [2]int{TrialsForYes, TrialsForYes}},
		"half of the orders fail": {[]int{4, 2}, Policy{}, false, [2]int{TrialsForChance, TrialsForChance}},
		"only the verdict":        {[]int{4, 2}, Policy{VerdictOnly: true}, false, [2]int{1, 10}},
	} {
		var in Input
		for i, cores := range test.cores {
			in.Nodes = append(in.Nodes, nodeOf(fmt.Sprint("n", i), "a", 1000*cores, 1024*cores))
		}
		c := New(in)
		c.Policy = test.policy
		got := c.Trials(c.Placing(append(replicasOf("small", 1, 1000, 1024), replicasOf("large", 1, 4000, 4096)...), nil), &fact.Caveats{})
		if got.Certain() != test.succeeds || got.Trials < test.leastAndMostTried[0] || got.Trials > test.leastAndMostTried[1] || (got.Unplaced == 0) != test.succeeds {
			t.Errorf("%s: %d of %d trials succeed, and the worst leaves %d", name, got.Succeeded, got.Trials, got.Unplaced)
		}
	}
}

// BenchmarkTrials gives the time that a trial takes for each pod, when 5,000 of them look for room on 333 nodes.
func BenchmarkTrials(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var in Input
	for i := range 333 {
		in.Nodes = append(in.Nodes, nodeOf(fmt.Sprint("n", i), fmt.Sprint("z", i%2), 2000+i%2*15000+random.IntN(2000), 64<<10))
	}
	var pods []*Pod
	for app := 0; len(pods) < 5000; app++ {
		pods = append(pods, replicasOf(fmt.Sprint("app", app), 1+random.IntN(8), 50<<random.IntN(7), 128<<random.IntN(5))...)
	}
	c := New(in)
	c.Policy.MostTrials = 10
	work := c.Placing(pods, nil)
	work.proved = Unknown
	placed := 0
	for b.Loop() {
		rollback := c.Checkpoint()
		placed += c.Trials(work, &fact.Caveats{}).Trials * len(pods)
		rollback()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(placed), "ns/pod")
}
