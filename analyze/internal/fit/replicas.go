package fit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kubesnap/internal/human"
)

// replicaMaker makes the pods that a workload's controller would.
type replicaMaker struct {
	cluster *Cluster
	*workload
	// plain is a new replica, without the claims that a StatefulSet gives each of its own.
	plain *Pod
	// ownClaims are the templates of those claims.
	ownClaims []*corev1.PersistentVolumeClaim
}

func (c *Cluster) newReplicaMaker(w *workload) (*replicaMaker, error) {
	m := &replicaMaker{cluster: c, workload: w, plain: w.model.successor()}
	var err error
	if m.plain.spec, err = w.resized(m.plain.spec); err != nil {
		return nil, err
	}
	if w.Kind != kindStatefulSet {
		return m, nil
	}
	m.ownClaims = w.object.Spec.ClaimTemplates
	m.plain.claims = slices.DeleteFunc(m.plain.claims, func(name string) bool {
		template, own := strings.CutSuffix(name, "-"+w.model.Name)
		if own && len(w.object.Spec.Template) == 0 {
			// Without the StatefulSet, the model's claim stands in for the template.
			like := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: template}}
			if existing := c.storage.claims[claimKey{w.Namespace, name}]; existing != nil {
				like.Spec = existing.Spec
				like.Spec.VolumeName = ""
			}
			m.ownClaims = append(m.ownClaims, like)
		}
		return own
	})
	return m, nil
}

func (m *replicaMaker) nameOf(replica int) string {
	return m.Name + "-" + strconv.Itoa(m.object.Spec.Ordinals.Start+replica)
}

// make returns a new pod. In a StatefulSet its number decides its name and its
// claims, which may be left from an earlier pod.
func (m *replicaMaker) make(replica int) *Pod {
	pod := *m.plain
	pod.Name = m.nameOf(replica)
	for _, template := range m.ownClaims {
		if name := template.Name + "-" + pod.Name; m.cluster.storage.claims[claimKey{m.Namespace, name}] != nil || m.runs(pod.Name) {
			pod.claims = append(slices.Clip(pod.claims), name)
		} else {
			pod.freshClaims = append(slices.Clip(pod.freshClaims), template)
		}
	}
	if m.Kind == kindStatefulSet && (m.cluster.index.selected[appsv1.StatefulSetPodNameLabel] || m.cluster.index.selected[appsv1.PodIndexLabel]) {
		pod.labels = withDefaults(map[string]string{
			appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: strconv.Itoa(m.object.Spec.Ordinals.Start + replica),
		}, pod.labels)
	}
	return &pod
}

func (m *replicaMaker) runs(name string) bool {
	return slices.ContainsFunc(m.pods, func(pod *Pod) bool { return pod.Name == name })
}

// plan returns the replicas that stay, those that end and those that are created.
func (m *replicaMaker) plan() (kept, ended, created []*Pod, err error) {
	replaced := len(m.resizes) > 0
	switch m.Kind {
	case kindDaemonSet:
		for _, pod := range m.pods {
			next := pod.successor()
			if next.spec, err = m.resized(pod.spec); err != nil {
				return nil, nil, nil, err
			}
			created = append(created, next)
		}
		return nil, m.pods, created, nil
	case kindStatefulSet:
		byName := map[string]*Pod{}
		for _, pod := range m.pods {
			byName[pod.Name] = pod
		}
		for i := range m.replicas {
			if pod := byName[m.nameOf(i)]; pod != nil && !replaced {
				kept = append(kept, pod)
				delete(byName, pod.Name)
			} else {
				created = append(created, m.make(i))
			}
		}
		return kept, slices.Collect(maps.Values(byName)), created, nil
	}
	if !replaced {
		kept = m.pods[:min(len(m.pods), m.replicas)]
	}
	for i := len(kept); i < m.replicas; i++ {
		created = append(created, m.make(i))
	}
	return kept, m.pods[len(kept):], created, nil
}

// resized returns a spec with the workload's new requests. A limit rises with
// its request where it must, and follows it if the two were equal.
func (w *workload) resized(s *spec) (*spec, error) {
	if len(w.resizes) == 0 {
		return s, nil
	}
	pod := s.asPod()
	containers := containersOf(&pod.Spec)
	var names []string
	for _, container := range containers {
		names = append(names, container.Name)
	}
	for _, change := range w.resizes {
		i := slices.Index(names, change.container)
		if i < 0 {
			return nil, fmt.Errorf("%s has no container %s%s\nIt has %s.", change.Ref, change.container, human.DidYouMean(change.container, names), And(names))
		}
		resources := &containers[i].Resources
		for name, request := range change.requests {
			if pod.Spec.Resources != nil && hasResource(pod.Spec.Resources.Requests, name) {
				return nil, fmt.Errorf("%s requests %s for the pod as a whole, so a container's request does not decide where it fits", change.Ref, name)
			}
			if limit, limited := resources.Limits[name]; limited && (limit.Cmp(request) < 0 || limit.Equal(resources.Requests[name])) {
				resources.Limits[name] = request
			}
		}
		resources.Requests = withDefaults(change.requests, resources.Requests)
	}
	return newSpec(pod), nil
}

func hasResource(list corev1.ResourceList, name corev1.ResourceName) bool {
	_, has := list[name]
	return has
}

// needsSurge reports whether a rollout must start a new pod before it may stop an old one.
func (w *workload) needsSurge() bool {
	strategy := w.object.Spec.Strategy
	if w.Kind != kindDeployment || strategy.RollingUpdate == nil || len(w.pods) == 0 || w.pods[len(w.pods)-1].on == nil || w.replicas != len(w.pods) {
		return false
	}
	quarter := intstr.FromString("25%")
	unavailable, err := intstr.GetScaledValueFromIntOrPercent(new(valueOr(strategy.RollingUpdate.MaxUnavailable, quarter)), w.replicas, false)
	surge, surgeErr := intstr.GetScaledValueFromIntOrPercent(new(valueOr(strategy.RollingUpdate.MaxSurge, quarter)), w.replicas, true)
	return err == nil && surgeErr == nil && unavailable == 0 && surge > 0
}

// sharedDisk names a claim that all replicas mount, though only one node can.
func (m *replicaMaker) sharedDisk() string {
	for _, name := range m.plain.claims {
		claim := m.cluster.storage.claims[claimKey{m.Namespace, name}]
		if claim != nil && slices.Equal(claim.Spec.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}) {
			return name
		}
	}
	return ""
}
