package words

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"kubesnap/analyze/plan"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/scenario"
	"kubesnap/internal/simulate/sizing"
)

// PlanHeadline is a plan in a sentence.
func PlanHeadline(r *plan.Result) string {
	nodes, needed, added, overLimit := 0, 0, 0, false
	for _, pool := range r.Pools {
		nodes, needed, added, overLimit = nodes+pool.Nodes, needed+pool.Needed, added+NodesAdded(pool), overLimit || len(pool.Exceeded) > 0
	}
	removed := nodes + added - needed
	var summary string
	switch {
	case added > 0 && removed > 0:
		summary = fmt.Sprintf("add %s and remove %d", human.Count(added, "node"), removed)
	case added > 0:
		summary = "add " + human.Count(added, "node")
	case removed > 0:
		summary = "remove " + human.Count(removed, "node")
	}
	summary = either(summary == "", "keep the "+human.Count(nodes, "node")+" that there are.", fmt.Sprintf("%s, going from %s to %d.", summary, human.Count(nodes, "node"), needed)) +
		either(overLimit, " That is more than a NodePool allows.", "")
	switch {
	case r.Proof.Passes():
		return Capitalized(summary)
	case r.Proof.Fits == cluster.Unknown:
		return cannotTell(r.Outcome.Caveats) + summary
	}
	return "No plan was found in which every pod has a node. To place as many as possible, " + summary
}

// NodesAdded counts them for a pool.
func NodesAdded(pool sizing.Pool) (count int) {
	for _, addition := range pool.Add {
		count += addition.Count
	}
	return count
}

// Removed names the nodes that a pool loses.
func Removed(pool sizing.Pool) []string {
	return lists.Map(pool.Remove, func(node cluster.Node) string { return node.Name })
}

// ZoneCounts writes how many nodes a pool needs in each zone, or "" if it is in none.
func ZoneCounts(pool sizing.Pool) string {
	if len(pool.Zones) == 1 && pool.Zones[0].Name == "" {
		return ""
	}
	return strings.Join(lists.Map(pool.Zones, func(zone sizing.Zone) string { return fmt.Sprint(cmp.Or(zone.Name, "no zone"), " ", zone.Needed) }), ", ")
}

// Additions says what a pool gains, and where; or is "".
func Additions(pool sizing.Pool) string {
	if len(pool.Add) == 0 {
		return ""
	}
	model := pool.Add[0].Model
	size := lists.Map([]cluster.Amount{cluster.AmountOf("cpu", *model.Status.Allocatable.Cpu()), cluster.AmountOf("memory", *model.Status.Allocatable.Memory())}, request)
	// A copy that was given another size is no longer of its pool's instance type.
	if resized := len(pool.Add[0].Allocatable) > 0 && pool.Add[0].InstanceType == ""; model.InstanceType != "" && !resized {
		size = slices.Insert(size, 0, model.InstanceType)
	}
	places := lists.Map(pool.Add, func(a sizing.Addition) string { return fmt.Sprint(a.Count, " in ", a.Model.Zone) })
	return fmt.Sprintf("Add to %s: %s (%s)%s.", pool.Name, human.Count(NodesAdded(pool), "node"), strings.Join(size, ", "), either(model.Zone == "", "", ", "+human.And(places)))
}

// ExceededLimit says how far a NodePool's limit must rise.
func ExceededLimit(pool string, limit sizing.Limit) string {
	of := func(value int64) string { return quantity(cluster.Amount{Name: limit.Resource, Value: value}) }
	return fmt.Sprintf("NodePool %s limits %s to %s, and the plan needs %s", pool, resourceName(limit.Resource), of(limit.Allowed), of(limit.Needed))
}

// PlanBlocker says why a node stays.
func PlanBlocker(b sizing.Blocker) string {
	switch b.Kind {
	case sizing.ControlPlane:
		return "it is part of the control plane"
	case sizing.NowhereElse:
		return fmt.Sprintf("pod %s fits on no other node (%s)", b.Pods.Pods[0].Path(), Cause(b.Pods.Cause))
	case sizing.NotEvaluated:
		return "cannot tell whether its pods can move, because " + strings.TrimSuffix(Fact(b.Fact), ".")
	}
	return Fact(b.Fact)
}

// CannotHelp introduces the pods that a plan leaves pending.
func CannotHelp(r *plan.Result) string {
	return "Adding nodes" + either(len(r.Request.Pools) > 0, " to "+human.And(r.Request.Pools), "") + " will not help these pods"
}

// OnLoss says when pods are left pending: " without zone a", or "" if always.
func OnLoss(r *plan.Result, loss string) string {
	return either(loss == "", "", " without "+string(r.Outcome.LoseEach)+" "+loss)
}

// PlanProblems says what stands between a plan and its goal.
func PlanProblems(r *plan.Result) (problems []string) {
	if !r.Proof.Passes() {
		problems = append(problems, "the plan does not pass what-if --strict. "+WhatIfHeadline(r.Proof))
	}
	for _, pool := range r.Pools {
		problems = append(problems, lists.Map(pool.Exceeded, func(limit sizing.Limit) string { return ExceededLimit(pool.Name, limit) })...)
	}
	return problems
}

// PlanNotes qualify a plan.
func PlanNotes(r *plan.Result) []string {
	return lists.NonEmpty(
		either(r.BudgetsUnknown && len(r.Remove) > 0, "PodDisruptionBudgets are not in the snapshot. The pods fit without the nodes to remove, but a budget may block their drain.", ""),
		either(r.CutShort, "This cluster is too large to try removing every node, so a few more may be able to go.", ""))
}

// ProofCommand completes a what-if command that makes the changes which were asked for.
func ProofCommand(r *plan.Result, start []string, pinSnapshot bool) string {
	command := slices.Clone(start)
	if pinSnapshot {
		command = append(command, "--at", human.UTC(r.Proof.Snapshot.Time))
	}
	if by := r.Request.Changes.LoseEach; by != "" && !slices.Contains(start, "--lose-each") {
		command = append(command, "--lose-each", string(by))
	}
	if r.Request.SurviveSpot {
		command = append(command, "--lose", string(scenario.BySpot))
	}
	for _, shape := range r.Add {
		command = append(command, "--add-node", Shape(shape, shape.Count))
	}
	for nodes := range slices.Chunk(r.Remove, 200) { // The system limits the length of one argument.
		command = append(command, either(r.BudgetsUnknown, "--lose", "--drain"), "node="+strings.Join(lists.Map(nodes, func(node scenario.NodeGroup) string { return node.Name }), ","))
	}
	return shellescape.QuoteCommand(append(command, "--strict"))
}
