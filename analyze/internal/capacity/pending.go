package capacity

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/schema"
)

type amounts map[measure.Resource]measure.Amount

// host is a node as it would be if it were empty, ready and not cordoned.
type host struct {
	group string
	node  corev1.Node
	alloc amounts
}

// assignPending gives a pending pod to a group if all the nodes that it could
// ever run on are in that group.
func (r *Report) assignPending(ctx context.Context, e *engine.Engine) error {
	waiting := r.Total.Of[measure.Pods].Pending
	known := waiting.Known() && measure.Whole(r.Snapshot, measure.NodeKind)
	sums := map[string]amounts{}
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
			needs := r.amountsIn(row)
			shape := shapeOf(pod, r.Resources(), needs)
			home, settled := homes[shape]
			if !settled {
				home = onlyHome(pod, needs, hosts)
				homes[shape] = home
			}
			if home == nil {
				return
			}
			r.Unassigned--
			for resource := range needs {
				needs[resource] += sums[home.group][resource]
			}
			sums[home.group] = needs
		})
		if err != nil {
			return err
		}
	}
	for _, row := range r.Rows {
		row.setPending(func(resource measure.Resource) measure.Amount { return sums[row.Group][resource].If(known) })
	}
	return nil
}

func (r *Report) amountsIn(row measure.Row) amounts {
	found := amounts{}
	for _, resource := range r.Resources() {
		found[resource] = row.Amount(resource.Key)
	}
	return found
}

func (r *Report) hosts(ctx context.Context, e *engine.Engine) ([]host, error) {
	var hosts []host
	err := r.statement("capacity_hosts", r.By, r.Snapshot).Each(ctx, e, func(row measure.Row) {
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: row.Text("name"), Labels: row.Map("labels")}}
		for _, text := range row.Texts("taints") {
			pair, effect, _ := strings.Cut(text, ":")
			key, value, _ := strings.Cut(pair, "=")
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
		}
		hosts = append(hosts, host{row.Text("group"), node, r.amountsIn(row)})
	})
	return hosts, err
}

// shapeOf is the same for pods that can run on the same nodes.
func shapeOf(pod *corev1.Pod, resources measure.Resources, needs amounts) string {
	shape := struct {
		Selector    map[string]string
		Affinity    *corev1.NodeAffinity
		Tolerations []corev1.Toleration
		Wanted      []bool
	}{pod.Spec.NodeSelector, cmp.Or(pod.Spec.Affinity, &corev1.Affinity{}).NodeAffinity, pod.Spec.Tolerations, nil}
	for _, resource := range resources {
		shape.Wanted = append(shape.Wanted, needs[resource] > 0)
	}
	text, _ := json.Marshal(shape)
	return string(text)
}

// onlyHome returns a node of the one group that admits the pod, or nil.
func onlyHome(pod *corev1.Pod, needs amounts, hosts []host) *host {
	required := nodeaffinity.GetRequiredNodeAffinity(pod)
	var home *host
	for i := range hosts {
		h := &hosts[i]
		if home != nil && home.group == h.group || !h.offers(needs) {
			continue
		}
		barred := slices.ContainsFunc(h.node.Spec.Taints, func(taint corev1.Taint) bool {
			return !scheduling.TolerationsTolerateTaint(klog.Logger{}, pod.Spec.Tolerations, &taint, true)
		})
		if matches, _ := required.Match(&h.node); barred || !matches {
			continue
		}
		if home != nil {
			return nil
		}
		home = h
	}
	return home
}

func (h *host) offers(needs amounts) bool {
	for resource, need := range needs {
		if need > 0 && h.alloc[resource] == 0 {
			return false
		}
	}
	return true
}
