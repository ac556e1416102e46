package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/human"
)

// Explanation says what the nodes answer to a pod.
type Explanation struct {
	// Feasible is the number of nodes that admit the pod. If there is one, the other fields are empty.
	Feasible int
	// Cause names the obstacle on the nodes that come nearest: memory, GPU, taint.
	Cause string
	// Reasons counts nodes by reason, as the scheduler does.
	Reasons map[string]int
	// Obstacles accounts for every node, the nearest first.
	Obstacles []Obstacle
	// Nearest is the node that lacks the least room, if any was refused for that.
	Nearest Shortfall
}

// Obstacle is why some nodes refuse a pod.
type Obstacle struct {
	// Node is the first of Count nodes. It is empty when the pod is refused outright.
	Node  string
	Count int
	Text  string
}

// Where names the obstacle's nodes: general-a, or 12 nodes.
func (o Obstacle) Where() string {
	switch {
	case o.Node == "":
		return "every node"
	case o.Count == 1:
		return o.Node
	}
	return human.Count(o.Count, "node")
}

// Shortfall is what a node lacks to take a pod.
type Shortfall struct {
	Node  string
	Short Amounts
}

const (
	// nodesListed is the size of cluster up to which every node gets a line.
	nodesListed = 8
	// nearestListed is how many nodes that lack only room get a line in a larger one.
	nearestListed = 3
)

type refusers struct {
	refusal
	nodes []*node
}

// explain asks every node about the probe's pod, of which there are replicas.
func (p *probe) explain(replicas []*Pod) Explanation {
	e := Explanation{Reasons: map[string]int{}}
	live := p.cluster.liveNodes()
	if p.blocked.refused() {
		e.Cause, e.Reasons[reasons[p.blocked.reason].key] = reasons[p.blocked.reason].word, len(live)
		e.Obstacles = []Obstacle{{Count: len(live), Text: p.blocked.detail}}
		return e
	}
	groups, feasible := p.poll(live)
	if e.Feasible = feasible; feasible > 0 {
		return e
	}
	if len(groups) == 0 {
		e.Cause = "no nodes"
		return e
	}
	e.Reasons = p.countReasons(groups)
	listed := nearestListed
	if len(live) <= nodesListed {
		listed = nodesListed
	}
	nearest := p.nearestNodes(groups, listed)
	e.Cause = p.cause(groups, nearest)
	if len(nearest) > 0 {
		e.Nearest = Shortfall{nearest[0].Name, p.shortfall(nearest[0])}
	}
	for i, n := range nearest {
		e.Obstacles = append(e.Obstacles, Obstacle{n.Name, 1, p.describeShortfall(n, i == 0)})
	}
	var later []Obstacle
	for _, group := range groups {
		obstacles := p.describe(group, nearest, replicas, listed == nodesListed)
		if group.reason > tooSmall {
			later = append(later, obstacles...)
		} else {
			e.Obstacles = append(e.Obstacles, obstacles...)
		}
	}
	e.Obstacles = append(later, e.Obstacles...)
	return e
}

// poll groups nodes by their refusal, those nearest to taking the pod first.
func (p *probe) poll(live []*node) (groups []*refusers, feasible int) {
	byRefusal := map[refusal]*refusers{}
	var group *refusers
	for _, n := range live {
		r := p.unnamed
		if !r.refused() || slices.Contains(p.nodes, n) {
			r = p.check(n)
		}
		if !r.refused() {
			feasible++
			continue
		}
		if group == nil || group.refusal != r {
			if group = byRefusal[r]; group == nil {
				group = &refusers{refusal: r}
				byRefusal[r], groups = group, append(groups, group)
			}
		}
		group.nodes = append(group.nodes, n)
	}
	slices.SortStableFunc(groups, func(a, b *refusers) int {
		return cmp.Or(b.nearness()-a.nearness(), len(b.nodes)-len(a.nodes))
	})
	return groups, feasible
}

func (p *probe) countReasons(groups []*refusers) map[string]int {
	counts := map[string]int{}
	for _, group := range groups {
		for _, key := range group.keys(p.pod.spec.requests) {
			counts[key] += len(group.nodes)
		}
	}
	return counts
}

// nearness follows the order of the filters, except that a cordon is soon lifted.
func (r refusal) nearness() int {
	if r.reason == cordoned {
		return 2*int(wrongNode) + 1
	}
	return 2 * int(r.reason)
}

// nearestNodes returns the nodes that lack only room, and the least of it.
func (p *probe) nearestNodes(groups []*refusers, most int) []*node {
	var nearest []*node
	var distances []float64
	for _, group := range groups {
		if group.reason != tooSmall || group.detail != "" {
			continue
		}
		for _, n := range group.nodes {
			distance := p.distance(n)
			if len(nearest) == most && distance >= distances[most-1] {
				continue
			}
			i := len(distances)
			for i > 0 && distances[i-1] > distance {
				i--
			}
			nearest, distances = slices.Insert(nearest, i, n), slices.Insert(distances, i, distance)
			if len(nearest) > most {
				nearest, distances = nearest[:most], distances[:most]
			}
		}
	}
	return nearest
}

// distance sums the shares of its requests that a pod lacks on a node. A node
// that would be too small even if empty is further than any other.
func (p *probe) distance(n *node) (distance float64) {
	for i, request := range p.pod.spec.requests {
		if column := p.columns[i]; request.Value > n.free[column] {
			distance += float64(request.Value-n.free[column]) / float64(request.Value)
			if request.Value > n.allocatable[column] {
				distance += 1e9
			}
		}
	}
	return distance
}

func (p *probe) shortfall(n *node) Amounts {
	var short Amounts
	for i, request := range p.pod.spec.requests {
		if lacking := request.Value - n.free[p.columns[i]]; lacking > 0 {
			short = append(short, Amount{request.Name, lacking})
		}
	}
	return short
}

func (p *probe) cause(groups []*refusers, nearest []*node) string {
	switch {
	case groups[0].reason != tooSmall:
		return reasons[groups[0].reason].word
	case len(nearest) == 0:
		return "nominated pods"
	}
	var words []string
	for _, lacking := range p.shortfall(nearest[0]) {
		if !isCommon(lacking.Name) {
			return resourceWord(lacking.Name)
		}
		words = append(words, resourceWord(lacking.Name))
	}
	return And(words)
}

func (p *probe) describeShortfall(n *node, withHolders bool) string {
	var short, none []string
	holders := ""
	for _, lacking := range p.shortfall(n) {
		column := p.cluster.columns[lacking.Name]
		allocatable, free := Amount{lacking.Name, n.allocatable[column]}, Amount{lacking.Name, max(0, n.free[column])}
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
		if group.reason == cordoned {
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
		if trial.short(n) != 0 || trial.rule.judge(uncordoned(n.Node.Node)).refused() {
			continue
		}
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
