package text

import (
	"fmt"
	"slices"
	"time"

	"github.com/mattn/go-runewidth"

	"kubesnap/analyze/activity"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
)

// Activity prints each cluster's timeline. Of a long one it keeps the most important entries.
func Activity(out output.Output, reports []*activity.Report) error {
	return forClusters(out, reports, func(r *activity.Report) string { return r.Cluster }, printActivity)
}

func printActivity(p *page, r *activity.Report) {
	const widestSubject = 32
	p.sentences(output.Bold, words.ActivityHeadline(r))
	entries, format, width := r.MostImportant(p.Top), words.ClockSecond, 0
	for _, e := range entries {
		width = min(widestSubject, max(width, len(words.ActivitySubject(e.Subject))))
		if words.Date(e.Time, "2006") != words.Date(r.Until, "2006") {
			format = time.DateTime
		}
	}
	for _, e := range entries {
		opening := fmt.Sprintf("%*s  %s  ", len(format)+1, words.ActivityTime(e, format), runewidth.FillRight(words.ActivitySubject(e.Subject), width))
		p.wrap(activityStyle(e.Type), opening, words.Activity(e))
	}
	p.sentences(output.Plain, omitted(r, entries))
	p.sentences(output.Yellow, words.ActivityCaveats(r)...)
	p.sentences(output.Dim, append(words.ActivityLegend(r, entries), words.ActivityPeriod(r))...)
}

func omitted(r *activity.Report, shown []activity.Entry) string {
	switch {
	case len(r.Entries) == 0:
		return "Nothing is known to have happened."
	case len(shown) < len(r.Entries):
		return fmt.Sprintf("These are the %d most important of %d entries (--top 0 shows all).", len(shown), len(r.Entries))
	}
	return ""
}

func activityStyle(what activity.Type) output.Style {
	switch {
	case what == activity.Rollout || what == activity.Rollback:
		return output.Cyan
	case what.IsTrouble():
		return output.Yellow
	}
	return output.Plain
}

// ActivityMarkdown writes each cluster's timeline as a table with its caveats, to be pasted into a document.
func ActivityMarkdown(out output.Output, reports []*activity.Report) error {
	p := &page{Output: out}
	for i, r := range reports {
		if i > 0 {
			p.line(output.Plain, "")
		}
		p.sentences(output.Plain, output.MarkdownText(words.ActivityHeadline(r)))
		p.blank()
		entries, rows := r.MostImportant(p.Top), [][]any{}
		for _, e := range entries {
			rows = append(rows, []any{words.ActivityTime(e, time.DateTime), words.ActivitySubject(e.Subject), words.Activity(e)})
		}
		p.rows([]string{"Time (UTC)", "Where", "What happened"}, rows)
		for _, note := range slices.Concat([]string{omitted(r, entries)}, words.ActivityCaveats(r), words.ActivityLegend(r, entries)) {
			if note != "" {
				p.blank()
				p.sentences(output.Plain, output.MarkdownText(note))
			}
		}
	}
	return p.err
}
