package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"kubesnap/internal/allowlist"
	"kubesnap/internal/testenv"
	"kubesnap/schema"
)

// usualAndStrict returns two users who have run the same imports, the second with strict redaction.
func usualAndStrict(t *testing.T, imports ...[]string) (usual, strict *user) {
	usual, strict = newUser(t), newUser(t)
	strict.write("config/kubesnap/config.yaml", "redaction: {strict: true}")
	for _, args := range imports {
		for _, u := range []*user{usual, strict} {
			u.ok(append([]string{"import"}, args...)...)
		}
	}
	return usual, strict
}

func TestStrictRedactionKeepsTheAnswers(t *testing.T) {
	t.Parallel()
	nights, _ := filepath.Glob(testenv.Fixture("incident/dumps/*"))
	usual, strict := usualAndStrict(t, append([]string{"--each", "--cluster", "shop"}, nights...), []string{"--cluster", "zoo", testenv.Fixture("zoo/dump")})
	strict.wantRows("SELECT count(*) FROM history.objects WHERE regexp_matches(object, 'CANARY|redacted|\"command\"')", "0", "--cluster", "shop")
	for cluster, questions := range map[string][]string{
		"zoo": {"capacity --by node -o json", "why-pending -o json", "what-if --lose-each node -o json", "get pods -A -o wide"},
		"shop": {
			"capacity --by workload --at 2026-03-03 -o json", "capacity --by compute-class -o json", "trend --by pool -o json",
			"why-pending --at 2026-03-03 -o json", "what-if --at 2026-03-02 --lose-each zone -o json",
			"what-if --at 2026-03-02 -n shop --max deploy/checkout -o json",
			"what-if --at 2026-03-02 -n shop --set deploy/checkout:app:memory=12Gi -o json",
			"diff 2026-03-02 2026-03-03", "get all,nodes,ns,pv,pvc,pdb,quota -A -o wide --at 2026-03-03",
		},
	} {
		for _, question := range questions {
			args := append(strings.Fields(question), "--cluster", cluster)
			if got, want := strict.ok(args...).stdout, usual.ok(args...).stdout; got != want {
				t.Errorf("%s under strict redaction:\n%s\nand without:\n%s", args, got, want)
			}
		}
	}
	wantContains(t, strict.ok("timeline", "deploy/checkout", "--cluster", "shop").stdout, "revision 2, app:2.0, memory 12Gi, 3/6 ready")
}

// A new column fails here until its fields are in the allow-list, or it is declared a gap.
func TestStrictRedactionChangesOnlyTheDeclaredColumns(t *testing.T) {
	t.Parallel()
	cases, err := txtar.ParseFile("../../schema/testdata/columns.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dumps := newUser(t)
	var imports [][]string
	for _, file := range cases.Files {
		if cluster, isDump := strings.CutSuffix(file.Name, ".yaml"); isDump {
			imports = append(imports, []string{"--cluster", cluster, "--at", "2026-03-03T02:00:00Z", dumps.write(file.Name, string(file.Data))})
		}
	}
	usual, strict := usualAndStrict(t, imports...)
	for _, table := range schema.Tables() {
		var asUsual, asStrict []string
		for _, column := range table.Columns {
			name := `"` + column.Name + `"`
			switch gaps := allowlist.Gaps(allowlist.Version); {
			case slices.Contains(gaps, allowlist.Gap{Table: table.Name, Column: column.Name}):
				asUsual, asStrict = append(asUsual, "true"), append(asStrict, name+" IS NULL")
			case !slices.Contains(gaps, allowlist.Gap{Table: table.Name, Column: column.Name, Incomplete: true}):
				asUsual, asStrict = append(asUsual, name), append(asStrict, name)
			}
		}
		query := func(columns []string) string {
			return "SELECT " + strings.Join(columns, ", ") + " FROM history." + table.Name + " ORDER BY ALL"
		}
		strict.wantRows(query(asStrict), usual.rows(query(asUsual), "--all-clusters"), "--all-clusters")
	}
}
