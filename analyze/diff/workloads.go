package diff

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze/change"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
)

type workload struct {
	Side, Namespace, Kind, Name string
	// These are set if its object is compared.
	UID, Spec, JobStatus, JobReason string
	DesiredReplicas, ReadyReplicas  *int64
	// These come from its unfinished pods, and Containers from the newest of them.
	Pods, Ready, Pending int64
	CPU, Mem, GPU        measure.Amount
	Accelerators         devices
	Containers           []change.Container
}

func (r *Report) compareWorkloads(ctx context.Context, e *engine.Engine, p Plan) error {
	rows, err := engine.Select[workload](ctx, e, p.statement("diff_workloads"))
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
			Accelerators: deviceDeltas(was.Accelerators, now.Accelerators),
		}
		isDeclared := was.UID+now.UID != ""
		switch {
		case isDeclared && c.Kind == jobKind.Name:
			c.compareJob(was, now)
		case isDeclared:
			c.compareDeclared(p, was, now)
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
		c.add(Detail{Kind: JobFailed, Name: now.JobReason})
	case isNew && now.UID != "" && !finished(now):
		c.Type = Added
		c.arrive(now)
	case isNew && was.UID != "" && !finished(was):
		c.Type = Removed
	case isNew:
	case was.JobStatus != now.JobStatus:
		c.compareTexts(JobStatus, was.JobStatus, now.JobStatus)
		c.compareCounts(PendingCount, was.Pending, now.Pending)
	default:
		c.compareCounts(PodCount, was.Pods, now.Pods)
		c.compareCounts(PendingCount, was.Pending, now.Pending)
	}
}

func (c *Change) compareDeclared(p Plan, was, now *workload) {
	switch {
	case was.UID == "":
		c.Type = Added
		c.arrive(now)
		return
	case now.UID == "":
		c.Type = Removed
		c.compareCounts(PodsRemain, 0, now.Pods)
		return
	case was.UID != now.UID:
		c.add(Detail{Kind: Recreated})
	}
	if c.Fields = change.Comparable(change.Fields("spec", []byte(was.Spec), []byte(now.Spec)), p.from.Redaction, p.to.Redaction); len(c.Fields) > 0 {
		c.compareContainers(change.Containers([]byte(was.Spec)), change.Containers([]byte(now.Spec)))
		c.nameOtherFields()
	}
	if was.DesiredReplicas != nil && now.DesiredReplicas != nil && was.ReadyReplicas != nil && now.ReadyReplicas != nil {
		c.compareReplicas(*was.DesiredReplicas, *now.DesiredReplicas, *was.ReadyReplicas, *now.ReadyReplicas)
	}
	c.compareCounts(PendingCount, was.Pending, now.Pending)
	c.compareDemand(was, now)
}

// comparePods is for a workload whose own object is not in both snapshots.
func (c *Change) comparePods(was, now *workload) {
	switch {
	case c.Kind == "CronJob": // Its pods come and go by design.
		c.compareContainers(was.Containers, now.Containers)
		c.compareCounts(PendingCount, was.Pending, now.Pending)
	case was.Pods == 0 && now.Pods > 0:
		c.Type = Added
		c.arrive(now)
	case was.Pods > 0 && now.Pods == 0:
		c.Type = Removed
		c.addIf(c.Kind == snapshot.PodKind.Name, PodGone)
		c.addIf(c.Kind != snapshot.PodKind.Name, NoPodsLeft)
	default:
		c.compareContainers(was.Containers, now.Containers)
		c.compareReplicas(was.Pods, now.Pods, was.Ready, now.Ready)
		c.compareCounts(PendingCount, was.Pending, now.Pending)
		c.compareDemand(was, now)
	}
}

func (c *Change) compareContainers(was, now []change.Container) {
	for _, step := range change.Steps(was, now) {
		c.add(Detail{Kind: ContainerStep, Step: step})
	}
}

func (c *Change) arrive(now *workload) {
	if now.Pods == 0 {
		return
	}
	c.add(Detail{Kind: Arrived, Now: measure.Amount(now.Pending), NowOf: measure.Amount(now.Pods)})
	c.add(Detail{Kind: Requests, Resource: measure.CPU, Now: now.CPU})
	c.add(Detail{Kind: Requests, Resource: measure.Memory, Now: now.Mem})
	c.compareDevices(Requests, nil, now.Accelerators)
}

// nameOtherFields mentions the first fields that no other detail tells of, and counts the rest.
func (c *Change) nameOtherFields() {
	const named = 2
	others := slices.DeleteFunc(slices.Clone(c.Fields), func(f change.Field) bool { return f.IsStep() || f.Path == "spec.replicas" })
	for _, field := range others[:min(named, len(others))] {
		c.add(Detail{Kind: OtherField, Field: field})
	}
	c.compareCounts(MoreFields, 0, int64(max(0, len(others)-named)))
}

// compareReplicas is silent about a DaemonSet that follows the nodes, and about
// readiness that follows the scale.
func (c *Change) compareReplicas(wanted, wants, wasReady, isReady int64) {
	if c.Kind != "DaemonSet" {
		c.compareCounts(Scaled, wanted, wants)
	}
	if wanted-wasReady != wants-isReady {
		c.add(Detail{Kind: ReadyCount, Was: measure.Amount(wasReady), Now: measure.Amount(isReady), WasOf: measure.Amount(wanted), NowOf: measure.Amount(wants)})
	}
}

// compareDemand catches pods that were resized behind their template's back.
func (c *Change) compareDemand(was, now *workload) {
	if len(c.Details) == 0 && was.Pods == now.Pods {
		c.compareAmounts(Resized, measure.CPU, was.CPU, now.CPU)
		c.compareAmounts(Resized, measure.Memory, was.Mem, now.Mem)
	}
	// A container's steps tell of NVIDIA's GPUs only.
	if was.Pods == now.Pods && c.GPU == 0 {
		c.compareDevices(Resized, was.Accelerators, now.Accelerators)
	}
}
