package cluster

import (
	"cmp"
	"math"
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"
)

// Cluster is the scheduler's view of a snapshot. It is not safe for concurrent use.
type Cluster struct {
	Input  Input
	Policy Policy
	// nodes keeps lost nodes, so that a node's position never changes.
	nodes  []*node
	byName map[string]*node
	// pods holds the unfinished pods in the order of their names.
	pods    []*Pod
	columns map[corev1.ResourceName]int
	// free is indexed by column and then by position, so that a search reads it in order.
	free [][]int64
	// positions lists that of every node.
	positions []int32
	index     podIndex
	storage   storage
	devices   devices
	budgets   map[string]*budgetIndex
	// lowestPriority is that of the pods on nodes: only a higher one can preempt.
	lowestPriority int32
	// messages has one that the scheduler recorded for each workload with pods that it could not place.
	messages map[Workload]string

	*layout
	classes map[classKey]*class
	// scales is indexed by position.
	scales []nodeScale
	// live counts the nodes that are not lost.
	live        int
	hasNominees bool
	// balancesByChange is set from Kubernetes 1.36, which scores a node by how much a pod improves its balance.
	balancesByChange bool
	scratch          scratch

	// polled has the groups of the last poll. Reusing their lists saves much garbage where thousands of workloads are pending.
	polled []*refusingNodes
	// rollbacks counts them, so that what holds within one trial is not used in the next.
	rollbacks int
	// freed counts the pods that have left nodes which are not cordoned.
	freed int
	// undo holds what takes back each change since the snapshot, oldest first.
	undo []func()
}

type node struct {
	Node
	position int
	// allocatable is indexed by Cluster.columns.
	allocatable []int64
	pods        []*Pod
	// nominees are pending pods for which the scheduler is making room here.
	nominees []*Pod
	// mounts counts the volumes of the node's pods, shared ones more than once.
	mounts int
	// attachLimits has every CSI driver that is installed. It is nil if that is not known.
	attachLimits map[string]int
	// leftovers are volumes that are attached although no pod here uses them.
	leftovers []attachment
	// viaDRA has the extended resources that it serves through DRA, not through a device plugin.
	viaDRA []corev1.ResourceName
	lost   bool
	// cutOff marks a lost node that has not been deleted.
	cutOff bool
	// changes counts the pods that have come and gone.
	changes int
}

// New indexes a snapshot. The pods themselves record where they are, so an earlier Cluster of the
// same input can from now on tell only of its nodes. Copies of the pods would double the memory.
func New(input Input) *Cluster {
	for _, pod := range input.Pods {
		pod.on, pod.holds, pod.devices, pod.indexed, pod.deleted, pod.class, pod.classified = nil, nil, nil, false, false, nil, nil
	}
	c := &Cluster{Input: input, byName: map[string]*node{}, columns: map[corev1.ResourceName]int{}, lowestPriority: math.MaxInt32, messages: map[Workload]string{}}
	for _, name := range commonResources {
		c.column(name)
	}
	c.layout, c.classes, c.balancesByChange = newLayout(nil), map[classKey]*class{}, input.MinorVersion() >= 36
	c.index = newPodIndex(input)
	c.storage, c.devices, c.budgets = newStorage(input), newDevices(input), newBudgets(input)
	for _, each := range slices.SortedFunc(slices.Values(input.Nodes), func(a, b Node) int { return cmp.Compare(a.Name, b.Name) }) {
		if c.byName[each.Name] == nil {
			c.appendNode(each)
		}
	}
	c.readCSINodes()
	c.pods = slices.DeleteFunc(slices.Clone(input.Pods), func(p *Pod) bool { return p.Finished })
	slices.SortFunc(c.pods, ByPath)
	for _, pod := range c.pods {
		c.index.add(pod)
		if pod.Message != "" {
			c.messages[pod.Workload] = pod.Message
		}
		if n := c.byName[pod.NodeName]; n != nil {
			pod.devices = c.devices.claimsOf(pod)
			c.attach(pod, n, pod.Spec.held)
		} else if n := c.byName[pod.Nominated]; n != nil && pod.AwaitsNode() {
			n.nominees, c.hasNominees = append(n.nominees, pod), true
		}
	}
	c.devices.holdUnused()
	c.findLeftoverAttachments()
	return c
}

