package capacity

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/schema"
)

type charge struct {
	group    string
	resource measure.Resource
}

// host is a node as it would be if it were empty, ready and not cordoned.
type host struct {
	group string
	node  corev1.Node
	// resources names those that it has any of.
	resources []string
}

// assignPending gives a pending pod to a group if all the nodes that it could
// ever run on are in that group.
func (r *Report) assignPending(ctx context.Context, e *engine.Engine) error {
	waiting := r.Total.Of[measure.Pods].Pending
	known := waiting.Known() && measure.Whole(r.Snapshot, measure.NodeKind)
	sums := map[charge]measure.Amount{}
	if known && waiting > 0 {
		hosts, err := r.hosts(ctx, e)
		if err != nil {
			return err
		}
		r.Unassigned = int64(waiting)
		homes := map[string]*host{}
		err = r.statement("capacity_pending", r.By, r.Snapshot).Each(ctx, e, func(row measure.Row) {
			pod, err := schema.DecodePod([]byte(row.Text("object")))
			if err != nil {
				return // It stays unassigned.
			}
			wants := constraintsOf(pod)
			shape, _ := json.Marshal(wants)
			home, settled := homes[string(shape)]
			if !settled {
				home = wants.onlyHome(hosts)
				homes[string(shape)] = home
			}
			if home == nil {
				return
			}
			r.Unassigned--
			for _, resource := range r.Resources() {
				sums[charge{home.group, resource}] += row.Amount(resource.Key)
			}
		})
		if err != nil {
			return err
		}
	}
	for _, row := range r.Rows {
		row.setPending(func(resource measure.Resource) measure.Amount { return sums[charge{row.Group, resource}].If(known) })
	}
	return nil
}

func (r *Report) hosts(ctx context.Context, e *engine.Engine) ([]host, error) {
	type row struct {
		Group, Name       string
		Labels            map[string]string
		Taints, Resources []string
	}
	rows, err := measure.Select[row](ctx, e, r.statement("capacity_hosts", r.By, r.Snapshot))
	hosts := make([]host, len(rows))
	for i, row := range rows {
		hosts[i] = host{row.Group, corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: row.Name, Labels: row.Labels}}, row.Resources}
		for _, text := range row.Taints {
			pair, effect, _ := strings.Cut(text, ":")
			key, value, _ := strings.Cut(pair, "=")
			hosts[i].node.Spec.Taints = append(hosts[i].node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
		}
	}
	return hosts, err
}

// constraints decide which nodes a pod could ever run on.
type constraints struct {
	Selector    map[string]string
	Affinity    *corev1.NodeAffinity
	Tolerations []corev1.Toleration
	Resources   []string
}

func constraintsOf(pod *corev1.Pod) constraints {
	c := constraints{Selector: pod.Spec.NodeSelector, Affinity: cmp.Or(pod.Spec.Affinity, &corev1.Affinity{}).NodeAffinity, Tolerations: pod.Spec.Tolerations}
	schema.DefaultResources(&pod.Spec)
	for name, quantity := range resource.PodRequests(pod, resource.PodResourcesOptions{}) {
		if !quantity.IsZero() {
			c.Resources = append(c.Resources, string(name))
		}
	}
	slices.Sort(c.Resources)
	return c
}

// onlyHome returns a node of the one group that meets the constraints, or nil.
func (c constraints) onlyHome(hosts []host) *host {
	required := nodeaffinity.NewRequiredNodeAffinity(c.Selector, &corev1.Affinity{NodeAffinity: c.Affinity})
	var home *host
	for i := range hosts {
		h := &hosts[i]
		if home != nil && home.group == h.group {
			continue
		}
		lacks := slices.ContainsFunc(c.Resources, func(name string) bool { return !slices.Contains(h.resources, name) })
		barred := slices.ContainsFunc(h.node.Spec.Taints, func(taint corev1.Taint) bool {
			return !scheduling.TolerationsTolerateTaint(klog.Logger{}, c.Tolerations, &taint, true)
		})
		if matches, _ := required.Match(&h.node); lacks || barred || !matches {
			continue
		}
		if home != nil {
			return nil
		}
		home = h
	}
	return home
}
