package controller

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
	"k8s.io/utils/ptr"

	"kubesnap/analyze/internal/simulate/admission"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/internal/human"
)

// ReplicaMaker makes the pods that a workload's controller would.
type ReplicaMaker struct {
	*Workload
	// plain is a new replica, without the claims that a StatefulSet gives each of its own.
	plain *cluster.Pod
	// ownClaims are the templates of those claims.
	ownClaims []*corev1.PersistentVolumeClaim
}

// NewReplicaMaker takes the workload as it should become.
func NewReplicaMaker(w *Workload) (*ReplicaMaker, error) {
	m := &ReplicaMaker{Workload: w, plain: w.model.Replacement()}
	var err error
	if m.plain.Spec, err = w.resized(m.plain.Spec); err != nil {
		return nil, err
	}
	if w.Kind != cluster.KindStatefulSet {
		return m, nil
	}
	m.ownClaims = w.object.Spec.ClaimTemplates
	m.plain.Claims = slices.DeleteFunc(m.plain.Claims, func(name string) bool {
		template, own := strings.CutSuffix(name, "-"+w.model.Name)
		if own && len(w.object.Spec.Template) == 0 {
			// Without the StatefulSet, the model's claim stands in for the template.
			like := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: template}}
			if existing := m.cluster.Claim(w.Namespace, name); existing != nil {
				like.Spec = existing.Spec
				like.Spec.VolumeName = ""
			}
			m.ownClaims = append(m.ownClaims, like)
		}
		return own
	})
	return m, nil
}

func (m *ReplicaMaker) nameOf(replica int) string {
	return m.Name + "-" + strconv.Itoa(m.object.Spec.Ordinals.Start+replica)
}

// Make returns a new pod. In a StatefulSet its number decides its name and its
// claims, which may be left from an earlier pod.
func (m *ReplicaMaker) Make(replica int) *cluster.Pod {
	pod := *m.plain
	pod.Name = m.nameOf(replica)
	for _, template := range m.ownClaims {
		if name := template.Name + "-" + pod.Name; m.cluster.Claim(m.Namespace, name) != nil || m.runs(pod.Name) {
			pod.Claims = append(slices.Clip(pod.Claims), name)
		} else {
			pod.FreshClaims = append(slices.Clip(pod.FreshClaims), template)
		}
	}
	if m.Kind == cluster.KindStatefulSet && (m.cluster.SelectsLabel(appsv1.StatefulSetPodNameLabel) || m.cluster.SelectsLabel(appsv1.PodIndexLabel)) {
		pod.Labels = admission.WithDefaults(map[string]string{
			appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: strconv.Itoa(m.object.Spec.Ordinals.Start + replica),
		}, pod.Labels)
	}
	return &pod
}

func (m *ReplicaMaker) runs(name string) bool {
	return slices.ContainsFunc(m.pods, func(pod *cluster.Pod) bool { return pod.Name == name })
}

// Plan returns the replicas that stay, those that end and those that are created.
func (m *ReplicaMaker) Plan() (kept, ended, created []*cluster.Pod, err error) {
	replaced := len(m.Resizes) > 0
	switch m.Kind {
	case cluster.KindDaemonSet:
		for _, pod := range m.pods {
			next := pod.Replacement()
			if next.Spec, err = m.resized(pod.Spec); err != nil {
				return nil, nil, nil, err
			}
			created = append(created, next)
		}
		return nil, m.pods, created, nil
	case cluster.KindStatefulSet:
		byName := map[string]*cluster.Pod{}
		for _, pod := range m.pods {
			byName[pod.Name] = pod
		}
		for i := range m.Replicas {
			if pod := byName[m.nameOf(i)]; pod != nil && !replaced {
				kept = append(kept, pod)
				delete(byName, pod.Name)
			} else {
				created = append(created, m.Make(i))
			}
		}
		return kept, slices.Collect(maps.Values(byName)), created, nil
	}
	if !replaced {
		kept = m.pods[:min(len(m.pods), m.Replicas)]
	}
	for i := len(kept); i < m.Replicas; i++ {
		created = append(created, m.Make(i))
	}
	return kept, m.pods[len(kept):], created, nil
}

// resized returns a spec with the workload's new requests. A limit rises with
// its request where it must, and follows it if the two were equal.
func (w *Workload) resized(s *cluster.Spec) (*cluster.Spec, error) {
	if len(w.Resizes) == 0 {
		return s, nil
	}
	pod := s.AsPod()
	containers := admission.Containers(&pod.Spec)
	var names []string
	for _, container := range containers {
		names = append(names, container.Name)
	}
	for _, change := range w.Resizes {
		i := slices.Index(names, change.Container)
		if i < 0 {
			return nil, fmt.Errorf("%s has no container %s%s\nIt has %s.", w.Workload, change.Container, human.DidYouMean(change.Container, names), human.And(names))
		}
		resources := &containers[i].Resources
		for name, request := range change.Requests {
			if pod.Spec.Resources != nil && hasResource(pod.Spec.Resources.Requests, name) {
				return nil, fmt.Errorf("%s requests %s for the pod as a whole, so a container's request does not decide where it fits", w.Workload, name)
			}
			if limit, limited := resources.Limits[name]; limited && (limit.Cmp(request) < 0 || limit.Equal(resources.Requests[name])) {
				resources.Limits[name] = request
			}
		}
		resources.Requests = admission.WithDefaults(change.Requests, resources.Requests)
	}
	return cluster.NewSpec(pod), nil
}

func hasResource(list corev1.ResourceList, name corev1.ResourceName) bool {
	_, has := list[name]
	return has
}

// NeedsSurge reports whether a rollout must start a new pod before it may stop an old one.
func (w *Workload) NeedsSurge() bool {
	strategy := w.object.Spec.Strategy
	if w.Kind != cluster.KindDeployment || strategy.RollingUpdate == nil || len(w.pods) == 0 || !w.pods[len(w.pods)-1].Bound() || w.Replicas != len(w.pods) {
		return false
	}
	quarter := intstr.FromString("25%")
	unavailable, err := intstr.GetScaledValueFromIntOrPercent(new(ptr.Deref(strategy.RollingUpdate.MaxUnavailable, quarter)), w.Replicas, false)
	surge, surgeErr := intstr.GetScaledValueFromIntOrPercent(new(ptr.Deref(strategy.RollingUpdate.MaxSurge, quarter)), w.Replicas, true)
	return err == nil && surgeErr == nil && unavailable == 0 && surge > 0
}

// SharedDisk names a claim that all replicas mount, though only one node can.
func (m *ReplicaMaker) SharedDisk() string {
	for _, name := range m.plain.Claims {
		claim := m.cluster.Claim(m.Namespace, name)
		if claim != nil && slices.Equal(claim.Spec.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}) {
			return name
		}
	}
	return ""
}
