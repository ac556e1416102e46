package schema

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const gpuResource corev1.ResourceName = "nvidia.com/gpu"

// Kubernetes' parser takes time and memory that grow with the exponent, and no
// real quantity comes near these bounds.
const (
	maxQuantityLength   = 64
	maxQuantityExponent = 30
)

// ParseQuantity reads an amount of a resource, such as 500m or 2Gi. It refuses a
// negative one, and text that Kubernetes' own parser would take for zero, such as Gi.
func ParseQuantity(written string) (resource.Quantity, bool) {
	written = strings.TrimSpace(written)
	if at := strings.LastIndexAny(written, "eE"); at >= 0 {
		exponent, _ := strconv.ParseInt(written[at+1:], 10, 64)
		if exponent > maxQuantityExponent || exponent < -maxQuantityExponent {
			return resource.Quantity{}, false
		}
	}
	if len(written) > maxQuantityLength || !strings.ContainsAny(written, "0123456789") {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(written)
	return quantity, err == nil && quantity.Sign() >= 0
}

// amount returns the double nearest to the quantity. AsApproximateFloat64 can
// be one off in the last place, and then cpu_req = 0.35 finds nothing.
func amount(quantity resource.Quantity) Value {
	if whole, ok := quantity.AsInt64(); ok {
		return double(float64(whole))
	}
	nearest, _ := strconv.ParseFloat(quantity.AsDec().String(), 64)
	return double(nearest)
}

// amountOf is NULL for a resource that the list does not name.
func amountOf(list corev1.ResourceList, name corev1.ResourceName) Value {
	if quantity, ok := list[name]; ok {
		return amount(quantity)
	}
	return null
}

func (f field) quantity() (resource.Quantity, bool) {
	if !f.present() {
		return resource.Quantity{}, false
	}
	quantity, ok := ParseQuantity(f.string())
	if !ok {
		f.reject("a quantity such as 500m or 2Gi")
	}
	return quantity, ok
}

func (f field) amount() Value {
	if quantity, ok := f.quantity(); ok {
		return amount(quantity)
	}
	return null
}

func (f field) resourceList() corev1.ResourceList {
	if !f.present() {
		return nil
	}
	list := corev1.ResourceList{}
	f.eachEntry(func(name string, value field) {
		if quantity, ok := value.quantity(); ok {
			list[corev1.ResourceName(name)] = quantity
		}
	})
	return list
}

func addTo(sum, list corev1.ResourceList) {
	for name, quantity := range list {
		total := sum[name]
		total.Add(quantity)
		sum[name] = total
	}
}
