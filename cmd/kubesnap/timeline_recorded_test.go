package main

import (
	"fmt"
	"strings"
	"testing"

	"kubesnap/internal/archive"
	"kubesnap/internal/testenv/sketch"
	"kubesnap/schema"
)

func TestTimelineOfARecording(t *testing.T) {
	t.Parallel()
	j := &journalled{user: newUser(t)}
	ready, cordoned := sketch.Node("n1", "p"), sketch.Node("n1", "p", "unschedulable: true")
	web := func(replicas int) string { return sketchDeployment("web", replicas, "", "") }
	j.ok("import", "--cluster", "c", "--at", second(0), j.write("0.yaml", sketch.Dump(ready, web(1))))
	// This one lies within the recording, and has nothing to add.
	j.ok("import", "--cluster", "c", "--at", second(35), j.write("35.yaml", sketch.Dump(cordoned, web(1))))
	j.ok("import", "--cluster", "c", "--at", second(1000), j.write("1000.yaml", sketch.Dump(ready, web(9))))
	brief := sketch.Pod("a/brief", "n1", "cpu: 1")
	cordon, uncordon := j.change(10, schema.Modified, cordoned), j.change(10, schema.Modified, ready)
	j.segment(1, archive.Segment{End: 100, Began: 1}, uncordon, cordon, j.change(30, schema.Modified, cordoned),
		j.change(40, schema.Modified, web(2)), j.change(50, schema.Modified, web(4)), j.change(60, schema.Modified, web(3)),
		j.change(70, schema.Added, brief), j.change(71, schema.Deleted, brief),
		j.change(72, schema.Added, `{apiVersion: v1, kind: Event, metadata: {namespace: a, name: brief.1}, reason: Evicted, message: low on memory,
  lastTimestamp: '2026-03-02T02:01:11Z', firstTimestamp: '2026-03-02T02:01:11Z', involvedObject: {kind: Pod, namespace: a, name: brief}}`))
	j.segment(101, archive.Segment{End: 200, Began: 1, Gaps: []archive.Gap{{Kind: "Node", Start: 150, End: 159, Reason: "the watch ended"}}},
		j.change(159, schema.Modified, ready))
	j.segment(1001, archive.Segment{End: 1100, Began: 1001, Base: 1000}, j.change(1050, schema.Deleted, ready))

	j.wantFigures("timeline", "ts type exact since_ts count", fmt.Sprintf(
		"%s,cordoned,true,,1 | %[1]s,uncordoned,true,,1 | %s,cordoned,true,,1 | %s,scaled,true,,2 | %s,scaled,true,,1 | %s,evicted,true,,1 | "+
			"%s,uncordoned,false,%s,1 | %s,scaled,false,%s,1 | %s,node-removed,true,,1",
		second(10), second(30), second(40), second(60), second(71), second(159), second(149), second(1000), second(200), second(1050)))
	j.says("timeline", "scaled 1 -> 4 in 2 steps", "scaled 4 -> 3", "pod brief evicted: low on memory",
		"a gap from 03-02 02:02:30 to 02:02:39 for Node: the watch ended", "a gap from 03-02 02:03:21 to 02:16:40")

	// No snapshot lies within this period.
	between := " --since " + second(45) + " --until " + second(99)
	wantSilentOn(t, j.says("timeline"+between, "scaled 2 -> 4").stdout, "gap", "cordoned", "-> 9")
	j.says("timeline deploy/web"+between, "02:00:50 changed", "spec.replicas: 2 -> 4")
	j.says("timeline pod/brief", "in no snapshot of this period, but it was recorded", "02:01:11 deleted", "Evicted: low on memory")
	j.says("timeline node/n1", "02:00:30 cordoned", "02:17:30 deleted", "for Node: the watch ended")
}

// A node that joins and leaves during a recording is in no snapshot.
func TestTimelineTakesThePoolFromTheUsersColumn(t *testing.T) {
	t.Parallel()
	j := &journalled{user: newUser(t)}
	node := func(name, team string, spec ...string) string {
		return strings.Replace(sketch.Node(name, "provider", spec...), "labels: {", "labels: {site: east, team: "+team+", ", 1)
	}
	j.ok("import", "--cluster", "c", "--at", second(-100), j.write("0.yaml", sketch.Dump(node("n1", "red"))))
	j.ok("import", "--cluster", "c", "--at", second(0), j.write("1.yaml", sketch.Dump(node("n1", "red", "unschedulable: true"))))
	j.segment(1, archive.Segment{End: 100, Began: 1}, j.change(10, schema.Added, node("n2", "blue")), j.change(20, schema.Deleted, node("n2", "blue")))

	siteLabel, ownColumn := "node_labels: {pool: [site]}\n", "extend: [{table: nodes, columns: [{name: pool, label: team}]}]\n"
	for config, pools := range map[string][2]string{"": {"provider", "provider"}, siteLabel: {"east", "east"}, siteLabel + ownColumn: {"red", "blue"}} {
		flag := " --config " + j.write("config.yaml", config)
		j.wantFigures("timeline"+flag, "type pool", fmt.Sprintf("cordoned,%s | node-added,%s | node-removed,%[2]s", pools[0], pools[1]))
		j.says("timeline node/n1"+flag, "Ready, pool "+pools[0])
		j.says("diff first "+second(15)+flag, "n2 (pool "+pools[1]+")")
	}
}
