package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// largestAmount keeps absurd quantities, and sums of them, from overflowing.
const largestAmount = 1 << 53

// Amount is some of a resource, in the scheduler's integers: millicores, bytes or devices.
type Amount struct {
	Name  corev1.ResourceName
	Value int64
}

// AmountOf rounds a quantity up, as the scheduler does.
func AmountOf(name corev1.ResourceName, quantity resource.Quantity) Amount {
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

// IsCommon tells the resources that every node has from devices and the like.
func IsCommon(name corev1.ResourceName) bool { return resourceRank(name) < len(commonResources) }

var commonResources = [...]corev1.ResourceName{corev1.ResourcePods, corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

func resourceRank(name corev1.ResourceName) int {
	if i := slices.Index(commonResources[:], name); i >= 0 {
		return i
	}
	return len(commonResources)
}

// Amounts lists resources: pod slots, CPU and memory first, and none that is zero.
type Amounts []Amount

// PodAmounts returns one pod slot, and what the list holds.
func PodAmounts(list corev1.ResourceList) Amounts {
	amounts := Amounts{{corev1.ResourcePods, 1}}
	for name, quantity := range list {
		if amount := AmountOf(name, quantity); amount.Value > 0 && name != corev1.ResourcePods {
			amounts = append(amounts, amount)
		}
	}
	slices.SortFunc(amounts, func(a, b Amount) int {
		return cmp.Or(resourceRank(a.Name)-resourceRank(b.Name), cmp.Compare(a.Name, b.Name))
	})
	return amounts
}

// Of returns the amount of one resource.
func (a Amounts) Of(name corev1.ResourceName) int64 {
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
