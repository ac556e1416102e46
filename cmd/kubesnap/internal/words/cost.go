package words

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"kubesnap/analyze/cost"
	"kubesnap/analyze/price"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/human"
)

// Money is an amount to the cent, without a currency: 12,237.72.
func Money(amount float64) string {
	return message.NewPrinter(language.English).Sprintf("%.2f", math.Round(amount*100)/100+0)
}

func inCurrency(amount float64, currency string) string {
	if len([]rune(currency)) > 1 {
		return Money(amount) + " " + currency
	}
	return currency + Money(amount)
}

func shareOfMoney(part, all float64) string {
	percent := 100 * part / all
	return either(percent < 0.5, "under 1%", either(percent >= 99.5 && part < all*(1-1e-9), "over 99%", fmt.Sprintf("%.0f%%", percent)))
}

func hours(seconds int64) string {
	if seconds < 3600 {
		return human.Count(seconds, "second")
	}
	return human.Number(math.Round(float64(seconds)/360)/10) + either(seconds < 3780, " hour", " hours")
}

// CostHeadline gives the total, and then what it rests on.
func CostHeadline(r *cost.Report) (total, basis string) {
	subject := r.Cluster + inNamespaces(r.Namespaces)
	if r.Period == nil {
		return subject + costs(r, r.Total), fmt.Sprintf("That is the run rate of the snapshot of %s, for %d hours.", human.UTC(r.Snapshot.Time), price.HoursAMonth)
	}
	var parts []string
	if p := r.Period; p.Recorded > 0 {
		parts = append(parts, "the recorded lifetimes of pods and nodes for "+hours(p.Recorded))
	}
	if p := r.Period; p.Sampled > 0 {
		parts = append(parts, fmt.Sprintf("the time that each snapshot stands for: %s from %s", hours(p.Sampled), human.Count(p.Snapshots, "snapshot")))
	}
	if parts == nil {
		return "What " + subject + " cost in that period is not known.", ""
	}
	return subject + costs(r, r.Total), "Summed over " + human.And(parts) + "."
}

func costs(r *cost.Report, total cost.Costs) string {
	text := " costs " + inCurrency(total.Total(), r.Prices.Sign()) + " a month"
	if r.Period != nil {
		text = fmt.Sprintf(" cost %s from %s to %s", inCurrency(total.Total(), r.Prices.Sign()), human.UTC(r.Period.Start), human.UTC(r.Period.End))
	}
	if total.Idle >= 0.005 {
		text += fmt.Sprintf(", of which %s (%s) is %s", inCurrency(total.Idle, r.Prices.Sign()), shareOfMoney(total.Idle, total.Total()),
			either(r.ShareIdle && r.By.OfPods, "its share of idle room", "idle"))
	}
	return text + "."
}

// FleetCost is the total of several clusters.
func FleetCost(reports []*cost.Report) string {
	var total cost.Costs
	all := *reports[0]
	for _, r := range reports {
		if total.Add(r.Total); r.Period != nil {
			all.Period = &cost.Period{Start: min(all.Period.Start, r.Period.Start), End: max(all.Period.End, r.Period.End)}
		}
	}
	partly := slices.ContainsFunc(reports, func(r *cost.Report) bool { return r.Period != nil && r.Period.Uncovered() > 0 })
	return "The fleet of " + human.Count(len(reports), "cluster") + inNamespaces(all.Namespaces) + costs(&all, total) + either(partly, " Uncovered hours are not in that sum.", "")
}

const defaultRates = "OpenCost's default rates in US dollars"

// CostCaveats say what is estimated or left out. With several clusters, each names its own.
func CostCaveats(r *cost.Report, named bool) (caveats []string) {
	add := func(format string, args ...any) {
		caveats = append(caveats, either(named, r.Cluster+": ", "")+fmt.Sprintf(format, args...))
	}
	if p := r.Period; p != nil && p.Uncovered() > 0 {
		add("Not in the sum: %s (%s of the period), for which no snapshot stands. Each stands for %s at most.",
			hours(p.Uncovered()), shareOfMoney(float64(p.Uncovered()), float64(p.End-p.Start)), hours(snapshot.StaleAfter))
	}
	if r.Total.Estimated > 0 && r.Prices == nil {
		add("All of it is an estimate, at %s. Give your own with --prices FILE.", defaultRates)
	} else if r.Total.Estimated > 0 {
		add("%s (%s) is an estimate, at %s: there is no price for %s.", Money(r.Total.Estimated), shareOfMoney(r.Total.Estimated, r.Total.Total()), defaultRates, human.List(r.Unpriced, 5))
	}
	if r.VolumesMissing {
		add("Volumes are not counted%s.", either(r.Period == nil, ", since none were collected", " where none were collected"))
	}
	return caveats
}

// NothingEstimated is for a report in which everything has a price.
func NothingEstimated(r *cost.Report) string {
	return either(r.Total.Estimated == 0 && len(r.Rows) > 0, "None of it is estimated: everything has a price.", "")
}

// CostChange says what a change does to what the subject costs. It is empty without prices.
func CostChange(subject string, c *price.Change) string {
	if c == nil {
		return ""
	}
	before, after, delta := inCurrency(c.Before, c.Currency), inCurrency(c.After, c.Currency), c.After-c.Before
	text := fmt.Sprintf("%s: %s a month %s, from %s to %s.", subject, inCurrency(math.Abs(delta), c.Currency), either(delta > 0, "more", "saved"), before, after)
	if math.Abs(delta) < 0.005 {
		text = fmt.Sprintf("%s: %s a month, before and after.", subject, after)
	}
	if c.Estimated > 0 || c.EstimatedBefore > 0 {
		text += fmt.Sprintf(" For lack of a price, %s before and %s after rest on %s.", Money(c.EstimatedBefore), Money(c.Estimated), defaultRates)
	}
	return text
}

// CostsUnknown is said in place of a comparison of costs.
const CostsUnknown = "What the change costs is not known, since a snapshot may lack nodes or pods."

// CostMoves names the groups whose cost changed most.
func CostMoves(c *cost.Comparison) string {
	var moves []string
	for _, move := range c.Moves {
		moves = append(moves, move.Group+" "+either(move.Delta > 0, "+", "")+Money(move.Delta))
	}
	return either(moves == nil, "", "By workload: "+human.List(moves, 5)+".")
}
