package custom

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/config"
	"kubesnap/internal/testenv"
	"kubesnap/schema"
)

func pathColumn(path string, kind config.ColumnType) config.Column {
	rest := strings.TrimLeft(path, "^")
	return config.Column{Type: kind, Path: &config.Path{Up: len(path) - len(rest), Text: rest}}
}

func streamOf(documents ...string) objectStream {
	return func(visit func(snapshot.Object) error) error {
		for i, document := range documents {
			name := fmt.Sprintf("o%03d", i)
			if err := visit(snapshot.Object{Namespace: "ns", Name: name, UID: "uid-" + name, JSON: []byte(document)}); err != nil {
				return err
			}
		}
		return nil
	}
}

func rowsOf(t testing.TB, r *recipe, objects objectStream) (string, []Problem, error) {
	t.Helper()
	var rows []string
	problems, err := r.run(objects, func(row schema.Row) error {
		var cells []string
		for _, value := range row {
			cells = append(cells, show(value))
		}
		rows = append(rows, strings.Join(cells, ","))
		return nil
	})
	return strings.Join(rows, " | "), problems, err
}

func mustRecipe(t testing.TB, source []string, columns ...config.Column) *recipe {
	t.Helper()
	var steps []config.Step
	for _, text := range source {
		path, pairs := strings.CutSuffix(text, "; kv")
		steps = append(steps, config.Step{Path: path, Pairs: pairs})
	}
	r, err := newRecipe(steps, columns)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTypes(t *testing.T) {
	const bad = "NULL, with a warning"
	for kind, cases := range map[config.ColumnType]map[string]string{
		config.Text: {
			`"a"`: "a", `""`: "", `null`: "NULL", `3`: "3", `0.5`: "0.5", `true`: "true", `10000000`: "10000000",
			`{"b":[1],"a":"<"}`: `{"a":"<","b":[1]}`, `[9007199254740993]`: "[9007199254740993]", `1e999`: bad,
			`123456789012345678901234567890`: "123456789012345678901234567890",
		},
		config.Integer: {
			`7`: "7", `"007"`: "7", `-2`: "-2", `2.0`: "2", `1e3`: "1000", `true`: "1", `false`: "0",
			`9007199254740993`: "9007199254740993", `"9223372036854775807"`: "9223372036854775807",
			`9223372036854775808`: bad, `1e18`: bad, `1.5`: bad, `"25%"`: bad, `"1Gi"`: bad, `""`: bad, `[1]`: bad, `"0x10"`: bad,
		},
		config.Real: {`1.5`: "1.5", `"2e3"`: "2000", `"NaN"`: bad, `"Inf"`: bad, `"0x1p2"`: bad, `true`: bad, `"1e999"`: bad},
		config.Size: {
			`"50Mi"`: "52428800", `"1.5Gi"`: "1610612736", `"128M"`: "128000000", `1024`: "1024", `"1e3"`: "1000", `"1E"`: "1000000000000000000",
			`"1500m"`: "1.5", `"Mi"`: bad, `"5GB"`: bad, `"5K"`: bad, `"9Ei"`: bad, `"1e999999999"`: bad,
		},
		config.CPU: {`"300m"`: "0.3", `2`: "2", `"0.5"`: "0.5", `"250000n"`: "0.00025", `"two"`: bad},
		config.Age: {
			`"4h30m"`: "16200", `"5d"`: "432000", `"2y3d"`: "63331200", `"1h0m0s"`: "3600", `"500ms"`: "0.5", `"-5m"`: "-300", `30`: "30",
			`"Never"`: bad, `"4h30"`: bad, `""`: bad, `"-"`: bad,
		},
		config.Date: {
			`"2026-03-03T02:00:00Z"`: "1772503200", `"2026-03-03T03:00:00.9+01:00"`: "1772503200", `"2026-02-30T00:00:00Z"`: bad, `1772503200000`: bad,
		},
	} {
		for value, want := range cases {
			got, problems, err := rowsOf(t, mustRecipe(t, []string{"items"}, pathColumn("v", kind)), streamOf(`{"v":`+value+`}`))
			if problems[0].Count > 0 {
				got += ", with a warning"
			}
			if err != nil || got != want {
				t.Errorf("%s as %s = %s, %v; want %s", value, kind, got, err, want)
			}
		}
	}
}

func TestRowSource(t *testing.T) {
	objects := streamOf(
		`{"metadata":{"labels":{"b":"B"}},"m":{"y":2,"x":1},"l":[{"n":3,"s":[1,2]},{"n":1,"s":[3]}]}`,
		`{"l":null}`,
		`{"m":{},"l":[{"n":9007199254740993},{"n":9007199254740992}]}`)
	for _, c := range []struct {
		source, paths []string
		want          string
	}{
		{[]string{"items"}, []string{"metadata.uid", "m.x"}, "uid-o000,1 | uid-o001,NULL | uid-o002,NULL"},
		{[]string{"items", "m; kv"}, []string{"^metadata.name", "key", "value"}, "o000,x,1 | o000,y,2"},
		{[]string{"items", "m"}, []string{"y"}, "2 | NULL"},
		{[]string{"items", "l", "s"}, []string{"^^metadata.name", "^n", "@"}, "o000,3,1 | o000,3,2 | o000,1,3"},
		{[]string{"items[*].l[]"}, []string{"n"}, "3 | 1 | 9007199254740993 | 9007199254740992"},
		{[]string{"items[*].m; kv"}, []string{"key"}, "x | y"},
		{[]string{"items[-1]"}, []string{"metadata.name"}, "o002"},
		{[]string{"items[*].l[] | [0]"}, []string{"n"}, "3"},
		{[]string{"items", "m"}, []string{"^^length(items)"}, "3 | 3"},
		{[]string{"items"}, []string{"length(l)"}, "2 | NULL | 2"},
		{[]string{"items"}, []string{"length(l[?n > `2`])"}, "1 | NULL | 2"},
		{[]string{"items[0]"}, []string{"sort_by(l, &n)[0].n", "l[0].n"}, "1,3"},
	} {
		var columns []config.Column
		for _, path := range c.paths {
			columns = append(columns, pathColumn(path, config.Text))
		}
		if got, problems, err := rowsOf(t, mustRecipe(t, c.source, columns...), objects); got != c.want || err != nil || problems[0].Count > 0 {
			t.Errorf("%v %v = %s, %v, %v; want %s", c.source, c.paths, got, problems, err, c.want)
		}
	}
	labels := config.Column{Type: config.Text, Labels: []config.Path{{Up: 1, Text: "a"}, {Up: 1, Text: "b"}}}
	if got, _, _ := rowsOf(t, mustRecipe(t, []string{"items", "m"}, labels), objects); got != "B | NULL" {
		t.Errorf("the first label present = %s", got)
	}
	if _, _, err := rowsOf(t, mustRecipe(t, []string{"items", "metadata.name; kv"}), objects); err == nil || !strings.Contains(err.Error(), "ns/o000") {
		t.Errorf("kv of a string: %v", err)
	}
	got, problems, _ := rowsOf(t, mustRecipe(t, []string{"items"}, pathColumn("sum(l[*].n)", config.Integer), pathColumn("contains(l, l[0])", config.Text)), objects)
	if got != "4,NULL | NULL,NULL | NULL,NULL" || problems[0].Count != 1 || problems[1].Count != 2 {
		t.Errorf("a rounded sum and a panic in the library gave %s, %v", got, problems)
	}
}

// Skipping members and streaming items are only ways to be quick: the rows must
// be those of the whole list, fully decoded.
func TestShortcutsChangeNoRow(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	term := func() string {
		return pick("spec", `"spec"`, "status", "metadata", "@", "spec.containers", "spec . containers", "status.phase", "spec.nodeName", `metadata."labels"`, "'a|b'") +
			pick("", "", ".containers", "[0].name", "[*].name", "[].resources.requests.cpu", "[?name != ']'].image", ".[nodeName, phase]", ".{a: phase}", ".length(@)", " | nodeName")
	}
	expression := func() string {
		return fmt.Sprintf(pick("%s%.0s", "%s%.0s", "%s%.0s", "%s%.0s", "%s || %s", "%s && %s", "%s == %s", "!%s%.0s", "[%s, %s]", "not_null(%s, %s)", "(%s) | %s"), term(), term())
	}
	_, pods := testenv.ZooPods(t)
	objects, withValues := streamOf(string(pods[0]), string(pods[1]), string(pods[2]), string(pods[3])), 0
	for range 2000 {
		source := []string{pick("items", "items", "items", "items[*].spec", "items[].spec.containers[]", "items[?spec.nodeName]", "items[?spec.nodeName] | [0]", "items[1:3]")}
		path := expression()
		if random.IntN(3) == 0 {
			source, path = append(source, expression()), pick("", "^")+path
		}
		quick := mustRecipe(t, source, pathColumn(path, config.Text))
		plain := *quick
		plain.streamed, plain.reads = false, nil
		got, _, gotErr := rowsOf(t, quick, objects)
		want, _, wantErr := rowsOf(t, &plain, objects)
		if (gotErr == nil) != (wantErr == nil) || gotErr == nil && got != want {
			t.Fatalf("%q %q\n got: %.300s %v\nwant: %.300s %v", source, path, got, gotErr, want, wantErr)
		}
		if quick.reads != nil && strings.Trim(want, "NUL |") != "" {
			withValues++
		}
	}
	if withValues < 30 {
		t.Errorf("only %d cases skipped members and gave values", withValues)
	}
}

func TestOnlyWhatIsReachedIsDecoded(t *testing.T) {
	r := mustRecipe(t, []string{"items"}, pathColumn(`metadata.labels."a.b"`, config.Text), pathColumn("spec.containers[?a || b] | [0]", config.Text))
	if want := (parts{"metadata": {"labels": {"a.b": nil}}, "spec": {"containers": nil}}); !reflect.DeepEqual(r.reads, want) {
		t.Errorf("reads %v, want %v", r.reads, want)
	}
}

func show(value schema.Value) string {
	return map[schema.Type]string{
		"": "NULL", schema.Text: value.Text, schema.BigInt: fmt.Sprint(value.Int), schema.Double: strconv.FormatFloat(value.Double, 'f', -1, 64),
	}[value.Type]
}
