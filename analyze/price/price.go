// Package price says what nodes and volumes cost: by a user's list, or else by OpenCost's default rates.
package price

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/internal/engine"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/sql"
)

// HoursAMonth is a twelfth of a year, as the clouds count it.
const HoursAMonth = 730

// Defaults are OpenCost's rates, in US dollars.
var Defaults = engine.Rates{Core: 0.031611, GiB: 0.004237, GPU: 0.95, SpotCore: 0.006655, SpotGiB: 0.000892, VolumeGiB: 0.00005479452}

// The capacity types, as in nodes.capacity_type.
const (
	onDemand = "on-demand"
	spot     = "spot"
	reserved = "reserved"
)

// List is a user's prices. A nil List has none.
type List struct {
	currency string
	rows     map[item][]row
}

// item is an instance type or a storage class.
type item struct{ instanceType, storageClass string }

// row holds for any capacity type or region that it leaves empty.
type row struct {
	capacityType, region string
	from                 int64
	hourly               float64
	line                 int
}

// always is the start of a price that has no date.
const always = math.MinInt64

// find takes, of the rows that apply, one that names the capacity type, then one that names the region, then the latest.
func (l *List) find(of item, capacityType, region string, time int64) (best row, found bool) {
	if l == nil {
		return best, false
	}
	for _, r := range l.rows[of] {
		applies := r.from <= time && cmp.Or(r.capacityType, capacityType) == capacityType && cmp.Or(r.region, region) == region
		if applies && (!found || cmp.Or(cmp.Compare(r.capacityType, best.capacityType), cmp.Compare(r.region, best.region), cmp.Compare(r.from, best.from)) > 0) {
			best, found = r, true
		}
	}
	return best, found
}

// Hourly returns what a node costs at a time, and whether that is only by the default rates.
func (l *List) Hourly(node cluster.Node, time int64) (hourly float64, estimated bool) {
	capacityType, core, gib := cmp.Or(node.CapacityType, onDemand), Defaults.Core, Defaults.GiB
	if node.Spot {
		capacityType, core, gib = spot, Defaults.SpotCore, Defaults.SpotGiB
	}
	region := cmp.Or(node.Labels[corev1.LabelTopologyRegion], node.Labels[corev1.LabelFailureDomainBetaRegion])
	if listed, found := l.find(item{instanceType: fold(node.InstanceType)}, capacityType, fold(region), time); found {
		return listed.hourly, false
	}
	has := corev1.ResourceList{}
	maps.Copy(has, node.Status.Allocatable)
	maps.Copy(has, node.Status.Capacity)
	var gpus float64
	for name, amount := range node.Status.Allocatable {
		if sql.IsAccelerator(string(name)) {
			gpus += amount.AsApproximateFloat64()
		}
	}
	// A GPU that is cut into slices is still one GPU.
	if count, _ := strconv.ParseUint(node.Labels["nvidia.com/gpu.count"], 10, 32); gpus > 0 && count > 0 {
		gpus = float64(count)
	}
	return has.Cpu().AsApproximateFloat64()*core + has.Memory().AsApproximateFloat64()/(1<<30)*gib + gpus*Defaults.GPU, true
}

// Sign returns that of the currency, or its code, if the file writes one.
func (l *List) Sign() string { return cmp.Or(l, &List{}).currency }

// Dates returns the times at which some price changes, in order.
func (l *List) Dates() (dates []int64) {
	for _, rows := range cmp.Or(l, &List{}).rows {
		dates = append(dates, startsOf(rows)...)
	}
	slices.Sort(dates)
	return slices.DeleteFunc(slices.Compact(dates), func(date int64) bool { return date == always })
}

func startsOf(rows []row) (starts []int64) {
	for _, r := range rows {
		starts = append(starts, r.from)
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// ForSQL spells out the price of each case, so that a query has no choosing to do.
func (l *List) ForSQL() engine.Prices {
	prices := engine.Prices{Defaults: Defaults}
	for of, rows := range cmp.Or(l, &List{}).rows {
		regions, capacityTypes, starts := map[string]bool{"": true}, []string{onDemand, spot, reserved}, append(startsOf(rows), math.MaxInt64)
		for _, r := range rows {
			regions[r.region] = true
		}
		if of.storageClass != "" {
			capacityTypes = []string{""}
		}
		for region := range regions {
			for _, capacityType := range capacityTypes {
				for i, from := range starts[:len(starts)-1] {
					if r, found := l.find(of, capacityType, region, from); found {
						prices.Listed = append(prices.Listed, engine.Price{
							Item: of.instanceType + of.storageClass, CapacityType: capacityType, Region: region, From: from, Until: starts[i+1], Hourly: r.hourly,
						})
					}
				}
			}
		}
	}
	return prices
}

// Change is what a cluster costs a month, before and after something.
type Change struct {
	Before, After float64
	// Estimated is the part of After that rests on the default rates, and EstimatedBefore that of Before.
	Estimated, EstimatedBefore float64
	Currency                   string
}

// Compare prices two sets of nodes at a time. Without a list it returns nil.
func (l *List) Compare(before, after []cluster.Node, time int64) *Change {
	if l == nil {
		return nil
	}
	monthly := func(nodes []cluster.Node) (all, estimated float64) {
		for _, node := range nodes {
			hourly, isEstimated := l.Hourly(node, time)
			if all += hourly * HoursAMonth; isEstimated {
				estimated += hourly * HoursAMonth
			}
		}
		return all, estimated
	}
	change := &Change{Currency: l.Sign()}
	change.Before, change.EstimatedBefore = monthly(before)
	change.After, change.Estimated = monthly(after)
	return change
}
