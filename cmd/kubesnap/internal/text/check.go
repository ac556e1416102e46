package text

import (
	"cmp"
	"slices"
	"strconv"

	"kubesnap/analyze/check"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/simulate/cluster"
)

// Check prints for each cluster why it does not pass.
func Check(out output.Output, reports []*check.Report) error {
	return forClusters(out, reports, printFleetCheck, (*check.Report).Cluster, printCheck)
}

func printFleetCheck(p *page, reports []*check.Report) {
	count := func(heading string, answer cluster.Answer) column[*check.Report] {
		return figure(heading, func(r *check.Report) string { return strconv.Itoa(r.Count(answer)) })
	}
	reports = slices.Clone(reports)
	slices.SortStableFunc(reports, func(a, b *check.Report) int {
		return cmp.Or(b.Count(cluster.No)-a.Count(cluster.No), b.Count(cluster.Unknown)-a.Count(cluster.Unknown))
	})
	p.sentences(output.Bold, words.FleetCheck(reports))
	p.blank()
	ranking(p, []column[*check.Report]{plain("CLUSTER", (*check.Report).Cluster), count("FAILED", cluster.No), count("UNKNOWN", cluster.Unknown), count("PASSED", cluster.Yes)}, reports)
}

func printCheck(p *page, r *check.Report) {
	p.sentences(output.Bold, words.CheckHeadline(r))
	// Each resource of a group may fail for the same reason.
	said := map[string]bool{}
	reasons := func(answer cluster.Answer, style output.Style, opening string) {
		for _, result := range r.Findings {
			if result.Passes != answer {
				continue
			}
			if reason := words.CheckResult(r, result); !said[reason] {
				said[reason] = true
				p.wrap(style, opening, reason)
			}
		}
	}
	reasons(cluster.No, output.Red, "failed:  ")
	reasons(cluster.Unknown, output.Yellow, "unknown: ")
}
