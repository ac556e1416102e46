// Package plan says how many nodes each pool of a snapshot needs.
package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kubesnap/analyze/internal/answer/price"
	"kubesnap/analyze/internal/answer/whatif"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/simulate/scenario"
	"kubesnap/analyze/internal/simulate/sizing"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
)

// Options holds what to plan for, as users write it.
type Options struct {
	Survive, Pool, NodeType []string
}

// Parse adds the options to some changes.
func (o Options) Parse(changes *scenario.Scenario) (sizing.Request, error) {
	r := sizing.Request{Changes: changes.Clone(), Pools: o.Pool}
	for _, text := range o.Survive {
		if err := addSurvival(&r, scenario.GroupBy(text)); err != nil {
			return r, hint.BadOption("Survive", text, err)
		}
	}
	for _, text := range o.NodeType {
		if err := addNodeType(&r, text); err != nil {
			return r, hint.BadOption("NodeType", text, err)
		}
	}
	return r, nil
}

func addSurvival(r *sizing.Request, by scenario.GroupBy) error {
	switch {
	case by == scenario.BySpot:
		r.SurviveSpot = true
	case by != scenario.ByZone && by != scenario.ByNode:
		return errors.New("not a loss that can be planned for\nUse zone, node or spot.")
	case r.Changes.LoseEach != "" && r.Changes.LoseEach != by:
		return fmt.Errorf("each %s is lost in turn already\nPlan for one of them at a time.", r.Changes.LoseEach)
	default:
		r.Changes.LoseEach = by
	}
	return nil
}

func addNodeType(r *sizing.Request, text string) error {
	shape, err := whatif.ParseShape(text)
	switch {
	case err != nil:
		return err
	case shape.Count != 1:
		return errors.New("the plan works out the count\nLeave count out.")
	case len(r.Pools) > 0 && !slices.Contains(r.Pools, shape.Pool):
		return fmt.Errorf("its nodes are in pool %s, which is not one of those to be planned", shape.Pool)
	case slices.ContainsFunc(r.NodeTypes, func(other scenario.Shape) bool { return other.Pool == shape.Pool }):
		return fmt.Errorf("pool %s has a node type already\nGive one for each pool.", shape.Pool)
	}
	r.NodeTypes = append(r.NodeTypes, shape)
	return nil
}

// Report is a plan for a snapshot.
type Report struct {
	*sizing.Plan
	Request sizing.Request
	// Proof is what a strict what-if says of the plan, with the snapshot and the notices.
	Proof *whatif.Report
	// Command is the command line that repeats the Proof, if the caller has set it.
	Command string
	// Cost is that of the nodes, if the caller has set it with Price.
	Cost *price.Change
}

// Price compares the snapshot's nodes with those that the plan leaves. Without a list it returns nil.
func (r *Report) Price(prices *price.List) *price.Change {
	before := r.Outcome.Cluster.Input.Nodes
	return prices.Compare(before, append(r.Outcome.Remaining(), r.Request.SpotKept(before)...), r.Proof.Snapshot.Time)
}

// Compute makes a plan. The namespaces are those in which the changes' workloads are looked for.
func Compute(ctx context.Context, e *engine.Engine, m *archive.Manifest, request sizing.Request, namespaces []string) (*Report, error) {
	in, changes, notices, err := whatif.Load(ctx, e, m, request.Changes, namespaces)
	if err != nil {
		return nil, err
	}
	request.Changes = changes
	plan, err := sizing.Size(ctx, in, request)
	if err != nil {
		return nil, err
	}
	proof := &whatif.Report{Outcome: plan.Outcome, Snapshot: m, Preempt: changes.Preempt, Strict: true, Notices: notices}
	return &Report{Plan: plan, Request: request, Proof: proof}, nil
}