// column returns where nodes keep a resource.
func (c *Cluster) column(name corev1.ResourceName) int {
	if rank := resourceRank(name); rank < min(len(commonResources), len(c.free)) {
		return rank
	}
	column, known := c.columns[name]
	if !known {
		column = len(c.columns)
		c.columns[name] = column
		c.free = append(c.free, make([]int64, len(c.nodes)))
		for _, n := range c.nodes {
			n.allocatable = append(n.allocatable, 0)
		}
	}
	return column
}

// addNode adds a node, until a rollback.
func (c *Cluster) addNode(object Node) *node {
	c.forgetNodes()
	n := c.appendNode(object)
	c.OnRollback(func() {
		c.nodes, c.positions, c.scales, c.live = c.nodes[:n.position], c.positions[:n.position], c.scales[:n.position], c.live-1
		for column := range c.free {
			c.free[column] = c.free[column][:n.position]
		}
		delete(c.byName, n.Name)
		delete(c.devices.slices, n.Name)
	})
	return n
}

func (c *Cluster) appendNode(object Node) *node {
	for name := range object.Status.Allocatable {
		c.column(name)
	}
	n := &node{Node: object, position: len(c.nodes), allocatable: make([]int64, len(c.columns))}
	for name, quantity := range object.Status.Allocatable {
		n.allocatable[c.columns[name]] = AmountOf(name, quantity).Value
	}
	for column, amount := range n.allocatable {
		c.free[column] = append(c.free[column], amount)
	}
	c.nodes, c.positions = append(c.nodes, n), append(c.positions, int32(n.position))
	c.scales = append(c.scales, nodeScale{perCPU: perUnit(n.allocatable[cpuColumn]), perMemory: perUnit(n.allocatable[memoryColumn])})
	c.byName[n.Name], c.live = n, c.live+1
	c.offerDevices(n)
	return n
}

// liveNodes returns the nodes that are not lost.
func (c *Cluster) liveNodes() []*node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return n.lost })
}

func (c *Cluster) attach(pod *Pod, n *node, holds Amounts) {
	pod.on, pod.holds, c.lowestPriority = n, holds, min(c.lowestPriority, pod.Spec.priority)
	n.pods = append(n.pods, pod)
	c.account(pod, n, 1)
}

func (c *Cluster) detach(pod *Pod) {
	n := pod.on
	i := len(n.pods) - 1 // A rollback takes the last.
	for n.pods[i] != pod {
		i--
	}
	n.pods = slices.Delete(n.pods, i, i+1)
	c.account(pod, n, -1)
	pod.on = nil
}

func (c *Cluster) account(pod *Pod, n *node, sign int) {
	for _, amount := range pod.holds {
		column := c.column(amount.Name)
		c.free[column][n.position] -= int64(sign) * amount.Value
	}
	if sign < 0 && !n.Spec.Unschedulable {
		c.freed++
	}
	scale, padding := &c.scales[n.position], pod.Spec.padding
	scale.paddingCPU += float64(int64(sign) * padding.cpu)
	scale.paddingMemory += float64(int64(sign) * padding.memory)
	n.mounts += sign * (len(pod.Claims) + len(pod.FreshClaims) + len(pod.Spec.disks))
	c.storage.use(pod, sign)
	c.devices.use(pod, sign)
}

// expect indexes a pod that may come to a node, until a rollback.
func (c *Cluster) expect(pod *Pod) {
	if !pod.indexed {
		c.index.add(pod)
		c.OnRollback(func() { c.index.removeLast(pod) })
	}
}

// bind puts a pod on a node, until a rollback.
func (c *Cluster) bind(pod *Pod, n *node) {
	c.expect(pod)
	c.arrive(pod, n, pod.Spec.Requests)
	c.OnRollback(func() { c.leave(pod) })
}

