package analyze

import (
	"context"

	"kubesnap/analyze/internal/answer/plan"
	"kubesnap/analyze/internal/present/records"
	"kubesnap/analyze/internal/present/text"
	"kubesnap/analyze/internal/present/words"
)

// PlanOptions says what Plan sizes a cluster for. Values are spelt as the flags of the same names take them.
type PlanOptions struct {
	// Changes must succeed on the planned nodes. Its Max, and the fields that are no change, are not used.
	Changes                 WhatIfOptions
	Survive, Pool, NodeType []string
	// Command is a what-if command line that makes those changes to the same archive or dump.
	// If it is given, the answer completes it to the one that proves the plan.
	Command []string
	// PinSnapshot adds the snapshot's time to that command.
	PinSnapshot bool
}

// Plan says how many nodes each pool of the current snapshot needs.
func (s *Session) Plan(ctx context.Context, asked PlanOptions, out Output) error {
	asked.Changes.Max = nil
	changes, err := s.parseChanges(asked.Changes)
	if err != nil {
		return err
	}
	request, err := plan.Options{Survive: asked.Survive, Pool: asked.Pool, NodeType: asked.NodeType}.Parse(changes)
	if err != nil {
		return err
	}
	prices, err := s.prices()
	if err != nil {
		return err
	}
	return s.answer(func() error {
		m, err := s.current(ctx)
		if err != nil {
			return err
		}
		report, err := plan.Compute(ctx, s.engine, m, request, s.selector.Namespaces)
		if err != nil {
			return err
		}
		report.Cost = report.Price(prices)
		report.Command = words.ProofCommand(report, asked.Command, asked.PinSnapshot)
		s.tell(report.Proof.Notices)
		if !out.Structured() && isBare(out) {
			s.say(words.Warnings(words.PlanProblems(report)...)...)
		}
		return present(out, report, text.Plan, records.Plan)
	})
}
