package words

import (
	"fmt"
	"strings"

	"kubesnap/analyze/cost"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/price"
	"kubesnap/analyze/report"
	"kubesnap/internal/human"
	"kubesnap/internal/simulate/cluster"
)

// TeamNoun is what one team of a report is called.
func TeamNoun(by measure.Grouping) string { return either(by.Label != "", by.Label, groupNoun(by)) }

// MoneyAt is Money with the currency of some prices, which may be nil.
func MoneyAt(prices *price.List, amount float64) string { return inCurrency(amount, prices.Sign()) }

// CostBasis is CostCaveats as one paragraph.
func CostBasis(r *cost.Report) string { return strings.Join(CostCaveats(r, false), " ") }

// SavingsHeadline says what removing the nodes that are not needed would save.
func SavingsHeadline(r *report.Report) string {
	switch s := r.Savings; {
	case s == nil:
		return "Cannot tell what could be saved: " + either(r.ByPool.Omissions != nil, r.ByPool.Omissions.String(), "the cluster could not be simulated") + "."
	case !s.Proven && s.Total.Monthly > 0:
		return capitalized(nodeSavings(r, s.Total)) + ", but kubesnap cannot confirm that this is safe. Run kubesnap plan to see why."
	case !s.Proven:
		return "kubesnap found no safe saving, because no plan is sure to give every pod a node."
	case s.Total.Monthly > 0:
		return capitalized(nodeSavings(r, s.Total)) + "."
	case s.Total.Added > 0:
		return "Nothing can be saved: the pending pods need " + human.Count(s.Total.Added, "more node") + "."
	}
	return "Nothing can be saved with the current requests."
}

func nodeSavings(r *report.Report, s report.PoolSavings) string {
	return "removing " + human.Count(s.Removed, "node") + either(s.Added > 0, fmt.Sprint(" and adding ", s.Added), "") +
		" would save " + either(s.IsEstimated, "an estimated ", "") + MoneyAt(r.Prices, s.Monthly) + " a month"
}

// SavingsTradeOff says what taking a cluster's savings gives up, or is "".
func SavingsTradeOff(r *report.Report) string {
	const noRoom = "That leaves no room for growth"
	switch keeping := r.SavingsKeepingZones; {
	case !r.Savings.Saves():
		return ""
	case r.Survival != nil && r.Survival.Fits == cluster.No:
		return noRoom + ", and this cluster already cannot survive the loss of a zone."
	case keeping == nil:
		return noRoom + ", or for losing nodes."
	case keeping.Saves():
		return noRoom + ". If the cluster must survive the loss of a zone, " + nodeSavings(r, keeping.Total) + "."
	}
	return noRoom + ". If the cluster must survive the loss of a zone, kubesnap finds no safe saving."
}

// RightsizingSavings says what requests set by usage would save beyond a plan, or is "" if that is nothing.
func RightsizingSavings(prices *price.List, s report.PoolSavings) string {
	return either(s.Monthly > 0, "Setting requests by measured usage would save "+either(s.IsEstimated, "an estimated ", "")+MoneyAt(prices, s.Monthly)+
		" a month more. Run kubesnap rightsize for the details.", "")
}

// FleetSavings adds up the clusters' savings, and says what taking them gives up.
func FleetSavings(f *report.Fleet) (headline, tradeOff string) {
	if f.Savings.Removed == 0 {
		return "kubesnap found no safe saving in any cluster.", ""
	}
	tradeOff = "That leaves no room for growth, or for losing nodes."
	if keeping := f.SavingsKeepingZones; keeping != f.Savings {
		tradeOff += " If clusters must survive the loss of a zone, the saving is " + MoneyAt(f.Clusters[0].Prices, keeping.Monthly) + "."
	}
	return capitalized(nodeSavings(f.Clusters[0], f.Savings)) + ".", tradeOff
}

// SavingsNotes qualify a cluster's savings.
func SavingsNotes(s *report.Savings) (notes []string) {
	if s.BudgetsUnknown && s.Total.Removed > 0 {
		notes = append(notes, "PodDisruptionBudgets were not collected, so one of them may block a drain.")
	}
	if s.CutShort {
		notes = append(notes, "kubesnap did not try every node, so you may be able to remove a few more.")
	}
	return notes
}
