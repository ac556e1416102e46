package sizing

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/simulate/autoscaler"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
)

// Mix is the instance types that a NodePool should allow. Karpenter packs pods with no regard to price, so
// an owner cannot order the nodes of a plan from it, but only narrow its choice.
type Mix struct {
	Types []string
	// Monthly is what the cluster costs once Karpenter has replaced the pool's other nodes, and Otherwise what it costs without the advice.
	Monthly, Otherwise float64
}

// adviseMixes asks Karpenter what it would buy with only the types of a plan, with all of them or with those that it spends most on.
func (s *search) adviseMixes(ctx context.Context, plan *Plan) error {
	otherwise := 0.0
	for i, p := range s.pools {
		types := s.typesBySpending(p)
		if p.scaling.By != autoscaler.Karpenter || len(types) == 0 || len(plan.Pools[i].Add) == 0 {
			continue
		}
		if otherwise == 0 {
			var err error
			if otherwise, _, err = s.costWithAutoscalers(ctx, s.input, nil); err != nil {
				return err
			}
		}
		for _, count := range slices.Compact([]int{len(types), min(3, len(types)), min(2, len(types)), 1}) {
			allowed := slices.Sorted(slices.Values(types[:count]))
			monthly, works, err := s.costAllowing(ctx, p, allowed)
			if err != nil {
				return err
			}
			// More types give Karpenter more to fall back on, so fewer must be worth it.
			if best := cmp.Or(plan.Pools[i].Mix, &Mix{Monthly: otherwise}); works && best.Monthly-monthly > worthExchanging*s.costOf(p.nodesWith(s.best.selection)) {
				plan.Pools[i].Mix = &Mix{allowed, monthly, otherwise}
			}
		}
	}
	return nil
}

// typesBySpending returns those of a pool's planned nodes, or nil if one has no listed price.
func (s *search) typesBySpending(p *pool) []string {
	spending := map[string]float64{}
	for _, node := range p.nodesWith(s.best.selection) {
		price := s.priceOf(node)
		if !price.listed {
			return nil
		}
		spending[node.InstanceType] += price.monthly
	}
	return slices.SortedFunc(maps.Keys(spending), func(a, b string) int { return cmp.Or(cmp.Compare(spending[b], spending[a]), cmp.Compare(a, b)) })
}

func (s *search) costOf(nodes []cluster.Node) (monthly float64) {
	for _, node := range nodes {
		monthly += s.exactPrice(node)
	}
	return monthly
}

// costAllowing narrows a NodePool to some types. Karpenter then finds that its other nodes have drifted, and replaces those that it may.
func (s *search) costAllowing(ctx context.Context, p *pool, types []string) (monthly float64, works bool, err error) {
	in := s.input
	in.NodePools = slices.Clone(in.NodePools)
	for i, object := range in.NodePools {
		if object.Name == p.name {
			in.NodePools[i] = new(*object)
			spec := &in.NodePools[i].Spec.Template.Spec
			spec.Requirements = append(slices.Clip(spec.Requirements), cluster.PoolRequirement{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: types})
		}
	}
	var drifted []scenario.NodeGroup
	for _, node := range p.candidates {
		if !slices.Contains(types, node.kind.instanceType) {
			drifted = append(drifted, scenario.NodeGroup{By: scenario.ByNode, Name: node.name})
		}
	}
	return s.costWithAutoscalers(ctx, in, drifted)
}

// costWithAutoscalers makes the request's changes without some nodes, and leaves the rest to the autoscalers.
func (s *search) costWithAutoscalers(ctx context.Context, in cluster.Input, gone []scenario.NodeGroup) (monthly float64, works bool, err error) {
	changes := s.Changes.Clone()
	changes.Lose, changes.LoseEach, changes.MostTrials = append(changes.Lose, gone...), "", 4
	changes.Counts = func(pod *cluster.Pod, _ bool) bool { return !s.isHopeless(pod) }
	o, err := scenario.Simulate(ctx, in, changes)
	if err != nil {
		return 0, false, err
	}
	return s.costOf(o.Remaining()), o.Certain(), nil
}
