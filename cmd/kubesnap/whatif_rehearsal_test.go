package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
)

// Each case of testdata/rehearsal was carried out on a real control plane, after its dump was taken.
func TestWhatIfGivesWhatTheRealClusterDid(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.ok("import", "--cluster", "rehearsal", "--at", "2027-01-01", testenv.Fixture("rehearsal/cluster.json.gz"))
	cases := strings.Split(strings.TrimSpace(readFile(t, testenv.Fixture("rehearsal/cases.tsv"))), "\n")[1:]
	if len(cases) != 100 {
		t.Fatalf("there are %d cases", len(cases))
	}
	for _, line := range cases {
		args, outcome, _ := strings.Cut(line, "\t")
		cmd := u.command(append(strings.Fields(args), "-o", "json")...)
		cmd.Args, cmd.Dir = slices.Insert(cmd.Args, 1, "what-if"), testenv.Fixture("rehearsal")
		printed := []byte(u.finish(cmd).stdout)
		var got, want map[string]any
		var victims struct{ Preempted []struct{ Name string } }
		u.check(json.Unmarshal(printed, &got))
		u.check(json.Unmarshal(printed, &victims))
		u.check(json.Unmarshal([]byte(outcome), &want))
		names := []any{}
		slices.SortFunc(victims.Preempted, func(a, b struct{ Name string }) int { return strings.Compare(a.Name, b.Name) })
		for _, victim := range victims.Preempted {
			names = append(names, victim.Name)
		}
		got["preempted"] = names
		if err := jsonIncludes(got, want, "output"); err != nil {
			t.Errorf("what-if %s: %v", args, err)
		}
	}
}
