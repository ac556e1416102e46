package diff

import (
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Plan is what two snapshots let us compare. The templates see it.
type Plan struct {
	from, to   *archive.Manifest
	Namespaces []string
	// Pods and Jobs are set if both have all of them, and Objects names the other such kinds.
	Pods, Jobs      bool
	Objects         []string
	Prefix          string
	HasAccelerators bool
	// disjoint is set if they share none of the wanted namespaces.
	disjoint bool
	caveats  []Caveat
}

// Caveat says that a kind, or some namespaces, could not be compared because of one snapshot.
type Caveat struct {
	Time int64
	Gap  snapshot.Coverage
}

var (
	jobKind       = schema.Kind{Group: "batch", Name: "Job"}
	declaredKinds = []schema.Kind{
		{Group: "apps", Name: "Deployment"}, {Group: "apps", Name: "StatefulSet"}, {Group: "apps", Name: "DaemonSet"},
		{Group: "batch", Name: "CronJob"}, {Group: "autoscaling", Name: "HorizontalPodAutoscaler"},
		{Group: "policy", Name: "PodDisruptionBudget"}, {Name: "ResourceQuota"}, {Name: "LimitRange"},
		{Group: "cloud.google.com", Name: "ComputeClass"},
	}
)

// Plans pairs each cluster's baseline with its current snapshot. A cluster for which they are the same is left out.
func Plans(baselines, currents []*archive.Manifest, namespaces []string) (plans []Plan, notices snapshot.Notices, err error) {
	const look = "'kubesnap snapshots' lists what there is."
	none := human.Usagef("no cluster has a snapshot at both FROM and TO\n%s", look)
	for _, from := range baselines {
		at := slices.IndexFunc(currents, func(m *archive.Manifest) bool { return m.Cluster == from.Cluster })
		switch {
		case at < 0:
		case from.Time < currents[at].Time:
			plans = append(plans, NewPlan(from, currents[at], namespaces))
		case from.Time > currents[at].Time:
			return nil, nil, human.Usagef("FROM (%s) is after TO (%s)\nGive the earlier time first.", human.UTC(from.Time), human.UTC(currents[at].Time))
		default:
			notices.Add(snapshot.Notice{Code: snapshot.NothingToCompare, Subject: from.Cluster})
			none = human.Usagef("FROM and TO are the same snapshot, that of %s\nA date means the end of that day. %s", human.UTC(from.Time), look)
		}
	}
	if len(plans) == 0 {
		return nil, nil, none
	}
	return plans, notices, nil
}

// NewPlan takes the older snapshot first. Namespaces narrows all but the nodes.
func NewPlan(from, to *archive.Manifest, namespaces []string) Plan {
	p := Plan{from: from, to: to, Namespaces: namespaces}
	for _, m := range []*archive.Manifest{from, to} {
		switch {
		case snapshot.CoversNamespaces(m, p.Namespaces) || p.disjoint:
			continue
		case len(p.Namespaces) == 0:
			p.Namespaces = m.Namespaces
		default:
			p.Namespaces = slices.DeleteFunc(slices.Clone(p.Namespaces), func(name string) bool { return !slices.Contains(m.Namespaces, name) })
			p.disjoint = len(p.Namespaces) == 0
		}
		p.caveats = append(p.caveats, Caveat{m.Time, snapshot.Coverage{OnlyIn: m.Namespaces}})
	}
	p.bothList(snapshot.NodeKind)
	p.Pods, p.Jobs = p.bothList(snapshot.PodKind) && !p.disjoint, p.bothList(jobKind) && !p.disjoint
	for _, kind := range declaredKinds {
		if p.bothList(kind) && !p.disjoint {
			p.Objects = append(p.Objects, kind.Name)
		}
	}
	return p
}

// bothList reports whether both snapshots have all of a kind, and notes why not
// unless neither was ever meant to have it.
func (p *Plan) bothList(kind schema.Kind) bool {
	before, after := snapshot.Cover(p.from, kind, p.from.Namespaces), snapshot.Cover(p.to, kind, p.to.Namespaces)
	expected := kind == snapshot.PodKind || kind == snapshot.NodeKind ||
		before.Status.Objects+after.Status.Objects > 0 || before.Status.Incomplete() || after.Status.Incomplete()
	switch {
	case expected && !before.Listed():
		p.caveats = append(p.caveats, Caveat{p.from.Time, before})
	case expected && !after.Listed():
		p.caveats = append(p.caveats, Caveat{p.to.Time, after})
	}
	return before.Listed() && after.Listed()
}

// With is the plan for the tables that have that prefix.
func (p Plan) With(prefix string) Plan {
	p.Prefix = prefix
	return p
}

// From is the time of the older snapshot.
func (p Plan) From() int64 { return p.from.Time }

func (p Plan) statement(name string) engine.Statement {
	return engine.Inputs{Current: []*archive.Manifest{p.to}, Baseline: []*archive.Manifest{p.from}}.Statement(name, p)
}

// Statements returns the SQL behind the three lists.
func (p Plan) Statements() []engine.Statement {
	return []engine.Statement{p.statement("diff_nodes"), p.statement("diff_workloads"), p.statement("diff_troubles")}
}
