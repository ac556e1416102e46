package engine_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/klog/v2"

	"kubesnap/analyze"
	"kubesnap/internal/human"
	"kubesnap/internal/sqltext"
	"kubesnap/sql"
)

// apply evaluates an expression of x for each input.
func apply[Out, In any](t *testing.T, expression string, inputs []In) []Out {
	t.Helper()
	list, _ := json.Marshal(inputs)
	kind := map[string]string{"string": "VARCHAR", "int64": "BIGINT", "float64": "DOUBLE"}[fmt.Sprintf("%T", inputs[0])]
	query := fmt.Sprintf("SELECT %s FROM (SELECT unnest(%s::JSON::%s[]) AS x)", expression, sqltext.Quote(string(list)), kind)
	outputs, err := rowsOf[Out](t, newStock(t).open(analyze.Selection{}), query)
	if err != nil || len(outputs) != len(inputs) {
		t.Fatalf("%s: %d rows for %d inputs: %v", expression, len(outputs), len(inputs), err)
	}
	return outputs
}

func TestDocumentedExamples(t *testing.T) {
	for _, function := range sql.Functions() {
		// An engine of its own shows that the function brings those that it calls.
		wantRows(t, newStock(t).open(analyze.Selection{}), "SELECT "+function.Example, function.Result)
	}
}

func TestFunctionValues(t *testing.T) {
	e := newStock(t).open(analyze.Selection{})
	for expression, want := range map[string]string{
		"to_size(1023), to_size(1024), to_size(1073741824), to_size(-2147483648), to_size(0)":      "1023,1Ki,1Gi,-2Gi,0",
		"to_size(1023.5), to_size(1048575), to_size(1048524), to_size(-0.2), to_size(102400)":      "1Ki,1Mi,1023.9Ki,0,100Ki",
		"to_cpu(0), to_cpu(1.5), to_cpu(12), to_cpu(100), to_cpu(0.9996), to_cpu(-0.25)":           "0,1.5,12,100,1,-250m",
		"to_age(-300), to_age(-0.5), to_age(119.9), to_age(0)":                                     "-5m,0s,119s,0s",
		"to_utc(0), to_utc(-1), to_utc(1772503200.9)":                                              "1970-01-01T00:00:00Z,1969-12-31T23:59:59Z,2026-03-03T02:00:00Z",
		"from_utc('2026-03-03'), from_utc('2026-03-03 02:00'), from_utc('2026-03-03T02:00:00.7Z')": "1772496000,1772503200,1772503200",
		"from_utc('2026-03-03T07:45:00+05:45'), from_utc('2026-03-02T22:30:00-0330')":              "1772503200,1772503200",
		"from_age('-5m'), from_age('2y3d'), from_age('1w'), from_age('0s')":                        "-300,63331200,604800,0",
		`quantity('{"a": "500m"}'::JSON -> 'a'), quantity(2), quantity(0.5)`:                       "0.5,2,0.5",
		"from_age(''), from_age('-'), from_age('5'), from_utc('2026-13-01'), from_utc('soon')":     ",,,,",
		"quantity(''), quantity('1K'), quantity('1mi'), quantity('Gi'), quantity('1 Gi')":          ",,,,",
		"to_size(1/0), to_cpu(0/0), to_age(1/0), to_utc(1/0)":                                      ",,,",
		"typeof(now()), typeof(from_utc('')), typeof(from_age('')), typeof(quantity(''))":          "BIGINT,BIGINT,BIGINT,DOUBLE",
		"abs(now() - epoch(current_timestamp)) < 2, unixepoch() = now()":                           "true,true",
	} {
		wantRows(t, e, "SELECT "+expression, want)
	}
}

