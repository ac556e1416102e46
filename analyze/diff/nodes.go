package diff

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze/change"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/value"
)

type node struct {
	Side, Name, UID, Pool, ComputeClass, KubeletVersion string
	ComputeClassPriority                                measure.Amount
	IsSpot, IsReady, IsCordoned                         bool
	CPU, Mem, GPU                                       measure.Amount
	Accelerators                                        devices
	Labels                                              map[string]string
	Taints                                              []string
}

func (r *Report) compareNodes(ctx context.Context, e *engine.Engine, p Plan) error {
	rows, err := engine.Select[node](ctx, e, p.statement("diff_nodes"))
	if err != nil {
		return err
	}
	var added []*node
	lostOfClass := map[string][]*node{}
	pairs(rows, func(n *node) (identity, string) { return identity{Name: n.Name}, n.Side }, func(was, now *node) {
		switch {
		case was == nil && snapshot.Listed(p.from, snapshot.NodeKind):
			added = append(added, now)
		case now == nil && snapshot.Listed(p.to, snapshot.NodeKind):
			lostOfClass[was.ComputeClass] = append(lostOfClass[was.ComputeClass], was)
			c := nodeChange(Removed, was, &node{})
			c.addOrigin(was)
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
		Type: what, Kind: snapshot.NodeKind.Name, Name: cmp.Or(was.Name, now.Name),
		CPU: measure.CPU.Exact(now.CPU - was.CPU), Memory: now.Mem - was.Mem, GPU: now.GPU - was.GPU,
		Accelerators: deviceDeltas(was.Accelerators, now.Accelerators),
	}
}

func (c *Change) addOrigin(n *node) {
	if n.Pool != "" {
		c.add(Detail{Kind: InPool, Name: n.Pool})
	}
	c.addIf(n.IsSpot, Spot)
}

func otherPriority(a, b *node) bool {
	return cmp.Compare(a.ComputeClassPriority, b.ComputeClassPriority) != 0
}

func classChoice(was, now *node) Detail {
	detail := Detail{Kind: ClassChoice, Name: now.ComputeClass, Was: was.ComputeClassPriority, Now: now.ComputeClassPriority}
	if was.IsSpot != now.IsSpot {
		capacityType := map[bool]*string{true: new("spot"), false: new("on-demand")}
		detail.Field = change.Field{Before: capacityType[was.IsSpot], After: capacityType[now.IsSpot]}
	}
	return detail
}

// addedNode tells of a fallback if the lost nodes of its class were all of another priority.
func addedNode(now *node, lost []*node) Change {
	c := nodeChange(Added, &node{}, now)
	if now.ComputeClass != "" && len(lost) > 0 && otherPriority(lost[0], now) &&
		!slices.ContainsFunc(lost, func(n *node) bool { return otherPriority(n, lost[0]) || n.IsSpot != lost[0].IsSpot }) {
		c.add(classChoice(lost[0], now))
	} else {
		c.addOrigin(now)
	}
	c.addIf(!now.IsReady, NotReady)
	c.addIf(now.IsCordoned, Cordoned)
	return c
}

func changedNode(was, now *node) Change {
	c := nodeChange(Changed, was, now)
	c.addIf(was.UID != now.UID, Replaced)
	c.addIf(!was.IsCordoned && now.IsCordoned, Cordoned)
	c.addIf(was.IsCordoned && !now.IsCordoned, Uncordoned)
	c.addIf(!was.IsReady && now.IsReady, ReadyAgain)
	c.addIf(was.IsReady && !now.IsReady, NotReady)
	for _, taint := range without(now.Taints, was.Taints) {
		c.add(Detail{Kind: Tainted, Name: taint})
	}
	for _, taint := range without(was.Taints, now.Taints) {
		c.add(Detail{Kind: Untainted, Name: taint})
	}
	c.compareAmounts(Allocatable, measure.CPU, was.CPU, now.CPU)
	c.compareAmounts(Allocatable, measure.Memory, was.Mem, now.Mem)
	c.compareDevices(Allocatable, was.Accelerators, now.Accelerators)
	if otherPriority(was, now) {
		c.add(classChoice(was, now))
	}
	c.compareTexts(Kubelet, was.KubeletVersion, now.KubeletVersion)
	for _, label := range change.Fields("", value.JSON(was.Labels), value.JSON(now.Labels)) {
		c.add(Detail{Kind: Label, Field: label})
	}
	return c
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(some, item) })
}
