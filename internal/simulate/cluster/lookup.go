package cluster

import (
	"cmp"
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"
)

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

// PodsOn returns the pods that are on a node now.
func (c *Cluster) PodsOn(node string) []*Pod { return slices.Clone(c.byName[node].pods) }

// Node returns the node of that name, lost or not.
func (c *Cluster) Node(name string) Node { return c.byName[name].Node }

// Admits reports whether a pod's selector, node affinity and tolerations let it onto a node.
func (c *Cluster) Admits(node *corev1.Node, pod *Pod) bool {
	return !c.rule(pod.Spec).judge(node).Refused()
}
