package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCollectFillsTheTablesOfOptionalKinds(t *testing.T) {
	u := newLab(t).admin()
	u.ok("collect")
	u.wantRows("SELECT p.name, cpu_lim, cpu_cap, consolidation_policy, c.capacity_type FROM node_pools p JOIN node_claims c ON pool = p.name", "general,100,8,WhenEmpty,reserved")
	u.wantRows("SELECT name, desired_replicas, cpu_eff FROM workloads WHERE kind = 'Rollout'", "canary,4,0.5")
	u.wantRows(`SELECT pods.name, devices.node_name, device FROM pods JOIN pod_resource_claims c ON pod_uid = uid
		JOIN device_allocations USING (claim_name) JOIN devices USING (driver, device_pool, device)`, "train,made,gpu-0")
}

// requiredRights grant every default kind that is not optional.
const requiredRights = "pods,nodes,namespaces,services,events,pvc,pv,quota,limitranges,deploy,sts,ds,rs,jobs,cronjobs,hpa,pdb," +
	"storageclasses,csinodes,priorityclasses,runtimeclasses,computeclasses,pods.metrics.k8s.io,nodes.metrics.k8s.io"

func TestCollectIsSilentWithoutTheOptionalKinds(t *testing.T) {
	lab := newLab(t)
	for _, args := range []string{
		"create -n extra serviceaccount upgraded",
		"create clusterrole upgraded --verb=list --resource=" + requiredRights,
		"create clusterrolebinding upgraded --clusterrole=upgraded --serviceaccount=extra:upgraded",
	} {
		lab.kubectl("", strings.Fields(args)...)
	}
	u := lab.account("extra", "upgraded", podsPath)
	for _, scope := range []string{"--all-namespaces", "--namespace=shop"} {
		if got := u.ok("collect", "--quiet", scope, "--metrics-file", "run.prom"); got.stdout+got.stderr != "" {
			t.Errorf("with %s it prints %s%s", scope, got.stdout, got.stderr)
		}
	}
	if metrics, err := os.ReadFile(filepath.Join(u.home, "run.prom")); err != nil || strings.Contains(string(metrics), "kubesnap_kind_incomplete{") {
		t.Errorf("%v: the metrics are\n%s", err, metrics)
	}
	u.ok("verify", "--max-age", "1h")
	if got := u.ok("query", "-n", "shop", "FROM workloads JOIN pods ON workload_name = workloads.name"); strings.Contains(got.stderr, "warning") {
		t.Error(got.stderr)
	}
	wantContains(t, u.exits(exitFailed, "query", "FROM node_pools").stderr, "forbidden", "nodepools.karpenter.sh")

	for _, name := range []string{"ing", "nodepools", "rollouts.argoproj.io"} {
		wantContains(t, u.exits(exitPartial, "collect", "--quiet", "--include", name).stderr, "no permission to list "+name)
	}
}
