package timeline

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"kubesnap/analyze"
	"kubesnap/analyze/change"
	"kubesnap/analyze/diff"
	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/internal/archive"
	"kubesnap/internal/testenv/sketch"
)

// toy is a node or a workload whose state a test changes at random.
type toy struct {
	change.Subject
	// hasObject is not set for a workload of which only pods are collected, and hasSets is set if its ReplicaSets are.
	hasObject, hasSets, isGone bool
	// toggled has the changes that are in force.
	toggled                                  map[string]bool
	revision, restarts, podSuffix, updatedAt int
	sets                                     []string
}

func (o *toy) pick(name, off, on string) string {
	if o.toggled[name] {
		return on
	}
	return off
}

// mutate makes one change, and reports whether it is one that users should hear of.
func (o *toy) mutate(random *rand.Rand, night int) bool {
	choices := []string{"gone", "cordon", "ready", "label", "taint", "size"}
	if !o.IsPool() {
		choices = []string{"gone", "image", "size", "scale", "pending", "ready", "oom", "replace pods"}
	}
	if o.hasObject {
		choices = append(choices, "secret", "strategy")
	}
	choice := choices[random.IntN(len(choices))]
	if o.isGone {
		choice = "gone"
	}
	o.toggled[choice] = !o.toggled[choice]
	switch choice {
	case "gone":
		o.isGone, o.sets, o.revision, o.restarts = !o.isGone, nil, 1, 0
	case "image", "size", "secret":
		o.revision, o.updatedAt = o.revision+1, night
	case "oom":
		o.restarts++
	case "replace pods":
		o.podSuffix, o.restarts = o.podSuffix+1, 0
		return o.toggled["pending"] // A new pod that is pending is news.
	}
	return true
}

func (o *toy) objects() (objects []string) {
	if o.isGone {
		return nil
	}
	if o.IsPool() {
		node := sketch.Node(o.Name, o.Name, "unschedulable: "+o.pick("cordon", "false", "true"), "taints: ["+o.pick("taint", "", "{key: x, effect: NoSchedule}")+"]")
		return []string{strings.NewReplacer(`"True"`, o.pick("ready", `"True"`, `"False"`), "labels: {", "labels: {disk: "+o.pick("label", "hdd", "ssd")+", ",
			`cpu: "10"`, "cpu: "+o.pick("size", "10", "20")).Replace(node)}
	}
	image, requests, hash := o.pick("image", "app:1", "app:2"), "cpu: "+o.pick("size", "1", "2"), fmt.Sprint("h", o.revision)
	replicas, ready := 3+len(o.pick("scale", "", "+")), 0
	for i := range replicas {
		node := "n0"
		if i == 0 {
			node = o.pick("pending", node, "")
		}
		pod := strings.Replace(sketch.Pod(fmt.Sprintf("a/%s-%s-%dx%d", o.Name, hash, i, o.podSuffix), node, requests), "app:1", image, 1)
		if i == 1 {
			pod = strings.Replace(pod, "ready: true", "ready: "+o.pick("ready", "true", "false"), 1)
		}
		if i == 2 && o.restarts > 0 {
			pod = strings.Replace(pod, "restartCount: 0", fmt.Sprintf("restartCount: %d, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}", o.restarts), 1)
		}
		objects, ready = append(objects, pod), ready+strings.Count(pod, "ready: true")
	}
	template := fmt.Sprintf("template: {spec: {containers: [{name: app, image: '%s', resources: {requests: {%s}}, env: [{name: PASSWORD, value: %s}]}]}}",
		image, requests, o.pick("secret", "kQ7xw2Lp9z", "Zr4mN8vb1t"))
	revision := fmt.Sprintf(`annotations: {deployment.kubernetes.io/revision: "%d"}`, o.revision)
	if o.hasSets && len(o.sets) < o.revision {
		o.sets = append(o.sets, fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, spec: {%s}, metadata: {namespace: a, name: %s-%s, %s, creationTimestamp: '%s',
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: %[2]s, controller: true}]}}`,
			template, o.Name, hash, revision, time.Unix(sketch.Night(o.updatedAt)-3600, 0).UTC().Format(time.RFC3339)))
	}
	if o.hasObject {
		objects = append(objects, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: a, name: %s, %s},
  spec: {replicas: %d, strategy: {type: %s}, %s}, status: {readyReplicas: %d}}`, o.Name, revision, replicas, o.pick("strategy", "RollingUpdate", "Recreate"), template, ready))
	}
	return append(objects, o.sets...)
}

