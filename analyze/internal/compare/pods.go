package compare

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"kubesnap/analyze/snapshot"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/analyze/change"
	"kubesnap/analyze/measure"
	"kubesnap/schema"
)

type pod struct {
	awaitsNode, hasNode bool
	unscheduled         condition
	// troubles are those that its status shows, each with the time that it gives and its container's total of restarts.
	troubles []change.Change

	// The rest decides which Services it serves, and whether it holds up a drain. A pod that is terminating is not ready.
	node                                     string
	isReady, isFinished, isMirror, isEvicted bool
	labels                                   jsontext.Value
	decodedLabels                            labels.Set
}

type containerStatus struct {
	Name, RestartCount scalar
	State, LastState   struct {
		Waiting    struct{ Reason scalar }
		Terminated *termination
	}
}

type termination struct{ Reason, ExitCode, FinishedAt scalar }

func parsePod(stored []byte, withContainers, withStatus bool) *content {
	d := decodeAs[document[struct{ NodeName scalar }]](stored)
	containers := func() []change.Fact { return containerFacts(decodeAs[template](stored).Spec) }
	isDeleted := d.Metadata.DeletionTimestamp != ""
	p := &pod{hasNode: d.Spec.NodeName != "", unscheduled: d.Status.Conditions.is("PodScheduled", "False")}
	p.node, p.labels, p.isFinished = string(d.Spec.NodeName), d.Metadata.Labels, d.Status.Phase == "Succeeded" || d.Status.Phase == "Failed"
	p.isReady, p.isMirror = d.Status.Conditions.is("Ready", "True").holds && !isDeleted, bytes.Contains(d.Metadata.Annotations, []byte(corev1.MirrorPodAnnotationKey))
	p.awaitsNode = !p.hasNode && !isDeleted && !p.isFinished
	p.troubles = disruptionOf(d.Status)
	p.isEvicted = len(p.troubles) > 0 && p.troubles[0].Reason == "EvictionByEvictionAPI"
	isStopping := isDeleted || len(p.troubles) > 0
	for _, status := range slices.Concat(d.Status.InitContainerStatuses, d.Status.ContainerStatuses) {
		p.troubles = append(p.troubles, status.troubles(containers, isStopping)...)
	}
	parsed := d.Metadata.content()
	parsed.pod = p
	if withContainers {
		parsed.facts = containers()
	}
	if withStatus {
		status, _ := schema.StatusOfPod(stored) // The archive holds only pods that can be read.
		ready := change.Fact{Aspect: change.ReadyCount}
		_, _ = fmt.Sscanf(status.Ready, "%g/%g", &ready.Amount, &ready.Total)
		parsed.facts = slices.Concat(textFact(change.Status, status.Status), parsed.facts, textFact(change.OnNodes, string(d.Spec.NodeName)),
			[]change.Fact{ready, {Aspect: change.RestartCount, Amount: measure.Amount(status.Restarts)}})
	}
	return parsed
}

// disruptionOf returns a pod's preemption or eviction, if its status shows one.
func disruptionOf(s status) []change.Change {
	target := s.Conditions.is(scalar(corev1.DisruptionTarget), "True")
	var found change.Change
	if target.holds {
		found.Time = target.since
	}
	switch {
	case target.holds && target.reason == corev1.PodReasonPreemptionByScheduler || s.Reason == "Preempting":
		found.Type = change.Preempted
	case target.holds:
		found.Type, found.Reason, found.Message = change.Evicted, target.reason, target.message
	case s.Reason == "Evicted" || strings.HasPrefix(string(s.Reason), "OutOf"):
		found.Type, found.Reason, found.Message = change.Evicted, string(s.Reason), string(s.Message)
	default:
		return nil
	}
	return []change.Change{found}
}

