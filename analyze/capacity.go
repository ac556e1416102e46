package analyze

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze/internal/capacity"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// CapacityOptions holds the flags of the capacity command.
type CapacityOptions struct {
	// By is pool if empty. Resource may be empty, or any resource name.
	By, Resource string
	// ShowSQL writes the query in place of its answer.
	ShowSQL bool
}

// Capacity writes what is allocatable, requested and free in the current snapshot.
func (s *Session) Capacity(ctx context.Context, asked CapacityOptions, out Output) error {
	snapshots, err := s.engine.Manifests(ctx, engine.Current)
	if err != nil {
		return err
	}
	options := capacity.Options{Namespaces: s.engine.Selection().Namespaces}
	if options.By, err = s.grouping(ctx, asked.By, snapshots); err != nil {
		return err
	}
	if asked.Resource != "" {
		options.Resource = measure.ParseResource(asked.Resource)
		if err := options.Resource.Check(ctx, s.engine, snapshots); err != nil {
			return err
		}
	}
	if asked.ShowSQL {
		return measure.Show(out, options.Statement(snapshots...))
	}
	var reports []*capacity.Report
	for _, snapshot := range snapshots {
		report, err := capacity.Compute(ctx, s.engine, snapshot, options)
		if err != nil {
			return err
		}
		s.explainCapacity(ctx, report, out)
		reports = append(reports, report)
	}
	return capacity.Write(out, reports)
}

// explainCapacity says on stderr what the rows cannot.
func (s *Session) explainCapacity(ctx context.Context, report *capacity.Report, out Output) {
	if m := report.Snapshot; !out.ForPeople() || out.NoHeader {
		if lack := cmp.Or(measure.Lack(m, measure.PodKind), measure.Lack(m, measure.NodeKind)); lack != "" {
			s.engine.Warn("some figures are unknown for %s at %s: %s", m.Cluster, human.UTC(m.Time), lack)
		}
		if report.Unassigned > 0 {
			s.engine.Note("%s --by cluster counts them all.", report.UnassignedNote())
		}
	}
	if pointer, err := report.Elsewhere(ctx, s.engine); err != nil {
		s.engine.Warn("other snapshots could not be searched: %v", err)
	} else if pointer != "" {
		s.engine.Note("%s", pointer)
	}
}

// grouping settles --by, and says on stderr whatever it had to decide.
func (s *Session) grouping(ctx context.Context, text string, snapshots []*archive.Manifest) (measure.Grouping, error) {
	hasNodes := slices.ContainsFunc(snapshots, func(m *archive.Manifest) bool {
		_, collected := m.File("nodes")
		return collected
	})
	if text == "" && !hasNodes {
		s.engine.Note("Grouped by namespace, because no nodes were collected.")
		return measure.ByNamespace, nil
	}
	by, note, err := measure.ParseGrouping(ctx, s.engine, cmp.Or(text, measure.ByPool.Name), snapshots)
	if note != "" {
		s.engine.Note("%s", note)
	}
	if err == nil && !by.OfPods && len(s.engine.Selection().Namespaces) > 0 {
		s.engine.Note("-n does not narrow what occupies a node. For a namespace's own share, use --by workload.")
	}
	return by, err
}
