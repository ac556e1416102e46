package scheduling

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/fit"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/sql"
)

// PendingReport is why the pods of a snapshot are pending.
type PendingReport struct {
	Groups []fit.Pending
	// Unstarted are pods whose phase is Pending although they have a node.
	Unstarted []UnstartedPod
	// subject is what the user asked about, or zero for every pod.
	subject    fit.Ref
	namespaces []string
}

// UnstartedPod is a pod in the phase Pending.
type UnstartedPod struct {
	Namespace, Name, UID, NodeName, Status, SchedulerMessage string
	AwaitsNode                                               bool
}

// WhyPending explains the pending pods of the engine's current snapshot: all
// that -n shows, or those of a subject that is not zero.
func WhyPending(ctx context.Context, e *engine.Engine, subject fit.Ref) (*PendingReport, error) {
	report := &PendingReport{subject: subject, namespaces: e.Selection().Namespaces}
	var named []fit.Ref
	if subject.Name != "" {
		named = append(named, subject)
	}
	m, err := current(ctx, e)
	if err != nil {
		return nil, err
	}
	unstarted, err := engine.Select[UnstartedPod](ctx, e, sql.Query("unstarted_pods"), nil)
	if err != nil {
		return nil, err
	}
	wanted := func(pod *fit.Pod) bool { return shows(report.namespaces, pod.Namespace) }
	if named != nil || slices.ContainsFunc(unstarted, func(pod UnstartedPod) bool { return pod.AwaitsNode }) {
		cluster, err := load(ctx, e, m, named)
		if err != nil {
			return nil, err
		}
		if named != nil {
			if wanted, err = cluster.Find(subject, report.namespaces); err != nil {
				return nil, err
			}
			uids := cluster.UIDs(wanted)
			unstarted = slices.DeleteFunc(unstarted, func(pod UnstartedPod) bool { return !uids[pod.UID] })
		}
		if report.Groups, err = cluster.WhyPending(ctx, wanted); err != nil {
			return nil, err
		}
	}
	report.Unstarted = slices.DeleteFunc(unstarted, func(pod UnstartedPod) bool { return pod.AwaitsNode })
	if len(report.Groups) == 0 {
		err = checkNamespaces(ctx, e, m)
	}
	return report, err
}

func shows(namespaces []string, namespace string) bool {
	return len(namespaces) == 0 || slices.Contains(namespaces, namespace)
}

func current(ctx context.Context, e *engine.Engine) (*archive.Manifest, error) {
	manifests, err := e.Manifests(ctx, engine.Current)
	if err != nil {
		return nil, err
	}
	if len(manifests) != 1 {
		return nil, fmt.Errorf("pods are scheduled within one cluster, and %d are selected\nChoose one with --cluster.", len(manifests))
	}
	return manifests[0], nil
}

// checkNamespaces keeps a slip after -n from passing for a namespace in good health.
func checkNamespaces(ctx context.Context, e *engine.Engine, m *archive.Manifest) error {
	asked := e.Selection().Namespaces
	if len(asked) == 0 {
		return nil
	}
	known, err := engine.Select[string](ctx, only(e, m), sql.Query("namespace_names"), nil)
	if err != nil {
		return err
	}
	for _, name := range asked {
		if !slices.Contains(known, name) && !slices.Contains(m.Namespaces, name) {
			return fmt.Errorf("there is no namespace %s in this snapshot%s", name, human.DidYouMean(name, known))
		}
	}
	return nil
}

// mostSearched bounds the search for pending pods, which may have to download each snapshot's pods.
const mostSearched = 256

// NearestPending returns a sentence that points to the nearest other snapshot
// in which the subject had pending pods, or "".
func NearestPending(ctx context.Context, e *engine.Engine, subject fit.Ref) (string, error) {
	m, err := current(ctx, e)
	if err != nil {
		return "", err
	}
	refs, err := e.Refs(ctx)
	if err != nil {
		return "", err
	}
	nearer := func(a, b int64) int {
		return cmp.Or(cmp.Compare(max(a-m.Time, m.Time-a), max(b-m.Time, m.Time-b)), cmp.Compare(a, b))
	}
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref archive.Ref) bool { return ref.Time == m.Time })
	slices.SortFunc(refs, func(a, b archive.Ref) int { return nearer(a.Time, b.Time) })
	namespaces := e.Selection().Namespaces
	params := engine.Params{"name": subject.Name, "anywhere": len(namespaces) == 0, "namespaces": append([]string{""}, namespaces...)}
	type row struct{ SnapshotTS, Pods int64 }
	for batch := range slices.Chunk(refs[:min(len(refs), mostSearched)], 16) {
		manifests, _, err := e.Archive().ReadableManifests(ctx, batch)
		if err != nil {
			return "", err
		}
		manifests = slices.DeleteFunc(manifests, func(m *archive.Manifest) bool { return m == nil })
		rows, err := engine.Select[row](ctx, e.Over(map[engine.Scope][]*archive.Manifest{engine.History: manifests}), sql.Query("pending_history"), params)
		if err != nil {
			return "", err
		}
		if len(rows) > 0 {
			found := slices.MinFunc(rows, func(a, b row) int { return nearer(a.SnapshotTS, b.SnapshotTS) })
			return fmt.Sprintf("The nearest snapshot with any has %s pending: --at %s", human.Count(found.Pods, "pod"), human.UTC(found.SnapshotTS)), nil
		}
	}
	return "", nil
}

// PendingPod is a row of why-pending, in the formats for programs.
type PendingPod struct {
	Namespace        string             `json:"namespace"`
	Name             string             `json:"name"`
	Fits             fit.Answer         `json:"fits"`
	Reasons          map[string]int     `json:"reasons"`
	FeasibleNodes    int                `json:"feasible_nodes"`
	WorkloadKind     string             `json:"workload_kind"`
	WorkloadName     string             `json:"workload_name"`
	Requests         map[string]float64 `json:"requests"`
	Cause            *string            `json:"cause"`
	NearestNode      *string            `json:"nearest_node"`
	Shortfall        map[string]float64 `json:"shortfall"`
	NotEvaluated     []string           `json:"not_evaluated"`
	Notes            []string           `json:"notes"`
	SchedulerMessage *string            `json:"scheduler_message"`
	SchedulerAgrees  fit.Answer         `json:"scheduler_agrees"`
}

// Pods returns a row for each pending pod, group by group.
func (r *PendingReport) Pods() []PendingPod {
	var rows []PendingPod
	for _, group := range r.Groups {
		row := PendingPod{
			Fits: group.Fits, Reasons: group.Reasons, FeasibleNodes: group.Feasible, Requests: group.Requests.Map(),
			Cause: orNull(group.Cause), NearestNode: orNull(group.Nearest.Node), Shortfall: group.Nearest.Short.Map(),
			NotEvaluated: group.NotEvaluated, Notes: group.Notes,
		}
		for _, pod := range group.Pods {
			row.Namespace, row.Name, row.WorkloadKind, row.WorkloadName = pod.Namespace, pod.Name, pod.Workload.Kind, pod.Workload.Name
			row.SchedulerMessage, row.SchedulerAgrees = orNull(pod.Message), group.Agrees(pod)
			rows = append(rows, row)
		}
	}
	return rows
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
