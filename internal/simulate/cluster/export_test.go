package cluster

var (
	ParseMessage = parseMessage
	ReasonKeys   = reasonKeys
)

// AnswersTo returns the nodes that admit a pod, and the reasons of the others.
func (c *Cluster) AnswersTo(pod *Pod) (admitting []string, counts map[string]int) {
	p := c.newCycle(pod)
	if p.blocked.Refused() {
		return nil, p.explain([]*Pod{pod}).Reasons
	}
	for _, position := range p.search {
		if p.admits(position) {
			admitting = append(admitting, c.nodes[position].Name)
		}
	}
	groups, _, _ := p.poll()
	return admitting, p.countReasons(groups)
}
