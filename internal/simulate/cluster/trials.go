package cluster

import (
	"cmp"
	"slices"

	"kubesnap/internal/simulate/fact"
)

// Where chance can decide, a yes takes TrialsForYes trials. Once one has failed, TrialsForChance are enough to say how likely that is.
const (
	TrialsForYes    = 200
	TrialsForChance = 50
)

// Attempt is what one trial made of the pods that a scenario asks about.
type Attempt struct {
	// Placed has the pods that got a node, and Left those that did not.
	Placed, Left []*Pod
	// Refused has those that could not even be created.
	Refused []Group
	// Blocked counts what else went wrong, such as pods that could not be evicted.
	Blocked int
}

// Count returns how many pods it speaks of.
func (a Attempt) Count() int { return len(a.Placed) + a.unplaced() }

func (a Attempt) unplaced() int {
	count := len(a.Left)
	for _, group := range a.Refused {
		count += len(group.Pods)
	}
	return count
}

// Work describes what Trials is to play.
type Work struct {
	// Play makes all the changes of one trial.
	Play func(*Scheduler) Attempt
	// Expected has pods that every trial uses again.
	Expected []*Pod
	// OnlyRoomDecides says that every trial succeeds if each pod of the first always finds a node.
	OnlyRoomDecides bool
	// FirstSeed sets these trials apart from earlier ones that are to be merged with them.
	FirstSeed uint64
	// proved is the outcome of every trial, if that is known beforehand.
	proved Answer
}

// Counting returns work whose trials go the same way, but are judged by the pods that count. Those may include some rivals.
func (w Work) Counting(counts func(pod *Pod, asked bool) bool, rivals []*Pod) Work {
	if counts == nil {
		return w
	}
	rivals = slices.DeleteFunc(slices.Clone(rivals), func(pod *Pod) bool { return !counts(pod, false) })
	if len(rivals) > 0 {
		w.proved, w.OnlyRoomDecides = Unknown, false
	}
	play := w.Play
	w.Play = func(s *Scheduler) Attempt {
		a := play(s)
		a.Left = slices.DeleteFunc(slices.Clone(a.Left), func(pod *Pod) bool { return !counts(pod, true) })
		for _, pod := range rivals {
			if pod.NeedsNode() {
				a.Left = append(a.Left, pod)
			}
		}
		return a
	}
	return w
}

// fewPlacements is what the trials of a change that is proved to fail may spend on finding a worse one.
const fewPlacements = 10_000

// worthProving is the number of pods above which a proof is sought even if one trial is all that was asked for.
// That tells a search whether it can afford the verdict.
const worthProving = 3000

// trial is a finished play, before its rollback. Of one that a helper has played, the lead has only the summary.
type trial struct {
	*Scheduler
	Attempt
	summary
}

type summary struct {
	seed uint64
	pods int
	harm harm
	odds Odds
}

// Trials plays some work as often as a verdict needs, and leaves the cluster as the worst trial did.
func (c *Cluster) Trials(work Work, caveats *fact.Caveats) Placement {
	for _, pod := range work.Expected {
		c.expect(pod)
	}
	rollback := c.Checkpoint()
	play := func(seed uint64) *trial {
		rollback()
		played := c.play(work, seed)
		caveats.Include(played.caveats)
		return played
	}
	var end verdict
	var worst *trial
	isHelper := c.Policy.Member != nil && c.Policy.Member.isHelper
	if isHelper {
		end = c.Policy.Member.help(play, caveats)
	} else {
		end, worst = c.decide(work, play, rollback, caveats)
	}
	if worst == nil {
		worst = play(end.worstSeed)
	}
	result := Placement{
		Placed: len(worst.Placed), Unplaced: worst.unplaced(), Onto: map[string]int{}, Left: worst.Refused,
		Victims: slices.Clone(worst.victims), Odds: end.odds, Seed: worst.seed, harm: worst.harm,
	}
	if !isHelper { // Nobody reads a helper's reasons.
		result.Left = append(result.Left, c.Explain(worst.Left)...)
	}
	for _, pod := range worst.Placed {
		if pod.on != nil { // A later step may have ended it.
			result.Onto[pod.on.Name]++
		}
	}
	return result
}