// unbind takes a pod off its node. A rollback puts it back in its place, so that a seed gives the same trial each time.
func (c *Cluster) unbind(pod *Pod) {
	n, holds, devices, at := pod.on, pod.holds, pod.devices, slices.Index(pod.on.pods, pod)
	c.leave(pod)
	c.OnRollback(func() {
		pod.devices = devices
		c.arrive(pod, n, holds)
		n.pods = slices.Insert(n.pods[:len(n.pods)-1], at, pod)
	})
}

func (c *Cluster) arrive(pod *Pod, n *node, holds Amounts) {
	c.attach(pod, n, holds)
	c.announce(pod, n, 1)
}

func (c *Cluster) leave(pod *Pod) {
	c.announce(pod, pod.on, -1)
	c.detach(pod)
}

// Delete ends a pod, until a rollback.
func (c *Cluster) Delete(pod *Pod) {
	if pod.on != nil {
		c.unbind(pod)
	}
	pod.deleted = true
	c.OnRollback(func() { pod.deleted = false })
}

// Remove loses a node whose pods have been ended, until a rollback. Without pod slots, no search stops at it.
func (c *Cluster) Remove(name string) {
	n := c.byName[name]
	slots := c.free[podsColumn][n.position]
	c.switchLayout(newLayout(c.nodeAnswers))
	n.lost, c.free[podsColumn][n.position], c.live = true, 0, c.live-1
	c.OnRollback(func() { n.lost, c.free[podsColumn][n.position], c.live = false, slots, c.live+1 })
}

// OnRollback has state that is kept elsewhere follow the cluster's.
func (c *Cluster) OnRollback(undo func()) { c.undo = append(c.undo, undo) }

// Checkpoint returns a function that takes back every change made after this call.
func (c *Cluster) Checkpoint() (rollback func()) {
	mark := len(c.undo)
	return func() {
		for _, undo := range slices.Backward(c.undo[mark:]) {
			undo()
		}
		c.undo, c.rollbacks = slices.Delete(c.undo, mark, len(c.undo)), c.rollbacks+1
	}
}

// Nodes returns the nodes that are not lost.
func (c *Cluster) Nodes() (nodes []Node) {
	for _, n := range c.liveNodes() {
		nodes = append(nodes, n.Node)
	}
	return nodes
}

// Claim returns a volume claim, or nil.
func (c *Cluster) Claim(namespace, name string) *corev1.PersistentVolumeClaim {
	return cmp.Or(c.storage.claims[claimKey{namespace, name}], &claim{}).PersistentVolumeClaim
}

// DefaultStorageClass returns the class of a claim that names none, or "".
func (c *Cluster) DefaultStorageClass() string { return c.storage.defaultClass }

// SelectsLabel reports whether some pod's affinity or spread looks at a label.
func (c *Cluster) SelectsLabel(key string) bool { return c.index.selected[key] }

// PodsIn returns the unfinished pods that a namespace had in the snapshot, even those that a simulation has ended.
func (c *Cluster) PodsIn(namespace string) []*Pod {
	from := sort.Search(len(c.pods), func(i int) bool { return c.pods[i].Namespace >= namespace })
	to := sort.Search(len(c.pods), func(i int) bool { return c.pods[i].Namespace > namespace })
	return c.pods[from:to:to]
}

// PodNamed returns one of those, or nil.
func (c *Cluster) PodNamed(namespace, name string) *Pod {
	at, found := slices.BinarySearchFunc(c.pods, &Pod{Lineage: &Lineage{Namespace: namespace}, Name: name}, ByPath)
	if !found {
		return nil
	}
	return c.pods[at]
}

// PodsOn returns the pods that are on a node now.
func (c *Cluster) PodsOn(node string) []*Pod { return slices.Clone(c.byName[node].pods) }

// Node returns the node of that name, lost or not.
func (c *Cluster) Node(name string) Node { return c.byName[name].Node }

// Admits reports whether a pod's selector, node affinity and tolerations let it onto a node.
func (c *Cluster) Admits(node *corev1.Node, pod *Pod) bool {
	return !c.rule(pod.Spec).judge(node).Refused()
}
