package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/change"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/internal/human"
)

type workload struct {
	Side, Namespace, Kind, Name string
	// These are set if its object is compared.
	UID, Spec, JobStatus, JobReason string
	DesiredReplicas, ReadyReplicas  *int64
	// These come from its unfinished pods, and Containers from the newest of them.
	Pods, Ready, Pending int64
	CPU, Mem, GPU        measure.Amount
	Containers           []change.Container
}

func (r *Report) compareWorkloads(ctx context.Context, e *engine.Engine, p Plan) error {
	rows, err := measure.Select[workload](ctx, e, p.statement("diff_workloads"))
	if err != nil {
		return err
	}
	side := func(w *workload) (identity, string) { return identity{w.Kind, w.Namespace, w.Name}, w.Side }
	pairs(rows, side, func(was, now *workload) {
		either := cmp.Or(now, was)
		was, now = cmp.Or(was, &workload{}), cmp.Or(now, &workload{})
		c := Change{
			Type: Changed, Kind: either.Kind, Namespace: either.Namespace, Name: either.Name,
			CPU: measure.CPU.Exact(now.CPU - was.CPU).If(p.Pods), Memory: (now.Mem - was.Mem).If(p.Pods), GPU: (now.GPU - was.GPU).If(p.Pods),
		}
		isDeclared := was.UID+now.UID != ""
		switch {
		case isDeclared && c.Kind == jobKind.Name:
			c.compareJob(was, now)
		case isDeclared:
			c.compareDeclared(was, now)
		default:
			c.comparePods(was, now)
		}
		if c.Type == Trouble {
			r.Troubles = append(r.Troubles, c)
		} else if c.Type != Changed || len(c.Details) > 0 {
			r.Workloads = append(r.Workloads, c)
		}
	})
	return nil
}

// compareJob passes over jobs that came and went without holding room in either snapshot.
func (c *Change) compareJob(was, now *workload) {
	finished := func(w *workload) bool { return w.JobStatus == "Complete" || w.JobStatus == "Failed" }
	switch isNew := was.UID != now.UID; {
	case now.JobStatus == "Failed" && (isNew || was.JobStatus != "Failed"):
		c.Type = Trouble
		c.say("%s", strings.TrimSuffix("job failed: "+now.JobReason, ": "))
	case isNew && now.UID != "" && !finished(now):
		c.Type = Added
		c.arrive(now)
	case isNew && was.UID != "" && !finished(was):
		c.Type = Removed
	case isNew:
	case was.JobStatus != now.JobStatus:
		c.moved("job", was.JobStatus, now.JobStatus)
		c.comparePending(was, now)
	default:
		c.compareCounts("pods", was.Pods, now.Pods)
		c.comparePending(was, now)
	}
}

func (c *Change) compareDeclared(was, now *workload) {
	switch {
	case was.UID == "":
		c.Type = Added
		c.arrive(now)
		return
	case now.UID == "":
		c.Type = Removed
		if now.Pods > 0 {
			c.say("but %s still there", human.Count(now.Pods, "pod"))
		}
		return
	case was.UID != now.UID:
		c.say("recreated")
	}
	if c.Fields = change.Fields("spec", []byte(was.Spec), []byte(now.Spec)); len(c.Fields) > 0 {
		c.compareContainers(change.Containers([]byte(was.Spec)), change.Containers([]byte(now.Spec)))
		c.nameOtherFields()
	}
	if was.DesiredReplicas != nil && now.DesiredReplicas != nil && was.ReadyReplicas != nil && now.ReadyReplicas != nil {
		c.compareReplicas(*was.DesiredReplicas, *now.DesiredReplicas, *was.ReadyReplicas, *now.ReadyReplicas)
	}
	c.comparePending(was, now)
	c.compareDemand(was, now)
}

// comparePods is for a workload whose own object is not in both snapshots.
func (c *Change) comparePods(was, now *workload) {
	switch {
	case c.Kind == "CronJob": // Its pods come and go by design.
		c.compareContainers(was.Containers, now.Containers)
		c.comparePending(was, now)
	case was.Pods == 0 && now.Pods > 0:
		c.Type = Added
		c.arrive(now)
	case was.Pods > 0 && now.Pods == 0:
		c.Type = Removed
		c.say("%s", choose(c.Kind == measure.PodKind.Name, "finished or deleted", "no unfinished pods left"))
	default:
		c.compareContainers(was.Containers, now.Containers)
		c.compareReplicas(was.Pods, now.Pods, was.Ready, now.Ready)
		c.comparePending(was, now)
		c.compareDemand(was, now)
	}
}

func (c *Change) arrive(now *workload) {
	switch {
	case now.Pods == 0:
		return
	case now.Pods == 1 && now.Pending == 1:
		c.say("pending")
	case now.Pending > 0:
		c.say("%d of %s pending", now.Pending, human.Count(now.Pods, "pod"))
	default:
		c.say("%s", human.Count(now.Pods, "pod"))
	}
	c.Details = append(c.Details, measure.CPU.Phrase(now.CPU), measure.Memory.Phrase(now.Mem))
	if now.GPU > 0 {
		c.say("%s", measure.GPU.Phrase(now.GPU))
	}
}

func (c *Change) compareContainers(was, now []change.Container) {
	for _, step := range change.Steps(was, now) {
		c.say("%s", step)
	}
}

// nameOtherFields mentions the fields that no other detail tells of.
func (c *Change) nameOtherFields() {
	others := slices.DeleteFunc(slices.Clone(c.Fields), func(f change.Field) bool { return f.IsStep() || f.Path == "spec.replicas" })
	shown, hidden := measure.Top(others, 2)
	for _, field := range shown {
		for _, prefix := range []string{"spec.", "jobTemplate.spec.", "template.", "spec.", "metadata."} {
			field.Path = strings.TrimPrefix(field.Path, prefix)
		}
		if text := strings.Replace(field.String(), ": ", " ", 1); len(text) <= 60 {
			c.say("%s", text)
		} else {
			c.say("%s changed", field.Path)
		}
	}
	if hidden > 0 {
		c.say("%s", human.Count(hidden, "more field"))
	}
}

// compareReplicas is silent about a DaemonSet that follows the nodes, and about
// readiness that follows the scale.
func (c *Change) compareReplicas(wanted, wants, wasReady, isReady int64) {
	if c.Kind != "DaemonSet" {
		c.compareCounts("scaled", wanted, wants)
	}
	if wanted-wasReady != wants-isReady {
		if wanted == wants {
			c.compareCounts("ready", wasReady, isReady)
		} else {
			c.say("ready %d/%d -> %d/%d", wasReady, wanted, isReady, wants)
		}
	}
}

func (c *Change) compareCounts(what string, before, after int64) {
	c.moved(what, fmt.Sprint(before), fmt.Sprint(after))
}

func (c *Change) comparePending(was, now *workload) {
	if was.Pending == 0 && now.Pending > 0 {
		c.say("%d pending", now.Pending)
	} else {
		c.compareCounts("pending", was.Pending, now.Pending)
	}
}

// compareDemand catches pods that were resized behind their template's back.
func (c *Change) compareDemand(was, now *workload) {
	if len(c.Details) == 0 && was.Pods == now.Pods {
		c.moved("its pods' CPU", measure.CPU.Format(was.CPU), measure.CPU.Format(now.CPU))
		c.moved("its pods' memory", measure.Memory.Format(was.Mem), measure.Memory.Format(now.Mem))
	}
}
