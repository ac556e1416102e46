package cluster

// NodeCouldHelp reports whether a pod that has no node is known to lack only a suitable one:
// no gate or claim holds it back, and nothing that could let it in was left unevaluated.
func (c *Cluster) NodeCouldHelp(pod *Pod) bool {
	p := c.newCycle(pod)
	p.choose(false)
	return !p.blocked.Refused() && !p.MayLiftRefusals()
}

// PlaceWithNewNode adds a node as AddNode does, and places the pod. If it still has no node, the new one is lost again.
func (c *Cluster) PlaceWithNewNode(pod *Pod, model Node, daemons []*Pod) bool {
	rollback := c.Checkpoint()
	if c.AddNode(model, daemons) == nil && c.PlaceOne(pod, false) {
		return true
	}
	rollback()
	c.remove(c.nodes[len(c.nodes)-1])
	return false
}
