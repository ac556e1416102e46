package cluster

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// volumeAffinity is the nodes that a volume's affinity allows. Nil is all of them.
type volumeAffinity struct {
	required  *corev1.NodeSelector
	positions []int32
	// allowed has a bit for each of them.
	allowed big.Int
}

func (c *Cluster) affinityOf(v *volume) *volumeAffinity {
	if v.Spec.NodeAffinity == nil || v.Spec.NodeAffinity.Required == nil {
		return nil
	}
	required := v.Spec.NodeAffinity.Required
	migrated := v.Spec.CSI == nil && driverOf(v) != ""
	if v.affinityKey == "" {
		v.affinityKey = fmt.Sprint(migrated, required.NodeSelectorTerms)
	}
	r := c.volumeAffinities[v.affinityKey]
	if r != nil {
		return r
	}
	r = &volumeAffinity{required: required}
	if migrated {
		required = withCurrentLabels(required)
	}
	selector := nodeaffinity.NewLazyErrorNodeSelector(required)
	// The scheduler shows a volume's affinity the node's labels, and not its name.
	var labelled corev1.Node
	for _, position := range c.mayMatch(required) {
		labelled.Labels = c.nodes[position].Labels
		if matches, _ := selector.Match(&labelled); matches {
			r.positions = append(r.positions, position)
			r.allowed.SetBit(&r.allowed, int(position), 1)
		}
	}
	c.volumeAffinities[v.affinityKey] = r
	return r
}

// mayMatch narrows the nodes to try, because each local volume has an affinity of its own.
func (c *Cluster) mayMatch(selector *corev1.NodeSelector) []int32 {
	if len(selector.NodeSelectorTerms) != 1 {
		return c.positions
	}
	for _, r := range selector.NodeSelectorTerms[0].MatchExpressions {
		if r.Operator != corev1.NodeSelectorOpIn || len(r.Values) != 1 {
			continue
		}
		if c.byLabel == nil {
			c.byLabel = map[label][]int32{}
			for _, n := range c.nodes {
				for key, value := range n.Labels {
					c.byLabel[label{key, value}] = append(c.byLabel[label{key, value}], int32(n.position))
				}
			}
		}
		return c.byLabel[label{r.Key, r.Values[0]}]
	}
	return c.positions
}

func (r *volumeAffinity) matches(n *node) bool {
	return r == nil || r.allowed.Bit(n.position) == 1
}

// withCurrentLabels also accepts today's names for the zone and region labels,
// as the scheduler does when it translates an in-tree volume to CSI.
func withCurrentLabels(selector *corev1.NodeSelector) *corev1.NodeSelector {
	both := selector.DeepCopy()
	for _, term := range both.NodeSelectorTerms {
		for i, r := range term.MatchExpressions {
			term.MatchExpressions[i].Key = cmp.Or(zoneLabels[r.Key], r.Key)
		}
	}
	both.NodeSelectorTerms = append(both.NodeSelectorTerms, selector.NodeSelectorTerms...)
	return both
}

// zoneLabels has today's name for each label that gives a zone or a region.
var zoneLabels = map[string]string{
	corev1.LabelFailureDomainBetaZone: corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	corev1.LabelTopologyZone: corev1.LabelTopologyZone, corev1.LabelTopologyRegion: corev1.LabelTopologyRegion,
}

// inZone checks the labels that told a volume's place before node affinity did. A node that has none of them is in every zone.
func (v *volume) inZone(n *node) bool {
	if len(v.Labels) == 0 {
		return true
	}
	labelled, matches := false, true
	for key, current := range zoneLabels {
		value, has := n.Labels[key]
		if !has {
			value = n.Labels[current]
		}
		labelled = labelled || has
		matches = matches && (v.Labels[key] == "" || slices.Contains(strings.Split(v.Labels[key], "__"), value))
	}
	return matches || !labelled
}
