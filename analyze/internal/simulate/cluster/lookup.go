package cluster

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
)

// Nodes returns the nodes that are not lost.
func (c *Cluster) Nodes() (nodes []Node) {
	for _, n := range c.liveNodes() {
		nodes = append(nodes, n.Node)
	}
	return nodes
}

// PodsIn returns a namespace's unfinished pods, and those that a simulation has made or ended.
func (c *Cluster) PodsIn(namespace string) []*Pod { return c.index.namespace(namespace).pods }

// Claim returns a volume claim, or nil.
func (c *Cluster) Claim(namespace, name string) *corev1.PersistentVolumeClaim {
	return cmp.Or(c.storage.claims[claimKey{namespace, name}], &claim{}).PersistentVolumeClaim
}

// DefaultStorageClass returns the class of a claim that names none, or "".
func (c *Cluster) DefaultStorageClass() string { return c.storage.defaultClass }

// SelectsLabel reports whether some pod's affinity or spread looks at a label.
func (c *Cluster) SelectsLabel(key string) bool { return c.index.selected[key] }
