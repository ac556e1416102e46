package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kubesnap/internal/jsonfield"
)

// auditLog is a made-up log of a dump's cluster, at EKS's levels.
type auditLog struct {
	path string
	// Pods counts those that were created, bound, started, evicted and deleted, and Events all the lines.
	Pods, Events int64
}

// The requests around the life of each pod. With its own five, they come to about 100 kB.
const (
	leasesPerPod, readsPerPod = 40, 30
	auditInterval             = 20 * time.Millisecond
)

// loggedUID opens those of the log's pods.
const loggedUID = "9d8c7b6a-5e4f-4a3b-8c2d-"

func (b *bench) auditLogs() {
	d := b.generated(referencePods, 0)
	large, small := b.generatedLog(d, 1e9), b.generatedLog(d, 25e7)
	importing := func(l auditLog) func() timing {
		return func() timing {
			archive := filepath.Join(b.scratch, "audit")
			check(os.RemoveAll(archive))
			b.once(b.command(archive, "import", d.dir, "--at", fmt.Sprint(firstSnapshot.Unix()))...)
			t := b.once(b.command(archive, "import", "--audit", l.path)...)
			wantAnswer("the changes, authors and gaps", b.ask(archive, "SELECT count(*), count(DISTINCT uid), count(DISTINCT changed_by), (SELECT count(*) FROM recording_gaps) FROM changes"),
				fmt.Sprintf("%d,%d,4,0", 5*l.Pods, l.Pods))
			return t
		}
	}
	counting := b.answering(fmt.Sprint(large.Events), b.jq, "-n", "reduce inputs.verb as $verb ({}; .[$verb] += 1) | add", large.path)
	results := race(min(b.runs, 3), importing(large), counting, importing(small))
	ours, jq, quarter := results[0], results[1], results[2]
	cpu := fmt.Sprintf("In CPU time, %.2f s against %.2f s. jq counting its verbs", ours.cpuSeconds, jq.cpuSeconds)
	within("Import a 1 GB audit log", ours, cpu, jq, 0.5, 0)
	growth := ours.megabytes / quarter.megabytes
	row("Its memory", ours, "A quarter of the log "+quarter.String(), fmt.Sprintf("%.2f times as much", growth), "at most 1.2", growth <= 1.2)
}

// generatedLog makes a log of about that size, or finds the one that an earlier run made.
func (b *bench) generatedLog(d dump, size int64) auditLog {
	l := auditLog{path: filepath.Join(b.data, fmt.Sprint("audit-", size, ".log"))}
	if totals, err := os.ReadFile(l.path + ".totals"); err == nil {
		check(json.Unmarshal(totals, &l))
		return l
	}
	log.Printf("generating %s", l.path)
	var list struct{ Items []json.RawMessage }
	check(json.Unmarshal(must(os.ReadFile(d.podsFile())), &list))
	file := must(os.Create(l.path))
	out := bufio.NewWriter(file)
	var written int64
	now := func() time.Time { return firstSnapshot.Add(time.Duration(l.Events) * auditInterval) }
	event := func(user, verb, resource, namespace, name, subresource, bodies string) {
		group := map[string]string{"leases": "coordination.k8s.io"}[resource]
		written += int64(must(fmt.Fprintf(out, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"5f0c2a9e-7b1d-4c3a-9e8f-%012d","stage":"ResponseComplete",`+
			`"requestURI":"/api/v1/namespaces/%s/%s/%s?timeout=10s","verb":%q,"user":{"username":%q,"uid":"0b9d3c1e-2f4a-4d6b-8c7e-1a2b3c4d5e6f","groups":["system:serviceaccounts",`+
			`"system:serviceaccounts:kube-system","system:authenticated"],"extra":{"authentication.kubernetes.io/credential-id":["JTI=7c1e9a52-3d8b-4f60-a2c4-9e5b7d1f3a80"]}},`+
			`"sourceIPs":["10.0.12.34"],"userAgent":"kube-controller-manager/v1.34.1 (linux/amd64) kubernetes/93248f9","objectRef":{"resource":%[3]q,"namespace":%[2]q,"name":%[4]q,`+
			`"apiGroup":%[7]q,"apiVersion":"v1","subresource":%[8]q},"responseStatus":{"metadata":{},"code":200}%[9]s,"requestReceivedTimestamp":%[10]q,"stageTimestamp":%[10]q,`+
			`"annotations":{"authorization.k8s.io/decision":"allow","authorization.k8s.io/reason":"RBAC: allowed by ClusterRoleBinding \"system:controller\" of ClusterRole \"system:controller\""}}`+"\n",
			l.Events, namespace, resource, name, verb, user, group, subresource, bodies, now().Format("2006-01-02T15:04:05.000000Z"))))
		l.Events++
	}
	for i := 0; written < size; i++ {
		var compact bytes.Buffer
		check(json.Compact(&compact, list.Items[i%len(list.Items)]))
		pod := jsonfield.Value(compact.Bytes())
		if pod.At("status", "phase").Text() != "Running" {
			continue
		}
		l.Pods++
		namespace, name := pod.At("metadata", "namespace").Text(), fmt.Sprint(pod.At("metadata", "name").Text(), "-", i)
		pod = pod.Replace(jsonfield.Quote(name), "metadata", "name").Replace(jsonfield.Quote(fmt.Sprintf("%s%012d", loggedUID, i)), "metadata", "uid").
			Replace(jsonfield.Quote(now().Format(time.RFC3339)), "metadata", "creationTimestamp").Replace(nil, "metadata", "finalizers")
		pending := pod.Replace(nil, "spec", "nodeName").Replace([]byte(`{"phase":"Pending"}`), "status")
		gone := strings.Replace(string(pod), `"metadata":{`, fmt.Sprintf(`"metadata":{"deletionTimestamp":%q,"deletionGracePeriodSeconds":0,`, now().Format(time.RFC3339)), 1)
		const success = `,"responseObject":{"kind":"Status","status":"Success"}`
		event("replicaset-controller", "create", "pods", namespace, "", "", fmt.Sprintf(`,"requestObject":%s,"responseObject":%[1]s`, pending))
		event("scheduler", "create", "pods", namespace, name, "binding", fmt.Sprintf(`,"requestObject":{"target":{"name":%s}}`, pod.At("spec", "nodeName"))+success)
		event("kubelet", "patch", "pods", namespace, name, "status", fmt.Sprintf(`,"requestObject":{"status":%s}`, pod.At("status")))
		event("autoscaler", "create", "pods", namespace, name, "eviction", `,"requestObject":{"deleteOptions":{"gracePeriodSeconds":30}}`+success)
		event("kubelet", "delete", "pods", namespace, name, "", `,"requestObject":{"gracePeriodSeconds":0},"responseObject":`+gone)
		for range leasesPerPod {
			event("kubelet", "update", "leases", "kube-node-lease", pod.At("spec", "nodeName").Text(), "", "")
		}
		for range readsPerPod {
			event("operator", "get", "pods", namespace, name, "", "")
		}
	}
	check(out.Flush())
	check(file.Close())
	check(os.WriteFile(l.path+".totals", must(json.Marshal(l)), 0o600))
	return l
}
