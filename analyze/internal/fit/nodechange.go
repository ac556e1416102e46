package fit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/human"
)

// groupOf returns the node's name, zone or pool, or "" if it has none.
func (n *node) groupOf(by string) string {
	switch by {
	case byZone:
		return n.Zone
	case byPool:
		return n.Pool
	}
	return n.Name
}

func groupNodes(nodes []*node, by string) map[string][]*node {
	groups := map[string][]*node{}
	for _, n := range nodes {
		if name := n.groupOf(by); name != "" {
			groups[name] = append(groups[name], n)
		}
	}
	return groups
}

// findNodes never returns none: losing nothing would always fit.
func (c *Cluster) findNodes(l loss) ([]*node, error) {
	if l.by == bySpot {
		spot := slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return !n.Spot })
		if len(spot) == 0 {
			return nil, fmt.Errorf("there are no spot nodes in this snapshot\nName the nodes with --lose pool=POOL or --lose node=NAME.")
		}
		return spot, nil
	}
	groups := groupNodes(c.nodes, l.by)
	if found := groups[l.name]; found != nil {
		return found, nil
	}
	if len(groups) == 0 {
		return nil, errNoGroups(l.by)
	}
	names := slices.Sorted(maps.Keys(groups))
	return nil, fmt.Errorf("there is no %s %q in this snapshot%s\nIt has %s.", l.by, l.name, human.DidYouMean(l.name, names), some(names))
}

func errNoGroups(by string) error {
	if by == byNode {
		return fmt.Errorf("there are no nodes in this snapshot")
	}
	return fmt.Errorf("no node in this snapshot has a label that names its %s\nName the nodes with --lose node=NAME.", by)
}

func (c *Cluster) findNode(name string) (*node, error) {
	found, err := c.findNodes(loss{byNode, name})
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// taintUnready gives nodes that are not ready the taint that keeps pods off
// them, which a snapshot can lack if it is old or was taken just then.
func (c *Cluster) taintUnready() {
	for _, n := range c.nodes {
		unready := slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
		})
		if unready && !slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool {
			return (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable) && t.Effect == corev1.TaintEffectNoSchedule
		}) {
			n.Node.Node = n.DeepCopy()
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	c.forgetNodes()
}

// isPassing tells the taints that describe one node's state from those that it was made with.
func isPassing(taint corev1.Taint) bool {
	return strings.HasPrefix(taint.Key, "node.kubernetes.io/") || strings.HasPrefix(taint.Key, "node.cloudprovider.kubernetes.io/") ||
		strings.HasSuffix(taint.Key, "ClusterAutoscaler") || strings.HasPrefix(taint.Key, "karpenter.sh/disrupt")
}

// addNodeLike adds a healthy copy of a node, with the pods that come with one.
func (c *Cluster) addNodeLike(model *node, daemons []*Pod) *node {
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
	object.Spec.Unschedulable, object.Spec.Taints = false, slices.DeleteFunc(object.Spec.Taints, isPassing)
	n := c.addNode(object)
	n.attachLimits = model.attachLimits
	for _, daemon := range daemons {
		pod := daemon.successor()
		pod.only = n.Name
		c.bind(pod, n)
	}
	return n
}

// daemonsOf returns the DaemonSet and static pods that are on a node or wait for it.
func (c *Cluster) daemonsOf(n *node) []*Pod {
	daemons := slices.DeleteFunc(slices.Clone(n.pods), func(pod *Pod) bool { return !pod.followsNode() || pod.terminating })
	for _, pod := range c.pendingPods() {
		if c.waitsFor(pod) == n {
			daemons = append(daemons, pod)
		}
	}
	return daemons
}

// waitsFor returns the node that an unplaced DaemonSet pod belongs to, or nil.
func (c *Cluster) waitsFor(pod *Pod) *node {
	if !pod.followsNode() {
		return nil
	}
	if named := c.rule(pod.spec).named; pod.only == "" && len(named) == 1 {
		return c.byName[named[0]]
	}
	return c.byName[pod.only]
}

// lose removes nodes until a rollback, and returns the pods that take the place of theirs.
func (c *Cluster) lose(nodes []*node) (displaced []*Pod) {
	for _, n := range nodes {
		if n.lost {
			continue
		}
		for _, pod := range slices.Clone(n.pods) {
			// A pod that is ending has been replaced already, except in a StatefulSet.
			if !pod.followsNode() && (!pod.terminating || pod.controller == kindStatefulSet) {
				displaced = append(displaced, pod.successor())
			}
			c.delete(pod)
		}
		c.remove(n)
	}
	return displaced
}
