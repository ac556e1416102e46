package present

import (
	"kubesnap/analyze/diff"
	"kubesnap/analyze/timeline"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/records"
	"kubesnap/cmd/kubesnap/internal/text"
	"kubesnap/cmd/kubesnap/internal/words"
)

// Diff shows what changed between two snapshots.
func Diff(out output.Output, r *diff.Result) error {
	Notices(out, r.Notices)
	for _, report := range r.Clusters {
		if report.CostUnknown {
			out.Note(words.Warnings(words.CostsUnknown)...)
		}
		warnIfBare(out, words.DiffCaveats(report))
	}
	return show(out, r.Clusters, text.Diff, records.Diff)
}

// Timeline shows what became of one object, or what happened in each cluster.
func Timeline(out output.Output, r *timeline.Result) error {
	Notices(out, r.Notices)
	for _, report := range r.Objects {
		warnIfBare(out, words.ObjectTimelineCaveats(report))
	}
	if r.Objects != nil {
		return show(out, r.Objects, text.ObjectTimeline, records.ObjectTimeline)
	}
	for _, report := range r.Clusters {
		if out.Bare() && (out.Format != output.Markdown || out.NoHeader) {
			out.Note(words.ClusterTimelineHeadline(report))
			warnIfBare(out, words.ClusterTimelineCaveats(report))
		}
	}
	if out.Format == output.Markdown {
		out.Width, out.Color = 0, false
		return text.ClusterTimelineMarkdown(out, r.Clusters)
	}
	return show(out, r.Clusters, text.ClusterTimeline, records.ClusterTimeline)
}
