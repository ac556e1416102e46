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

// CostBasis says how much of a run rate is estimated, and what is left out of it.
func CostBasis(r *cost.Report) string {
	return strings.TrimSpace(NothingEstimated(r) + " " + strings.Join(CostCaveats(r, false), " "))
}

// SavingsHeadline says what a plan for the pods of today would save.
func SavingsHeadline(r *report.Report) string {
	switch s := r.Savings; {
	case s == nil:
		return "What could be saved is unknown: " + either(r.ByPool.Omissions != nil, r.ByPool.Omissions.String(), "the cluster could not be simulated") + "."
	case !s.Proven && s.Total.Monthly > 0:
		return "No saving is proven. As far as the simulation can tell, " + nodeSavings(r, s.Total) + ", but that plan does not pass: see kubesnap plan."
	case !s.Proven:
		return "No saving is proven: no plan was found that is sure to place every pod."
	case s.Total.Monthly > 0:
		return capitalized(nodeSavings(r, s.Total)) + "."
	case s.Total.Added > 0:
		return "Nothing can be saved: the pending pods need " + human.Count(s.Total.Added, "more node") + "."
	}
	return "Nothing can be saved at today's requests."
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
		return noRoom + ", in a cluster that already cannot lose a zone."
	case keeping == nil:
		return noRoom + ", or for losing nodes."
	case keeping.Saves():
		return noRoom + ". Keeping room to lose a zone, " + nodeSavings(r, keeping.Total) + "."
	}
	return noRoom + ". Keeping room to lose a zone, no saving is proven."
}

// RightsizingSavings says what requests set by usage would save beyond a plan, or is "" if that is nothing.
func RightsizingSavings(prices *price.List, s report.PoolSavings) string {
	return either(s.Monthly > 0, "Setting requests by measured usage would save "+either(s.IsEstimated, "an estimated ", "")+MoneyAt(prices, s.Monthly)+
		" a month more: see kubesnap rightsize.", "")
}

// FleetSavings adds up the clusters' savings, and says what taking them gives up.
func FleetSavings(f *report.Fleet) (headline, tradeOff string) {
	if f.Savings.Removed == 0 {
		return "No saving is proven in any cluster.", ""
	}
	tradeOff = "That leaves no room for growth, or for losing nodes."
	if keeping := f.SavingsKeepingZones; keeping != f.Savings {
		tradeOff += " Shrinking clusters only as far as they can still lose a zone saves " + MoneyAt(f.Clusters[0].Prices, keeping.Monthly) + "."
	}
	return capitalized(nodeSavings(f.Clusters[0], f.Savings)) + ".", tradeOff
}

// SavingsNotes qualify a cluster's savings.
func SavingsNotes(s *report.Savings) (notes []string) {
	if s.BudgetsUnknown && s.Total.Removed > 0 {
		notes = append(notes, "Disruption budgets are not in the snapshot, and one may block a drain.")
	}
	if s.CutShort {
		notes = append(notes, "Not every node was tried, so a few more may be able to go.")
	}
	return notes
}
