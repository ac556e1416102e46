package words

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubesnap/analyze/pending"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/internal/simulate/cluster"
)

// Folded is a group of pods together with the others of its workload that are held
// up by the same thing, such as a DaemonSet's pods, each on its own node.
type Folded struct {
	// Pending stands for them all, and is exact for its own pods.
	*cluster.Pending
	Count int
}

// Fold keeps the order of the groups.
func Fold(groups []cluster.Pending) (all []*Folded) {
	type key struct {
		workload cluster.Workload
		needs    string
		fits     cluster.Answer
	}
	byKey := map[key]*Folded{}
	for i, group := range groups {
		k := key{group.Workload, fmt.Sprint(group.Requests, group.Cause), group.Fits}
		if byKey[k] == nil {
			byKey[k] = &Folded{Pending: &groups[i]}
			all = append(all, byKey[k])
		}
		byKey[k].Count += len(group.Pods)
	}
	return all
}

// FoldLeft is Fold for groups that a simulation left without a node.
func FoldLeft(groups []*cluster.Group) []*Folded {
	return Fold(lists.Map(groups, func(group *cluster.Group) cluster.Pending { return cluster.Pending{Group: *group} }))
}

// Title names the pods: shop/checkout x3.
func (f *Folded) Title() string {
	switch {
	case f.Count == 1:
		return f.Workload.String()
	case f.Workload.Kind == cluster.KindPod:
		return fmt.Sprintf("%s and %d like it", f.Workload, f.Count-1)
	}
	return fmt.Sprintf("%s x%d", f.Workload, f.Count)
}

// Differ says which pod the explanation is for, if it is not exact for all; else it is "".
func (f *Folded) Differ() string {
	return either(len(f.Pods) < f.Count, "Its pods differ from each other. This explanation is for "+f.Pods[0].Name+".", "")
}

// ByNode reports whether there is an answer of each node to show, and not only a Summary.
func (f *Folded) ByNode() bool { return len(f.Obstacles) > 0 && f.Obstacles[0].Node != "" }

// Summary says in a few words what the nodes answer.
func (f *Folded) Summary() string {
	nodes := human.Count(f.Feasible, "node")
	switch {
	case f.Feasible == 0:
		return NearestObstacle(&f.Group)
	case f.Fits == cluster.Unknown:
		return "may fit on " + nodes + ", but not everything could be evaluated"
	case f.RoomFor < len(f.Pods):
		return fmt.Sprintf("fits on %s, with room for %d of the %d", nodes, f.RoomFor, len(f.Pods))
	}
	return "fits on " + nodes
}

// SchedulerSaid quotes the scheduler's recorded message, without its attempt at
// preemption, and says whether it matches. It is "" if there is none.
func (f *Folded) SchedulerSaid() string {
	for _, pod := range f.Pods {
		if pod.Message == "" {
			continue
		}
		verdict := ""
		switch f.Agrees(pod) {
		case cluster.Yes:
			verdict = " agrees"
		case cluster.No:
			verdict = either(f.AgreesInKind(pod), " has the same reasons for other numbers of nodes", " has other reasons") + ", so the cluster may have changed since"
		}
		return "The scheduler's own message" + verdict + ": " + withoutAfterthought(pod.Message)
	}
	return ""
}

// Needs words a group's requests: "needs 1 CPU, 2Gi memory each (sidecar included)".
func Needs(group *cluster.Group, pods int) string {
	if len(group.Requests) == 0 {
		return "requests nothing"
	}
	has := group.Extras
	extras := lists.NonEmpty(either(has.InitContainer, "init container", ""), either(has.Sidecar, "sidecar", ""),
		either(has.PodLevel, "pod-level request", ""), either(has.Overhead, "overhead", ""))
	return "needs " + strings.Join(lists.Map(group.Requests, request), ", ") + either(pods > 1, " each", "") + either(len(extras) > 0, " ("+human.And(extras)+" included)", "")
}

// NearestObstacle words the first of a group's obstacles.
func NearestObstacle(group *cluster.Group) string {
	if len(group.Obstacles) == 0 {
		return "there is no node to try"
	}
	first := group.Obstacles[0]
	return either(first.Node != "", Where(first)+": ", "") + Obstacle(first)
}

// Tense says whether a sentence is about the snapshot at hand, or an earlier one.
type Tense bool

// The tenses.
const (
	Present Tense = false
	Past    Tense = true
)

// PendingHeadline is the report's conclusion, in a sentence.
func PendingHeadline(r *pending.Result, tense Tense) string {
	causes, total, byAnswer := map[string]int{}, 0, map[cluster.Answer]int{}
	for _, group := range r.Groups {
		total, byAnswer[group.Fits] = total+len(group.Pods), byAnswer[group.Fits]+len(group.Pods)
		if group.Fits == cluster.No {
			causes[Cause(group.Cause)] += len(group.Pods)
		}
	}
	scope := inNamespaces(r.Namespaces)
	switch {
	case r.SubjectIsPod && total == 0:
		return "Pod " + r.Subject.Name + " is not waiting for a node."
	case r.Subject.Name != "":
		scope = either(r.SubjectIsPod, "", " of "+r.Subject.Kind+"/"+r.Subject.Name)
	}
	if total == 0 {
		return "No pod" + scope + " is waiting for a node."
	}
	var parts []string
	if len(causes) > 0 {
		parts = append(parts, "held up by "+human.List(byFrequency(causes, "%s (%d)"), 4))
	}
	if fitting := byAnswer[cluster.Yes]; fitting > 0 {
		parts = append(parts, fmt.Sprintf("%d would fit now", fitting))
	}
	if unknown := byAnswer[cluster.Unknown]; unknown > 0 {
		parts = append(parts, either(unknown == total, "the snapshot cannot tell why", fmt.Sprintf("for %d the snapshot cannot tell", unknown)))
	}
	verb := either(tense == Past, either(total == 1, " was", " were"), either(total == 1, " is", " are"))
	return human.Count(total, "pod") + scope + verb + " pending: " + strings.Join(parts, "; ") + "."
}

// NearestPending points to another snapshot, or is "".
func NearestPending(found snapshot.Found) string {
	return either(found.Count > 0, fmt.Sprintf("The nearest snapshot with pending pods has %s pending. To see it, use --at %s", human.Count(found.Count, "pod"), human.UTC(found.SnapshotTS)), "")
}

// Unstarted names pods that have a node but do not run yet.
func Unstarted(r *pending.Result) []string {
	return lists.Map(r.Unstarted, func(pod pending.UnstartedPod) string {
		return fmt.Sprintf("%s/%s (%s on %s)", pod.Namespace, pod.Name, pod.Status, pod.NodeName)
	})
}

// byFrequency writes each name and its count with a format, the most frequent first.
func byFrequency(counts map[string]int, format string) []string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return lists.Map(names, func(name string) string { return fmt.Sprintf(format, name, counts[name]) })
}
