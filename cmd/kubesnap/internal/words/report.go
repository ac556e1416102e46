package words

import (
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/report"
	"kubesnap/internal/human"
	"kubesnap/internal/simulate/cluster"
)

// ZoneHeadline says whether a cluster survives losing a zone, or why that was not simulated.
func ZoneHeadline(r *report.Report) string {
	const unknown = "Cannot tell whether the cluster survives losing a zone"
	switch zones := r.Zones(); {
	case r.ByPool.Omissions != nil:
		return unknown + ": " + r.ByPool.Omissions.String() + "."
	case len(zones) == 0:
		return unknown + ": no node has a label that names its zone."
	case len(zones) == 1:
		return "The cluster has only one zone, " + zones[0] + ", so losing a zone was not simulated."
	case r.Survival == nil:
		return unknown + ": the simulation failed."
	}
	worst := r.Survival.Losses[0]
	left := fmt.Sprintf("if %s is lost, %s will have no node.", worst.Zone, human.Count(worst.Unplaced, "pod"))
	switch {
	case r.Survival.Fits == cluster.No:
		return "The cluster would not survive losing a zone: " + left
	case r.Survival.Fits == cluster.Unknown:
		return unknown + ", because not everything could be evaluated. Apart from that, " + either(worst.Unplaced > 0, left, "its pods would fit.")
	case r.Survival.DependsOnOrder():
		return fmt.Sprintf("The cluster may survive losing a zone: if %s is lost, there is room for its pods, but %d may be left pending, depending on where the others land.", worst.Zone, worst.UnplacedWorst)
	}
	return fmt.Sprintf("The cluster would survive losing any one of its %d zones.", len(r.Survival.Losses))
}

// UnplacedPods names the workloads that a zone's loss leaves pending, and why.
func UnplacedPods(loss report.ZoneLoss) string {
	return human.List(each(loss.Left, func(left report.UnplacedPods) string {
		cause := Cause(left.Cause)
		return fmt.Sprintf("%s ×%d", left.Workload, left.Pods) + either(cause == "", "", " ("+cause+")")
	}), 3)
}

// UnschedulableNodes counts the nodes that take no new pods, and says what each kind holds. The headline is "" if there are none.
func UnschedulableNodes(r *report.Report) (headline string, details []string) {
	notReady, cordoned := r.UnschedulableNodes()
	var counts []string
	describe := func(state string, nodes []capacity.Row) {
		if len(nodes) == 0 {
			return
		}
		var cpu, memory, pods measure.Amount
		for _, node := range nodes {
			cpu, memory, pods = cpu+node.Of[measure.CPU].Alloc, memory+node.Of[measure.Memory].Alloc, pods+node.Of[measure.Pods].Eff
		}
		counts = append(counts, fmt.Sprint(len(nodes), either(len(counts) == 0, " of "+human.Count(len(r.Nodes), "node"), ""), either(len(nodes) == 1, " is ", " are "), state))
		names := slices.Sorted(slices.Values(each(nodes, func(node capacity.Row) string { return node.Group })))
		details = append(details, fmt.Sprintf("%s: %s, with %s and %s allocatable%s.", capitalized(state), human.List(names, 3),
			Phrase(measure.CPU, cpu), Phrase(measure.Memory, memory), either(pods > 0, ", and "+human.Count(int(pods), "pod")+" still bound", "")))
	}
	describe("not ready", notReady)
	describe("cordoned", cordoned)
	return either(len(counts) == 0, "", strings.Join(counts, ", and ")+"."), details
}
