package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// TaintUnready gives nodes that are not ready the taint that keeps pods off
// them, which may be missing from a snapshot if it is old or was taken just then.
func (c *Cluster) TaintUnready() {
	for _, n := range c.nodes {
		if n.Readiness() != corev1.ConditionTrue && !slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool {
			return isNotReady(t) && t.Effect == corev1.TaintEffectNoSchedule
		}) {
			n.Node.Node = n.DeepCopy()
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	c.forgetNodes()
}

// The taints that a node has only as it starts, while something is wrong with it, or on its way out.
var (
	transientPrefixes = []string{
		"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/disrupt", "karpenter.sh/unregistered", "readiness.k8s.io/",
		"startup-taint.cluster-autoscaler.kubernetes.io/", "ignore-taint.cluster-autoscaler.kubernetes.io/", "status-taint.cluster-autoscaler.kubernetes.io/",
		"aws-node-termination-handler/", "cloud.google.com/impending-node-termination",
	}
	// Network and storage agents name theirs alike: node.cilium.io/agent-not-ready, cni.istio.io/not-ready.
	transientSuffixes = []string{"ClusterAutoscaler", "not-ready", "/uninitialized"}
)

// isTransient tells the taints that describe one node's state from those that it was made with.
func isTransient(taint corev1.Taint) bool {
	return slices.ContainsFunc(transientPrefixes, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) }) ||
		slices.ContainsFunc(transientSuffixes, func(suffix string) bool { return strings.HasSuffix(taint.Key, suffix) })
}

// startsWith reports whether a NodePool lists a taint among those that its nodes have only as they start.
func (c *Cluster) startsWith(pool string, taint corev1.Taint) bool {
	return slices.ContainsFunc(c.Input.NodePools, func(each *NodePool) bool {
		return each.Name == pool && slices.ContainsFunc(each.Spec.Template.Spec.StartupTaints, func(own corev1.Taint) bool { return own.MatchTaint(&taint) })
	})
}

// Cordon keeps new pods off a node.
func (c *Cluster) Cordon(name string) {
	closed := *c.byName[name].Node.Node
	closed.Spec.Unschedulable = true
	c.byName[name].Node.Node = &closed
	c.forgetNodes()
}

// Uncordon lets pods onto a node again.
func (c *Cluster) Uncordon(name string) {
	c.byName[name].Node.Node = uncordoned(c.byName[name].Node.Node)
	c.forgetNodes()
}

// DaemonsOn returns the DaemonSet and static pods that are on a node or wait for it.
func (c *Cluster) DaemonsOn(name string) []*Pod {
	n := c.byName[name]
	daemons := slices.DeleteFunc(slices.Clone(n.pods), func(pod *Pod) bool { return !pod.IsDaemon() || pod.Terminating })
	for _, pod := range c.PendingPods() {
		if c.waitsFor(pod) == n {
			daemons = append(daemons, pod)
		}
	}
	return daemons
}

// waitsFor returns the node that an unplaced DaemonSet pod belongs to, or nil.
func (c *Cluster) waitsFor(pod *Pod) *node {
	if !pod.IsDaemon() {
		return nil
	}
	if named := c.rule(pod.Spec).named; pod.Only == "" && len(named) == 1 {
		return c.byName[named[0]]
	}
	return c.byName[pod.Only]
}

// WaitsForLostNode reports whether the pod is a daemon's for a node that is gone.
func (c *Cluster) WaitsForLostNode(pod *Pod) bool {
	n := c.waitsFor(pod)
	return n != nil && n.lost
}

// Healthy returns a copy of a node as it would be if it were new.
func Healthy(n *corev1.Node) *corev1.Node {
	n = n.DeepCopy()
	n.Spec.Unschedulable, n.Spec.Taints = false, slices.DeleteFunc(n.Spec.Taints, isTransient)
	return n
}

// AddNode adds a healthy node like the model, under a name of its own, with copies of some
// daemons' pods. It gets the volume limits and the devices of any node that has the model's name.
// It returns the first of the daemons that is too large for it, if any.
func (c *Cluster) AddNode(model Node, daemons []*Pod) (tooLarge *Pod) {
	object := model
	object.Node = Healthy(model.Node)
	object.Spec.Taints = slices.DeleteFunc(object.Spec.Taints, func(taint corev1.Taint) bool { return c.startsWith(model.Pool, taint) })
	if c.byName[object.Name] != nil { // The copies of a model are numbered without gaps.
		nameOf := func(copies int) string { return fmt.Sprintf("%s+%d", model.Name, copies+1) }
		object.Name = nameOf(sort.Search(len(c.nodes), func(copies int) bool { return c.byName[nameOf(copies)] == nil }))
	}
	for key, value := range model.Labels {
		if key == corev1.LabelHostname || (value == model.Name && value != model.Pool && value != model.Zone) {
			object.Labels[key] = object.Name
		}
	}
	c.devices.copySlices(model.Name, object.Name)
	n := c.addNode(object)
	if like := c.byName[model.Name]; like != nil {
		n.attachLimits, n.Devices = like.attachLimits, like.Devices
	}
	for _, daemon := range daemons {
		pod := daemon.Replacement()
		pod.Only = n.Name
		if tooLarge == nil && slices.ContainsFunc(pod.Spec.Requests, func(a Amount) bool { column := c.column(a.Name); return a.Value > c.free[column][n.position] }) {
			tooLarge = daemon
		}
		c.bind(pod, n)
	}
	return tooLarge
}

// NodeOf returns the node that a daemon's pod is on or waits for, or "".
func (c *Cluster) NodeOf(pod *Pod) string {
	if n := cmp.Or(pod.on, c.waitsFor(pod)); n != nil {
		return n.Name
	}
	return ""
}

// NodeCouldHelp reports whether a pod that has no node is known to lack only a suitable one:
// no gate or claim holds it back, and nothing that could let it in was left unevaluated.
func (c *Cluster) NodeCouldHelp(pod *Pod) bool {
	p := c.newCycle(pod)
	p.hasNode()
	return !p.blocked.Refused() && !p.MayLiftRefusals()
}

// PlaceWithNewNode adds a node as AddNode does, and places the pod. If it still has no node, the new one is lost again.
func (c *Cluster) PlaceWithNewNode(pod *Pod, model Node, daemons []*Pod) bool {
	rollback := c.Checkpoint()
	if c.AddNode(model, daemons) == nil && c.PlaceOne(pod) {
		return true
	}
	rollback()
	return false
}

// SelectsNodesBy reports whether a pod's node selector or required node affinity looks at a label.
func (s *Spec) SelectsNodesBy(key string) bool {
	_, selects := s.NodeSelector[key]
	return selects || slices.ContainsFunc(cmp.Or(requiredNodes(&s.PodSpec), &corev1.NodeSelector{}).NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Key == key })
	})
}
