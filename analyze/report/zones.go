package report

import (
	"context"
	"maps"
	"slices"

	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
	"kubesnap/internal/simulate/scenario"
)

// ZoneSurvival is what losing each zone in turn comes to.
type ZoneSurvival struct {
	Fits cluster.Answer
	// Losses come worst first.
	Losses []ZoneLoss
	fact.Caveats
}

// ZoneLoss is what losing one zone comes to.
type ZoneLoss struct {
	Zone string
	Fits cluster.Answer
	// Unplaced counts the displaced pods that find no node, and UnplacedWorst those in the worst order of placement.
	Nodes, Displaced, Unplaced, UnplacedWorst int
	// Left has the unplaced pods by workload, the most first.
	Left []UnplacedPods
}

// UnplacedPods are those of one workload.
type UnplacedPods struct {
	Workload cluster.Workload
	Pods     int
	Cause    cluster.Cause
}

// DependsOnOrder reports whether some loss leaves pods pending if they are placed badly.
func (z *ZoneSurvival) DependsOnOrder() bool {
	return slices.ContainsFunc(z.Losses, func(loss ZoneLoss) bool { return loss.UnplacedWorst > 0 })
}

// Zones returns the names of those that have nodes.
func (r *Report) Zones() []string {
	zones := map[string]bool{}
	for _, node := range r.Nodes {
		zones[node.Zone] = true
	}
	delete(zones, "")
	return slices.Sorted(maps.Keys(zones))
}

// InOneZone reports whether the cluster is known to have no second zone.
func (r *Report) InOneZone() bool { return r.ByPool.Omissions == nil && len(r.Zones()) == 1 }

func loseEachZone(ctx context.Context, input cluster.Input) (*ZoneSurvival, error) {
	outcome, err := scenario.Simulate(ctx, input, &scenario.Scenario{LoseEach: scenario.ByZone})
	if err != nil {
		return nil, err
	}
	survival := &ZoneSurvival{Fits: outcome.Fits, Caveats: outcome.Caveats}
	for _, loss := range outcome.Losses {
		survival.Losses = append(survival.Losses, ZoneLoss{
			Zone: loss.Name, Fits: loss.Fits, Nodes: loss.Nodes, Displaced: loss.Placed + loss.Unplaced,
			Unplaced: loss.Unplaced, UnplacedWorst: loss.UnplacedWorst, Left: byWorkload(loss.Left),
		})
	}
	return survival, nil
}

// byWorkload gives each workload the cause of its largest group.
func byWorkload(groups []cluster.Group) (left []UnplacedPods) {
	places := map[cluster.Workload]int{}
	for _, group := range groups {
		if _, known := places[group.Workload]; !known {
			places[group.Workload], left = len(left), append(left, UnplacedPods{Workload: group.Workload, Cause: group.Cause})
		}
		left[places[group.Workload]].Pods += len(group.Pods)
	}
	slices.SortStableFunc(left, func(a, b UnplacedPods) int { return b.Pods - a.Pods })
	return left
}
