package words

import (
	"fmt"
	"math"
	"strings"

	"kubesnap/analyze/capacity"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/trend"
	"kubesnap/internal/human"
)

// FleetCapacity gives the totals of a capacity.Fleet.
func FleetCapacity(fleet *capacity.Report) string {
	var parts []string
	for _, resource := range fleet.Headed() {
		f := fleet.Total.Of[resource]
		parts = append(parts, fmt.Sprintf("%s %s of %s requested and %s free", Title(resource), Amount(resource, f.Eff), Amount(resource, f.Alloc), Amount(resource, f.Free)))
	}
	return fmt.Sprintf("The fleet of %s has %s nodes: %s. Pending pods: %s.",
		human.Count(len(fleet.Rows), "cluster"), Number(fleet.Total.Nodes), strings.Join(parts, "; "), Number(fleet.Total.Of[measure.Pods].Pending))
}

// FleetDemand adds up each cluster's first demand, and its last.
func FleetDemand(reports []*trend.Report, resource measure.Resource) string {
	var first, last measure.Amount
	for _, r := range reports {
		first, last = first+r.Total(resource).First.Demand, last+r.Total(resource).Last.Demand
	}
	return fmt.Sprintf("Across %s, demand for %s went from %s to %s (%s).",
		human.Count(len(reports), "cluster"), Title(resource), Amount(resource, first), Amount(resource, last), Signed(resource, last-first))
}

// Soonest says in brief what runs out when. It is empty for nil.
func Soonest(s *trend.Series) string {
	if s == nil {
		return ""
	}
	f := s.Forecast()
	days := float64(f.DaysLeft())
	return fmt.Sprintf("%s: %s, %s (%s)", s.Group, either(f.PendingFirst(), "room for pods", Supply(s.Resource)), Date(trend.RunsOutAt(s), Day), human.Count(int(math.Round(days)), "day"))
}
