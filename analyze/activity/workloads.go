package activity

import (
	"slices"

	"github.com/valyala/fastjson"

	"kubesnap/analyze/change"
	"kubesnap/analyze/measure"
)

type workload struct {
	// template is that of its pods, and replaced the one before, if this was seen.
	template, replaced []byte
	isPaused           bool
	replicas           measure.Amount
	revision           int64
	cause              string
	writers            []change.Writer
	// scaler is the manager that last set the replicas, if that was through the scale subresource.
	scaler               string
	unavailable, stalled condition
	isDown               bool
}

const changeCause = "kubernetes.io/change-cause"

func readWorkload(document *fastjson.Value) *workload {
	w := &workload{
		template: encoded(document, "spec", "template"), isPaused: document.GetBool("spec", "paused"), replicas: measure.Unknown,
		revision: readRevision(document), cause: text(document, "metadata", "annotations", changeCause), writers: readWriters(document),
		unavailable: readCondition(document, "Available", "False"), stalled: readCondition(document, "Progressing", "False"),
	}
	if w.template == nil {
		w.template = encoded(document, "spec", "jobTemplate", "spec", "template")
	}
	if text(document, "spec", "replicas") != "" {
		w.replicas = measure.Amount(number(document, "spec", "replicas"))
	}
	for _, entry := range document.GetArray("metadata", "managedFields") {
		if text(entry, "subresource") == "scale" {
			w.scaler = text(entry, "manager")
		}
	}
	return w
}

func containersOf(template []byte) []change.Container {
	if template == nil {
		return nil
	}
	return change.Containers(slices.Concat([]byte(`{"template":`), template, []byte("}")))
}

// firstStatus is how many seconds a controller may take to say that a new workload is not available yet.
const firstStatus = 10

func (r *replay) compareWorkload(earlier, o *object, when When) {
	was, now := &workload{}, o.workload
	if earlier != nil {
		was = earlier.workload
		r.compareSpec(earlier, o, when)
	} else if o.created > 0 {
		created := Entry{When: when.stated(o.created), Type: Created}
		if len(now.writers) > 0 && now.writers[0].Time == o.created {
			created.By = []string{now.writers[0].Manager}
		}
		r.add(o, created)
	}
	if now.stalled.holds && !was.stalled.holds {
		r.add(o, Entry{When: when.stated(now.stalled.since), Type: Stalled, Message: now.stalled.message})
	}
	now.isDown = now.unavailable.holds && (was.isDown || now.unavailable.since-o.created > firstStatus)
	switch changed := when.stated(now.unavailable.since); {
	case now.isDown && !was.isDown:
		r.add(o, Entry{When: changed, Type: Unavailable})
	case was.isDown && !now.isDown:
		r.add(o, Entry{When: changed, Type: Available})
	}
}

func (r *replay) compareSpec(earlier, o *object, when When) {
	was, now := earlier.workload, o.workload
	managers, latest := authors(was.writers, now.writers, when)
	if now.isPaused {
		now.template = was.template // Nothing rolls out until it is resumed.
	}
	differences := func(template []byte) []change.Field {
		return change.Comparable(change.Fields("spec.template", template, now.template), earlier.redaction, o.redaction)
	}
	now.replaced = was.replaced
	if fields := differences(was.template); len(fields) > 0 {
		// A Deployment's ReplicaSets tell more, if they were collected.
		e := Entry{When: when.by(latest), Type: Rollout, By: managers, Fields: fields, secondary: true}
		if !when.Bounded {
			e.When = when.stated(latest) // A busy recorder receives it later.
		}
		e.Steps = change.Steps(containersOf(was.template), containersOf(now.template))
		if was.replaced != nil && len(differences(was.replaced)) == 0 {
			e.Type = Rollback
		}
		if now.revision > was.revision {
			e.Revision = now.revision
		}
		if now.cause != was.cause {
			e.Message = now.cause
		}
		now.replaced = was.template
		r.add(o, e)
	}
	if was.replicas.Known() && now.replicas.Known() && was.replicas != now.replicas {
		e := Entry{When: when, Type: Scaled, Was: was.replicas, Now: now.replicas, By: managers}
		if now.scaler != "" {
			e.By = []string{now.scaler}
		}
		r.add(o, e)
	}
}
