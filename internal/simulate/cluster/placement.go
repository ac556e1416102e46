package cluster

import (
	"cmp"
	"maps"
	"slices"
)

// Placement is what became of the pods that a scenario asks about, in the worst of its trials.
type Placement struct {
	Placed, Unplaced int
	// Left holds the unplaced pods, the largest group first.
	Left []Group
	// Onto counts the placed pods by node.
	Onto map[string]int
	// AlreadyPending counts the pods that were pending before and competed for the room.
	AlreadyPending, AlreadyPendingPlaced int
	Victims                              []Victim
	Odds
	// Seed gives the worst trial again.
	Seed uint64
	harm harm
}

// Odds sums up all the trials.
type Odds struct {
	// Trials is 1 if the outcome was proved.
	Trials, Succeeded int
	// UnplacedBest is the fewest pods that a trial left pending.
	UnplacedBest int
	// ByChance is set if some trial had a choice of order or of node.
	ByChance bool
	// Proved is set if the pods were shown to fit in any trial, so that a yes needs no more of them.
	Proved bool
	short  map[Workload]shortage
}

// shortage counts the trials that leave a workload short of pods, and keeps the least and the most that it lacks in them.
type shortage struct{ trials, least, most int }

// Risk is a workload that lacks more pods in some trials than in others.
type Risk struct {
	Workload
	// Trials counts those in which it lacks any.
	Trials int
}

// Chance returns the share of the trials that succeeded.
func (o *Odds) Chance() float64 { return float64(o.Succeeded) / float64(max(1, o.Trials)) }

// Certain reports whether every trial succeeded.
func (o *Odds) Certain() bool { return o.Succeeded == o.Trials }

// AtRisk returns the workloads whose fate chance decides, the most likely to lack a pod first.
func (o *Odds) AtRisk() (risks []Risk) {
	for _, w := range slices.SortedFunc(maps.Keys(o.short), Workload.Compare) {
		if short := o.short[w]; short.trials < o.Trials || short.least < short.most {
			risks = append(risks, Risk{w, short.trials})
		}
	}
	slices.SortStableFunc(risks, func(a, b Risk) int { return b.Trials - a.Trials })
	return risks
}

func (o *Odds) add(more Odds) {
	if o.Trials == 0 {
		o.UnplacedBest, o.Proved, o.short = more.UnplacedBest, true, map[Workload]shortage{}
	}
	o.Trials, o.Succeeded = o.Trials+more.Trials, o.Succeeded+more.Succeeded
	o.UnplacedBest, o.ByChance = min(o.UnplacedBest, more.UnplacedBest), o.ByChance || more.ByChance
	o.Proved = o.Proved && more.Proved
	for w, short := range more.short {
		sum := cmp.Or(o.short[w], shortage{least: short.least})
		o.short[w] = shortage{sum.trials + short.trials, min(sum.least, short.least), max(sum.most, short.most)}
	}
}

// Merge adds further trials of the same question, and keeps the worse of the two worst.
func (p *Placement) Merge(more Placement) {
	odds := p.Odds
	if odds.Trials == 0 || more.harm.worseThan(p.harm) {
		*p = more
	}
	odds.add(more.Odds)
	p.Odds = odds
}

// AddRefused counts pods that no trial can create.
func (p *Placement) AddRefused(refused []Group) {
	for _, group := range refused {
		p.Unplaced, p.UnplacedBest, p.Succeeded = p.Unplaced+len(group.Pods), p.UnplacedBest+len(group.Pods), 0
		p.harm.unplaced += len(group.Pods)
	}
	p.Left = slices.Concat(refused, p.Left)
}

// CountAlreadyPending notes what became of the pods that were pending before.
func (p *Placement) CountAlreadyPending(pods []*Pod) {
	p.AlreadyPending = len(pods)
	for _, pod := range pods {
		if pod.Bound() {
			p.AlreadyPendingPlaced++
		}
	}
}

// Stranded returns the victims that leave their workloads short.
func (p *Placement) Stranded() []Victim {
	return slices.DeleteFunc(slices.Clone(p.Victims), func(v Victim) bool { return !v.Stranded() })
}

// harm measures how badly a trial went.
type harm struct{ blocked, unplaced, stranded, victims, nodes int }

func (h harm) failed() bool { return h.blocked+h.unplaced+h.stranded > 0 }

func (h harm) worseThan(other harm) bool {
	return cmp.Or(h.blocked-other.blocked, h.unplaced+h.stranded-other.unplaced-other.stranded, h.unplaced-other.unplaced, h.victims-other.victims, h.nodes-other.nodes) > 0
}
