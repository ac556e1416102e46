package html

import (
	"fmt"

	"kubesnap/analyze/measure"
	"kubesnap/analyze/report"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/human"
	"kubesnap/internal/simulate/cluster"
)

// findings come with the most pressing first.
func (f fleet) findings() []finding {
	var all []finding
	if pending := f.names(func(r *report.Report) bool { return r.ByPool.Total.Of[measure.Pods].Pending > 0 }); len(pending) > 0 {
		all = append(all, finding{Tone: alert, Topic: "Pending", Headline: "Pods are waiting for a node in " + human.List(pending, 5) + "."})
	}
	if notReady := f.names(func(r *report.Report) bool { nodes, _ := r.UnschedulableNodes(); return len(nodes) > 0 }); len(notReady) > 0 {
		all = append(all, finding{Tone: watch, Topic: "Nodes", Headline: "Some nodes are not ready in " + human.List(notReady, 5) + "."})
	}
	all = append(all, f.zoneFinding(), f.roomFinding())
	if f.Cost != nil {
		spent := finding{Tone: neutral, Topic: "Cost", Section: "cost", Headline: f.costHeadline()}
		spent.add(words.CostBasis(f.Cost))
		headline, tradeOff := words.FleetSavings(f.Fleet)
		saved := finding{Tone: neutral, Topic: "Savings", Section: "ranking", Headline: headline}
		saved.add(tradeOff, words.RightsizingSavings(f.Cost.Prices, f.Rightsizing))
		if unproven := f.names(func(r *report.Report) bool { return r.Savings == nil || !r.Savings.Proven }); len(unproven) > 0 {
			saved.add("These clusters are not counted, because no plan was found that is sure to place every pod: " + human.List(unproven, 5) + ".")
		}
		all = append(all, spent, saved)
	}
	return mostPressingFirst(all)
}

func (f fleet) zoneFinding() finding {
	var failing, oneZone, unsure, surviving []string
	for _, r := range f.Clusters {
		list := &unsure
		switch {
		case r.InOneZone():
			list = &oneZone
		case r.Survival != nil && r.Survival.Fits == cluster.No:
			list = &failing
		case r.Survival != nil && r.Survival.Fits == cluster.Yes && !r.Survival.DependsOnOrder():
			list = &surviving
		}
		*list = append(*list, r.Current.Cluster)
	}
	found := finding{Topic: "Zones", Section: "ranking"}
	for _, outcome := range []struct {
		clusters []string
		tone     tone
		wording  string
	}{
		{failing, alert, "%s would not survive losing a zone: %s."}, {oneZone, watch, "%s would have no other zone to turn to: %s."},
		{unsure, watch, "%s cannot be shown to survive losing a zone: %s."}, {surviving, calm, "%s would survive losing any one zone: %s."},
	} {
		sentence := fmt.Sprintf(outcome.wording, fmt.Sprint(len(outcome.clusters), " of ", count(len(f.Clusters), "cluster")), human.List(outcome.clusters, 5))
		if len(outcome.clusters) > 0 && found.Headline == "" {
			found.Tone, found.Headline = outcome.tone, sentence
		} else if len(outcome.clusters) > 0 {
			found.add(sentence)
		}
	}
	return found
}

// roomFinding leads with the first cluster of the ranking.
func (f fleet) roomFinding() finding {
	var due []string
	for _, r := range f.Clusters {
		if r.Soonest() != nil {
			due = append(due, r.Current.Cluster+": "+words.RunsOut(r.ForecastSeries())[0])
		}
	}
	found := finding{Tone: neutral, Topic: "Room", Section: "ranking", Headline: "No cluster is forecast to run out of room."}
	if len(due) > 0 {
		found.Tone, found.Topic, found.Headline = figures{f.Clusters[0]}.roomFinding().Tone, "Runs out", due[0]
		next, later := layout.Top(due[1:], 2)
		found.add(next...)
		if later > 0 {
			found.add(fmt.Sprintf("%d more within two years: see the ranking.", later))
		}
	}
	if young := f.names(func(r *report.Report) bool { return words.TooFew(r.History) != "" }); len(young) > 0 {
		found.add("Too few snapshots for a forecast: " + human.List(young, 5) + ".")
	}
	if autoscaled := f.names(func(r *report.Report) bool { return words.Autoscaled(r.ForecastSeries()) != "" }); len(autoscaled) > 0 {
		found.add("Pools grow by themselves, and their limit is not known, in " + human.List(autoscaled, 5) + ".")
	}
	return found
}