// Each night some nodes and workloads change. Diff and both timelines must name exactly those.
func TestDiffAndTimelinesAgree(t *testing.T) {
	const nightCount = 14
	random := rand.New(rand.NewPCG(23, 1))
	var toys []*toy
	for i := range 9 {
		o := &toy{Subject: change.Subject{Kind: "Node", Name: fmt.Sprint("n", i+1)}, toggled: map[string]bool{}, revision: 1}
		if i >= 3 {
			o.Subject, o.hasObject, o.hasSets = change.Subject{Kind: "Deployment", Namespace: "a", Name: fmt.Sprint("w", i)}, i%3 > 0, i%3 > 1
		}
		toys = append(toys, o)
	}
	// These never change, and make sure that each dump has every kind.
	steady := &toy{Subject: change.Subject{Kind: "Deployment", Namespace: "a", Name: "steady"}, hasObject: true, hasSets: true, revision: 1}
	nights, want := make([][]string, nightCount), sightings{}
	for night := range nights {
		nights[night] = append(steady.objects(), sketch.Node("n0", "p"))
		for _, o := range toys {
			if night%7 != 0 && random.IntN(4) > 0 && o.mutate(random, night) {
				want.add(sketch.Night(night), o.Name)
			}
			nights[night] = append(nights[night], o.objects()...)
		}
	}
	a, _ := sketch.Import(t, nights...)
	open := func(selection analyze.Selection) *analyze.Session {
		session, err := analyze.Open(t.Context(), a, selection, analyze.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return session
	}

	ofDiff, ofCluster, ofObjects := sightings{}, sightings{}, sightings{}
	for night := 1; night < nightCount; night++ {
		session := open(analyze.Selection{At: archive.At(sketch.Night(night))})
		r := diffOf(t, session)
		session.Close()
		for _, e := range slices.Concat(r.Nodes, r.Workloads, r.Troubles) {
			ofDiff.add(r.To.Time, e.Name)
		}
	}
	session := open(analyze.Selection{Since: archive.First})
	defer session.Close()
	for _, e := range clusterTimeline(t, session).Entries {
		ofCluster.add(e.Time, e.Name) // Each node has a pool of its own name.
	}
	for _, o := range append(toys, steady) {
		for _, e := range objectTimeline(t, session, o.Kind, o.Name) {
			ofObjects.add(e.Time, o.Name)
		}
	}
	for view, got := range map[string]sightings{"diff": ofDiff, "the cluster's timeline": ofCluster, "the objects' timelines": ofObjects} {
		for night := 1; night < nightCount; night++ {
			if got, want := got.on(night), want.on(night); !slices.Equal(got, want) {
				t.Errorf("night %d: %s names %v, but %v changed", night, view, got, want)
			}
		}
	}
}

// sightings has the names of what changed before each night's snapshot.
type sightings map[int]map[string]bool

func (s sightings) add(second int64, name string) {
	night := 0
	for sketch.Night(night) < second {
		night++
	}
	if s[night] == nil {
		s[night] = map[string]bool{}
	}
	s[night][name] = true
}

func (s sightings) on(night int) []string { return slices.Sorted(maps.Keys(s[night])) }

// An env value is masked, so only the revision shows that it changed.
func TestAChangedSecretIsARolloutInEveryView(t *testing.T) {
	for _, hasSets := range []bool{false, true} {
		web := &toy{Subject: change.Subject{Kind: "Deployment", Namespace: "a", Name: "web"}, hasObject: true, hasSets: hasSets, revision: 1, toggled: map[string]bool{}}
		before := web.objects()
		web.toggled["secret"], web.revision, web.updatedAt = true, 2, 1
		session := enginetest.Session(t, before, web.objects())
		isTheRollout := func(changes []change.Change) bool {
			return len(changes) == 1 && changes[0].Type == change.Rollout && changes[0].Revision == 2 && len(changes[0].Fields) == 0
		}
		if got := diffOf(t, session).Workloads; len(got) != 1 || !isTheRollout(got[0].Changes) {
			t.Errorf("with ReplicaSets %t, diff has %+v", hasSets, got)
		}
		if got := clusterTimeline(t, session).Entries; !isTheRollout(got) {
			t.Errorf("with ReplicaSets %t, the cluster's timeline has %+v", hasSets, got)
		}
		entries := objectTimeline(t, session, "deploy", "web")
		if last := entries[len(entries)-1]; len(last.Differences) != 1 || *last.Differences[0].Now != (change.Fact{Aspect: change.Revision, Text: "2"}) {
			t.Errorf("with ReplicaSets %t, the Deployment's timeline ends with %+v", hasSets, last)
		}
	}
}

func diffOf(t *testing.T, session *analyze.Session) *diff.Report {
	t.Helper()
	result, err := diff.Compute(t.Context(), session, diff.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Clusters[0]
}

func objectTimeline(t *testing.T, session *analyze.Session, kind, name string) []Entry {
	t.Helper()
	result, err := Compute(t.Context(), session, Options{Kind: kind, Name: name})
	if err != nil {
		t.Fatal(err)
	}
	return result.Objects[0].Entries
}
