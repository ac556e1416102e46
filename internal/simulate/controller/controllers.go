// Package controller makes and ends pods as the controllers of workloads would.
package controller

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/simulate/admission"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
)

// Controllers stands for all those of a cluster, with the admission of their pods.
type Controllers struct {
	// Lost names the nodes that are about to be lost.
	Lost map[string]bool

	cluster   *cluster.Cluster
	caveats   *fact.Caveats
	objects   map[cluster.Workload]*cluster.Controller
	decoded   map[cluster.Workload]*object
	admitters map[string]*admission.Admitter
	// pods has those of each owner, ended ones included, for the namespaces in indexed.
	pods    map[cluster.Workload][]*cluster.Pod
	indexed map[string]bool
	// replicaSets are keyed by their Deployment.
	replicaSets map[cluster.Workload][]cluster.Workload
	// models has what each owner would create now, or nil if it has no template.
	models map[cluster.Workload]*cluster.Pod
	// samples are keyed by their namespace, and sidecars by their name.
	samples      map[string][]*sample
	sidecars     map[string]*sidecar
	statefulSets map[cluster.Workload]*statefulSet
	jobs         map[cluster.Workload]jobRun
}

// New takes caveats that last as long as the simulation.
func New(c *cluster.Cluster, caveats *fact.Caveats) *Controllers {
	cs := &Controllers{
		Lost: map[string]bool{}, cluster: c, caveats: caveats, objects: map[cluster.Workload]*cluster.Controller{}, decoded: map[cluster.Workload]*object{},
		admitters: map[string]*admission.Admitter{}, pods: map[cluster.Workload][]*cluster.Pod{}, indexed: map[string]bool{},
		replicaSets: map[cluster.Workload][]cluster.Workload{}, models: map[cluster.Workload]*cluster.Pod{}, samples: map[string][]*sample{},
		statefulSets: map[cluster.Workload]*statefulSet{}, jobs: map[cluster.Workload]jobRun{},
	}
	for _, controller := range c.Input.Controllers {
		cs.objects[controller.Workload] = controller
		if at := strings.LastIndexByte(controller.Name, '-'); controller.Kind == cluster.KindReplicaSet && at > 0 && controller.Object != nil {
			deployment := cluster.Workload{Kind: cluster.KindDeployment, Namespace: controller.Namespace, Name: controller.Name[:at]}
			cs.replicaSets[deployment] = append(cs.replicaSets[deployment], controller.Workload)
		}
	}
	return cs
}

// Admitter returns that of a namespace.
func (cs *Controllers) Admitter(namespace string) *admission.Admitter {
	if cs.admitters[namespace] == nil {
		cs.admitters[namespace] = admission.New(cs.cluster, namespace, cs.caveats)
	}
	return cs.admitters[namespace]
}

// Exists reports whether the snapshot has a workload's own object.
func (cs *Controllers) Exists(w cluster.Workload) bool { return cs.objects[w] != nil }

// object is empty for a workload that the snapshot knows only by its pods.
func (cs *Controllers) object(w cluster.Workload) (*object, error) {
	if cs.decoded[w] == nil {
		decoded := &object{}
		if stored := cs.objects[w]; stored != nil && stored.Object != nil {
			var err error
			if decoded, err = decodeObject(stored); err != nil {
				return nil, err
			}
		}
		cs.decoded[w] = decoded
	}
	return cs.decoded[w], nil
}

func (cs *Controllers) podsOf(w cluster.Workload) []*cluster.Pod {
	if !cs.indexed[w.Namespace] {
		cs.indexed[w.Namespace] = true
		for _, pod := range cs.cluster.PodsIn(w.Namespace) {
			owners := pod.Owners()
			for i, owner := range owners {
				if i > 0 && owner.Name != "" && !slices.Contains(owners[:i], owner) {
					cs.pods[owner] = append(cs.pods[owner], pod)
				}
			}
		}
	}
	if w.Kind == cluster.KindPod { // An entry for each pod would be most of the index.
		if itself := cs.cluster.PodNamed(w.Namespace, w.Name); itself != nil {
			return slices.SortedStableFunc(slices.Values(append(slices.Clip(cs.pods[w]), itself)), cluster.ByPath)
		}
	}
	return cs.pods[w]
}

// replicasOf returns a workload's pods that have not ended: bound before pending, and older before newer.
func (cs *Controllers) replicasOf(w cluster.Workload) []*cluster.Pod {
	pods := slices.DeleteFunc(slices.Clone(cs.podsOf(w)), func(pod *cluster.Pod) bool { return pod.Terminating || pod.Deleted() })
	slices.SortStableFunc(pods, func(a, b *cluster.Pod) int {
		return cmp.Or(cluster.TrueFirst(a.Bound(), b.Bound()), cluster.TrueFirst(a.UID != "", b.UID != ""), cmp.Compare(a.Created, b.Created))
	})
	return pods
}

// End deletes a pod, and gives back what it took of its quotas.
func (cs *Controllers) End(pod *cluster.Pod) {
	cs.Admitter(pod.Namespace).Release(pod)
	cs.cluster.Delete(pod)
}

// Admit creates a pod, until a rollback, unless its Job has failed or the API server would refuse it.
func (cs *Controllers) Admit(pod *cluster.Pod) cluster.Refusal {
	if failed := cs.jobs[cluster.Workload{Kind: pod.Controller, Namespace: pod.Namespace, Name: pod.Owner}].failed; failed.Kind != 0 {
		return cluster.Refuse(cluster.Withheld, failed)
	}
	r := cs.Admitter(pod.Namespace).Admit(pod)
	if pod.Controller == cluster.KindStatefulSet && !r.Refused() {
		cs.join(pod)
	}
	if manager := managerOf(pod); !r.Refused() && cs.indexed[pod.Namespace] {
		before := cs.pods[manager]
		cs.pods[manager] = append(before, pod)
		cs.cluster.OnRollback(func() { cs.pods[manager] = before })
	}
	return r
}