func TestFunctionsTakeAnyNumberAndNull(t *testing.T) {
	e := newStock(t).open(analyze.Selection{})
	for _, kind := range []string{"TINYINT", "INTEGER", "UBIGINT", "HUGEINT", "UHUGEINT", "DECIMAL(9,3)", "FLOAT", "DOUBLE"} {
		query := "SELECT to_utc(x), to_age(x), to_size(x), to_cpu(x) FROM (VALUES (CAST(120 AS %s)), (NULL)) t(x)"
		wantRows(t, e, fmt.Sprintf(query, kind), "1970-01-01T00:02:00Z,2m,120,120 | ,,,")
	}
	wantRows(t, e, "SELECT to_utc(NULL), to_age(NULL), to_size(NULL), to_cpu(NULL), quantity(NULL), from_age(NULL), from_utc(NULL)", ",,,,,,")
}

// The macros bind names of their own, which must not capture a column's.
func TestFunctionsInEveryClause(t *testing.T) {
	e := newStock(t).open(analyze.Selection{})
	wantRows(t, e, "CREATE TEMP TABLE t AS SELECT 1 AS s, 2.0 AS b, 'x' AS part, '1Gi' AS q, 5 AS milli, 3 AS bytes, '4s' AS text", "")
	for query, want := range map[string]string{
		"SELECT part, to_size(sum(b)) FROM t GROUP BY ALL":                                            "x,2",
		"SELECT to_age(s), count(*) FROM t GROUP BY 1 HAVING to_age(s) = '1s' ORDER BY to_age(s)":     "1s,1",
		"SELECT part FROM t GROUP BY part HAVING sum(quantity(q)) > quantity('1Mi')":                  "x",
		"SELECT to_size(sum(b) OVER ()) FROM t QUALIFY to_cpu(sum(milli) OVER ()) = '5'":              "2",
		"SELECT (SELECT to_size(t.b)), to_size((SELECT 2048)), to_size(bytes), from_age(text) FROM t": "2,2Ki,3,4",
		"SELECT to_size(quantity(q)), from_age(to_age(s)), q.quantity() FROM t":                       "1Gi,1,1073741824",
		"SELECT sum(b) AS total, to_size(total) FROM t":                                               "2,2",
		"SELECT to_size(sum(b)) AS b, to_cpu(sum(s)) AS milli FROM t ORDER BY to_size(sum(t.b))":      "2,1",
		"FROM query('SELECT iif(true, 1, 2)')":                                                        "1",
	} {
		wantRows(t, e, query, want)
	}
}

func TestToAgeEqualsKubectl(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var ages []int64
	for age := range int64(700) {
		ages = append(ages, age)
	}
	const hour, day, year = 3600, 86400, 365 * 86400
	for _, edge := range []int64{3 * hour, 8 * hour, 2 * day, 8 * day, 2 * year, 3 * year, 8 * year} {
		ages = append(ages, edge-1, edge, edge+1, edge+60, edge+hour, edge+day)
	}
	for range 5000 {
		ages = append(ages, int64(math.Exp2(random.Float64()*33)))
	}
	type result struct {
		Text, Negative string
		Back           int64
	}
	for i, got := range apply[result](t, "to_age(x) AS text, to_age(-x) AS negative, from_age(to_age(x)) AS back", ages) {
		want := duration.HumanDuration(time.Duration(ages[i]) * time.Second)
		if got.Text != want || ages[i] > 0 && got.Negative != "-"+want {
			t.Fatalf("to_age(±%d) = %s and %s, want %s", ages[i], got.Text, got.Negative, want)
		}
		if got.Back > ages[i] || duration.HumanDuration(time.Duration(got.Back)*time.Second) != want {
			t.Fatalf("from_age(%s) = %d", want, got.Back)
		}
	}
}

