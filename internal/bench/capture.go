package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"kubesnap/internal/testenv"
)

const jqMillicores = `def millicores: [.spec.containers[].resources.requests.cpu | if endswith("m") then .[:-1] | tonumber else tonumber * 1000 end] | add; `

// capturing is a contestant that takes a snapshot into an empty archive, which must then hold d.
func (b *bench) capturing(archive string, d dump, args ...string) func() timing {
	return func() timing {
		check(os.RemoveAll(archive))
		t := b.once(b.command(archive, args...)...)
		b.answering(d.totals(), b.query(archive, totalsQuery)...)()
		return t
	}
}

func (b *bench) importing(name string, d dump) func() timing {
	return b.capturing(filepath.Join(b.scratch, name), d, "import", d.dir)
}

func (b *bench) importDumps() {
	d := b.generated(referencePods, 0)
	gzipped := d.savedAs("json.gz", toGzip)
	millicores := fmt.Sprint(d.Millicores)
	results := race(b.runs, b.importing("json", d), b.importing("yaml", d.savedAs("yaml", toYAML)), b.importing("gzip", gzipped),
		b.answering(millicores, b.jq, jqMillicores+"[.items[] | millicores] | add", d.podsFile()),
		b.answering(millicores, b.duckdbShell(`SELECT sum(CASE WHEN cpu LIKE '%m' THEN cpu[:-2]::INT ELSE cpu::INT * 1000 END) FROM (
			SELECT unnest(pod.spec.containers).resources.requests.cpu AS cpu FROM (
			SELECT unnest(items) AS pod FROM read_json('`+d.podsFile()+`', maximum_object_size = 300000000)))`)...))
	json, peer, other := results[0], results[3], results[4]
	peerName, otherName := "jq", "DuckDB `read_json`"
	if other.seconds < peer.seconds {
		peer, other, peerName, otherName = other, peer, otherName, peerName
	}
	faster("Import 15,000 pods", json, fmt.Sprintf("One sum: %s %s; %s", otherName, other, peerName), peer, 5)
	within("The same as YAML", results[1], "JSON", json, 8, 400)
	within("The same as `.json.gz`", results[2], "JSON", json, 2, 0)
	ours, theirs := sizeOf(filepath.Join(b.scratch, "json")), sizeOf(gzipped.dir)
	row("Its snapshot on disk", ours, "The dump gzipped, "+theirs.String(), fmt.Sprintf("%.2f times the size", float64(ours)/float64(theirs)), "under 1", ours < theirs)
	if b.release != "" {
		results = race(2*b.runs, b.importing("json", d), b.released().importing("json", d))
		faster("The same import", results[0], "The last release", results[1], 1.4)
	}
	b.getPods()
	b.labelColumn()
}

func (b *bench) largeCluster() {
	results := race(min(b.runs, 3), b.importing("large", b.generated(10*referencePods, 0)), b.importing("json", b.generated(referencePods, 0)))
	within("Import 150,000 pods", results[0], "15,000 pods", results[1], 11, 400)
	b.memoryOfCommands(b.generated(10*referencePods, 0))
	b.smallObjects()
}

func (b *bench) collect() {
	d := b.generated(referencePods, 0)
	cluster := must(testenv.StartControlPlane())
	defer cluster.Stop()
	check(cluster.Load(filepath.Join(d.dir, "nodes.json"), d.podsFile()))
	kubectl := func(args ...string) func() timing {
		return b.listing(d, append(cluster.KubectlCommand(args...).Args, "--kubeconfig", cluster.Kubeconfig)...)
	}
	transfer := kubectl("get", "--raw", "/api/v1/pods")
	transfer() // The first list waits for the server's cache.
	results := race(b.runs, b.capturing(filepath.Join(b.scratch, "live"), d, "collect", "--kubeconfig", cluster.Kubeconfig), transfer)
	whole := kubectl("get", "pods,nodes", "-A", "-o", "json")()
	within("`collect` 15,000 pods", results[0], fmt.Sprintf("`kubectl get pods,nodes -A -o json` %s; the bare transfer", whole), results[1], 1.5, 300)
}

func (b *bench) getPods() {
	d := b.generated(referencePods, 0)
	printing := func(format string) func() timing {
		return b.listing(d, b.command(filepath.Join(b.scratch, "json"), "get", "pods", "-A", "-o", format)...)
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
		t := b.once(b.command(archive, args...)...)
		b.answering(d.totals(), b.query(written, totalsQuery)...)()
		return t
	}
	report("`rebuild --redact`", writing(archive, "rebuild", "--redact"))
	report("`copy`", writing(copied, "copy", copied))
	// The output is counted as it passes: as JSON it is 2.4 GB.
	counting := func(word string, args ...string) timing {
		return b.answering(fmt.Sprint(d.Pods), append([]string{"sh", "-c", `"$@" | tr , '\n' | grep -c "$0"`, word, b.kubesnap, "--archive", archive}, args...)...)()
	}
	report("`get pods -A -o json`", counting("qosClass", "get", "pods", "-A", "-o", "json"))
	report("`get pods -A -o yaml`", counting("qosClass", "get", "pods", "-A", "-o", "yaml"))
	kubectl := filepath.Join(must(testenv.Kubernetes.Install()), "kubectl")
	report("`serve`, listing every pod,", counting("qosClass", "serve", "--", kubectl, "get", "--raw", "/api/v1/pods"))
}
