package main

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"kubesnap/internal/testenv"
)

// released is the bench with the first release in place of the binary that is measured.
func (b *bench) released() *bench {
	old := *b
	old.kubesnap = b.firstRelease
	return &old
}

// getPods must print the bytes that the first release does.
func (b *bench) getPods() {
	d := b.generated(referencePods, 0)
	b.released().importing("get", d)()
	printing := func(format string) func() timing {
		hashed := func(binary string) timing {
			t := b.once(binary, "get", "pods", "-A", "-o", format, "--archive", filepath.Join(b.scratch, "get"))
			t.stdout = fmt.Sprintf("%x", sha256.Sum256([]byte(t.stdout)))
			return t
		}
		want := hashed(b.firstRelease).stdout
		return func() timing {
			t := hashed(b.kubesnap)
			wantAnswer("the hash of get's "+format, t.stdout, want)
			return t
		}
	}
	results := race(b.runs, b.importing("json", d), printing("table"), printing("json"), printing("yaml"))
	row("`get pods -A` on 15,000 pods", results[1], "Their import "+results[0].String(), fmt.Sprintf("%.2f times as long", results[1].seconds/results[0].seconds), "", true)
	within("The same as JSON", results[2], "Their import", results[0], 1, 0)
	within("The same as YAML", results[3], "Their import", results[0], 3, 0)
}

func (b *bench) labelColumn() {
	month := b.repeated("month", b.threeDays(), 30, 24*time.Hour)
	config := filepath.Join(b.scratch, "owner.yaml")
	check(os.WriteFile(config, []byte("extend: [{table: pods, columns: [{name: owner, label: team}]}]"), 0o600))
	const sql = "SELECT %s, round(1000 * sum(cpu_req)) FROM history.pods p %s GROUP BY 1 ORDER BY 1"
	join := b.query(month, fmt.Sprintf(sql, "value", "LEFT JOIN history.pod_labels l ON l.pod_uid = p.uid AND l.snapshot_ts = p.snapshot_ts AND key = 'team'"))
	want := b.once(join...).stdout
	firstUse := func() timing {
		check(os.RemoveAll(filepath.Join(b.scratch, ".cache")))
		return b.answering(want, append(b.query(month, fmt.Sprintf(sql, "owner", "")), "--config", config)...)()
	}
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
	b.released().importing("large", d)()
	archive, copied := filepath.Join(b.scratch, "large"), filepath.Join(b.scratch, "large-copy")
	report := func(work string, t timing) { under(work+" on 150,000 pods", t) }
	writing := func(written string, args ...string) timing {
		t := b.once(append([]string{b.kubesnap, "--archive", archive}, args...)...)
		b.answering(d.totals(), b.query(written, totalsQuery)...)()
		return t
	}
	report("`rebuild --redact` of the first release's snapshot", writing(archive, "rebuild", "--redact"))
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
