package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fleetUser has a kubeconfig whose servers are the lab behind different proxies.
// The current context is staging; limited may not list jobs, and down answers nothing.
func (l lab) fleetUser() *user {
	limited := l.proxy(func(e exchange) {
		if e.is("/apis/batch/v1/jobs") {
			refuse(http.StatusForbidden)(e)
		} else {
			e.forward()
		}
	})
	down := l.proxy(refuse(http.StatusNotFound))
	u := newUser(l.t)
	u.env = []string{"KUBECONFIG=" + u.write("kubeconfig", fmt.Sprintf(`
current-context: staging
users: [{name: admin, user: {token: %[1]q}}, {name: expired, user: {token: expired}}]
clusters:
  - {name: prod, cluster: {server: %[3]q, certificate-authority: %[2]q}}
  - {name: staging, cluster: {server: %[4]q, certificate-authority: %[2]q}}
  - {name: limited, cluster: {server: %[5]q, certificate-authority: %[2]q}}
  - {name: down, cluster: {server: %[6]q, certificate-authority: %[2]q}}
contexts:
  - {name: live, context: {cluster: prod, user: admin}}
  - {name: old-staging, context: {cluster: staging, user: expired}}
  - {name: staging, context: {cluster: staging, user: admin}}
  - {name: limited, context: {cluster: limited, user: admin}}
  - {name: down, context: {cluster: down, user: admin}}
`, l.AdminToken, l.CertFile, l.URL, l.proxy(nil).url, limited.url, down.url))}
	return u
}

const snapshotsByCluster = "SELECT cluster, count(*) FROM snapshots GROUP BY 1 ORDER BY 1"

func TestCollectRefusesANameThatTheKubeconfigGivesToAnotherServer(t *testing.T) {
	lab := newLab(t)
	u := lab.fleetUser()
	for _, flags := range [][]string{{"--cluster", "prod"}, {"--cluster", "live"}, {"--config", u.write("config.yaml", "cluster: prod")}, {"--server", lab.URL}} {
		wantContains(t, u.exits(exitFailed, append([]string{"collect"}, flags...)...).stderr, "in the kubeconfig", lab.URL, "--context")
	}
	u.wantNothingWritten()
	// A dump without kube-system does not say which cluster the name stands for.
	u.ok("import", u.write("node.json", `{"apiVersion":"v1","kind":"Node","metadata":{"name":"a","uid":"a"}}`), "--cluster", "prod", "--at", "2026-01-01")
	u.exits(exitFailed, "collect", "--cluster", "prod")

	u.ok("collect", "--cluster", "live", "--context", "live")
	u.ok("collect", "--cluster", "prod", "--new-identity")
	u.ok("collect", "--cluster", "prod")
}

func TestCollectTakesSeveralContexts(t *testing.T) {
	u := newLab(t).fleetUser()
	u.ok("collect", "--context", "live", "--context", "staging", "--context", "live", "--config", u.write("config.yaml", "cluster: configured"))
	u.wantRows(snapshotsByCluster, "prod,1 | staging,1", "--all-clusters")

	wantContains(t, u.exits(exitPartial, "collect", "--context", "limited", "--context", "live", "--quiet").stderr, "context limited: no permission")
	got := u.exits(exitFailed, "collect", "--context", "lvie", "--context", "old-staging", "--context", "staging", "--quiet")
	wantContains(t, got.stderr, "did you mean live?", "context old-staging: ", "does not accept the credentials", "2 of 3 contexts failed")
	u.wantRows(snapshotsByCluster, "limited,1 | prod,2 | staging,2", "--all-clusters")

	wantContains(t, u.exits(exitFailed, "collect", "--all-contexts", "--metrics-file", "all.prom").stderr, "context down: ", "1 of 4 contexts failed")
	u.wantRows(snapshotsByCluster, "limited,2 | prod,3 | staging,3", "--all-clusters")
	metrics, err := os.ReadFile(filepath.Join(u.home, "all.prom"))
	if err != nil {
		t.Fatal(err)
	}
	for cluster, success := range map[string]int{"down": 0, "limited": 0, "prod": 1, "staging": 1} {
		wantContains(t, string(metrics), fmt.Sprintf("kubesnap_last_run_success{cluster=%q} %d\n", cluster, success))
	}

	for _, flag := range []string{"--context=live", "--cluster=prod", "--server=https://127.0.0.1:1", "--new-identity", "--timeout=0"} {
		u.exits(exitUsage, "collect", "--all-contexts", flag)
	}
	u.exits(exitUsage, "cronjob", "--context", "live", "--context", "staging")
}

func TestCollectTakesKubectlsFlags(t *testing.T) {
	lab := newLab(t)
	for _, args := range []string{
		"create serviceaccount node-lister",
		"create clusterrole node-lister --verb=list --resource=nodes",
		"create clusterrolebinding node-lister --clusterrole=node-lister --group=node-listers --serviceaccount=default:node-lister",
	} {
		lab.kubectl("", strings.Fields(args)...)
	}
	lab.account("default", "node-lister", "/api/v1/nodes") // It waits for the binding.
	u := lab.admin()
	wantContains(t, u.exits(exitFailed, "collect", "--as", "someone").stderr, "needs permission", "impersonate someone")
	u.exits(exitPartial, "collect", "--as", "someone", "--as-group", "node-listers")
	u.wantRows("SELECT uid FROM nodes ORDER BY 1", lab.uids("nodes"))
	u.exits(exitFailed, "query", "FROM pods")

	proxy := lab.proxy(nil)
	u.ok("collect", "-s", proxy.url, "-n", "shop", "-A")
	if m := u.wantOutcomes(nil); m.Origin != proxy.url {
		t.Errorf("it was collected from %s", m.Origin)
	}
	u.wantRows("SELECT uid FROM pods ORDER BY 1", lab.uids("pods", "-A"))
}

func TestCollectFromAKubectlProxyNeedsNoKubeconfig(t *testing.T) {
	lab := newLab(t)
	target, _ := url.Parse(lab.URL)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Transport: lab.Client.Transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Set("Authorization", "Bearer "+lab.AdminToken)
	}})
	defer proxy.Close()
	u := newUser(t)
	wantContains(t, u.exits(exitUsage, "collect", "--server", proxy.URL).stderr, "--cluster")
	u.ok("collect", "--server", proxy.URL, "--cluster", "lab")
	u.wantOutcomes(nil)
}
