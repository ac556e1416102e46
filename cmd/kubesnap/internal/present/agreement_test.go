package present

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"kubesnap/analyze"
	"kubesnap/analyze/capacity"
	"kubesnap/analyze/check"
	"kubesnap/analyze/cost"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/report"
	"kubesnap/analyze/trend"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/archive"
	"kubesnap/internal/jsonfield"
	"kubesnap/internal/testenv/sketch"
)

// growingCluster returns some nights of a random cluster that gains pods, and whose nodes carry a site's own labels.
func growingCluster(seed uint64, nights int) [][]string {
	random := rand.New(rand.NewPCG(seed, 1))
	var objects []string
	nodes := 3 + random.IntN(3)
	for i := range nodes {
		labels := fmt.Sprintf("labels: {team: t%d, hall: h%d, cheap: '%t', size: s%d, node.kubernetes.io/instance-type: s0, ", i%2, i%3, i == 0, 1+i%2)
		objects = append(objects, strings.Replace(sketch.Node(fmt.Sprint("n", i), fmt.Sprint("p", random.IntN(2))), "labels: {", labels, 1))
	}
	all := make([][]string, nights)
	for night := range all {
		for i := range 2 {
			node := fmt.Sprint("n", random.IntN(nodes))
			objects = append(objects, sketch.Pod(fmt.Sprintf("ns%d/app%[1]d-h1-%d", i, night), node, fmt.Sprintf("cpu: %dm, memory: %dMi", 300+50*random.IntN(8), 64+random.IntN(512))))
		}
		all[night] = slices.Clone(objects)
	}
	return all
}

// question shows one answer of a session.
type question func(*analyze.Session, output.Output) error

func ask[O, R any](t *testing.T, options O, compute func(context.Context, *analyze.Session, O) (R, error), show func(output.Output, R) error) question {
	return func(session *analyze.Session, out output.Output) error {
		result, err := compute(t.Context(), session, options)
		if err != nil {
			return err
		}
		return show(out, result)
	}
}

func (q question) printed(t *testing.T, session *analyze.Session, out output.Output) string {
	var text strings.Builder
	out.Writer = &text
	if err := q(session, out); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func openSession(t *testing.T, a *analyze.Archive, options analyze.Options) *analyze.Session {
	session, err := analyze.Open(t.Context(), a, analyze.Selection{At: archive.Latest}, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

func TestFormatsAgree(t *testing.T) {
	for seed := range uint64(3) {
		a, _ := sketch.Import(t, growingCluster(seed, 6)[5])
		session := openSession(t, a, analyze.Options{FromDump: true})
		cores := func(cell string) string { return words.Amount(measure.CPU, measure.Amount(number(t, cell))) }
		money := func(cell string) string { return words.Money(number(t, cell)) }
		for name, test := range map[string]struct {
			question
			// A row of the text has the name in the first column, and the figure in the second as the function writes it.
			name, figure string
			write        func(string) string
		}{
			"capacity by pool":      {ask(t, capacity.Options{}, capacity.Compute, Capacity), "group", "cpu_free", cores},
			"capacity by node":      {ask(t, capacity.Options{By: measure.ByNode}, capacity.Compute, Capacity), "group", "cpu_free", cores},
			"capacity by namespace": {ask(t, capacity.Options{By: measure.ByNamespace}, capacity.Compute, Capacity), "group", "cpu_eff", cores},
			"cost":                  {ask(t, cost.Options{}, cost.Compute, Cost), "group", "total_cost", money},
			"trend":                 {ask(t, trend.Options{Resources: measure.Resources{measure.CPU}}, trend.Compute, Trend), "group", "demand", cores},
		} {
			table, err := csv.NewReader(strings.NewReader(test.printed(t, session, output.Output{Format: output.CSV}))).ReadAll()
			var records []map[string]json.RawMessage
			err = cmp.Or(err, json.Unmarshal([]byte(test.printed(t, session, output.Output{Format: output.JSON})), &records))
			lines := strings.Split(test.printed(t, session, output.Output{NoHeader: true}), "\n")
			if err != nil || len(records) == 0 || len(records) != len(table)-1 {
				t.Fatalf("seed %d, %s: %d records and %d lines of CSV: %v", seed, name, len(records), len(table), err)
			}
			for i, row := range table[1:] {
				cells := map[string]string{}
				for column, cell := range row {
					cells[table[0][column]] = cell
					if inJSON := records[i][table[0][column]]; inJSON != nil && jsonfield.Value(inJSON).Text() != cell {
						t.Errorf("seed %d, %s: %s of row %d is %s in JSON, and %q in CSV", seed, name, table[0][column], i, inJSON, cell)
					}
				}
				if inText := strings.Fields(lines[i]); inText[0] != cells[test.name] || !slices.Contains(inText, test.write(cells[test.figure])) {
					t.Errorf("seed %d, %s: row %d is %q in text, and %v in CSV", seed, name, i, lines[i], cells)
				}
			}
		}
	}
}

func number(t *testing.T, text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestAWarmCacheAgreesWithAColdOne(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", folder)
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	a, _ := sketch.Import(t, growingCluster(1, 9)...)
	questions := []question{
		ask(t, trend.Options{}, trend.Compute, Trend),
		ask(t, check.Options{MinDaysLeft: new(30)}, check.Compute, Check),
		ask(t, cost.Options{By: measure.BySpot, Month: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)}, cost.Compute, Cost),
		ask(t, report.Options{}, report.Compute, func(out output.Output, r *report.Result) error {
			return json.NewEncoder(out.Writer).Encode([]any{r.Cluster.Survival, r.Cluster.Savings})
		}),
	}
	prices := "prices: " + write("a.csv", "instance_type,hourly\ns0,1\ns1,2\ns2,4\n") + "\n"
	column := func(definition string) string { return "extend: [{table: nodes, columns: [{" + definition + "}]}]\n" }
	previous := ""
	for _, settings := range []string{
		"", column("name: pool, label: team"), column("name: pool, label: hall"), column("name: pool, path: metadata.name"), "node_labels: {pool: team}\n",
		column("name: zone, label: hall"), "node_labels: {zone: team}\n", "node_labels: {spot: cheap}\n",
		prices, prices + column("name: instance_type, label: size"), "prices: " + write("b.csv", "instance_type,hourly\ns0,3\n") + "\n",
	} {
		config, err := analyze.LoadConfig(write("config.yaml", settings))
		if err != nil {
			t.Fatal(err)
		}
		var answers [2]string
		for i, cold := range []bool{false, true} {
			session := openSession(t, a, analyze.Options{Config: config, FromDump: cold})
			for _, q := range questions {
				answers[i] += q.printed(t, session, output.Output{Format: output.CSV})
			}
		}
		if answers[0] != answers[1] {
			t.Errorf("with %q, a warm cache gives\n%s\nand a cold one\n%s", settings, answers[0], answers[1])
		}
		if answers[1] == previous {
			t.Errorf("%q changes no answer, so it tests nothing", settings)
		}
		previous = answers[1]
	}
}
