package main

import (
	"fmt"
	"strings"
	"testing"

	"kubesnap/internal/testenv/sketch"
)

func nodeInZone(name, zone string, spec ...string) string {
	return strings.Replace(sketch.Node(name, "p", spec...), "labels: {", "labels: {topology.kubernetes.io/zone: "+zone+", ", 1)
}

func TestReportSaysWhetherAZoneCanBeLost(t *testing.T) {
	u, r := newUser(t), newReader(t)
	read := func(objects ...string) {
		t.Helper()
		r.read(u, "--from", u.write("dump.yaml", sketch.Dump(objects...)))
	}
	a1, a2, b1 := nodeInZone("a1", "a"), nodeInZone("a2", "a"), nodeInZone("b1", "b")

	// Node b1 has 10 cores: room for one of zone a's two pods of 6.
	read(a1, a2, b1, sketch.Pod("shop/web-h1-x", "a1", "cpu: 6"), sketch.Pod("shop/web-h1-y", "a2", "cpu: 6"))
	r.sees("#findings article.alert:first-child", "would not survive losing a zone: if a is lost, 1 pod will have no node", "shop/web ×1 (CPU)")
	r.seesOnly("#zones tbody tr", "a no 2 2 1 shop/web ×1 (CPU) | b yes 1 0 0")

	read(a1, a2, b1, sketch.Pod("shop/web-h1-x", "a1", "cpu: 5"), sketch.Pod("shop/web-h1-y", "a2", "cpu: 5"))
	r.sees("#findings .calm", "would survive losing any one of its 2 zones")

	// The dump does not say which zone the claim's volume is in.
	read(a1, b1, sketch.Pod("shop/db", "a1", "cpu: 1", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"))
	r.sees("#findings .watch", "Cannot tell whether the cluster survives losing a zone", "Not evaluated")
	r.sees("#zones tbody tr", "a cannot tell")

	read(a1, a2, sketch.Pod("shop/web", "a1", "cpu: 1"))
	r.sees("#findings", "only one zone, a, so losing a zone was not simulated")
	r.seesOnly("#zones", "")

	read(a1, b1)
	r.sees("#findings", "Cannot tell whether the cluster survives losing a zone: the dump held no Pod")
}

func TestReportTellsOfNodesAndWhatRunsOnThem(t *testing.T) {
	u, r := newUser(t), newReader(t)
	objects := []string{
		sketch.Node("busy", "p"), sketch.Node("drained", "p", "unschedulable: true"), strings.Replace(sketch.Node("down", "p"), `"True"`, `"Unknown"`, 1),
		sketch.Pod("shop/web-h1-x", "busy", "cpu: 2, memory: 1Gi"), sketch.Pod("shop/web-h1-y", "busy", "cpu: 2, memory: 1Gi"),
		sketch.Pod("data/cache", "busy", "cpu: 100m, memory: 6Gi"), sketch.Pod("data/etl", "busy", "cpu: 1"),
		sketch.Pod("ops/agent", "busy", "cpu: 10m"), sketch.Pod("ops/logs", "busy", "cpu: 10m"), sketch.Pod("shop/stuck", "down", "cpu: 1"),
	}
	dump := u.write("dump.yaml", sketch.Dump(objects...))
	r.read(u, "--from", dump)
	r.sees("#findings article.alert:first-child", "1 of 3 nodes is not ready, and 1 is cordoned.",
		"Not ready: down, with 10 CPU and 10Gi allocatable, and 1 pod still bound.", "Cordoned: drained, with 10 CPU and 10Gi allocatable.")

	// The cache has 60% of the memory, and web 40% of the CPU.
	const busy, largest = "#nodes .tiles > :first-child", "data/cache 100m CPU 6Gi shop/web ×2 4 CPU 2Gi data/etl 1 CPU 0 and 2 more pods"
	r.seesOnly(busy+" li", "data/cache | shop/web ×2 | data/etl | and 2 more pods")
	r.hover(busy, 0.5, largest)
	r.read(u, "--from", dump, "-n", "shop")
	r.seesOnly(busy+" li", "shop/web ×2 | and 4 more pods")

	for i := range 40 {
		objects = append(objects, sketch.Node(fmt.Sprint("idle", i), "p"))
	}
	r.read(u, "--from", u.write("larger.yaml", sketch.Dump(objects...)))
	r.hover(".dense i", 0.5, "busy", largest)
}

func TestReportOfANamespaceLabelsTheClustersPendingPods(t *testing.T) {
	r := newReader(t)
	r.read(newIncidentUser(t), "-n", "ml")
	r.seesOnly(cpuChart+" .label.flag", "6 pods pending, 3 in ml")
}
