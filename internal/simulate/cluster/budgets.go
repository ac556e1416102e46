package cluster

import (
	"cmp"
	"iter"
	"math"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kubesnap/schema"
)

// The annotations by which autoscalers are told to leave a node or a pod alone.
const (
	ScaleDownDisabled      = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	SafeToEvictAnnotation  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	DoNotDisruptAnnotation = "karpenter.sh/do-not-disrupt"
)

// Budget is a PodDisruptionBudget.
type Budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
	// grown counts the replicas that its controllers have gained since the snapshot.
	grown int
	// members are the pods of the snapshot that it selects.
	members []*Pod
}

// budgetIndex has a namespace's budgets under a label that each requires, or else under the zero label.
type budgetIndex struct {
	byLabel    map[label][]*Budget
	hasMembers bool
}

func newBudgets(input Input) map[string]*budgetIndex {
	byNamespace := map[string]*budgetIndex{}
	for _, object := range input.Budgets {
		if byNamespace[object.Namespace] == nil {
			byNamespace[object.Namespace] = &budgetIndex{byLabel: map[label][]*Budget{}}
		}
		budget, byLabel := &Budget{PodDisruptionBudget: object, selector: schema.BudgetSelector(object.APIVersion, object.Spec.Selector)}, byNamespace[object.Namespace].byLabel
		for _, l := range rarestRequired(budget.selector, byLabel) {
			byLabel[l] = append(byLabel[l], budget)
		}
	}
	return byNamespace
}

// BudgetsOf returns the budgets that select a pod, in the order of their names.
func (c *Cluster) BudgetsOf(pod *Pod) []*Budget {
	index := c.budgets[pod.Namespace]
	if index == nil {
		return nil
	}
	budgets := slices.DeleteFunc(filedFor(pod, index.byLabel), func(b *Budget) bool { return !b.selects(pod) })
	slices.SortFunc(budgets, func(a, b *Budget) int { return cmp.Compare(a.Name, b.Name) })
	return budgets
}

// membersOf finds those of all the namespace's budgets at once.
func (c *Cluster) membersOf(b *Budget) []*Pod {
	if index := c.budgets[b.Namespace]; !index.hasMembers {
		index.hasMembers = true
		for _, pod := range c.PodsIn(b.Namespace) {
			for _, budget := range c.BudgetsOf(pod) {
				budget.members = append(budget.members, pod)
			}
		}
	}
	return b.members
}

func (b *Budget) selects(pod *Pod) bool { return b.selector.Matches(labels.Set(pod.Labels)) }

func (b *Budget) countHealthy(pods iter.Seq[*Pod]) (healthy int) {
	for pod := range pods {
		if pod.Ready && !pod.Terminating && b.selects(pod) {
			healthy++
		}
	}
	return healthy
}

// Healthy counts a budget's pods that are ready now.
func (c *Cluster) Healthy(b *Budget) int {
	return b.countHealthy(c.index.namespace(b.Namespace).placed(b.selector))
}

// MayStayUnready counts those of a budget's healthy pods that replace an unready one.
func (c *Cluster) MayStayUnready(b *Budget) (count int) {
	for pod := range c.index.namespace(b.Namespace).placed(b.selector) {
		if pod.MayStayUnready {
			count++
		}
	}
	return count
}

// Rescale tells the budgets that select a pod that its controller wants more replicas, or fewer. It is these that a budget expects, whether or not they run.
func (c *Cluster) Rescale(like *Pod, by int) {
	for _, budget := range c.BudgetsOf(like) {
		budget.grown += by
	}
}

// MustStayHealthy returns how many of a budget's pods must be ready. It starts from the
// budget's status, which knows its controllers' scale, and works out the rest as its controller would.
func (c *Cluster) MustStayHealthy(b *Budget) int {
	// With neither, its controller expects no pods, and so allows no eviction.
	if b.Spec.MinAvailable == nil && b.Spec.MaxUnavailable == nil {
		return math.MaxInt32
	}
	status, expected := b.Status, 0
	for _, pod := range c.membersOf(b) {
		if !pod.Terminating {
			expected++
		}
	}
	if condition := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition); condition != nil && condition.Reason == policyv1.SyncFailedReason {
		return math.MaxInt32
	}
	if status.ExpectedPods == 0 {
		return b.desiredHealthy(expected + b.grown)
	}
	spare := int(cmp.Or(status.DisruptionsAllowed, min(0, status.CurrentHealthy-status.DesiredHealthy)))
	expected = int(status.ExpectedPods)
	return b.countHealthy(slices.Values(c.membersOf(b))) - spare + b.desiredHealthy(expected+b.grown) - b.desiredHealthy(expected)
}

func (b *Budget) desiredHealthy(expected int) int {
	if b.Spec.MaxUnavailable != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MaxUnavailable, expected, true)
		return max(0, expected-unavailable)
	}
	available, _ := intstr.GetScaledValueFromIntOrPercent(b.Spec.MinAvailable, expected, true)
	return available
}
