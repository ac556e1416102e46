// Package activity tells what happened in a cluster over a period. Snapshots and recorded changes
// both give each object's states in turn, and every entry comes from comparing one with the next.
package activity

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/analyze/change"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Type says what happened.
type Type string

// The types. The comment on each names the details that it sets.
const (
	OOMKilled   Type = "oom-killed"   // Container, MemLim
	Preempted   Type = "preempted"    // Preemptor
	Evicted     Type = "evicted"      // Reason, Message
	Rollback    Type = "rollback"     // as Rollout, Restored, and ReplicaSet if it is the first rollback to that
	NotReady    Type = "not-ready"    // Reason
	Stalled     Type = "stalled"      // Message
	Refused     Type = "refused"      // Message
	Pending     Type = "pending"      // Message
	Rollout     Type = "rollout"      // Revision, Steps, Fields, and the change cause as Message
	Cordoned    Type = "cordoned"     //
	NodeRemoved Type = "node-removed" //
	Unavailable Type = "unavailable"  //
	Crashed     Type = "crashed"      // Container, Reason, ExitCode
	CannotStart Type = "cannot-start" // Container, Reason
	JobFailed   Type = "job-failed"   // Reason
	Deleted     Type = "deleted"      //
	NodeAdded   Type = "node-added"   //
	Uncordoned  Type = "uncordoned"   //
	Ready       Type = "ready"        //
	Scaled      Type = "scaled"       // Was, Now, and ReplicaSet if only its own count is known
	Scheduled   Type = "scheduled"    // Waited
	Available   Type = "available"    //
	Created     Type = "created"      //
)

// Types has the most important first.
var Types = []Type{
	OOMKilled, Preempted, Evicted, Rollback, NotReady, Stalled, Refused, Pending, Rollout, Cordoned, NodeRemoved, Unavailable,
	Crashed, CannotStart, JobFailed, Deleted, NodeAdded, Uncordoned, Ready, Scaled, Scheduled, Available, Created,
}

// IsTrouble reports whether it is bad news.
func (t Type) IsTrouble() bool {
	return t != Rollout && t != Rollback && slices.Index(Types, t) < slices.Index(Types, Deleted)
}

// Source says how an entry is known.
type Source string

// The sources.
const (
	FromRecording  Source = "recording"  // the recorder saw it happen
	FromObject     Source = "object"     // an object states it, with its time
	FromEvent      Source = "event"      // an event states it
	FromReplicaSet Source = "replicaset" // the ReplicaSets that a Deployment keeps imply it
	FromComparison Source = "comparison" // two states differ, with nothing recorded between them
)

// Subject is a workload, or with the kind Node a pool, which may have no name.
type Subject struct{ Kind, Namespace, Name string }

// IsPool reports whether the entry is about nodes.
func (s Subject) IsPool() bool { return s.Kind == snapshot.NodeKind.Name }

// When is the time of an entry.
type When struct {
	// Time is when it happened, unless Bounded says that this was between After and Time. After is 0 if unknown.
	Time, After int64
	Bounded     bool
	Source      Source
}

// Inferred reports whether the fact or its time was deduced, rather than seen or stated.
func (w When) Inferred() bool { return w.Bounded || w.Source == FromReplicaSet }

func (w When) earliest() int64 {
	if w.Bounded {
		return w.After
	}
	return w.Time
}

// Entry is one thing that happened, or several alike that followed each other closely.
type Entry struct {
	When
	Type Type
	Subject
	// Objects are the pods, jobs or nodes that it happened to, Count times in all, the last of them at Last.
	Objects []string
	Count   int
	Last    int64
	// By names the manager that made the change, or several of which one did.
	By []string

	Container, Reason, Message, ReplicaSet string
	ExitCode                               int
	MemLim, Was, Now                       measure.Amount
	Revision, Restored, Waited             int64
	Steps                                  []change.Step
	Fields                                 []change.Field
	Preemptor                              Subject

	// secondary marks one that gives way to another account of the same thing, and merged one that has taken in such an account.
	secondary, merged bool
}

// Options narrow a report.
type Options struct {
	// Namespaces narrows all but the nodes.
	Namespaces []string
	// PoolLabels are a site's own labels for a node's pool.
	PoolLabels []string
	// Kind and Name, if set, keep only what happened to that workload or node.
	Kind schema.Kind
	Name string
}

// Report is what happened in one cluster.
type Report struct {
	Period
	// EmptyNamespaces are those of Namespaces in which nothing was found.
	Namespaces, EmptyNamespaces []string
	// Entries are oldest first. Earlier counts those before the period that the objects tell of.
	Entries []Entry
	Earlier int
	// Uncollected has the snapshots that lack a kind which the report needs, and why the first does.
	Uncollected snapshot.Notice
}

// Compute reads a period's snapshots and changes once, in order, and holds only a summary of each object.
func Compute(ctx context.Context, a *archive.Archive, period Period, options Options) (*Report, error) {
	r := &Report{Period: period, Namespaces: options.Namespaces, EmptyNamespaces: slices.Clone(options.Namespaces)}
	if err := newReplay(a, r, options).run(ctx); err != nil {
		return nil, err
	}
	slices.SortStableFunc(r.Entries, byTime)
	for _, m := range period.Snapshots {
		if gaps := snapshot.OmissionsIn(m, options.Namespaces, snapshot.PodKind, snapshot.NodeKind, deploymentKind, replicaSetKind); len(gaps) > 0 {
			r.Uncollected.Include(m, gaps)
		}
	}
	return r, nil
}

func byTime(a, b Entry) int { return cmp.Compare(a.Time, b.Time) }

// MostImportant returns at most top entries in their order, or all for 0. Each type has its turn, so that
// a hundred OOM kills do not hide the one rollout behind them. Within a type, the largest and then the newest lead.
func (r *Report) MostImportant(top int) []Entry {
	if top <= 0 || len(r.Entries) <= top {
		return r.Entries
	}
	places := make([]int, len(r.Entries))
	for i := range places {
		places[i] = i
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(r.Entries[b].Count-r.Entries[a].Count, b-a) })
	// Each further entry of a type counts as that many types less important.
	const repetition = 4
	ranks, earlier := make([]int, len(places)), map[Type]int{}
	for _, at := range places {
		what := r.Entries[at].Type
		ranks[at] = slices.Index(Types, what) + repetition*earlier[what]
		earlier[what]++
		if slices.Index(Types, what) > slices.Index(Types, Deleted) {
			ranks[at] += slices.Index(Types, what) * repetition // Routine and recovery yield to many of any trouble.
		}
	}
	slices.SortStableFunc(places, func(a, b int) int { return ranks[a] - ranks[b] })
	var kept []Entry
	for _, at := range slices.Sorted(slices.Values(places[:top])) {
		kept = append(kept, r.Entries[at])
	}
	return kept
}
