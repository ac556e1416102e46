// Package sketch writes small clusters for tests, whose figures can be checked by arithmetic.
package sketch

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"kubesnap/collect"
	"kubesnap/internal/archive"
)

// Node is a ready node of a pool with 10 cores and 10Gi, in YAML. Later keys go under spec.
func Node(name, pool string, spec ...string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {cloud.google.com/gke-nodepool: %s}}, spec: {%s},
  status: {allocatable: {cpu: "10", memory: 10Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}}`, name, pool, strings.Join(spec, ", "))
}

// Pod is NAMESPACE/NAME, running on a node or else pending. One named
// web-h1-x belongs to the Deployment web.
func Pod(path, node, requests string, spec ...string) string {
	namespace, name, _ := strings.Cut(path, "/")
	owner, status := "", "phase: Pending"
	if parts := strings.Split(name, "-"); len(parts) == 3 {
		owner = fmt.Sprintf(", labels: {pod-template-hash: %s}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %s-%[1]s, controller: true}]", parts[1], parts[0])
	}
	if node != "" {
		spec = append(spec, "nodeName: "+node)
		status = "phase: Running, containerStatuses: [{name: app, ready: true, restartCount: 0, state: {running: {}}}]"
	}
	spec = append(spec, "containers: [{name: app, image: 'app:1', resources: {requests: {"+requests+"}}}]")
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s%s}, spec: {%s}, status: {%s}}",
		namespace, name, owner, strings.Join(spec, ", "), status)
}

// Dump joins objects into one YAML stream.
func Dump(objects ...string) string { return "---\n" + strings.Join(objects, "\n---\n") + "\n" }

// Calm has pool p with two nodes and pool q with one. Web has 4 cores on p1, and db 5 on q1.
func Calm() []string {
	return []string{Node("p1", "p"), Node("p2", "p"), Node("q1", "q"), web("a", "p1"), Pod("b/db", "q1", "cpu: 5")}
}

// Strained is Calm with p2 cordoned and three replicas of web, of which the last is pending.
func Strained() []string {
	objects := append(Calm(), web("b", "p1"), web("c", ""))
	objects[1] = Node("p2", "p", "unschedulable: true")
	return objects
}

func web(suffix, node string) string {
	return Pod("a/web-h1-"+suffix, node, "cpu: 4", "nodeSelector: {cloud.google.com/gke-nodepool: p}")
}

// Night returns the time of the snapshot that Import makes of its nth dump, from 0.
func Night(n int) int64 { return time.Date(2026, 3, 2+n, 2, 0, 0, 0, time.UTC).Unix() }

// Import returns a new archive with a snapshot of each night's objects.
func Import(t testing.TB, nights ...[]string) (*archive.Archive, []*archive.Manifest) {
	t.Helper()
	return importAs(t, nights, func(i int) archive.Ref { return archive.Ref{Cluster: "c", Time: Night(i)} })
}

// Fleet is Import, for the first night of the clusters c0, c1 and so on.
func Fleet(t testing.TB, clusters ...[]string) (*archive.Archive, []*archive.Manifest) {
	t.Helper()
	return importAs(t, clusters, func(i int) archive.Ref { return archive.Ref{Cluster: fmt.Sprint("c", i), Time: Night(0)} })
}

func importAs(t testing.TB, dumps [][]string, refOf func(int) archive.Ref) (*archive.Archive, []*archive.Manifest) {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	a, err := archive.Open(t.Context(), t.TempDir(), archive.Options{})
	check(err)
	t.Cleanup(a.Close)
	var refs []archive.Ref
	for i, objects := range dumps {
		ref := refOf(i)
		at, err := archive.ParseMoment(strconv.FormatInt(ref.Time, 10), time.Now())
		check(err)
		_, err = collect.Import(t.Context(), a, collect.ImportOptions{Paths: []string{"-"}, Stdin: strings.NewReader(Dump(objects...)), Cluster: ref.Cluster, At: at})
		check(err)
		refs = append(refs, ref)
	}
	snapshots, err := a.Manifests(t.Context(), refs)
	check(err)
	return a, snapshots
}
