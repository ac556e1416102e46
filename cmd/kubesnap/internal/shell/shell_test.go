package shell

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func newShell(ran *[]string) *Shell {
	record := func(prefix string) func(context.Context, string) error {
		return func(_ context.Context, text string) error {
			*ran = append(*ran, prefix+text)
			if text == "fail" {
				return errors.New("failed")
			}
			return nil
		}
	}
	return &Shell{
		Query: record(""), Out: io.Discard,
		Commands: []Command{{".at", "TIME", "", record("at ")}, {".schema", "TABLE", "", record("schema ")}},
		Names: Names{
			Tables:    map[string][]string{"pods": {"name", "node_name", "cpu_req"}, "nodes": {"name", "cpu_alloc"}, "pod_labels": {"key"}},
			Functions: []string{"to_size("}, Shortcuts: []string{"oom-killed"},
		},
	}
}

func TestWhereStatementsEnd(t *testing.T) {
	for input, want := range map[string]string{
		"a;b;\nc":                             "a|b|c",
		"select\n  1 -- no; end\n; -- c\n":    "select\n  1",
		"select ';\n.at x\n';":                "select ';\n.at x\n'",
		"-- note\n\n.at '2026-03-03 02:00'\n": "at 2026-03-03 02:00",
		"/* a;\n.at 1\n*/\n.at 2\r\n":         "at 2",
		"a; /* b\n; */\n.at 3;":               "a|at 3",
		"select 1 +\n.5;":                     "select 1 +\n.5",
		"oom-killed\noom-killed;\n":           "oom-killed|oom-killed",
		"a;\nexit\nb;":                        "a",
		"a;\nfail;\nb;":                       "a|fail|failed\nThe script stopped at its line 2.",
		".shema\nb;":                          "unknown command .shema; did you mean .schema?\nType .help for the list.\nThe script stopped at its line 1.",
		"":                                    "",
	} {
		var ran []string
		if err := newShell(&ran).Script(t.Context(), strings.NewReader(input)); err != nil {
			ran = append(ran, err.Error())
		}
		if got := strings.Join(ran, "|"); got != want {
			t.Errorf("%q\n got: %q\nwant: %q", input, got, want)
		}
	}
}

func TestCompletion(t *testing.T) {
	for typed, want := range map[string]string{
		".s|":                                    ".schema",
		".schema no|":                            "nodes",
		"oom-|":                                  "oom-killed",
		"sel|":                                   "select",
		"SELECT * FR|":                           "FROM",
		"select * from po|":                      "pod_labels pods",
		"select * from hi|":                      "history.",
		"select 'é' from history.n|":             "nodes",
		"select cpu|":                            "cpu_alloc cpu_req",
		"select cpu| from nodes":                 "cpu_alloc",
		"select p.cpu| from pods p, nodes AS n":  "cpu_req",
		"select n.CPU| from pods p, nodes AS n":  "cpu_alloc",
		"select to_|":                            "to_size(",
		"select * from pods\nwhere 1 = 1 and c|": "cpu_req",
		"select\n|":                              "  ",
	} {
		s := newShell(nil)
		if first, rest, several := strings.Cut(typed, "\n"); several {
			s.take(first)
			typed = rest
		}
		before, after, _ := strings.Cut(typed, "|")
		head, words, tail := s.complete(before+after, len([]rune(before)))
		if got := strings.Join(words, " "); got != want || tail != after || !strings.HasPrefix(before, head) {
			t.Errorf("%q completes to %q %q %q, want %q", typed, head, got, tail, want)
		}
	}
}

func TestHistory(t *testing.T) {
	if got, want := oneLine("select 'a  -- b', -- why\n  2\n;\n"), "select 'a  -- b', 2 ;"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	path := filepath.Join(t.TempDir(), "state", "history")
	for i := range 2001 {
		saveHistory(path, strconv.Itoa(i))
	}
	loadHistory(path)
	if kept := loadHistory(path); len(kept) != 1000 || kept[999] != "2000" {
		t.Errorf("%d entries are left in the file, want the last 1000", len(kept))
	}
}
