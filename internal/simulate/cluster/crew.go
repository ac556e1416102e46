package cluster

import (
	"runtime"
	"slices"
	"sync"

	"kubesnap/internal/lists"
	"kubesnap/internal/simulate/fact"
)

// Member is one of a crew, which plays the trials of a simulation on several cores. Each helper runs the whole simulation
// on a copy of the pods, and plays seeds that the lead has yet to reach. The lead takes the seeds in order and alone
// decides when to stop, so the answer is the same with any number of helpers. A nil Member works alone.
type Member struct {
	// Caveats are those of the whole simulation, to which a trial may add.
	Caveats *fact.Caveats

	*crew
	isHelper bool
	// joined counts the rounds that a helper has come to.
	joined int
}

type crew struct {
	simulate func(Input, *Member)
	// alone counts the pods that the lead has placed in trials that helpers could have played. It is -1 once it is too late to call them.
	alone   int
	helpers sync.WaitGroup

	lock      sync.Mutex
	changed   sync.Cond
	rounds    []*round
	dismissed bool
}

// round is one call of Trials.
type round struct {
	// Helpers may claim the seeds after next, which is the lead's, and before end.
	next, end uint64
	claims    map[uint64]*claimedSeed
	// verdict is set once the lead has played enough.
	verdict *verdict
}

type claimedSeed struct {
	isPlayed bool
	summary  summary
	// caveats has all that its helper has met, those of the simulation and those of the round.
	caveats [2]fact.Caveats
}

type verdict struct {
	odds      Odds
	worstSeed uint64
}

const (
	// Helpers are called once the lead has placed this many pods more than it takes them to catch up.
	worthHelpers = 10_000
	// mostCopiedPods bounds the helpers' memory. With larger copies, collecting garbage takes the time that they save.
	mostCopiedPods, mostHelpers = 60_000, 7
	// headStart keeps helpers so many seeds ahead that the lead seldom waits for one.
	headStart = 8
)

// NewCrew returns the lead. Simulate must do for a helper, and its copy of the input, just what the lead does.
func NewCrew(simulate func(Input, *Member)) *Member {
	c := &crew{simulate: simulate}
	c.changed.L = &c.lock
	return &Member{crew: c}
}

// Dismiss ends the helpers, and waits until they have.
func (c *crew) Dismiss() {
	c.alone = -1
	c.change(func() { c.dismissed = true })
	c.helpers.Wait()
}

func (c *crew) change(edit func()) {
	c.lock.Lock()
	defer c.lock.Unlock()
	edit()
	c.changed.Broadcast()
}

func (m *Member) beginRound() *round {
	r := &round{claims: map[uint64]*claimedSeed{}}
	if m != nil {
		m.change(func() { m.rounds = append(m.rounds, r) })
	}
	return r
}

func (m *Member) endRound(r *round, odds Odds, worstSeed uint64) {
	if m != nil {
		odds.short = nil // The lead may add to it.
		m.change(func() { r.claims, r.verdict = nil, &verdict{odds, worstSeed} })
	}
}

// offer lets helpers play the seeds before end, each of which places so many pods.
func (m *Member) offer(r *round, end uint64, pods int, in Input) {
	if m == nil {
		return
	}
	m.change(func() { r.end = end })
	if m.alone < 0 {
		return
	}
	if m.alone += pods; m.alone < worthHelpers+len(in.Pods) {
		return
	}
	m.alone = -1
	for range min(runtime.GOMAXPROCS(0)-1, mostHelpers, mostCopiedPods/max(1, len(in.Pods)+pods)) {
		own := in
		own.Pods = lists.Map(in.Pods, func(pod *Pod) *Pod { return new(*pod) })
		m.helpers.Go(func() { m.runHelper(own) })
	}
}

// runHelper leaves a panic to the lead, which goes on alone and meets it where its caller can recover.
func (c *crew) runHelper(own Input) {
	defer func() {
		if recover() != nil {
			c.change(func() { c.dismissed = true })
		}
	}()
	c.simulate(own, &Member{crew: c, isHelper: true})
}

// take moves the lead on to a seed. It returns nil unless a helper has played that, and has met no caveat that the lead has not.
func (m *Member) take(r *round, seed uint64, caveats *fact.Caveats) *trial {
	if m == nil {
		return nil
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	r.next = seed
	claimed := r.claims[seed]
	for claimed != nil && !claimed.isPlayed && !m.dismissed {
		m.changed.Wait()
	}
	if claimed == nil || !claimed.isPlayed || !m.Caveats.Covers(claimed.caveats[0]) || !caveats.Covers(claimed.caveats[1]) {
		return nil
	}
	return &trial{summary: claimed.summary}
}

// help plays seeds of the lead's next round, and returns its verdict.
func (m *Member) help(play func(seed uint64) *trial, caveats *fact.Caveats) verdict {
	m.joined++
	for {
		seed, claimed, end := m.claim()
		if end != nil {
			return *end
		}
		played := play(seed)
		met := [2]fact.Caveats{m.Caveats.Clone(), caveats.Clone()}
		m.change(func() { *claimed = claimedSeed{true, played.summary, met} })
	}
}

// claim waits for a seed to play, or else for the verdict. It ends the goroutine of a helper that is dismissed.
func (m *Member) claim() (uint64, *claimedSeed, *verdict) {
	m.lock.Lock()
	defer m.lock.Unlock()
	for ; !m.dismissed; m.changed.Wait() {
		if m.joined > len(m.rounds) {
			continue
		}
		r := m.rounds[m.joined-1]
		if r.verdict != nil {
			return 0, nil, r.verdict
		}
		if free := r.freeSeeds(); len(free) > 0 {
			at, _ := slices.BinarySearch(free, r.next+headStart)
			seed := free[min(at, len(free)-1)]
			r.claims[seed] = &claimedSeed{}
			return seed, r.claims[seed], nil
		}
	}
	runtime.Goexit()
	return 0, nil, nil
}

func (r *round) freeSeeds() (free []uint64) {
	for seed := r.next + 1; seed < r.end; seed++ {
		if r.claims[seed] == nil {
			free = append(free, seed)
		}
	}
	return free
}
