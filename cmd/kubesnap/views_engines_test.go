package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
)

// otherEngine is a real engine, with a catalog that outlasts its sessions.
type otherEngine struct {
	name string
	// run runs a script in a new session, and returns its rows with a tab between the cells.
	run func(script string) (string, error)
	// use starts a later session.
	use string
}

// scriptRunner gives an engine's own shell a script, as the last argument.
func scriptRunner(u *user, env []string, program string, args ...string) func(string) (string, error) {
	return func(script string) (string, error) {
		cmd := exec.Command(program, append(args, u.write("script.sql", script))...)
		cmd.Dir, cmd.Env = u.home, append(isolatedEnv(u.home), env...)
		got := u.finish(cmd)
		if got.code != 0 {
			return "", fmt.Errorf("exit code %d: %s", got.code, regexp.MustCompile(`(?m)^\tat .*\n`).ReplaceAllString(got.stderr, ""))
		}
		return got.stdout, nil
	}
}

func newDuckDB(t *testing.T) otherEngine {
	return otherEngine{name: "duckdb", run: scriptRunner(newUser(t), nil, testenv.DuckDB.Program(t, "duckdb"), "views.duckdb",
		"-bail", "-list", "-noheader", "-separator", "\t", "-cmd", "SET autoinstall_known_extensions = false", "-f")}
}

func needsEngines(t *testing.T) {
	if os.Getenv("KUBESNAP_TEST_ENGINES") == "" {
		t.Skip("make test-engines runs this")
	}
}

func newSpark(t *testing.T) otherEngine {
	needsEngines(t)
	shell := testenv.Toolset{Name: "spark", Packages: []string{"pyspark=4.1", "openjdk=17"}}.Program(t, "spark-sql")
	u := newUser(t)
	env := []string{"PATH=" + filepath.Dir(shell) + ":/usr/bin:/bin", "LANG=C.UTF-8", "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_DIRS=" + u.home}
	return otherEngine{name: "spark", use: "USE kubesnap;\n", run: scriptRunner(u, env, shell, "--silent", "--master", "local[2]",
		"--driver-memory", "2g", "--driver-java-options", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256M -Djava.io.tmpdir="+u.home,
		"--conf", "spark.ui.enabled=false", "--conf", "spark.driver.host=127.0.0.1", "--conf", "spark.sql.shuffle.partitions=2", "-f")}
}

func newTrino(t *testing.T, bucket *testenv.Bucket) otherEngine {
	server := testenv.NewTrino(t, bucket)
	return otherEngine{name: "trino", run: func(script string) (string, error) {
		var out strings.Builder
		for statement := range strings.SplitSeq(strings.TrimSuffix(script, ";\n"), ";\n") {
			rows, err := server.Query(statement)
			if err != nil {
				return "", fmt.Errorf("%.300s: %w", statement, err)
			}
			for _, row := range rows {
				out.WriteString(row + "\n")
			}
		}
		return out.String(), nil
	}}
}

func TestViewsInDuckDB(t *testing.T) { checkEngine(t, newDuckDB(t)) }

func TestViewsInSpark(t *testing.T) { checkEngine(t, newSpark(t)) }

func TestViewsInTrino(t *testing.T) {
	needsEngines(t)
	bucket := testenv.NewBucket(t)
	trino := newTrino(t, bucket)
	checkEngine(t, trino)
	// These statements replace those of the folder.
	u := newRemoteFleetUser(t, bucket)
	trino.wantSameRows(u, u.ok("views", "--engine", "trino").stdout, fleetQueries(t)[:4])
}

func TestViewsGiveSparkItsOwnScheme(t *testing.T) {
	bucket := testenv.NewBucket(t)
	u := newUser(t)
	u.archive, u.env = bucket.URL("fleet/"), bucket.Env()
	u.ok("import", incidentDump(0))
	wantContains(t, u.ok("views", "--engine", "spark").stdout, "LOCATION 's3a://"+bucket.Name+"/fleet/pods';")
}

func TestViewsOfTwoArchivesStayApart(t *testing.T) {
	duckDB := newDuckDB(t)
	u := newUser(t)
	var statements string
	// The first path, taken as a pattern, matches the second.
	for night, name := range []string{"[a]*?", "abc"} {
		u.ok("import", "--archive", name, incidentDump(2*night))
		statements += u.ok("views", "--engine", "duckdb", "--archive", name, "--schema", fmt.Sprint("s", night)).stdout
	}
	got, err := duckDB.run(statements + "SELECT count(*), s0.to_size(2048) FROM s0_history.pods; SELECT count(*) FROM s1.pods;")
	if want := "28\t2Ki\n30\n"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
