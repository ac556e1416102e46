package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

func (p *probe) describeShortfall(n *node, withHolders bool) string {
	var short, none []string
	holders := ""
	for _, lacking := range p.shortfall(n) {
		column := p.cluster.columns[lacking.Name]
		allocatable, free := Amount{lacking.Name, n.allocatable[column]}, Amount{lacking.Name, max(0, p.cluster.free[column][n.position])}
		switch {
		case allocatable.Value == 0:
			none = append(none, resourceWord(lacking.Name))
		case lacking.Name == corev1.ResourcePods:
			short = append(short, "pod slots (all "+allocatable.number()+" taken)")
		case allocatable.Value < p.pod.spec.requests.of(lacking.Name):
			short = append(short, fmt.Sprintf("%s by %s (only %s in all)", resourceWord(lacking.Name), lacking.number(), allocatable.number()))
		default:
			short = append(short, fmt.Sprintf("%s by %s (%s free)", resourceWord(lacking.Name), lacking.number(), free.number()))
			if withHolders && !isCommon(lacking.Name) {
				holders = "; " + describeHolders(n, allocatable)
			}
		}
	}
	if len(none) > 0 {
		return "has no " + strings.Join(none, " or ")
	}
	return "short of " + And(short) + holders
}

func describeHolders(n *node, total Amount) string {
	held := map[Workload]int64{}
	for _, pod := range n.pods {
		if amount := pod.holds.of(total.Name); amount > 0 {
			held[pod.Workload] += amount
		}
	}
	var parts []string
	for i, w := range slices.SortedFunc(maps.Keys(held), func(a, b Workload) int {
		return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a.String(), b.String()))
	}) {
		if i == nearestListed {
			parts = append(parts, fmt.Sprintf("%d more hold the rest", len(held)-i))
			break
		}
		parts = append(parts, fmt.Sprintf("%s holds %s of %s", w, Amount{total.Name, held[w]}.number(), total.number()))
	}
	return strings.Join(parts, ", ")
}

// describe words a group's refusal, for those of its nodes that have no line yet.
func (p *probe) describe(group *refusers, listed []*node, replicas []*Pod, separately bool) []Obstacle {
	nodes, text := group.nodes, group.detail
	if text == "" {
		nodes = slices.DeleteFunc(nodes, func(n *node) bool { return slices.Contains(listed, n) })
		var words []string
		for request := range group.shortages(p.pod.spec.requests) {
			words = append(words, resourceWord(request.Name))
		}
		text = "short of " + And(words)
	}
	size := max(1, len(nodes))
	if separately {
		size = 1
	}
	var obstacles []Obstacle
	for part := range slices.Chunk(nodes, size) {
		obstacle := Obstacle{part[0].Name, len(part), text}
		if group.reason == cordoned && group.alone {
			obstacle.Text += p.describeUncordoning(part, replicas)
		}
		obstacles = append(obstacles, obstacle)
	}
	return obstacles
}

// describeUncordoning says how many of the pods some cordoned nodes would take.
func (p *probe) describeUncordoning(nodes []*node, replicas []*Pod) string {
	defer p.cluster.checkpoint()()
	trial, placed := p.cluster.newProbe(p.pod), 0
	for _, n := range nodes {
		for placed < len(replicas) && !trial.checkOccupied(n).refused() {
			trial.place(replicas[placed], n)
			placed++
		}
	}
	subject := "it"
	if len(nodes) > 1 {
		subject = "they"
	}
	switch {
	case placed == 0:
		return ""
	case len(replicas) == 1:
		return "; " + subject + " would fit the pod"
	case placed == len(replicas):
		return fmt.Sprintf("; %s would fit all %d", subject, placed)
	}
	return fmt.Sprintf("; %s would fit %d of the %d", subject, placed, len(replicas))
}