// AdmitAll returns the pods that could be created, and a group for each workload's others.
func (cs *Controllers) AdmitAll(pods []*cluster.Pod) (admitted []*cluster.Pod, refused []cluster.Group) {
	places := map[*cluster.Spec]int{}
	for _, pod := range pods {
		if r := cs.Admit(pod); !r.Refused() {
			admitted = append(admitted, pod)
		} else if at, known := places[pod.Spec]; known && refused[at].Workload == pod.Workload {
			refused[at].Pods = append(refused[at].Pods, pod)
		} else {
			places[pod.Spec], refused = len(refused), append(refused, cs.cluster.RefusedGroup([]*cluster.Pod{pod}, r))
		}
	}
	return admitted, refused
}

// Evict ends a pod, and returns the one that its controller would ask for next, or nil.
// For a bare pod it returns a copy, although nothing would create that.
func (cs *Controllers) Evict(pod *cluster.Pod) *cluster.Pod {
	next := pod.Replacement()
	if pod.Controller == cluster.KindJob && !pod.Terminating {
		cs.disrupt(pod)
	}
	cs.End(pod)
	if pod.Controller == cluster.KindStatefulSet {
		cs.revise(next)
		return next
	}
	// Any other pod that is ending has been replaced already.
	if pod.Terminating {
		return nil
	}
	if pod.UID == "" || pod.IsDaemon() { // The first is new, and a daemon's template does not say which node it is for.
		return next
	}
	owners := pod.Owners()
	if _, known := cs.models[owners[1]]; !known {
		cs.models[owners[1]] = cs.modelFor(pod, owners[1:3])
	}
	if model := cs.models[owners[1]]; model != nil {
		next.Spec, next.Only = model.Spec, model.Only
	}
	return next
}

// modelFor uses the first of some owners that has a template. One that cannot be read is no worse than none.
func (cs *Controllers) modelFor(pod *cluster.Pod, owners []cluster.Workload) *cluster.Pod {
	for _, owner := range owners {
		if object, err := cs.object(owner); err == nil && object.template() != nil {
			w := &Workload{Workload: owner, controllers: cs, cluster: cs.cluster, object: object, live: object, like: pod}
			model, _ := w.model()
			return model
		}
	}
	return nil
}

// Scalable returns the workloads that have pods, and a number of replicas that can be set.
func (cs *Controllers) Scalable() []cluster.Workload {
	found := map[cluster.Workload]bool{}
	for _, pod := range cs.cluster.Input.Pods {
		if manager := managerOf(pod); IsScalable(manager.Kind) && !pod.Finished && !pod.Terminating && !pod.IsDaemon() {
			found[manager] = true
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b cluster.Workload) int { return cmp.Compare(a.String()+a.Kind, b.String()+b.Kind) })
}

// managerOf returns the workload that says how many replicas like the pod there are.
func managerOf(pod *cluster.Pod) cluster.Workload {
	manager := pod.Owners()[2]
	if manager.Kind == cluster.KindReplicaSet && cluster.OwnsReplicaSets(pod.Workload.Kind) {
		return pod.Workload
	}
	return manager
}

// IsScalable reports whether workloads of a kind have a number of replicas.
func IsScalable(kind string) bool {
	return slices.Contains([]string{cluster.KindDeployment, cluster.KindRollout, cluster.KindStatefulSet, cluster.KindReplicaSet, cluster.KindReplicationController}, kind)
}

// DaemonsFor returns a pod of each daemon that would run on a new node. Daemons without a
// template are judged by their pods: those given, or if that is nil, any.
func (cs *Controllers) DaemonsFor(node *corev1.Node, like []*cluster.Pod) []*cluster.Pod {
	return cs.daemons(func(pod *cluster.Pod) bool { return cs.cluster.Admits(node, pod) }, like)
}

// Daemons returns a pod of each daemon, whatever nodes it is for. Static pods are left out.
func (cs *Controllers) Daemons() []*cluster.Pod {
	return cs.daemons(func(*cluster.Pod) bool { return true }, nil)
}

func (cs *Controllers) daemons(admits func(*cluster.Pod) bool, like []*cluster.Pod) (daemons []*cluster.Pod) {
	if like == nil {
		like = slices.DeleteFunc(slices.Clone(cs.cluster.Input.Pods), func(pod *cluster.Pod) bool {
			return !pod.IsDaemon() || pod.Controller == cluster.KindNode || pod.NodeName == "" || pod.Finished
		})
	}
	seen := map[cluster.Workload]bool{}
	daemonSets := slices.DeleteFunc(slices.Collect(maps.Keys(cs.objects)), func(w cluster.Workload) bool { return w.Kind != cluster.KindDaemonSet })
	for _, controller := range slices.SortedFunc(slices.Values(daemonSets), cluster.Workload.Compare) {
		if w, err := cs.Load(controller); err == nil && w.object.template() != nil {
			if model, err := w.model(); err == nil {
				seen[controller] = true
				if admits(model) {
					daemons = append(daemons, model)
				}
			}
		}
	}
	for _, pod := range like {
		if owner := pod.Owners()[1]; !seen[owner] && (pod.Controller == cluster.KindNode || admits(pod)) {
			seen[owner], daemons = pod.Controller != cluster.KindNode, append(daemons, pod)
		}
	}
	return daemons
}
