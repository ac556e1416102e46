package cluster

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"sync/atomic"
	"testing"

	"kubesnap/internal/simulate/fact"
)

// crewsAnswer has all of a simulation's answer that does not point to its pods.
type crewsAnswer struct {
	Odds    []Odds
	Seeds   []uint64
	Onto    []map[string]int
	Caveats [2]fact.Caveats
}

// playRounds places pods on nodes that they fill to the brim, where chance decides, and then on twice as many.
func playRounds(policy Policy, in Input, member *Member, beforePlay func()) (answer crewsAnswer) {
	c := New(in)
	c.Policy = policy
	if member != nil {
		c.Policy.Member, member.Caveats = member, &answer.Caveats[0]
	}
	for _, nodes := range []int{0, 100} {
		rollback := c.Checkpoint()
		for range nodes {
			c.AddNode(in.Nodes[0], nil)
		}
		work := c.Placing(append(replicasOf("small", 300, 1000, 1024), replicasOf("large", 50, 2000, 2048)...), nil)
		play := work.Play
		work.proved, work.Play = Unknown, func(s *Scheduler) Attempt {
			beforePlay()
			// Some seeds have something of their own to say, which only those that count may do.
			if draw := s.dice.draw(200); draw < 5 {
				answer.Caveats[0].Note(fact.Nominated.Of(fmt.Sprint(draw)))
			} else if draw < 10 {
				s.caveats.CannotEvaluate(fact.Nominated.Of(fmt.Sprint(draw)))
			}
			return play(s)
		}
		got := c.Trials(work, &answer.Caveats[1])
		answer.Odds, answer.Seeds, answer.Onto = append(answer.Odds, got.Odds), append(answer.Seeds, got.Seed), append(answer.Onto, maps.Clone(got.Onto))
		rollback()
	}
	return answer
}

func TestHelpersChangeNoAnswer(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var in Input
	for i := range 100 {
		in.Nodes = append(in.Nodes, nodeOf(fmt.Sprint("n", i), "a", 4000, 4096))
	}
	for name, test := range map[string]struct {
		policy       Policy
		helperPanics bool
	}{
		"a whole verdict":  {},
		"only the verdict": {policy: Policy{VerdictOnly: true}},
		"fewer trials":     {policy: Policy{MostTrials: 120}},
		"a helper panics":  {helperPanics: true},
	} {
		var played, playedAlone int
		want := playRounds(test.policy, in, nil, func() { playedAlone++ })
		if want.Odds[0].Certain() || !want.Odds[1].Certain() || len(want.Caveats[0].Notes) == 0 || len(want.Caveats[1].NotEvaluated) == 0 {
			t.Fatalf("%s: the rounds must have a failure, a yes and caveats: %+v", name, want)
		}

		// On a busy machine the lead could be done before any helper has begun, so it waits for them once.
		var byHelpers atomic.Int32
		helped := make(chan struct{})
		lead := NewCrew(func(own Input, helper *Member) {
			playRounds(test.policy, own, helper, func() {
				if byHelpers.Add(1) != 15 {
					return
				}
				close(helped)
				if test.helperPanics {
					panic("in a seed that it has claimed")
				}
			})
		})
		got := playRounds(test.policy, in, lead, func() {
			if played++; lead.alone < 0 {
				<-helped
			}
		})
		lead.Dismiss()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: with helpers, got\n%+v\nand alone\n%+v", name, got, want)
		}
		if played >= playedAlone && !test.helperPanics {
			t.Errorf("%s: the lead played %d trials, and %d alone", name, played, playedAlone)
		}
	}
}
