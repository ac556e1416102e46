package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/collect"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// printSummary says what a capture did: warnings on stderr, the rest on stdout.
func printSummary(c *cli.Context, a *archive.Archive, s *collect.Summary) {
	warn(c, append(a.TakeWarnings(), s.Warnings...)...)
	m, out := s.Manifest, c.App.Writer
	fmt.Fprintln(out, human.Printable(headline(s)))
	if s.TimeOrigin != "" {
		printField(out, "Time", "", s.TimeOrigin)
	}
	if s.Result == archive.Unchanged {
		return
	}
	printField(out, "Objects", ",", objectCounts(m)...)
	printField(out, "Only in", ",", m.Namespaces...)
	printField(out, "Left out", ";", s.LeftOut...)
	for _, outcome := range []archive.Outcome{archive.Forbidden, archive.Failed, archive.Salvaged} {
		printField(out, "Partial", ",", kindsWith(m, outcome)...)
	}
	if s.UsageWindows > 0 {
		printField(out, "Usage", "", human.Count(s.UsageWindows, "window")+" from Prometheus")
	}
	var size int64
	for _, file := range m.Files {
		size += file.Bytes
	}
	printField(out, "Size", "", human.Size(float64(size))+" in "+a.Location())
}

func headline(s *collect.Summary) string {
	snapshot := "snapshot of " + s.Manifest.Cluster + " at " + human.UTC(s.Manifest.Time)
	if s.Manifest.Partial() {
		snapshot = "partial " + snapshot
	}
	verbs := map[archive.CommitResult][2]string{
		archive.Created:  {"Saved a ", "save a "},
		archive.Replaced: {"Replaced the ", "replace the "},
		archive.Repaired: {"Repaired the ", "repair the "},
	}[s.Result]
	switch {
	case s.Result == archive.Unchanged:
		return "Nothing to do: the archive already holds this " + snapshot
	case s.DryRun:
		return "Dry run: would " + verbs[1] + snapshot
	}
	return verbs[0] + snapshot
}

// kindsWith names the required kinds that had the outcome, and after the last one the outcome.
func kindsWith(m *archive.Manifest, outcome archive.Outcome) (names []string) {
	for _, kind := range m.Kinds {
		if kind.Outcome == outcome && !kind.Optional {
			names = append(names, kind.Kind)
		}
	}
	if len(names) > 0 {
		names[len(names)-1] += " (" + strings.Replace(string(outcome), string(archive.Salvaged), "some may be missing", 1) + ")"
	}
	return names
}

// objectCounts names the kinds that there are some of, and pods and nodes in any case.
func objectCounts(m *archive.Manifest) []string {
	var counts []string
	names := map[string]bool{}
	for _, kind := range m.Kinds {
		central := kind.Group == "" && (kind.Kind == "Pod" || kind.Kind == "Node")
		count := human.Count(kind.Objects, kind.Kind)
		if strings.HasSuffix(kind.Kind, "Metrics") || kind.Kind == "Endpoints" {
			count = fmt.Sprint(kind.Objects, " ", kind.Kind)
		}
		if names[kind.Kind] {
			count += " (" + kind.Group + ")"
		}
		names[kind.Kind] = true
		if kind.Objects > 0 || central && kind.Outcome == archive.Collected {
			counts = append(counts, count)
		}
	}
	if len(counts) == 0 {
		return []string{"none"}
	}
	return counts
}

// printField prints a labelled list, folded between its items, unless it is empty.
func printField(out io.Writer, label, separator string, items ...string) {
	const width = 100
	line := fmt.Sprintf("  %-9s", label+":")
	margin := len(line)
	for i, item := range items {
		item = human.Printable(item)
		if i > 0 && len(line)+len(item)+len(", ") > width {
			fmt.Fprintln(out, line)
			line = strings.Repeat(" ", margin)
		}
		line += " " + item
		if i == len(items)-1 {
			fmt.Fprintln(out, line)
		}
		line += separator
	}
}

// partialExit gives exit code 3 for a partial snapshot, whose summary has said why.
func partialExit(s *collect.Summary) error {
	if s.Manifest.Partial() {
		return &exitError{code: exitPartial}
	}
	return nil
}
