package cluster

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// TaintUnready gives nodes that are not ready the taint that keeps pods off
// them, which a snapshot can lack if it is old or was taken just then.
func (c *Cluster) TaintUnready() {
	for _, n := range c.nodes {
		unready := slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
		})
		if unready && !slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool {
			return isNotReady(t) && t.Effect == corev1.TaintEffectNoSchedule
		}) {
			n.Node.Node = n.DeepCopy()
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	c.forgetNodes()
}

// isTransient tells the taints that describe one node's state from those that it was made with.
func isTransient(taint corev1.Taint) bool {
	return strings.HasPrefix(taint.Key, "node.kubernetes.io/") || strings.HasPrefix(taint.Key, "node.cloudprovider.kubernetes.io/") ||
		strings.HasSuffix(taint.Key, "ClusterAutoscaler") || strings.HasPrefix(taint.Key, "karpenter.sh/disrupt")
}

// Uncordon lets pods onto a node again.
func (c *Cluster) Uncordon(name string) {
	c.byName[name].Node.Node = uncordoned(c.byName[name].Node.Node)
	c.forgetNodes()
}

// AddNodesLike adds healthy copies of a node, and returns how many daemon pods come with each.
func (c *Cluster) AddNodesLike(name string, count int) int {
	daemons := c.daemonsOf(c.byName[name])
	for range count {
		c.addNodeLike(c.byName[name], daemons)
	}
	return len(daemons)
}

func (c *Cluster) addNodeLike(model *node, daemons []*Pod) {
	object := model.Node
	object.Node = model.DeepCopy()
	for i := 1; c.byName[object.Name] != nil; i++ {
		object.Name = fmt.Sprintf("%s+%d", model.Name, i)
	}
	for key, value := range model.Labels {
		if key == corev1.LabelHostname || (value == model.Name && value != model.Pool && value != model.Zone) {
			object.Labels[key] = object.Name
		}
	}
	object.Spec.Unschedulable, object.Spec.Taints = false, slices.DeleteFunc(object.Spec.Taints, isTransient)
	n := c.addNode(object)
	n.attachLimits = model.attachLimits
	for _, daemon := range daemons {
		pod := daemon.Replacement()
		pod.Only = n.Name
		c.bind(pod, n)
	}
}

// daemonsOf returns the DaemonSet and static pods that are on a node or wait for it.
func (c *Cluster) daemonsOf(n *node) []*Pod {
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

// Lose removes nodes until a rollback, and returns the pods that take the place of theirs.
func (c *Cluster) Lose(nodes []Node) (displaced []*Pod) {
	for _, lost := range nodes {
		n := c.byName[lost.Name]
		if n.lost {
			continue
		}
		for _, pod := range slices.Clone(n.pods) {
			// A pod that is ending has been replaced already, except in a StatefulSet.
			if !pod.IsDaemon() && (!pod.Terminating || pod.Controller == KindStatefulSet) {
				displaced = append(displaced, pod.Replacement())
			}
			c.Delete(pod)
		}
		c.remove(n)
	}
	return displaced
}
