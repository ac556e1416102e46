package output

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"kubesnap/internal/value"
)

func written(t *testing.T, o Output, write func(Output) error) string {
	t.Helper()
	var out strings.Builder
	o.Writer = &out
	if err := write(o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func rendered(t *testing.T, o Output, columns []string, rows ...[]any) string {
	t.Helper()
	return written(t, o, func(o Output) error { return o.Rows(columns, rows) })
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestFormats(t *testing.T) {
	columns := []string{"name", "cpu", "size", "tags"}
	rows := [][]any{{"日本, a|b", 0.1 + 0.2, "3.4Mi", []string{"x"}}, {"no", 12, "-2Gi", nil}}
	for format, expected := range map[Format][2]string{
		Table: {"name       cpu   size  tags\n日本, a|b  0.3  3.4Mi  [\"x\"]\nno          12   -2Gi  NULL\n", "name  cpu  size  tags\n"},
		CSV:   {"name,cpu,size,tags\n\"日本, a|b\",0.3,3.4Mi,\"[\"\"x\"\"]\"\nno,12,-2Gi,\n", "name,cpu,size,tags\n"},
		TSV:   {"name\tcpu\tsize\ttags\n日本, a|b\t0.3\t3.4Mi\t[\"x\"]\nno\t12\t-2Gi\t\n", "name\tcpu\tsize\ttags\n"},
		JSON: {`[
  {"name":"日本, a|b","cpu":0.3,"size":"3.4Mi","tags":["x"]},
  {"name":"no","cpu":12,"size":"-2Gi","tags":null}
]
`, "[]\n"},
		JSONL: {`{"name":"日本, a|b","cpu":0.3,"size":"3.4Mi","tags":["x"]}
{"name":"no","cpu":12,"size":"-2Gi","tags":null}
`, ""},
		YAML: {"- name: 日本, a|b\n  cpu: 0.3\n  size: 3.4Mi\n  tags:\n    - x\n- name: \"no\"\n  cpu: 12\n  size: -2Gi\n  tags: null\n", "[]\n"},
		Markdown: {`| name       | cpu |  size | tags   |
| ---------- | --: | ----: | ------ |
| 日本, a\|b | 0.3 | 3.4Mi | \["x"] |
| no         |  12 |  -2Gi |        |
`, "| name | cpu | size | tags |\n| ---- | --- | ---- | ---- |\n"},
	} {
		want(t, rendered(t, Output{Format: format}, columns, rows...), expected[0])
		want(t, rendered(t, Output{Format: format}, columns), expected[1])
	}
	for _, format := range []Format{Table, CSV, TSV} {
		want(t, rendered(t, Output{Format: format, NoHeader: true}, []string{"long name"}, []any{"a"}), "a\n")
	}
}

var awkwardTexts = []string{
	"", " ", "a\nb\n", "\n a", "a\n\tb", " a ", "\"", "a,b", `a\tb`, "\x1b[2J", "\u009b2J", "\u202e", "\u2028", "\x00", "é😀",
	"no", "Y", "off", "null", "~", "007", "1_000", "1e3", "0x1f", "0o7", "1:30", "2026-03-03", ".inf", "<<", "=", "- a", "a: b", "# c", "*a", "!t", "{",
}

func TestTextSurvivesTheFormatsForPrograms(t *testing.T) {
	var rows [][]any
	var records []map[string]any
	var lines [][]string
	for _, text := range awkwardTexts {
		rows = append(rows, []any{text, value.Object{{Name: text, Value: "x"}}})
		records = append(records, map[string]any{"a": text, "b": map[string]any{text: "x"}})
		lines = append(lines, []string{text, value.Text(value.Object{{Name: text, Value: "x"}})})
	}
	for _, format := range []Format{JSON, YAML} {
		var got []map[string]any
		text := []byte(rendered(t, Output{Format: format}, []string{"a", "b"}, rows...))
		err := json.Unmarshal(text, &got)
		if format == YAML {
			err = yaml.Unmarshal(text, &got) // YAML 1.1, as kubectl reads it.
		}
		if diff := cmp.Diff(records, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", format, err, diff)
		}
	}
	got, err := csv.NewReader(strings.NewReader(rendered(t, Output{Format: CSV, Raw: true, NoHeader: true}, nil, rows...))).ReadAll()
	if diff := cmp.Diff(lines, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	want(t, rendered(t, Output{Format: TSV}, []string{"a\tb"}, []any{"c\\t\n"}), `a\tb`+"\n"+`c\\t\n`+"\n")
}

func TestTextCannotSteerATerminal(t *testing.T) {
	const hostile = "\x1b]0;x\a\u009b2J\r"
	for _, format := range formatNames {
		got := rendered(t, Output{Format: Format(format), Width: 80}, []string{hostile}, []any{hostile}, []any{[]any{hostile}},
			[]any{json.RawMessage("\"\u009b\"")})
		if strings.ContainsAny(got, "\x1b\a\u009b\r") {
			t.Errorf("%s: %q", format, got)
		}
	}
	want(t, rendered(t, Output{Format: Markdown, NoHeader: true}, nil, []any{"<b>&amp;[a](b)"}), `| \<b>\&amp;\[a](b) |`+"\n")
}

func TestFormulasAreDefused(t *testing.T) {
	for _, text := range []string{"=1+1", "+a", "-1+cmd", "@SUM(A1)", " =1", "--workers=4", "-2Gi+1"} {
		for _, format := range []Format{CSV, TSV} {
			want(t, rendered(t, Output{Format: format}, []string{text}, []any{text}), "'"+text+"\n'"+text+"\n")
			want(t, rendered(t, Output{Format: format, Raw: true, NoHeader: true}, nil, []any{text}), text+"\n")
		}
	}
	safe := []any{"-2Gi", "-1.5", "+3", "-75m", "-4h30m", "-1e3", "a=b", -1, math.Inf(-1), "-"}
	want(t, rendered(t, Output{Format: CSV, NoHeader: true}, nil, safe), "-2Gi,-1.5,+3,-75m,-4h30m,-1e3,a=b,-1,-Infinity,-\n")
}

func TestRepeatedColumnsKeepTheirValues(t *testing.T) {
	want(t, rendered(t, Output{Format: JSONL}, []string{"a", "a", "a_1", "a"}, []any{1, 2, 3, 4}), `{"a":1,"a_2":2,"a_1":3,"a_3":4}`+"\n")
}

func TestColourDoesNotShiftColumns(t *testing.T) {
	rows := [][]any{{Cell{Text: "bad", Style: Red}, Cell{Text: "1/2", Right: true}}, {"fine", "10/12"}}
	want(t, rendered(t, Output{}, nil, rows...), "bad     1/2\nfine  10/12\n")
	want(t, rendered(t, Output{Color: true}, nil, rows...), "\x1b[31mbad\x1b[0m     1/2\nfine  10/12\n")
}

func TestALongTableLosesNothing(t *testing.T) {
	rows := make([][]any, sampleRows+2)
	for i := range rows {
		rows[i] = []any{"a", "b"}
	}
	rows[sampleRows][0] = "wider"
	want(t, rendered(t, Output{}, nil, rows...), strings.Repeat("a  b\n", sampleRows)+"wider  b\na      b\n")
}

func TestRecordsAndDocuments(t *testing.T) {
	type usage struct {
		CPU *float64 `json:"cpu"`
	}
	type record struct {
		Name string `json:"name"`
		usage
		Reasons map[string]int `json:"reasons,omitempty"`
		Hidden  string         `json:"-"`
	}
	cores := 0.1 * 3
	records := []record{{"a", usage{&cores}, map[string]int{"z": 1, "b": 2}, "x"}, {Name: "b"}}
	want(t, written(t, Output{Format: JSONL}, func(o Output) error { return o.Records(records) }),
		`{"name":"a","cpu":0.3,"reasons":{"b":2,"z":1}}`+"\n"+`{"name":"b","cpu":null,"reasons":{}}`+"\n")
	want(t, written(t, Output{Format: CSV}, func(o Output) error { return o.Records([]*record{}) }), "name,cpu,reasons\n")
	for format, expected := range map[Format]string{
		JSON: "{\n  \"name\": \"b\",\n  \"cpu\": null\n}\n", JSONL: `{"name":"b","cpu":null}` + "\n",
		YAML: "name: b\ncpu: null\n", CSV: "name,cpu\nb,\n",
	} {
		want(t, written(t, Output{Format: format}, func(o Output) error { return o.Document(records[1]) }), expected)
	}
	exact := json.RawMessage(`{"z": 9007199254740993, "a": [1.10, "1"]}`)
	want(t, written(t, Output{Format: YAML}, func(o Output) error { return o.Document(exact) }), "z: 9007199254740993\na:\n  - 1.10\n  - \"1\"\n")
}
