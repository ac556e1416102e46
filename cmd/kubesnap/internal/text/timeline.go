package text

import (
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/change"
	"kubesnap/analyze/timeline"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/human"
)

// Timeline prints a report for each cluster. Of a long one it keeps the newest entries.
func Timeline(out output.Output, reports []*timeline.Report) error {
	return forClusters(out, reports, func(r *timeline.Report) string { return r.Cluster }, printTimeline)
}

const mostFields = 4

func printTimeline(p *page, r *timeline.Report) {
	p.sentences(output.Bold, words.TimelineHeadline(r))
	_, earlier := layout.Top(r.Entries, p.Top)
	if earlier > 0 {
		p.sentences(output.Dim, fmt.Sprintf("... %d earlier (--top 0 shows all)", earlier))
	}
	entries, format, width := r.Entries[earlier:], words.Clock, 0
	if words.Date(entries[0].Time, "2006") != words.Date(max(r.LastSeen, entries[len(entries)-1].Time), "2006") {
		format = words.Minute
	}
	if r.Changes > 0 {
		format += ":05"
	}
	for _, entry := range entries {
		width = max(width, len(entry.Type))
	}
	for _, entry := range entries {
		style := output.Plain
		if entry.Type == timeline.Gone || entry.Type == timeline.Exited || entry.Event != nil && entry.Event.Warning {
			style = output.Yellow
		} else if entry.Activity != nil {
			style = activityStyle(entry.Activity.Type)
		}
		p.wrap(style, fmt.Sprintf("%s  %-*s  ", words.Date(entry.Time, format), width, entry.Type), words.Entry(entry))
		fields, hidden := entry.Fields, 0
		if p.Top > 0 {
			fields, hidden = layout.Top(untoldFields(entry), mostFields)
		}
		indent := strings.Repeat(" ", len(format)+width+6)
		for _, field := range fields {
			p.line(output.Dim, indent+words.Field(field))
		}
		if hidden > 0 {
			p.line(output.Dim, indent+"... and "+human.Count(hidden, "more field"))
		}
	}
	p.sentences(output.Dim, words.TimelineGaps(r)...)
	p.sentences(output.Dim, "Times are UTC. Seen and gone give the first snapshot that showed it, not when it happened.")
}

// untoldFields returns those that the entry's facts do not sum up.
func untoldFields(e timeline.Entry) []change.Field {
	return slices.DeleteFunc(slices.Clone(e.Fields), func(f change.Field) bool {
		return len(e.Facts) > 0 && (f.IsStep() || strings.HasPrefix(f.Path, "status.") || strings.HasSuffix(f.Path, "/revision"))
	})
}
