package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/internal/testenv/sketch"
	"kubesnap/schema"
)

// randomPodOrOwner draws on few names, so that objects are replaced, adopted and orphaned.
func randomPodOrOwner(random *rand.Rand) (key, object string) {
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	ownedBy := func(owners ...string) string {
		return "ownerReferences: [" + oneOf(append(owners, "")...) + "]"
	}
	namespace, uid := oneOf("a", "b"), fmt.Sprint("u", random.Uint32())
	if random.IntN(4) == 0 {
		name := oneOf("web-h1", "api-h1")
		return namespace + name, fmt.Sprintf("{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: %s, namespace: %s, uid: %s, %s}}",
			name, namespace, uid, ownedBy("{kind: Deployment, name: web}", "{kind: Deployment, name: other}"))
	}
	name := fmt.Sprint("p", random.IntN(7))
	return namespace + name, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s, uid: %s, labels: {pod-template-hash: %s}, %s},
  spec: {volumes: [{name: v, emptyDir: {}}], tolerations: [{key: k}], containers: [{name: c, resources: {requests: {cpu: %dm}}}]}}`,
		name, namespace, uid, oneOf("h1", "h2"), ownedBy("{kind: ReplicaSet, name: web-h1}", "{kind: ReplicaSet, name: api-h1}", "{kind: Pod, name: p0}"), 1+random.IntN(900))
}

func TestARecordedSecondHasTheRowsOfAnImport(t *testing.T) {
	t.Parallel()
	const seconds = 12
	var tables []string
	for _, name := range strings.Fields("pods pod_labels containers pod_resources pod_tolerations pod_volumes pod_shapes") {
		tables = append(tables, fmt.Sprintf("SELECT '%s', to_json(t)::VARCHAR FROM (SELECT * EXCLUDE (cluster) FROM %[1]s) t", name))
	}
	everything := "FROM (" + strings.Join(tables, " UNION ALL ") + ") ORDER BY ALL"
	j, random := &journalled{user: newUser(t)}, rand.New(rand.NewPCG(1, 2))
	// A changed object comes last, and the last pod has the say on an owner that is missing.
	objects, order := map[string]string{}, []string{}
	put := func(key, object string) {
		objects[key], order = object, append(slices.DeleteFunc(order, func(other string) bool { return other == key }), key)
	}
	save := func(cluster string, at int64) {
		var dump []string
		for _, key := range order {
			if objects[key] != "" {
				dump = append(dump, objects[key])
			}
		}
		j.ok("import", "--cluster", cluster, "--at", second(at), j.write("dump.yaml", sketch.Dump(dump...)))
	}
	for range 30 {
		put(randomPodOrOwner(random))
	}
	save("c", 0)
	var changes []tablefile.Change
	for at := int64(1); at <= seconds; at++ {
		key, object := randomPodOrOwner(random)
		what, remains := schema.Modified, object
		if random.IntN(3) == 0 {
			what, remains = schema.Deleted, ""
		}
		changes = append(changes, j.change(at, what, object))
		put(key, remains)
		save("imported", at)
	}
	j.segment(1, archive.Segment{End: seconds, Began: 1}, changes...)
	for at := int64(1); at <= seconds; at++ {
		j.wantRows(everything, j.rows(everything, "--cluster", "imported", "--at", second(at)), "--cluster", "c", "--at", second(at))
	}
}
