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

func needsJava(t *testing.T) {
	if os.Getenv("KUBESNAP_TEST_ENGINES") == "" {
		t.Skip("make test-engines runs this")
	}
}

func newSpark(t *testing.T) otherEngine {
	needsJava(t)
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
	needsJava(t)
	bucket := testenv.NewBucket(t)
	trino := newTrino(t, bucket)
	checkEngine(t, trino)
	t.Run("s3", func(t *testing.T) {
		u := newFleetUser(t)
		u.env = bucket.Env()
		u.upload(bucket, "the fleet")
		u.archive = bucket.URL("the fleet")
		statements := u.ok("views", "--engine", "trino", "--catalog", "hive", "--schema", "remote").stdout
		trino.wantSameRows(u, statements, []string{"SELECT cluster, snapshot_ts, name, cpu_free FROM node_capacity"})
		// The statements again, under the usual names, replace those of the folder.
		trino.wantSameRows(u, u.ok("views", "--engine", "trino").stdout, fleetQueries(t))
	})
}
