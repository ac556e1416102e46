package words_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
	"kubesnap/internal/testenv/minicluster"
)

const (
	claimed      = "volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]"
	boundClaim   = `{kind: PersistentVolumeClaim, metadata: {namespace: ns, name: data-db-0}, spec: {volumeName: disk, storageClassName: ssd, resources: {requests: {storage: 10Gi}}}, status: {phase: Bound}}`
	unboundClaim = `{kind: PersistentVolumeClaim, metadata: {namespace: ns, name: data-db-0}, spec: {storageClassName: ssd}}`
	volumeInA    = `{kind: PersistentVolume, metadata: {name: disk}, spec: {csi: {driver: csi, volumeHandle: disk},
		nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}}}`
)

const zoneKey = "topology.kubernetes.io/zone"

func podTerms(kind, app, topology string, more ...string) string {
	return fmt.Sprintf("affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [{%s}]}}",
		kind, minicluster.Flow(append(more, "labelSelector: {matchLabels: {app: "+app+"}}, topologyKey: "+topology)...))
}

func TestWhyPending(t *testing.T) {
	roomy, full := minicluster.NodeYAML("a1", "4"), minicluster.NodeYAML("a1", "1")
	nominee := func(priority string) string {
		return minicluster.With(minicluster.PodYAML("first-1", "", "3", "priority: "+priority), "status: {nominatedNodeName: a1}")
	}
	resizing := func(status string) string {
		return minicluster.With(minicluster.PodYAML("old-1", "a1", "1"), "status: {containerStatuses: [{name: app, resources: {requests: {cpu: 3}}}], "+status+"}")
	}
	for name, test := range map[string]struct {
		objects []string
		// pod is the rest of the spec of a pending pod that needs 2 cores.
		pod  string
		fits cluster.Answer
		// says is part of an obstacle, a note or what was not evaluated.
		says string
	}{
		"a finished pod holds nothing":      {[]string{roomy, minicluster.With(minicluster.PodYAML("old-1", "a1", "3"), "status: {phase: Succeeded}")}, "", cluster.Yes, ""},
		"a shrinking pod holds what it has": {[]string{roomy, resizing("")}, "", cluster.No, "short of CPU by 1 (1 free)"},
		"an infeasible resize holds nothing more": {
			[]string{minicluster.NodeYAML("a1", "5"), strings.Replace(resizing("resize: Infeasible"), `"1"`, `"9"`, 1)}, "", cluster.Yes, "",
		},
		"a node that is too small":            {[]string{full}, "", cluster.No, "short of CPU by 1 (only 1 in all)"},
		"a nominated pod holds room":          {[]string{roomy, nominee("0")}, "", cluster.No, "held for nominated pod ns/first-1"},
		"but not against a higher one":        {[]string{roomy, nominee("-1")}, "", cluster.Yes, ""},
		"a nominee does not attract":          {[]string{minicluster.NodeYAML("a1", "9"), nominee("0")}, podTerms("podAffinity", "first", "zone"), cluster.No, "affinity needs a pod with app=first"},
		"a nominee repels":                    {[]string{minicluster.NodeYAML("a1", "9"), nominee("0")}, podTerms("podAntiAffinity", "first", "zone"), cluster.No, "anti-affinity"},
		"a nominee's own aversion is skipped": {[]string{minicluster.NodeYAML("a1", "9"), strings.Replace(nominee("0"), "priority: 0", podTerms("podAntiAffinity", "web", "zone"), 1)}, "", cluster.Yes, ""},
		"an unbound claim is found before a missing volume": {
			[]string{roomy, boundClaim, strings.Replace(unboundClaim, "data-db-0", "second", 1)},
			strings.Replace(claimed, "}]", "}, {name: more, persistentVolumeClaim: {claimName: second}}]", 1), cluster.No, "second is unbound",
		},
		"a gate":                         {[]string{roomy}, "schedulingGates: [{name: kueue}]", cluster.No, "scheduling gate kueue"},
		"another scheduler":              {[]string{roomy}, "schedulerName: volcano", cluster.Yes, "scheduler volcano"},
		"resource claims":                {[]string{roomy, "no ResourceClaim"}, "resourceClaims: [{name: gpu, resourceClaimName: g}]", cluster.Unknown, "dynamic resource allocation"},
		"a resource claim that is gone":  {[]string{roomy}, "resourceClaims: [{name: gpu, resourceClaimName: g}]", cluster.No, "g does not exist"},
		"resource claims and no room":    {[]string{full, "no ResourceClaim"}, "resourceClaims: [{name: gpu, resourceClaimName: g}]", cluster.No, "short of CPU"},
		"some pods missing":              {[]string{roomy, "no Pod"}, "", cluster.Unknown, "does not have every pod"},
		"some pods missing and no room":  {[]string{full, "no Pod"}, "", cluster.No, "short of CPU"},
		"a missing pod might attract":    {[]string{roomy, "no Pod"}, podTerms("podAffinity", "db", "zone"), cluster.Unknown, "does not have every pod"},
		"nodes missing":                  {[]string{"no Node"}, "", cluster.Unknown, "does not have every node"},
		"no nodes":                       {nil, "", cluster.No, ""},
		"claims not collected":           {[]string{roomy, "no PersistentVolumeClaim"}, claimed, cluster.Unknown, "has no PersistentVolumeClaim"},
		"a claim that is not there":      {[]string{roomy}, claimed, cluster.No, "claim data-db-0 does not exist"},
		"volumes not collected":          {[]string{roomy, boundClaim, "no PersistentVolume"}, claimed, cluster.Unknown, "has no PersistentVolume objects"},
		"classes not collected":          {[]string{roomy, unboundClaim, "no StorageClass"}, claimed, cluster.Unknown, "has no StorageClass"},
		"a class that is not there":      {[]string{roomy, unboundClaim}, claimed, cluster.No, "class ssd does not exist"},
		"a volume in another zone":       {[]string{minicluster.NodeYAML("b1", "4"), boundClaim, volumeInA}, claimed, cluster.No, "claim data-db-0 needs zone=a"},
		"one volume is within any limit": {[]string{roomy, boundClaim, volumeInA, "no CSINode"}, claimed, cluster.Yes, ""},
		"a second may not be": {
			[]string{roomy, "no CSINode", minicluster.PodYAML("old-1", "a1", "1", "volumes: [{name: v, gcePersistentDisk: {pdName: one}}]")},
			"volumes: [{name: v, gcePersistentDisk: {pdName: two}}]", cluster.Unknown, "has no CSINode",
		},
		"namespace labels unknown": {
			[]string{roomy, minicluster.PodYAML("db-0", "a1", "1")},
			podTerms("podAntiAffinity", "db", "zone", "namespaceSelector: {matchLabels: {tier: gold}}"), cluster.Unknown, "has no Namespace",
		},
		"an in-tree volume with the old zone label": {[]string{
			strings.Replace(roomy, "zone:", zoneKey+":", 1), boundClaim,
			strings.NewReplacer("csi: {driver: csi, volumeHandle", "gcePersistentDisk: {pdName", "key: zone", "key: failure-domain.beta.kubernetes.io/zone").Replace(volumeInA),
		}, claimed, cluster.Yes, ""},
		"an absurd request does not wrap round": {[]string{roomy}, `overhead: {memory: "1e30"}`, cluster.No, "short of memory"},
	} {
		t.Run(name, func(t *testing.T) {
			c := minicluster.ClusterOf(append(test.objects, minicluster.PodYAML("web-1", "", "2", slices.DeleteFunc([]string{test.pod}, func(s string) bool { return s == "" })...))...)
			got := minicluster.Must(c.WhyPending(t.Context(), func(pod *cluster.Pod) bool { return pod.Name == "web-1" }))[0]
			if text := worded(got.Caveats, got.Group); got.Fits != test.fits || !strings.Contains(text, test.says) {
				t.Errorf("fits %v: %s\nwant %v: %s", got.Fits, text, test.fits, test.says)
			}
		})
	}
}

