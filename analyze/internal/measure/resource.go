package measure

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// Resource is something that nodes offer and pods request.
type Resource struct {
	// Name is what --resource takes, and Key opens its columns and JSON keys.
	Name, Key string
}

// The resources that have columns of their own.
var (
	CPU    = Resource{"cpu", "cpu"}
	Memory = Resource{"memory", "mem"}
	GPU    = Resource{"gpu", "gpu"}
	Pods   = Resource{"pods", "pods"}
)

const otherKey = "resource"

// ParseResource takes cpu, memory, gpu, pods or any Kubernetes resource name.
func ParseResource(name string) Resource {
	switch strings.ToLower(name) {
	case "cpu", "cpus":
		return CPU
	case "memory", "mem":
		return Memory
	case "gpu", "gpus", "nvidia.com/gpu":
		return GPU
	case "pods", "pod":
		return Pods
	}
	return Resource{name, otherKey}
}

// Other reports whether the resource is found only in pod_resources and node_resources.
func (r Resource) Other() bool { return r.Key == otherKey }

// Check refuses a name that no node offers and no pod requests in any of the
// snapshots: a slip would otherwise read as a row of zeros.
func (r Resource) Check(ctx context.Context, e *engine.Engine, snapshots []*archive.Manifest) error {
	if !r.Other() {
		return nil
	}
	names := []string{CPU.Name, Memory.Name, GPU.Name, Pods.Name}
	for _, some := range newestFirst(snapshots) {
		found, err := Select[string](ctx, e, Scope{History: some}.Statement("resource_names", nil))
		if err != nil || slices.Contains(found, r.Name) {
			return err
		}
		names = append(names, found...)
	}
	slices.Sort(names)
	return human.Usagef("no node offers and no pod requests %q%s\nThe resources are %s.",
		r.Name, human.DidYouMean(r.Name, names), strings.Join(slices.Compact(names), ", "))
}

// Title names the resource in a sentence.
func (r Resource) Title() string {
	if r == CPU || r == GPU {
		return strings.ToUpper(r.Name)
	}
	return r.Name
}

// InBytes reports whether amounts of the resource are sizes.
func (r Resource) InBytes() bool {
	return r == Memory || strings.HasPrefix(r.Name, "hugepages-") || strings.HasSuffix(r.Name, "storage")
}

// Exact removes what adding binary fractions leaves behind: CPU comes in whole
// thousandths, so a difference of 4e-16 is none.
func (r Resource) Exact(a Amount) Amount {
	if r == CPU {
		return Amount(math.Round(float64(a)*1000) / 1000)
	}
	return a
}

// Format writes an amount for people: 6.12, 10.6Gi, or ? if it is unknown.
func (r Resource) Format(a Amount) string {
	switch {
	case !a.Known():
		return "?"
	case r.InBytes():
		return human.Size(float64(a))
	case r == CPU:
		return human.Cores(float64(a))
	}
	return human.Number(math.Round(float64(a)*100) / 100)
}

// Signed writes a change: +48Gi, -7.91, 0.
func (r Resource) Signed(a Amount) string {
	text := r.Format(a)
	if a > 0 && text != "0" {
		return "+" + text
	}
	return text
}

// Phrase writes an amount that must explain itself: 15.25 CPU, 68.8Gi, 1 GPU.
func (r Resource) Phrase(a Amount) string {
	if r == Memory && a > 0 {
		return r.Format(a)
	}
	return r.Format(a) + " " + r.Title()
}

// Request is SQL for what the pod p reserves.
func (r Resource) Request() string {
	switch {
	case r == Pods:
		return "1"
	case r.Other():
		return "coalesce(r.req, 0)"
	}
	return "p." + r.Key + "_eff"
}

// Limit is SQL for the limit of the pod p.
func (r Resource) Limit() string {
	switch {
	case r == Pods:
		return "CAST(NULL AS DOUBLE)"
	case r.Other():
		return "coalesce(r.lim, 0)"
	}
	return "p." + r.Key + "_eff_lim"
}

// Round is Exact in SQL.
func (r Resource) Round(expression string) string {
	if r == CPU {
		return fmt.Sprintf("round(%s, 3)", expression)
	}
	return expression
}

// Metered reports whether the metrics API measures the resource.
func (r Resource) Metered() bool { return r == CPU || r == Memory }

// Resources has at most one Other resource.
type Resources []Resource

// OtherName is that resource's name as an SQL literal, or "".
func (rs Resources) OtherName() string {
	if i := slices.IndexFunc(rs, Resource.Other); i >= 0 {
		return sqltext.Quote(rs[i].Name)
	}
	return ""
}
