package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kubesnap/internal/testenv"
)

func (b *bench) getPods() {
	d := b.generated(referencePods, 0)
	printing := func(format string) func() timing {
		return func() timing {
			t := b.once(b.kubesnap, "get", "pods", "-A", "-o", format, "--archive", filepath.Join(b.scratch, "json"))
			wantAnswer("the pods in get's "+format, fmt.Sprint(strings.Count(t.stdout, "qosClass")), fmt.Sprint(d.Pods))
			t.stdout = ""
			return t
		}
	}
	results := race(b.runs, b.importing("json", d), printing("json"), printing("yaml"))
	within("`get pods -A -o json`, 15,000 pods", results[1], "Their import", results[0], 1, 0)
	within("The same as YAML", results[2], "Their import", results[0], 3, 0)
}

func (b *bench) labelColumn() {
	month := b.repeated("month", b.threeDays(), 30, 24*time.Hour)
	config := filepath.Join(b.scratch, "owner.yaml")
	check(os.WriteFile(config, []byte("extend: [{table: pods, columns: [{name: owner, label: team}]}]"), 0o600))
	const sql = "SELECT %s, round(1000 * sum(cpu_req)) FROM history.pods p %s GROUP BY 1 ORDER BY 1"
	join := b.query(month, fmt.Sprintf(sql, "value", "LEFT JOIN history.pod_labels l ON l.pod_uid = p.uid AND l.snapshot_ts = p.snapshot_ts AND key = 'team'"))
	want := b.once(join...).stdout
	firstUse := b.cold(b.answering(want, append(b.query(month, fmt.Sprintf(sql, "owner", "")), "--config", config)...))
	results := race(b.runs, firstUse, b.answering(want, join...))
	within("A `label` column over 30 nights, on first use", results[0], "The join to `pod_labels`", results[1], 2, 0)
}

func (b *bench) smallObjects() {
	importing := func(count int) func() timing {
		archive, file := filepath.Join(b.scratch, "small"), must(os.Create(filepath.Join(b.scratch, fmt.Sprint("small-", count, ".json"))))
		out := bufio.NewWriter(file)
		for i := range count {
			fmt.Fprintf(out, `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"pod-%d","namespace":"team-%d","uid":"%[1]d"}}`+"\n", i, i%100)
		}
		check(out.Flush())
		check(file.Close())
		return func() timing {
			check(os.RemoveAll(archive))
			t := b.once(b.kubesnap, "import", file.Name(), "--archive", archive, "--at", "2025-01-01")
			b.answering(fmt.Sprint(count), b.query(archive, "SELECT count(DISTINCT uid) FROM pods")...)()
			return t
		}
	}
	results := race(min(b.runs, 3), importing(2_000_000), importing(500_000))
	within("Import 2 million small objects", results[0], "500,000", results[1], 5, 0)
}

// memoryOfCommands runs each once, since memory varies little.
func (b *bench) memoryOfCommands(d dump) {
	archive, copied := filepath.Join(b.scratch, "large"), filepath.Join(b.scratch, "large-copy")
	// Keeping the env values gives the rebuild something to redact.
	config := filepath.Join(b.scratch, "keep-env.yaml")
	check(os.WriteFile(config, []byte(`redaction: {keep_env: ["*"]}`), 0o600))
	b.capturing(archive, d, "import", d.dir, "--config", config)()
	report := func(work string, t timing) { under(work+" on 150,000 pods", t) }
	writing := func(written string, args ...string) timing {
		t := b.once(append([]string{b.kubesnap, "--archive", archive}, args...)...)
		b.answering(d.totals(), b.query(written, totalsQuery)...)()
		return t
	}
	report("`rebuild --redact`", writing(archive, "rebuild", "--redact"))
	report("`copy`", writing(copied, "copy", copied))
	// The output is counted as it passes: as JSON it is 2.4 GB.
	counting := func(word string, args ...string) timing {
		return b.answering(fmt.Sprint(d.Pods), append([]string{"sh", "-c", `"$@" | tr , '\n' | grep -c "$0"`, word, b.kubesnap, "--archive", archive}, args...)...)()
	}
	report("`get pods -A`", counting(" [0-9]*/[0-9]* ", "get", "pods", "-A"))
	report("`get pods -A -o json`", counting("qosClass", "get", "pods", "-A", "-o", "json"))
	report("`get pods -A -o yaml`", counting("qosClass", "get", "pods", "-A", "-o", "yaml"))
	kubectl := filepath.Join(must(testenv.Kubernetes.Install()), "kubectl")
	report("`serve`, listing every pod,", counting("qosClass", "serve", "--", kubectl, "get", "--raw", "/api/v1/pods"))
}
