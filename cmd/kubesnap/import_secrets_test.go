package main

import (
	"fmt"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
)

// wantNoneStored takes a query that gives one column of JSON.
func (u *user) wantNoneStored(credentials []string, query string, flags ...string) {
	u.t.Helper()
	stored := u.rows(query, flags...)
	for _, credential := range credentials {
		if at := strings.Index(stored, credential); at >= 0 {
			u.t.Errorf("a credential is stored: %s", stored[max(0, at-100):at+len(credential)])
		}
	}
}

func TestImportStoresNoCredential(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var credentials []string
	for sort := range testenv.CredentialSorts {
		args := []string{"import", "--cluster", "c", "--at", fmt.Sprintf("2026-03-0%dT02:00:00Z", sort+1)}
		for _, name := range []string{"credentials.json", "leak-diff-annotation.json", "leak-psk.json"} {
			dump, planted := testenv.PlantCredentials(t, name, sort)
			args, credentials = append(args, u.write(name, dump)), append(credentials, planted...)
		}
		u.ok(args...)
	}
	u.wantRows("SELECT count(*) FROM history.objects", fmt.Sprint(len(credentials))) // Each object has one.
	u.wantNoneStored(credentials, "SELECT object FROM history.objects")
}

func TestWhatOwnColumnsReadIsKept(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("config/kubesnap/config.yaml", `
redaction: {keep: [spec.listed]}
extend:
  - {table: containers, columns: [{name: first_arg, path: "args[0]"}]}
create:
  - {table: builds, resource: builds.a.io, columns: [{name: id, path: spec.id}]}`)
	u.ok("import", u.write("dump.json", `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "namespace": "a"},
		"spec": {"containers": [{"name": "c", "command": ["b2mc3nd4pf5q"], "args": ["c2mc3nd4pf5q"]}]}}
		{"apiVersion": "a.io/v1", "kind": "Build", "metadata": {"name": "b"}, "spec": {"id": "d2mc3nd4pf5q", "listed": "f2mc3nd4pf5q", "other": "g2mc3nd4pf5q"}}`))
	const query = "SELECT first_arg, command, id, object->>'$.spec.listed', object->>'$.spec.other' FROM containers, pods, builds, objects WHERE kind = 'Build'"
	u.wantRows(query, "c2mc3nd4pf5q,[redacted] c2mc3nd4pf5q,d2mc3nd4pf5q,f2mc3nd4pf5q,[redacted]")
	wantContains(t, u.ok("cronjob", "--image", "kubesnap:1", "--cluster", "c", "--archive", "s3://bucket/prefix").stdout, "Pod:spec.containers.args", "builds.a.io:spec.id", "spec.listed")

	u.ok("rebuild", "--redact")
	u.wantRows("SELECT id FROM builds", "d2mc3nd4pf5q")
	u.ok("rebuild", "--redact", "--config", u.write("empty.yaml", ""))
	u.wantRows(query, "[redacted],[redacted] [redacted],[redacted],[redacted],[redacted]")
}