func TestALargeClusterGetsItsNearestNodesAndCounts(t *testing.T) {
	objects := []string{minicluster.PodYAML("web-1", "", "40")}
	for i := range 30 {
		objects = append(objects, minicluster.NodeYAML(fmt.Sprint("a", i), fmt.Sprint(i+1)), minicluster.NodeYAML(fmt.Sprint("b", i), "64", "unschedulable: true"))
	}
	var got []string
	for _, obstacle := range minicluster.Must(minicluster.ClusterOf(objects...).WhyPending(t.Context(), minicluster.EveryPod))[0].Obstacles {
		got = append(got, words.Where(obstacle)+": "+words.Obstacle(obstacle))
	}
	want := []string{
		"30 nodes: cordoned; they would fit the pod",
		"a29: short of CPU by 10 (only 30 in all)", "a28: short of CPU by 11 (only 29 in all)", "a27: short of CPU by 12 (only 28 in all)",
		"27 nodes: short of CPU",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestTheCauseIsWhatWouldHelpToChange(t *testing.T) {
	const taint, cordon, inB = "taints: [{key: team, effect: NoSchedule}]", "unschedulable: true", "nodeSelector: {zone: b}"
	pod := func(spec ...string) string { return minicluster.PodYAML("web-1", "", "4", spec...) }
	for want, objects := range map[string][]string{
		"taint b1":                     {pod(inB), minicluster.NodeYAML("a1", "8"), minicluster.NodeYAML("b1", "8", taint)},
		"node affinity c1":             {pod(inB), minicluster.NodeYAML("a1", "8", cordon), minicluster.NodeYAML("a2", "8", taint), minicluster.NodeYAML("c1", "8")},
		"cordon b1":                    {pod(), minicluster.NodeYAML("a1", "2"), minicluster.NodeYAML("b1", "8", cordon)},
		"CPU and volume's location a1": {pod(claimed), boundClaim, volumeInA, minicluster.NodeYAML("a1", "4"), minicluster.PodYAML("old-1", "a1", "3"), minicluster.NodeYAML("b1", "4"), minicluster.PodYAML("old-2", "b1", "1"), minicluster.NodeYAML("c1", "8")},
		"CPU and volume's location b1": {pod(claimed), boundClaim, volumeInA, minicluster.NodeYAML("b1", "4"), minicluster.PodYAML("old-2", "b1", "1")},
		"volume's location c1":         {pod(claimed), boundClaim, volumeInA, minicluster.NodeYAML("b1", "4"), minicluster.PodYAML("old-2", "b1", "1"), minicluster.NodeYAML("c1", "8")},
		"CPU a1":                       {pod(), minicluster.NodeYAML("a1", "4"), minicluster.PodYAML("old-1", "a1", "1"), minicluster.NodeYAML("b1", "8", cordon)},
	} {
		group := minicluster.Must(minicluster.ClusterOf(objects...).WhyPending(t.Context(), minicluster.EveryPod))[0]
		if got := words.Cause(group.Cause) + " " + group.Obstacles[0].Node; got != want {
			t.Errorf("got %s, want %s: %v", got, want, group.Obstacles)
		}
	}
}

// worded is what a user would read about some groups and caveats.
func worded(caveats fact.Caveats, groups ...cluster.Group) string {
	text := fmt.Sprint(words.Caveats(caveats))
	for _, group := range groups {
		text += "\n" + words.Cause(group.Cause)
		for _, obstacle := range group.Obstacles {
			text += "\n" + words.Obstacle(obstacle)
		}
	}
	return text
}
