package words

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/internal/answer/whatif"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/scenario"
	"kubesnap/internal/human"
)

// Disclaimer ends every simulation.
const Disclaimer = "This is a simulation, without preemption or autoscaling."

// WhatIfHeadline is a simulation's conclusion, in a sentence.
func WhatIfHeadline(r *whatif.Report) string {
	prefix := [...]string{cluster.Unknown: "Cannot tell: by what was evaluated, ", cluster.No: "No: ", cluster.Yes: "Yes: "}[r.Fits]
	all := podsAskedAbout(r, r.Placed+r.Unplaced)
	switch {
	case r.Unplaced > 0 && r.Displaced == 0:
		return prefix + fmt.Sprintf("%d of %s would fit.", r.Placed, all)
	case r.Unplaced > 0:
		return prefix + fmt.Sprintf("%s%d of the %s would be left pending.", either(r.Contested && r.Proven, "at least ", ""), r.Unplaced, all)
	case r.Headroom != nil:
		return either(r.Fits == cluster.Unknown, prefix, "") + headroom(r.Headroom, r.Fits == cluster.Unknown)
	case r.LoseEach != "":
		return prefix + resilience(r) + "."
	case r.Placed == 0:
		return prefix + "no pod would need a node."
	}
	return prefix + either(r.Placed == 1, "", "all ") + all + " would fit" + either(r.UnplacedWorst > 0, ", but not in every order.", ".")
}

// podsAskedAbout counts and names them: "8 displaced pods".
func podsAskedAbout(r *whatif.Report, n int) string {
	switch r.Displaced + r.Replaced + r.New + r.Pending {
	case r.Displaced:
		return human.Count(n, "displaced pod")
	case r.Replaced:
		return human.Count(n, "replica")
	case r.New:
		return human.Count(n, "new replica")
	case r.Pending:
		return human.Count(n, "pending pod")
	}
	return human.Count(n, "pod") + " in need of a node"
}

func headroom(room *cluster.Headroom, atMost bool) string {
	if room.Count == 0 {
		return "0 more fit, limited by " + Cause(room.Next.Cause) + "."
	}
	return fmt.Sprintf("%s%d more %s, limited by %s: %s", either(atMost, "at most ", ""), room.Count, either(room.Count == 1, "fits", "fit"),
		Cause(room.Next.Cause), human.List(byFrequency(room.Onto, "%s %d"), 6))
}

func resilience(r *whatif.Report) string {
	failing, worst, noun := 0, r.Losses[0], string(r.LoseEach)
	for _, loss := range r.Losses {
		if loss.Unplaced > 0 {
			failing++
		}
	}
	left := human.Count(worst.Unplaced, "pod")
	switch failing {
	case 0:
		return "the pods of any one " + noun + " would fit on the rest" + either(worst.UnplacedWorst > 0, ", but not in every order", "")
	case 1:
		return fmt.Sprintf("losing %s %s would leave %s pending", noun, worst.Name, left)
	}
	which := either(failing == len(r.Losses), "any one of the ", fmt.Sprintf("any one of %d of the ", failing)) + human.Count(len(r.Losses), noun)
	return fmt.Sprintf("losing %s would leave pods pending. The worst to lose is %s, with %s pending", which, worst.Name, left)
}

// Changes restates a scenario, with what each part of it touched.
func Changes(r *whatif.Report) []string {
	return each(r.Changes, func(c scenario.Change) string {
		switch {
		case c.Lost != nil && c.Lost.By == scenario.ByNode:
			return "lose node " + c.Lost.Name
		case c.Lost != nil:
			return fmt.Sprintf("lose %s (%s)", strings.TrimSpace(string(c.Lost.By)+" "+c.Lost.Name), human.Count(c.Count, "node"))
		case c.Added != nil:
			return fmt.Sprintf("add %s like %s, with its %s", human.Count(c.Added.Count, "node"), c.Added.Like, human.Count(c.Count, "DaemonSet or static pod"))
		case c.Scaled != nil:
			return fmt.Sprintf("scale %s from %d to %d", c.Scaled.Workload, c.Count, c.Scaled.Replicas)
		case c.Resized != nil:
			requests := each(slices.Sorted(maps.Keys(c.Resized.Requests)), func(name corev1.ResourceName) string {
				return request(cluster.AmountOf(name, c.Resized.Requests[name]))
			})
			return fmt.Sprintf("give container %s of %s %s", c.Resized.Container, c.Resized.Workload, human.And(requests))
		}
		return "uncordon " + c.Uncordoned
	})
}

// Order says how far the outcome depends on the order of placement, and what became of the pods that were pending before.
func Order(r *whatif.Report) (sentences []string) {
	instead := human.List(each(r.Instead, cluster.Workload.String), 3)
	switch {
	case r.UnplacedWorst > r.Unplaced:
		sentences = append(sentences, fmt.Sprintf("It depends on the order of placement: another order leaves %d pending, with %s.", r.UnplacedWorst, instead))
	case r.OrderDependent():
		sentences = append(sentences, "Which pods are left depends on the order of placement: it could be "+instead+" instead.")
	}
	if r.Contested && !r.Proven {
		sentences = append(sentences, "This is the best of the orders tried; a better one may exist.")
	}
	if before := human.Count(r.AlreadyPending, "pod") + " already pending"; r.AlreadyPendingPlaced > 0 {
		sentences = append(sentences, fmt.Sprintf("Of %s, %d would get a node too.", before, r.AlreadyPendingPlaced))
	} else if r.AlreadyPending > 0 {
		sentences = append(sentences, "Not counted: "+before+", which would stay pending.")
	}
	return sentences
}