// decide goes through the seeds in order. It returns the worst trial too, if the cluster is still as that left it.
func (c *Cluster) decide(work Work, play func(seed uint64) *trial, rollback func(), caveats *fact.Caveats) (verdict, *trial) {
	var odds Odds
	var worst, standing *trial
	lead := c.Policy.Member
	round := lead.beginRound()
	for seed := work.FirstSeed; ; seed++ {
		last := lead.take(round, seed, caveats)
		if last == nil {
			last = play(seed)
			standing = last
		}
		odds.add(last.odds)
		if worst == nil || last.harm.worseThan(worst.harm) {
			worst = last
		}
		wanted := c.trialsWanted(odds, work.proved, last.pods)
		provable := odds.Trials == 1 && work.OnlyRoomDecides && !last.harm.failed() && last.harm.victims == 0
		if provable && (wanted > 1 || last.pods > worthProving) {
			rollback()
			standing = nil
			if c.alwaysFit(last.offered, true) {
				work.proved, wanted = Yes, 1
			}
		}
		if odds.Trials >= wanted {
			break
		}
		lead.offer(round, work.FirstSeed+uint64(wanted), last.pods, c.Input) //nolint:gosec // It is positive.
	}
	odds.Proved = work.proved == Yes && odds.Certain()
	lead.endRound(round, odds, worst.seed)
	if standing != worst {
		standing = nil
	}
	return verdict{odds, worst.seed}, standing
}

// trialsWanted returns how many the verdict takes if the rest go as those so far, each of which places so many pods.
func (c *Cluster) trialsWanted(odds Odds, proved Answer, pods int) int {
	select {
	case <-c.Policy.Done:
		return 1
	default:
	}
	most := cmp.Or(c.Policy.MostTrials, TrialsForYes)
	switch {
	case !odds.ByChance, odds.Certain() && proved == Yes:
		return 1
	case odds.Certain():
		return most
	case c.Policy.VerdictOnly, proved == No && odds.Succeeded == 0 && (odds.Trials+1)*pods > fewPlacements:
		return 1
	}
	return min(most, TrialsForChance)
}

func (c *Cluster) play(work Work, seed uint64) *trial {
	t := &trial{Scheduler: c.NewScheduler(seed), summary: summary{seed: seed}}
	t.Attempt = work.Play(t.Scheduler)
	if len(t.victims) > 0 {
		t.settleVictims()
	}
	t.harm = harm{blocked: t.Blocked, unplaced: t.unplaced(), victims: len(t.victims), nodes: c.live}
	for _, victim := range t.victims {
		if victim.Stranded() {
			t.harm.stranded++
		}
	}
	t.pods, t.odds = t.Count(), t.countOdds()
	return t
}

// settleVictims counts a new pod that lost its node for good among those left, and not as a victim.
func (t *trial) settleVictims() {
	t.Left = append(t.Left, slices.DeleteFunc(slices.Clone(t.Placed), func(pod *Pod) bool { return !pod.NeedsNode() || slices.Contains(t.Left, pod) })...)
	t.Placed = slices.DeleteFunc(t.Placed, (*Pod).NeedsNode)
	// The scheduler's own list must stay as its rollback expects it.
	t.Scheduler = new(*t.Scheduler)
	t.victims = slices.DeleteFunc(slices.Clone(t.victims), func(v Victim) bool { return v.NodeName == "" && !v.IsDaemon() })
	settleReplacements(t.victims)
}

func (t *trial) countOdds() Odds {
	odds := Odds{Trials: 1, UnplacedBest: t.harm.unplaced, ByChance: t.dice.thrown}
	if !t.harm.failed() {
		odds.Succeeded = 1
		return odds
	}
	odds.short = map[Workload]shortage{}
	lacks := func(w Workload, pods int) {
		pods += odds.short[w].most
		odds.short[w] = shortage{1, pods, pods}
	}
	for _, pod := range t.Left {
		lacks(pod.Workload, 1)
	}
	for _, group := range t.Refused {
		lacks(group.Workload, len(group.Pods))
	}
	for _, victim := range t.victims {
		if victim.Stranded() {
			lacks(victim.Workload, 1)
		}
	}
	return odds
}

// Placing returns the work of placing some pods, against the competition of those already pending.
func (c *Cluster) Placing(pods, rivals []*Pod) Work {
	for _, pod := range slices.Concat(pods, rivals) {
		c.expect(pod)
	}
	asked := c.batches(pods, askedAbout)
	batches := append(c.batches(rivals, alreadyPending), asked...)
	work := Work{Play: func(s *Scheduler) Attempt { return s.run(batches) }}
	switch {
	case c.alwaysFit(batches, false):
		work.proved = Yes
	case c.neverFit(asked):
		work.proved = No
	}
	return work
}
