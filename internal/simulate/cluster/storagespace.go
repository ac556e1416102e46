package cluster

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"kubesnap/internal/simulate/fact"
)

// space is what a CSI driver has left for new volumes of a class, on some nodes.
type space struct {
	nodes labels.Selector
	// left is unknown, and so not used up, if only largest is published.
	left    *int64
	largest int64
}

func (s *storage) readSpaces(input Input) {
	s.tracked, s.spaces = map[string]bool{}, map[string][]*space{}
	for _, driver := range input.CSIDrivers {
		s.tracked[driver.Name] = ptr.Deref(driver.Spec.StorageCapacity, false)
	}
	for _, object := range input.Capacities {
		each := &space{nodes: selectorOf(object.NodeTopology)}
		if object.Capacity != nil {
			each.left, each.largest = new(object.Capacity.Value()), object.Capacity.Value()
		}
		if object.MaximumVolumeSize != nil {
			each.largest = object.MaximumVolumeSize.Value()
		}
		s.spaces[object.StorageClassName] = append(s.spaces[object.StorageClassName], each)
	}
}

// prepareSpace takes a claim for which a volume may be provisioned.
func (p *cycle) prepareSpace(m *mount) {
	missing, tracked := p.cluster.Input.Missing, p.cluster.storage.tracked[m.class.Provisioner]
	switch {
	case tracked && missing[kindCapacity]:
		p.CannotEvaluate(fact.CapacityUnknown.Of())
	case tracked:
		m.needsSpace = true
	case missing[kindCSIDriver]:
		p.Note(fact.StorageAssumed.Of(m.claim.class), fact.CapacityAssumed.Of())
	default:
		p.Note(fact.StorageAssumed.Of(m.claim.class))
	}
}

func (p *cycle) spaceFor(m *mount, n *node) *space {
	size := m.Spec.Resources.Requests.Storage().Value()
	for _, each := range p.cluster.storage.spaces[m.claim.class] {
		if size <= min(each.largest, ptr.Deref(each.left, size)) && each.nodes.Matches(labels.Set(n.Labels)) {
			return each
		}
	}
	return nil
}

// takeSpace does what the driver would soon report, until a rollback.
func (p *cycle) takeSpace(m *mount, n *node) {
	if each, size := p.spaceFor(m, n), m.Spec.Resources.Requests.Storage().Value(); each != nil && each.left != nil {
		*each.left -= size
		p.cluster.OnRollback(func() { *each.left += size })
	}
}
