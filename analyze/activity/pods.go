package activity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/change"
	"kubesnap/analyze/measure"
)

type pod struct {
	awaitsNode, hasNode bool
	unscheduled         condition
	// isPending is set once it has been reported as pending.
	isPending bool
	// troubles are those that its status shows, each with the time that it gives, if any.
	troubles []Entry
}

func readPod(document *fastjson.Value) *pod {
	isDeleted := text(document, "metadata", "deletionTimestamp") != ""
	p := &pod{hasNode: text(document, "spec", "nodeName") != "", unscheduled: readCondition(document, "PodScheduled", "False")}
	p.awaitsNode = !p.hasNode && !isDeleted && text(document, "status", "phase") == string(corev1.PodPending)
	disruption, isDisrupted := readDisruption(document)
	if isDisrupted {
		p.troubles = append(p.troubles, disruption)
	}
	for _, status := range slices.Concat(document.GetArray("status", "initContainerStatuses"), document.GetArray("status", "containerStatuses")) {
		for _, state := range []string{"lastState", "state"} {
			end := status.Get(state, "terminated")
			if end == nil {
				continue
			}
			e := Entry{When: When{Time: timestamp(end, "finishedAt")}, Container: text(status, "name")}
			switch reason, code := text(end, "reason"), end.GetInt("exitCode"); {
			case reason == "OOMKilled":
				e.Type, e.MemLim = OOMKilled, memoryLimit(document, e.Container)
			case code != 0 && !isDeleted && !isDisrupted: // One that is told to stop often fails to stop cleanly.
				e.Type, e.Reason, e.ExitCode = Crashed, cmp.Or(reason, "Error"), code
			default:
				continue
			}
			p.troubles = append(p.troubles, e)
		}
		switch reason := text(status, "state", "waiting", "reason"); reason {
		case "", "ContainerCreating", "PodInitializing", "CrashLoopBackOff":
		case "ImagePullBackOff": // The kubelet alternates between the two.
			p.troubles = append(p.troubles, Entry{Type: CannotStart, Container: text(status, "name"), Reason: "ErrImagePull"})
		default:
			p.troubles = append(p.troubles, Entry{Type: CannotStart, Container: text(status, "name"), Reason: reason})
		}
	}
	return p
}

func readDisruption(document *fastjson.Value) (e Entry, isDisrupted bool) {
	target, reason := readCondition(document, string(corev1.DisruptionTarget), "True"), text(document, "status", "reason")
	if target.holds {
		e.Time = target.since
	}
	switch {
	case target.holds && target.reason == corev1.PodReasonPreemptionByScheduler || reason == "Preempting":
		e.Type = Preempted
	case target.holds:
		e.Type, e.Reason, e.Message = Evicted, target.reason, target.message
	case reason == "Evicted" || strings.HasPrefix(reason, "OutOf"):
		e.Type, e.Reason, e.Message = Evicted, reason, text(document, "status", "message")
	}
	return e, e.Type != ""
}

func memoryLimit(document *fastjson.Value, name string) measure.Amount {
	for _, container := range change.Containers(encoded(document, "spec")) {
		if container.Name == name {
			return container.MemLim
		}
	}
	return measure.Unknown
}

// schedulingTime is how many seconds a pod may wait for the scheduler's verdict without that being news.
const schedulingTime = 60

func (r *replay) comparePod(earlier, o *object, when When) {
	was, now := &pod{}, o.pod
	if earlier != nil {
		was = earlier.pod
	}
	now.isPending = was.isPending
	waited := now.unscheduled.since - o.created
	switch {
	case now.awaitsNode && !was.isPending && now.unscheduled.holds:
		now.isPending = true
		r.add(o, Entry{When: when.stated(cmp.Or(now.unscheduled.since, o.created)), Type: Pending, Message: cmp.Or(now.unscheduled.message, now.unscheduled.reason)})
	case now.awaitsNode && !was.isPending && when.Time-o.created > schedulingTime:
		now.isPending = true
		r.add(o, Entry{When: when.stated(o.created), Type: Pending})
	case now.hasNode && !was.hasNode && (was.isPending || o.created > 0 && waited > schedulingTime):
		if !was.isPending {
			r.add(o, Entry{When: when.stated(o.created), Type: Pending})
		}
		if o.created == 0 {
			waited = 0
		}
		r.add(o, Entry{When: when.stated(now.unscheduled.since), Type: Scheduled, Waited: max(0, waited)})
	}
	told := slices.Clone(was.troubles)
	for _, e := range now.troubles {
		// A pod is disrupted once, though the kubelet may then give a reason of its own.
		isDisruption := func(e Entry) bool { return e.Type == Preempted || e.Type == Evicted }
		if !slices.ContainsFunc(told, func(t Entry) bool {
			return isDisruption(t) && isDisruption(e) || t.Type == e.Type && t.Container == e.Container && t.Reason == e.Reason && t.Time == e.Time
		}) {
			told, e.When = append(told, e), when.stated(e.Time)
			r.add(o, e)
		}
	}
}