// troubles ignores exit codes in a pod that is stopping, because many containers do not stop cleanly.
func (s containerStatus) troubles(containers func() []change.Fact, isStopping bool) (troubles []change.Change) {
	waiting, previous := s.State.Waiting.Reason, s.LastState.Terminated
	if previous == nil && s.RestartCount.number() > 0 {
		previous = &termination{} // It was restarted, and the kubelet has forgotten why.
	}
	for _, end := range []*termination{previous, s.State.Terminated} {
		if end == nil {
			continue
		}
		found := change.Change{
			When: change.When{Time: end.FinishedAt.seconds()}, Type: change.Crashed, Container: string(s.Name), Reason: string(end.Reason),
			ExitCode: int(end.ExitCode.number()), Restarts: s.RestartCount.number(), IsBackingOff: waiting == "CrashLoopBackOff",
		}
		if end.Reason == "OOMKilled" {
			found.Type, found.MemLimit = change.OOMKilled, measure.Unknown
			if limit := find(containers(), change.Fact{Aspect: change.Limit, Name: found.Container, Resource: measure.Memory.Name}); limit != nil {
				found.MemLimit = limit.Amount
			}
		}
		if found.Type == change.OOMKilled || end == previous || found.ExitCode != 0 && !isStopping {
			troubles = append(troubles, found)
		}
	}
	switch waiting {
	case "", "ContainerCreating", "PodInitializing", "CrashLoopBackOff":
		return troubles
	case "ImagePullBackOff": // The kubelet alternates between the two.
		waiting = "ErrImagePull"
	}
	return append(troubles, change.Change{Type: change.CannotStart, Container: string(s.Name), Reason: string(waiting), Restarts: s.RestartCount.number()})
}

// schedulingTime is how many seconds a pod may wait for the scheduler's verdict without that being news.
const schedulingTime = 60

func (c *comparer) comparePod(was, now *State, when change.When) {
	if was == nil {
		was = &State{content: &content{pod: &pod{}}}
	}
	unscheduled := now.pod.unscheduled
	var waited int64
	if now.Created > 0 {
		waited = max(0, unscheduled.since-now.Created)
	}
	isNewlyWaiting := now.pod.awaitsNode && !was.isPending
	now.isPending = was.isPending || isNewlyWaiting && (unscheduled.holds || when.Time-now.Created > schedulingTime)
	switch {
	case isNewlyWaiting && unscheduled.holds:
		c.report(now, change.Change{When: when.At(cmp.Or(unscheduled.since, now.Created)), Type: change.Pending, Message: cmp.Or(unscheduled.message, unscheduled.reason)})
	case isNewlyWaiting && now.isPending:
		c.report(now, change.Change{When: when.At(now.Created), Type: change.Pending})
	case now.pod.hasNode && !was.pod.hasNode && (was.isPending || waited > schedulingTime && !c.NetOnly):
		if !was.isPending {
			c.report(now, change.Change{When: when.At(now.Created), Type: change.Pending})
		}
		c.report(now, change.Change{When: when.At(unscheduled.since), Type: change.Scheduled, Waited: waited})
	}

	known := slices.Clone(was.pod.troubles)
	for _, trouble := range now.pod.troubles {
		if slices.ContainsFunc(known, func(other change.Change) bool {
			return isSameTrouble(trouble, other) || c.repeatsTrouble(trouble, other)
		}) {
			continue
		}
		var counted int64
		for _, other := range known {
			if other.Container == trouble.Container {
				counted = max(counted, other.Restarts)
			}
		}
		known = append(known, trouble)
		trouble.When, trouble.Restarts = when.At(trouble.Time), max(0, trouble.Restarts-counted)
		if trouble.Type == change.Evicted {
			trouble.By = now.userOr(nil)
		}
		c.report(now, trouble)
	}
}

func isSameTrouble(a, b change.Change) bool {
	// A pod is disrupted only once, though the kubelet may then give a reason of its own.
	if a.Container == "" || b.Container == "" {
		return a.Container == b.Container
	}
	return a.Type == b.Type && a.Container == b.Container && a.Reason == b.Reason && a.Time == b.Time && (a.Time != 0 || a.Restarts == b.Restarts)
}

// hadNoTrouble looks, far more quickly than parsePod, for what the tables do not tell of a pod that runs: a long wait, or a disruption.
func hadNoTrouble(o snapshot.Object) bool {
	status, err := schema.StatusOfPod(o.JSON)
	return err == nil && status.Scheduled-o.Created <= schedulingTime && !bytes.Contains(o.JSON, []byte(corev1.DisruptionTarget)) && !bytes.Contains(o.JSON, []byte(`"terminated"`))
}
