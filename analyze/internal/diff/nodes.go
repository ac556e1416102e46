package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
)

type node struct {
	Side, Name, UID, Pool, ComputeClass, KubeletVersion string
	ComputeClassPriority                                *int
	IsSpot, IsReady, IsCordoned                         bool
	CPU, Mem, GPU                                       measure.Amount
	Labels                                              map[string]string
	Taints                                              []string
}

func (r *Report) compareNodes(ctx context.Context, e *engine.Engine, p Plan) error {
	rows, err := measure.Select[node](ctx, e, p.statement("diff_nodes"))
	if err != nil {
		return err
	}
	var added []*node
	lostOfClass := map[string][]*node{}
	pairs(rows, func(n *node) (identity, string) { return identity{Name: n.Name}, n.Side }, func(was, now *node) {
		switch {
		case was == nil && measure.Whole(p.from, measure.NodeKind):
			added = append(added, now)
		case now == nil && measure.Whole(p.to, measure.NodeKind):
			lostOfClass[was.ComputeClass] = append(lostOfClass[was.ComputeClass], was)
			c := nodeChange(Removed, was, &node{})
			c.Details = was.origin()
			r.Nodes = append(r.Nodes, c)
		case was != nil && now != nil:
			if c := changedNode(was, now); len(c.Details) > 0 {
				r.Nodes = append(r.Nodes, c)
			}
		}
	})
	for _, now := range added {
		r.Nodes = append(r.Nodes, addedNode(now, lostOfClass[now.ComputeClass]))
	}
	order := []Type{Removed, Added, Changed}
	slices.SortStableFunc(r.Nodes, func(a, b Change) int { return slices.Index(order, a.Type) - slices.Index(order, b.Type) })
	return nil
}

func nodeChange(what Type, was, now *node) Change {
	return Change{
		Type: what, Kind: measure.NodeKind.Name, Name: cmp.Or(was.Name, now.Name),
		CPU: measure.CPU.Exact(now.CPU - was.CPU), Memory: now.Mem - was.Mem, GPU: now.GPU - was.GPU,
	}
}

func (n *node) origin() []string {
	var details []string
	if n.Pool != "" {
		details = append(details, "pool "+n.Pool)
	}
	if n.IsSpot {
		details = append(details, "spot")
	}
	return details
}

func (n *node) market() string { return choose(n.IsSpot, "spot", "on-demand") }

func (n *node) priority() string {
	if n.ComputeClassPriority == nil {
		return "none"
	}
	return fmt.Sprint(*n.ComputeClassPriority)
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// addedNode tells of a fallback if the lost nodes of its class were all of another priority.
func addedNode(now *node, lost []*node) Change {
	c := nodeChange(Added, &node{}, now)
	c.Details = now.origin()
	if now.ComputeClass != "" && len(lost) > 0 {
		was := lost[0]
		alike := !slices.ContainsFunc(lost, func(n *node) bool { return n.priority() != was.priority() || n.IsSpot != was.IsSpot })
		if alike && was.priority() != now.priority() {
			c.Details = []string{"class " + now.ComputeClass, "priority " + was.priority() + " -> " + now.priority()}
			if was.IsSpot != now.IsSpot {
				c.Details[1] += ": " + was.market() + " -> " + now.market()
			}
		}
	}
	if !now.IsReady {
		c.say("not ready")
	}
	if now.IsCordoned {
		c.say("cordoned")
	}
	return c
}

func changedNode(was, now *node) Change {
	c := nodeChange(Changed, was, now)
	if was.UID != now.UID {
		c.say("replaced under the same name")
	}
	if was.IsCordoned != now.IsCordoned {
		c.say("%s", choose(now.IsCordoned, "cordoned", "uncordoned"))
	}
	if was.IsReady != now.IsReady {
		c.say("%s", choose(now.IsReady, "ready again", "not ready"))
	}
	for _, taint := range without(now.Taints, was.Taints) {
		c.say("tainted %s", taint)
	}
	for _, taint := range without(was.Taints, now.Taints) {
		c.say("untainted %s", taint)
	}
	c.moved("CPU", measure.CPU.Format(was.CPU), measure.CPU.Format(now.CPU))
	c.moved("memory", measure.Memory.Format(was.Mem), measure.Memory.Format(now.Mem))
	c.moved("GPU", measure.GPU.Format(was.GPU), measure.GPU.Format(now.GPU))
	c.moved("priority", was.priority(), now.priority())
	c.moved("kubelet", was.KubeletVersion, now.KubeletVersion)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(was.Labels)), maps.Keys(now.Labels))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		before, had := was.Labels[key]
		after, has := now.Labels[key]
		c.moved("label "+key, choose(had, before, "(unset)"), choose(has, after, "(unset)"))
	}
	return c
}

func (c *Change) moved(what, before, after string) {
	if before != after {
		c.say("%s %s -> %s", what, before, after)
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(some, item) })
}
