package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/capacity"
	"kubesnap/analyze/internal/diff"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/scheduling"
	"kubesnap/analyze/internal/trend"
)

// finding is a conclusion, with the few lines that back it.
type finding struct {
	Tone            tone
	Topic, Headline string
	Details         []line
	// Section is the id of the part of the page that has the rest.
	Section string
}

// line is a sentence. One that tells of a change has its type.
type line struct {
	Type diff.Type
	Text string
}

func (f *finding) add(sentences ...string) {
	for _, sentence := range sentences {
		if sentence != "" {
			f.Details = append(f.Details, line{Text: sentence})
		}
	}
}

// findings come with the most pressing first.
func (f *Figures) findings() []finding {
	var all []finding
	if f.incident != nil {
		all = append(all, f.incidentFinding())
	}
	all = append(all, f.roomFinding())
	if f.incident == nil || !f.nothingPending() {
		all = append(all, f.pendingFinding())
	}
	if f.changes != nil {
		all = append(all, finding{
			Tone: neutral, Topic: "Changed", Section: "changes", Details: weightiest(f.changes),
			Headline: "Since " + moment(f.changes.From.Time) + ": " + strings.Join(f.changes.Headline(), " "),
		})
	}
	rank := map[tone]int{alert: -2, watch: -1}
	slices.SortStableFunc(all, func(a, b finding) int { return rank[a.Tone] - rank[b.Tone] })
	return all
}

func (f *Figures) nothingPending() bool {
	return f.pending != nil && len(f.pending.Groups) == 0 && measure.HasPods(f.current, f.namespaces)
}

func (f *Figures) incidentFinding() finding {
	found := finding{Tone: watch, Topic: "Incident", Section: "incident", Headline: f.incidentHeadline()}
	if f.nothingPending() {
		found.Headline += " None is pending now."
	}
	found.add(reasons(f.incident.pending, 1)...)
	if f.incident.onset != nil {
		found.Details = append(found.Details, weightiest(f.incident.onset)...)
	}
	return found
}

func (f *Figures) incidentHeadline() string {
	if len(f.incident.pending.Groups) == 0 {
		return "On " + moment(f.worst.Time) + ", " + count(f.worst.Pending, "pod") + " had no node."
	}
	past := strings.NewReplacer(" are pending", " were pending", " is pending", " was pending")
	return "On " + moment(f.worst.Time) + ", " + past.Replace(f.incident.pending.Headline())
}

func (f *Figures) pendingFinding() finding {
	found := finding{Tone: neutral, Topic: "Pending", Section: "pending", Headline: f.pendingHeadline()}
	switch {
	case f.nothingPending():
		found.Tone = calm
	case f.pending != nil && len(f.pending.Groups) > 0:
		found.Tone = alert
		found.add(reasons(f.pending, 3)...)
	}
	if f.incident == nil && f.worst.Pending > f.byPool.Total.Of[measure.Pods].Pending {
		found.add(fmt.Sprintf("The most at one time was %s, on %s.", count(f.worst.Pending, "pod"), moment(f.worst.Time)))
	}
	return found
}

func (f *Figures) pendingHeadline() string {
	if f.pending == nil || len(f.pending.Groups) == 0 && !f.nothingPending() {
		return "What is pending is unknown: " + measure.Lack(f.current, measure.PodKind) + "."
	}
	return f.pending.Headline()
}

func reasons(pending *scheduling.PendingReport, most int) []string {
	var sentences []string
	shown, _ := measure.Top(pending.ByWorkload(), most)
	for _, w := range shown {
		sentences = append(sentences, fmt.Sprintf("%s %s; %s.", w.Title, scheduling.Needs(&w.Group, w.Count), scheduling.Summary(w.Pending)))
	}
	return sentences
}

// weightiest returns the first line on the nodes, the workloads and the troubles.
func weightiest(changes *diff.Report) []line {
	var lines []line
	for _, section := range changes.Sections() {
		if len(section) > 0 {
			lines = append(lines, line(section[0]))
		}
	}
	return lines
}

func (f *Figures) roomFinding() finding {
	found := finding{Tone: calm, Topic: "Room", Section: "pools"}
	series := f.forecastSeries()
	warnings, tooFew := trend.Warnings(series), f.history.TooFewNote()
	tightest, left := f.tightest()
	free := f.byPool.Headline()
	switch {
	case !f.byPool.Total.Of[measure.CPU].Free.Known():
		found.Tone, found.Headline = neutral, free[len(free)-1]
	case len(warnings) > 0:
		const soon = 30
		found.Tone, found.Topic, found.Headline = watch, "Runs out", warnings[0]
		if slices.ContainsFunc(series, func(s *trend.Series) bool { return s.Forecast().Due() && s.Forecast().Days <= soon }) {
			found.Tone = alert
		}
		next, later := measure.Top(warnings[1:], 2)
		if found.add(next...); later > 0 {
			found.add(fmt.Sprintf("%d more within two years: see the pools.", later))
		}
	case tooFew == "":
		found.Headline = trend.Calm(series)
		found.add(tightest)
	default:
		found.Tone, found.Headline = neutral, cmp.Or(tightest, "No node offers any room.")
		if left <= 1-nearlyFull {
			found.Tone = watch
		}
		found.add(free[len(free)-1], tooFew)
	}
	return found
}

// forecastSeries returns the cluster's series and, if it has several pools, theirs.
func (f *Figures) forecastSeries() []*trend.Series {
	var all []*trend.Series
	for _, pool := range f.pools {
		all = append(all, pool.series...)
	}
	for _, resource := range f.resources() {
		all = append(all, f.history.Total(resource))
	}
	return all
}

// tightest names the pool with the smallest share of some resource free.
func (f *Figures) tightest() (sentence string, left measure.Amount) {
	left = 2
	for _, row := range f.byPool.Rows {
		for _, resource := range charted {
			if of := row.Of[resource]; of.Alloc > 0 && of.Free/of.Alloc < left {
				sentence, left = f.room(row.Group, resource, of), of.Free/of.Alloc
			}
		}
	}
	return sentence, left
}

func (f *Figures) room(pool string, resource measure.Resource, of capacity.Figures) string {
	subject, verb := measure.ByPool.Subject(pool), "has the least room, with"
	if len(f.pools) == 0 {
		subject, verb = "The cluster", "has"
	}
	if of.Free == 0 {
		return fmt.Sprintf("%s has no %s free.", subject, resource.Title())
	}
	return fmt.Sprintf("%s %s %s of its %s free: %s of %s.", subject, verb, percentage(of.Free/of.Alloc), resource.Title(),
		amount(resource, of.Free), amount(resource, of.Alloc))
}
