package activity

import (
	"github.com/valyala/fastjson"
	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/change"
)

type node struct {
	ready      condition
	isCordoned bool
	// tainted is when the controller marked it as cordoned, or 0.
	tainted int64
	writers []change.Writer
	// isDown is set if it stopped being ready, as against not being ready yet.
	isDown bool
}

func readNode(document *fastjson.Value) *node {
	n := &node{ready: readCondition(document, "Ready", "True"), isCordoned: document.GetBool("spec", "unschedulable"), writers: readWriters(document)}
	for _, taint := range document.GetArray("spec", "taints") {
		if text(taint, "key") == corev1.TaintNodeUnschedulable {
			n.tainted = timestamp(taint, "timeAdded")
		}
	}
	return n
}

// bootTime is how many seconds a new node may take to become ready without that being news.
const bootTime = 600

func (r *replay) compareNode(earlier, o *object, when When) {
	was, now := &node{}, o.node
	if earlier != nil {
		was = earlier.node
	} else if o.created > 0 || when.After > 0 || !when.Bounded {
		r.add(o, Entry{When: when.stated(o.created), Type: NodeAdded})
	}

	changed := when.stated(now.ready.since)
	now.isDown = !now.ready.holds && (was.isDown || was.ready.holds || now.ready.reason != "" && when.Time-o.created > bootTime)
	switch {
	case now.isDown && !was.isDown:
		r.add(o, Entry{When: changed, Type: NotReady, Reason: now.ready.reason})
	case now.ready.holds && was.isDown:
		r.add(o, Entry{When: changed, Type: Ready})
	case now.ready.holds && when.Bounded && now.ready.since > max(when.After, o.created+bootTime) && o.created > 0 && (earlier == nil || was.ready.holds):
		// It has become ready, so it had ceased to be.
		r.add(o, Entry{When: when.by(now.ready.since), Type: NotReady})
		r.add(o, Entry{When: changed, Type: Ready})
	}

	switch {
	case now.isCordoned && (!was.isCordoned || when.Bounded && was.tainted > 0 && now.tainted > was.tainted):
		managers, latest := authors(was.writers, now.writers, when)
		if when.Bounded && now.tainted > 0 {
			when = when.stated(now.tainted)
		}
		r.add(o, Entry{When: when.by(latest), Type: Cordoned, By: managers})
	case was.isCordoned && !now.isCordoned:
		r.add(o, Entry{When: when, Type: Uncordoned}) // Who removes a field leaves no trace in managedFields.
	}
}
