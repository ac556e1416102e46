package main

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"kubesnap/internal/testenv/sketch"
)

// sketch saves objects as a dump whose name gives its time, such as 2026-03-02T0200Z.
func (u *user) sketch(time string, objects ...string) string {
	u.t.Helper()
	return u.write("sketches/"+time+".yaml", sketch.Dump(objects...))
}

// importSalvaged makes a snapshot that has lost a pod.
func (u *user) importSalvaged(time string, objects ...string) {
	u.t.Helper()
	u.exits(exitPartial, "import", "--salvage", u.sketch(time, append(objects, sketch.Pod("a/broken", "", "cpu: lots"))...))
}

// wantFigures runs a command with -o csv, and compares some columns. Rows are parted by " | ".
func (u *user) wantFigures(command, columns, want string) {
	u.t.Helper()
	table, err := csv.NewReader(strings.NewReader(u.ok(append(strings.Fields(command), "-o", "csv")...).stdout)).ReadAll()
	if err != nil {
		u.t.Fatal(err)
	}
	var rows []string
	for _, row := range table[1:] {
		var cells []string
		for column := range strings.FieldsSeq(columns) {
			at := slices.Index(table[0], column)
			if at < 0 {
				u.t.Fatalf("%s has no column %s, only %v", command, column, table[0])
			}
			cells = append(cells, row[at])
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	if got := strings.Join(rows, " | "); got != want {
		u.t.Errorf("%s: %s\n got: %s\nwant: %s", command, columns, got, want)
	}
}

// says runs a command and looks for each part in its stdout, whatever the spacing.
func (u *user) says(command string, parts ...string) outcome {
	u.t.Helper()
	got := u.ok(strings.Fields(command)...)
	for _, part := range parts {
		if !strings.Contains(squeezed(got.stdout), squeezed(part)) {
			u.t.Errorf("%s does not say %q:\n%s", command, part, got.stdout)
		}
	}
	return got
}

func wantSilentOn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

// runShownSQL gives what --show-sql prints to query, with the flags that its first line names.
func (u *user) runShownSQL(command string) string {
	u.t.Helper()
	script := u.ok(append(strings.Fields(command), "--show-sql")...).stdout
	first, _, _ := strings.Cut(script, "\n")
	words := strings.Fields(strings.TrimPrefix(first, "-- Run with: kubesnap "))
	words[len(words)-1] = u.write("shown.sql", script)
	return u.ok(append(words, "-o", "csv")...).stdout
}
