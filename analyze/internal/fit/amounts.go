package fit

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"kubesnap/internal/human"
)

const resourceGPU corev1.ResourceName = "nvidia.com/gpu"

// largestAmount keeps absurd quantities, and sums of them, from overflowing.
const largestAmount = 1 << 53

// Amount is some of a resource, in the scheduler's integers: millicores, bytes or devices.
type Amount struct {
	Name  corev1.ResourceName
	Value int64
}

func amountOf(name corev1.ResourceName, quantity resource.Quantity) Amount {
	scale := resource.Scale(0)
	if name == corev1.ResourceCPU {
		scale = resource.Milli
	}
	if quantity.Cmp(*resource.NewScaledQuantity(largestAmount, scale)) > 0 {
		return Amount{name, largestAmount}
	}
	return Amount{name, quantity.ScaledValue(scale)}
}

// Float returns the amount in cores, bytes or devices.
func (a Amount) Float() float64 {
	if a.Name == corev1.ResourceCPU {
		return float64(a.Value) / 1000
	}
	return float64(a.Value)
}

// number prints the amount without the resource's name.
func (a Amount) number() string {
	name := string(a.Name)
	switch {
	case a.Name == corev1.ResourceCPU:
		return human.Cores(a.Float())
	case a.Name == corev1.ResourceMemory, strings.HasSuffix(name, "storage"), strings.HasPrefix(name, corev1.ResourceHugePagesPrefix):
		return human.Size(a.Float())
	}
	return human.Number(a.Float())
}

// String prints 1.75 CPU, 12.25Gi memory or 1 GPU. Requests are round numbers
// that people chose, so a quarter of a Gi is not rounded away.
func (a Amount) String() string {
	const gi = 1 << 30
	number := a.number()
	if strings.HasSuffix(number, "Gi") && a.Value%(gi/4) == 0 {
		number = human.Number(a.Float()/gi) + "Gi"
	}
	return number + " " + resourceWord(a.Name)
}

func resourceWord(name corev1.ResourceName) string {
	switch name {
	case corev1.ResourceCPU:
		return "CPU"
	case corev1.ResourcePods:
		return "pod slots"
	case resourceGPU:
		return "GPU"
	}
	return string(name)
}

// isCommon tells the resources that every node has from devices and the like.
func isCommon(name corev1.ResourceName) bool { return resourceRank(name) < len(commonResources) }

var commonResources = [...]corev1.ResourceName{corev1.ResourcePods, corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

func resourceRank(name corev1.ResourceName) int {
	if i := slices.Index(commonResources[:], name); i >= 0 {
		return i
	}
	return len(commonResources)
}

// Amounts lists resources: pod slots, CPU and memory first, and none that is zero.
type Amounts []Amount

func podAmounts(list corev1.ResourceList) Amounts {
	amounts := Amounts{{corev1.ResourcePods, 1}}
	for name, quantity := range list {
		if amount := amountOf(name, quantity); amount.Value > 0 && name != corev1.ResourcePods {
			amounts = append(amounts, amount)
		}
	}
	slices.SortFunc(amounts, func(a, b Amount) int {
		return cmp.Or(resourceRank(a.Name)-resourceRank(b.Name), cmp.Compare(a.Name, b.Name))
	})
	return amounts
}

func (a Amounts) of(name corev1.ResourceName) int64 {
	for _, amount := range a {
		if amount.Name == name {
			return amount.Value
		}
	}
	return 0
}

// Map returns the amounts by resource name, in cores, bytes and devices.
func (a Amounts) Map() map[string]float64 {
	byName := make(map[string]float64, len(a))
	for _, amount := range a {
		byName[string(amount.Name)] = amount.Float()
	}
	return byName
}

// String prints "1.75 CPU, 12.25Gi memory".
func (a Amounts) String() string {
	parts := make([]string, len(a))
	for i, amount := range a {
		parts[i] = amount.String()
	}
	return strings.Join(parts, ", ")
}
