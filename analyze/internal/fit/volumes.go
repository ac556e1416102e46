package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// mount is a claim of the pod being placed.
type mount struct {
	*claim
	// fresh marks a claim that each replica gets anew, so that no choice sticks to it.
	fresh bool
	// class and candidates say what could serve a claim without a volume.
	class      *storagev1.StorageClass
	candidates []*volume

	// The rest is settled by locate, whenever the claim gets a volume.
	reach                       *reach
	elsewhere, outOfZone, inUse refusal
	unserved                    refusal
}

func (p *probe) prepareVolumes() {
	store, missing := &p.cluster.storage, p.cluster.input.Missing
	for _, name := range p.pod.claims {
		c := store.claims[claimKey{p.pod.Namespace, name}]
		switch {
		case c == nil && missing[kindClaim]:
			p.doubt("volumes: " + absent(kindClaim))
		case c == nil:
			p.block(claimUnusable, "volume claim "+name+" does not exist")
		case c.DeletionTimestamp != nil:
			p.block(claimUnusable, "volume claim "+name+" is being deleted")
		case c.Status.Phase == corev1.ClaimLost:
			p.block(claimUnusable, "volume claim "+name+" has lost its volume")
		case c.bound() && c.volume == nil && !missing[kindVolume]:
			p.block(volumeGone, "volume claim "+name+" is bound to volume "+c.Spec.VolumeName+", which does not exist")
		case c.bound():
			if c.volume == nil {
				p.doubt("where volumes are: " + absent(kindVolume))
			}
			p.addMount(&mount{claim: c})
		default:
			p.prepareUnbound(&mount{claim: c}, "volume claim "+name)
		}
	}
	for _, template := range p.pod.freshClaims {
		p.prepareUnbound(&mount{claim: &claim{PersistentVolumeClaim: template, class: classOf(template, store.defaultClass)}, fresh: true}, "its new volume claim")
	}
	// The scheduler serves the smallest claim first.
	slices.SortStableFunc(p.mounts, func(a, b *mount) int {
		return a.Spec.Resources.Requests.Storage().Cmp(*b.Spec.Resources.Requests.Storage())
	})
}

func (p *probe) prepareUnbound(m *mount, name string) {
	store, missing := &p.cluster.storage, p.cluster.input.Missing
	m.class = store.classes[m.claim.class]
	waits := m.class != nil && valueOr(m.class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
	switch {
	case waits && m.Spec.VolumeName == "":
		m.candidates = store.candidates(m.claim)
		m.unserved = refusal{reason: noVolume, detail: "class " + m.claim.class + " has no volume here for " + name}
		if m.class.Provisioner != noProvisioner {
			p.note("Class " + m.claim.class + " is taken to have the space for new volumes.")
		} else if missing[kindVolume] {
			p.doubt("free volumes: " + absent(kindVolume))
			return
		}
		p.addMount(m)
	case m.class == nil && missing[kindStorageClass] && (m.claim.class != "" || m.fresh):
		p.doubt("unbound volume claims: " + absent(kindStorageClass))
	case m.fresh && ((m.class != nil && m.class.Provisioner != noProvisioner) || missing[kindVolume] || len(store.candidates(m.claim)) > 0):
		p.doubt("where new volumes will be: their claims are bound before a node is chosen")
	case m.class == nil && m.claim.class != "":
		p.block(claimUnbound, name+" is unbound, and its storage class "+m.claim.class+" does not exist")
	default:
		p.block(claimUnbound, name+" is unbound")
	}
}

func (p *probe) addMount(m *mount) {
	if slices.Contains(m.Spec.AccessModes, corev1.ReadWriteOncePod) {
		m.inUse = refusal{reason: claimInUse, detail: "another pod uses the ReadWriteOncePod claim " + m.Name}
	}
	p.locate(m)
	if m.reach != nil && !p.unnamed.refused() && len(m.reach.positions) < len(p.search) {
		p.search = m.reach.positions
	}
	p.mounts = append(p.mounts, m)
}

func (p *probe) locate(m *mount) {
	if m.volume == nil {
		return
	}
	m.outOfZone = refusal{reason: wrongVolumeZone, detail: "the volume of claim " + m.Name + " is in another zone"}
	if m.reach = p.cluster.reachOf(m.volume); m.reach != nil {
		m.elsewhere = refusal{reason: volumeElsewhere, detail: "the volume of claim " + m.Name + " needs " + m.reach.text}
	}
}

func (m *mount) settled() bool { return m.volume != nil || m.bound() }

func (p *probe) checkVolumes(n *node) refusal {
	if r := checkDisks(p.pod.spec.disks, n); r.refused() {
		return r
	}
	for _, m := range p.mounts {
		if m.inUse.refused() && m.users > 0 {
			return m.inUse
		}
	}
	if r := p.checkAttachLimits(n); r.refused() {
		return r
	}
	_, unserved := p.chooseVolumes(n)
	for _, m := range p.mounts {
		if !m.reach.matches(n) {
			r := m.elsewhere
			if unserved.refused() {
				r.reason = volumeElsewhereAndNoVolume
			}
			return r
		}
	}
	if unserved.refused() {
		return unserved
	}
	for _, m := range p.mounts {
		if m.volume != nil && !m.volume.inZone(n) {
			return m.outOfZone
		}
	}
	return refusal{}
}

// chooseVolumes returns a volume for each claim that needs one, in order: nil
// where one would be provisioned.
func (p *probe) chooseVolumes(n *node) ([]*volume, refusal) {
	var chosen []*volume
	for _, m := range p.mounts {
		if m.settled() {
			continue
		}
		if m.node != "" && m.node != n.Name {
			return nil, m.unserved
		}
		i := slices.IndexFunc(m.candidates, func(v *volume) bool {
			return m.node == "" && !v.taken && p.cluster.reachOf(v).matches(n) && !slices.Contains(chosen, v)
		})
		switch {
		case i >= 0:
			chosen = append(chosen, m.candidates[i])
		case canProvision(m.class, n):
			chosen = append(chosen, nil)
		default:
			return nil, m.unserved
		}
	}
	return chosen, refusal{}
}

// takeVolumes settles the pod's claims on a node that admits it, until a rollback.
func (p *probe) takeVolumes(n *node) {
	chosen, _ := p.chooseVolumes(n)
	for _, m := range p.mounts {
		if m.settled() {
			continue
		}
		v, before := chosen[0], m.node
		chosen = chosen[1:]
		if v != nil {
			v.taken = true
		}
		if !m.fresh {
			m.volume, m.node = v, n.Name
			p.locate(m)
		}
		p.cluster.undo = append(p.cluster.undo, func() {
			m.volume, m.node, m.reach = nil, before, nil
			if v != nil {
				v.taken = false
			}
		})
	}
}
