package text

import (
	"kubesnap/analyze/diff"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
)

// Diff prints a report for each cluster.
func Diff(out output.Output, reports []*diff.Report) error {
	return forClusters(out, reports, func(r *diff.Report) string { return r.To.Cluster }, printDiff)
}

var changeStyles = map[diff.Type]output.Style{diff.Added: output.Green, diff.Removed: output.Red, diff.Trouble: output.Yellow}

func printDiff(p *page, r *diff.Report) {
	p.sentences(output.Bold, words.DiffHeadline(r))
	if r.Cost != nil {
		p.sentences(output.Plain, words.CostChange("Run rate", &r.Cost.Change), words.CostMoves(r.Cost))
	}
	for _, section := range words.DiffSections(r) {
		lines, hidden := layout.Top(section, p.Top)
		for _, line := range lines {
			p.wrap(changeStyles[line.Type], line.Mark()+" ", line.Text)
		}
		p.more(hidden)
	}
	if len(r.Nodes)+len(r.Workloads)+len(r.Troubles) == 0 {
		nothing := "No node or workload changed."
		if len(r.Caveats) > 0 {
			nothing = "Nothing that could be compared changed."
		}
		p.sentences(output.Plain, nothing+" To look further back, name an earlier time, such as: kubesnap diff first")
	}
	caveats, hidden := layout.Top(words.DiffCaveats(r), min(p.Top, 3))
	p.sentences(output.Dim, caveats...)
	p.more(hidden)
}