func TestQuantityEqualsKubernetes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	digits := func(most int) string { return strconv.FormatUint(random.Uint64()|1<<63, 10)[4:][:1+random.IntN(most)] }
	texts := []string{"0", "0.1n", "-0.1n", "1.5n", "1e-10", "8Ei", "16Ei", "-16Ei", "1E", "1E3", "1Ei", "5.", ".5", "0.0000000001Ki", "1288490188800m"}
	for range 6000 {
		number := pick(digits(3), digits(12), digits(4)+"."+digits(4), "0."+digits(12), "."+digits(3))
		suffix := pick("", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei",
			pick("e", "E")+pick("", "+", "-")+strconv.Itoa(random.IntN(15)), pick("K", "ki", "i", "mm", "e", "B", "Gb", "e1.5", ".1.", "-1"))
		texts = append(texts, pick("", "", "+", "-")+number+suffix)
	}
	for i, got := range apply[*float64](t, "quantity(x)", texts) {
		parsed, err := resource.ParseQuantity(texts[i])
		if (err != nil) != (got == nil) {
			t.Fatalf("quantity(%s) = %v, and Kubernetes says %v", texts[i], got, err)
		}
		if err != nil {
			continue
		}
		if want, _ := strconv.ParseFloat(parsed.AsDec().String(), 64); *got != want {
			t.Errorf("quantity(%s) = %v, want %v", texts[i], *got, want)
		}
	}
}

// Reports print in Go what queries print in SQL.
func TestSizesCoresAndTimesEqualTheReports(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	var numbers []float64
	for range 2000 {
		edge := math.Pow(1024, float64(random.IntN(6))) * (1023.95 + (random.Float64()-0.5)/5)
		numbers = append(numbers, edge, -math.Exp2(random.Float64()*62-12), float64(random.IntN(200000))/2000)
	}
	for i, got := range apply[string](t, "to_size(x)", numbers) {
		if want := human.Size(numbers[i]); got != want {
			t.Fatalf("to_size(%v) = %s, want %s", numbers[i], got, want)
		}
	}
	for i, got := range apply[string](t, "to_cpu(x)", numbers) {
		if want := human.Cores(numbers[i]); got != want && math.Abs(numbers[i]) < 1e8 {
			t.Fatalf("to_cpu(%v) = %s, want %s", numbers[i], got, want)
		}
	}
	times := make([]int64, 2000)
	for i := range times {
		times[i] = random.Int64N(1<<33) - 1<<30
	}
	for i, got := range apply[string](t, "to_utc(x) || ' ' || from_utc(to_utc(x))", times) {
		if want := fmt.Sprint(human.UTC(times[i]), " ", times[i]); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestToleratesEqualsKubernetes(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	value := func() string {
		return pick("", "", "a", "A", "0", "5", "-5", "10", "05", "+5", "-0", "5.0", "9223372036854775807", "9223372036854775808")
	}
	cases := make([]string, 8000)
	for i := range cases {
		cases[i] = strings.Join([]string{
			pick("", "k", "k", "K"), pick("", "Equal", "Exists", "Lt", "Gt", "exists"), value(), pick("", "", "NoSchedule", "NoExecute"),
			pick("k", "k", "other"), value(), pick("NoSchedule", "NoExecute", "PreferNoSchedule"),
		}, ",")
	}
	// The tables hold NULL for an empty field, and Equal for an empty operator.
	field := func(n int) string { return fmt.Sprintf("nullif(split_part(x, ',', %d), '')", n) }
	expression := fmt.Sprintf("tolerates({key: %s, operator: coalesce(%s, 'Equal'), value: %s, effect: %s}, {key: %s, value: %s, effect: %s})",
		field(1), field(2), field(3), field(4), field(5), field(6), field(7))
	tolerated := 0
	for i, got := range apply[*bool](t, expression, cases) {
		f := strings.Split(cases[i], ",")
		toleration := corev1.Toleration{Key: f[0], Operator: corev1.TolerationOperator(f[1]), Value: f[2], Effect: corev1.TaintEffect(f[3])}
		want := toleration.ToleratesTaint(klog.Logger{}, &corev1.Taint{Key: f[4], Value: f[5], Effect: corev1.TaintEffect(f[6])}, true)
		if got == nil || *got != want {
			t.Fatalf("%s: got %v, want %v", cases[i], got, want)
		}
		if want {
			tolerated++
		}
	}
	if tolerated < 500 {
		t.Errorf("only %d cases were tolerated", tolerated)
	}
	wantRows(t, newStock(t).open(analyze.Selection{}),
		"SELECT tolerates({key: NULL, operator: NULL, value: NULL, effect: NULL}, {key: 'k', value: NULL, effect: 'NoSchedule'})", "")
}
