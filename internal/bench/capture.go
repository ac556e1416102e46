package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kubesnap/internal/testenv"
)

const jqMillicores = `def millicores: [.spec.containers[].resources.requests.cpu | if endswith("m") then .[:-1] | tonumber else tonumber * 1000 end] | add; `

// capturing is a contestant that takes a snapshot into an empty archive, which must then hold d.
func (b *bench) capturing(archive string, d dump, args ...string) func() timing {
	return func() timing {
		check(os.RemoveAll(archive))
		t := b.once(append([]string{b.kubesnap, "--archive", archive}, args...)...)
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
		return func() timing {
			t := b.once(append(cluster.KubectlCommand(args...).Args, "--kubeconfig", cluster.Kubeconfig)...)
			wantAnswer("kubectl's count of pods", fmt.Sprint(strings.Count(t.stdout, `"qosClass"`)), fmt.Sprint(d.Pods))
			t.stdout = ""
			return t
		}
	}
	transfer := kubectl("get", "--raw", "/api/v1/pods")
	transfer() // The first list waits for the server's cache.
	results := race(b.runs, b.capturing(filepath.Join(b.scratch, "live"), d, "collect", "--kubeconfig", cluster.Kubeconfig), transfer)
	whole := kubectl("get", "pods,nodes", "-A", "-o", "json")()
	within("`collect` 15,000 pods", results[0], fmt.Sprintf("`kubectl get pods,nodes -A -o json` %s; the bare transfer", whole), results[1], 1.5, 300)
}
