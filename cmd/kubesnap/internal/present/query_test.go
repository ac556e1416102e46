package present

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"kubesnap/analyze"
	"kubesnap/cmd/kubesnap/internal/output"
)

func emptySession(t *testing.T) *analyze.Session {
	a, err := analyze.OpenArchive(t.Context(), t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	session, err := analyze.Open(t.Context(), a, analyze.Selection{}, analyze.Options{FromDump: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(a.Close)
	t.Cleanup(session.Close)
	return session
}

func query(ctx context.Context, session *analyze.Session, text string, out output.Output) error {
	return Query(ctx, out, session, analyze.Script{Text: text})
}

func TestMaskedWordsAreExplainedOnce(t *testing.T) {
	for script, want := range map[string]int{"SELECT 'a'": 0, "SELECT 'a [redacted]' FROM range(3); SELECT '[redacted]'": 1} {
		var notes []string
		out := output.Output{Writer: io.Discard, Format: output.CSV, Stderr: func(line string) { notes = append(notes, line) }}
		if err := query(t.Context(), emptySession(t), script, out); err != nil || strings.Count(strings.Join(notes, "\n"), "redaction.keep") != want {
			t.Errorf("%s: %q, %v", script, notes, err)
		}
	}
}

func TestEveryTypePrintsExactly(t *testing.T) {
	e := emptySession(t)
	for expression, want := range map[string]string{
		"sum(x) FROM (VALUES (0.025::DOUBLE), (0.025), (0.025)) t(x)": "0.075",
		"17179869184::DOUBLE":  "17179869184",
		"1e21":                 "1000000000000000000000",
		"1e-9":                 "0.000000001",
		"1/3":                  "0.333333333333",
		"-0.0::DOUBLE":         "0",
		"0.1::FLOAT":           "0.1",
		"[0/0, 1/0, -1/0]":     `["NaN","Infinity","-Infinity"]`,
		"[1.50, -0.05, 100.0]": "[1.5,-0.05,100]",
		"-12345678901234567890.123456789012345678":                       "-12345678901234567890.123456789012345678",
		"(-170141183460469231731687303715884105727)::HUGEINT":            "-170141183460469231731687303715884105727",
		"340282366920938463463374607431768211455::UHUGEINT":              "340282366920938463463374607431768211455",
		"18446744073709551615::UBIGINT":                                  "18446744073709551615",
		"['-99999999999999999999999999999999999999999'::BIGNUM, 0, 256]": "[-99999999999999999999999999999999999999999,0,256]",
		`'{"b": 9007199254740993, "a": [1.10]}'::JSON`:                   `{"b":9007199254740993,"a":[1.10]}`,
		`['{"a": 9007199254740993}'::JSON, NULL]`:                        `[{"a":9007199254740993},null]`,
		"MAP {'z': [1], 'a': NULL}":                                      `{"z":[1],"a":null}`,
		"MAP {1: 2}":                                                     `{"1":2}`,
		"{z: true, a: {b: (1, 'x')}}":                                    `{"z":true,"a":{"b":[1,"x"]}}`,
		"[1, 2]::INTEGER[2]":                                             "[1,2]",
		"'b'::ENUM('a', 'b')":                                            `"b"`,
		"union_value(n := 2)::UNION(s VARCHAR, n INTEGER)":               "2",
		"'a longer text, with' || chr(0) || chr(27) || '<'":              `"a longer text, with\u0000\u001b<"`,
		"to_timestamp(1772503200)":                                       `"2026-03-03 02:00:00+00"`,
		"NULL":                                                           "null",
	} {
		var out strings.Builder
		err := query(t.Context(), e, "FROM (SELECT "+expression+") t(v)", output.Output{Writer: &out, Format: output.JSONL})
		if want = `{"v":` + want + "}\n"; err != nil || out.String() != want {
			t.Errorf("%s\n got: %s (%v)\nwant: %s", expression, &out, err, want)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// The results here are endless, so only a stream gives a first row.
func TestResultsStreamAndStop(t *testing.T) {
	e := emptySession(t)
	const endless = "FROM range(1000000000000000)"
	for _, format := range []output.Format{output.Table, output.CSV, output.JSON, output.YAML} {
		closed := writerFunc(func([]byte) (int, error) { return 0, fs.ErrClosed })
		if err := query(t.Context(), e, endless, output.Output{Writer: closed, Format: format}); !errors.Is(err, fs.ErrClosed) {
			t.Errorf("%s: %v", format, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancelling := writerFunc(func(data []byte) (int, error) { go cancel(); return len(data), nil })
	if err := query(ctx, e, "SELECT 1; SELECT sum(range) "+endless, output.Output{Writer: cancelling}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	var out strings.Builder
	if err := query(t.Context(), e, "SELECT 1", output.Output{Writer: &out, NoHeader: true}); err != nil || out.String() != "1\n" {
		t.Errorf("afterwards: %q, %v", &out, err)
	}
}

func TestAFailureHalfWayIsNotAWholeResult(t *testing.T) {
	var out strings.Builder
	err := query(t.Context(), emptySession(t),
		"SELECT CASE WHEN range < 400000 THEN range ELSE error('late') END FROM range(500000)", output.Output{Writer: &out, Format: output.JSON})
	if err == nil || !strings.Contains(err.Error(), "late") || out.Len() == 0 || strings.Contains(out.String(), "]") {
		t.Errorf("error %v after %d bytes", err, out.Len())
	}
}
