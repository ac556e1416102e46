package sizing

import (
	"cmp"
	"context"
	"slices"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
)

// removable is a node to do without: one of the snapshot's, or one that was added from an offer.
type removable struct {
	pool       *pool
	zone, name string
	offer      *offer
	// used is the share of its room that is taken, or -1 if it takes no new pods anyway.
	used float64
}

type poolZone struct {
	pool *pool
	zone string
}

// patience is how many pods the trials may place in all before the search accepts a plan that is nearly the smallest.
// It counts work and not time, so that a snapshot always gives the same plan.
const patience = 100_000

// shrink does without as many nodes as it can. Once a node turns out to be needed, the others of its
// pool and zone probably are too, so they wait for the next round.
func (s *search) shrink(ctx context.Context, candidatesOf func(*pool) []removable) error {
	needed := map[removable]bool{}
	for round := 0; ; round++ {
		closed := map[poolZone]bool{}
		for {
			steps := s.inOrder(candidatesOf, func(r removable) bool { return needed[r] || closed[poolZone{r.pool, r.zone}] })
			if len(steps) == 0 {
				break
			}
			if s.work > patience && (round > 0 || len(steps) <= s.precision()) {
				s.cutShort = true
				return nil
			}
			suspects, err := s.removeMost(ctx, steps, round == 0 && len(closed) == 0)
			if err != nil {
				return err
			}
			for _, r := range suspects {
				needed[r], closed[poolZone{r.pool, r.zone}] = true, true
			}
			s.cutShort = s.cutShort || len(suspects) > 1
		}
		if len(closed) == 0 {
			return nil
		}
	}
}

// precision is how many nodes are too few to be worth another trial: 1% of them, or 5% once patience has run out.
func (s *search) precision() int {
	if s.work > patience {
		return max(1, len(s.input.Nodes)/20)
	}
	return max(1, len(s.input.Nodes)/100)
}

// removeMost takes as many of the first steps as it can. It returns the next one, which failed, or in a large
// cluster the next few, of which one did. Unless most are likely to pass, it begins with the first alone.
func (s *search) removeMost(ctx context.Context, steps []removable, mostWillPass bool) (suspects []removable, err error) {
	from, passed, failed, stride := s.best, 0, len(steps)+1, 3*s.precision()
	var notEvaluated []fact.Fact
	for passed < len(steps) && (failed > len(steps) || failed-passed > s.precision()) {
		// The steps end at a bound that is often nearly reached, so the search backs away from there.
		count := max((passed+failed)/2, failed-stride)
		switch {
		case passed == 0 && !mostWillPass:
			count = min(len(steps), s.precision())
		case failed > len(steps):
			count = len(steps)
		default:
			stride *= 3
		}
		chosen := from.clone()
		for _, step := range steps[:count] {
			if step.offer != nil {
				chosen.added[step.offer]--
			} else {
				chosen.removed[step.name] = true
			}
		}
		t, err := s.try(ctx, chosen)
		switch {
		case err != nil:
			return nil, err
		case t.shortfall.noWorseThan(s.best.shortfall):
			s.best, passed = t, count
		default:
			failed, notEvaluated = count, t.outcome.NotEvaluated
		}
	}
	if err := s.returnToBest(ctx); err != nil {
		return nil, err
	}
	suspects = steps[passed:min(failed, len(steps))]
	if len(suspects) == 1 && suspects[0].offer == nil {
		suspects[0].pool.blockers = append(suspects[0].pool.blockers, s.newDoubts(suspects[0].name, notEvaluated)...)
	}
	return suspects, nil
}

// inOrder lists the nodes that could go, down to each pool's lower bound and the cluster's. A pool gives up a node of its
// fullest zone at a time, and of the pools the one whose node is used least goes first.
func (s *search) inOrder(candidatesOf func(*pool) []removable, skip func(removable) bool) (steps []removable) {
	var queues [][]removable
	for _, p := range s.pools {
		counts, spare, left := p.countByZone(s.best.selection), -p.lowerBound, slices.DeleteFunc(candidatesOf(p), skip)
		for _, count := range counts {
			spare += count
		}
		var queue []removable
		for len(queue) < spare && len(left) > 0 {
			next := slices.MinFunc(left, func(a, b removable) int {
				return cmp.Or(cluster.TrueFirst(a.used < 0, b.used < 0), counts[b.zone]-counts[a.zone], cmp.Compare(a.used, b.used), cmp.Compare(b.zone, a.zone))
			})
			at := slices.Index(left, next)
			queue, left = append(queue, next), slices.Delete(left, at, at+1)
			counts[next.zone]--
		}
		queues = append(queues, queue)
	}
	for spare := s.spareRoom(); ; queues[0] = queues[0][1:] {
		queues = slices.DeleteFunc(queues, func(queue []removable) bool { return len(queue) == 0 })
		if len(queues) == 0 {
			return steps
		}
		slices.SortStableFunc(queues, func(a, b []removable) int {
			return cmp.Or(cmp.Compare(a[0].used, b[0].used), cluster.TrueFirst(!a[0].pool.hasNodeType, !b[0].pool.hasNodeType), len(a[0].pool.nodes)-len(b[0].pool.nodes))
		})
		if spare.giveUp(queues[0][0]) {
			steps = append(steps, queues[0][0])
		}
	}
}

func (s *search) addedNodes(p *pool) (nodes []removable) {
	for _, o := range p.offers {
		nodes = append(nodes, slices.Repeat([]removable{{pool: p, zone: o.model.Zone, offer: o}}, s.best.added[o])...)
	}
	return nodes
}

func (s *search) removableNodes(p *pool) []removable {
	return slices.DeleteFunc(slices.Clone(p.removable), func(r removable) bool { return s.best.removed[r.name] })
}
