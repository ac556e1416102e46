package cluster_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"kubesnap/analyze/internal/answer/whatif"
	"kubesnap/analyze/internal/present/words"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/decode"
	"kubesnap/analyze/internal/simulate/fact"
	"kubesnap/analyze/internal/simulate/scenario"
	"kubesnap/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// yamlToJSON allows the tabs that indent Go's source.
func yamlToJSON(text string) ([]byte, error) {
	return yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))
}

func decoded[T any](object []byte) *T {
	value := new(T)
	if err := json.Unmarshal(object, value); err != nil {
		panic(err)
	}
	return value
}

func appendDecoded[T any](list *[]*T, object []byte) { *list = append(*list, decoded[T](object)) }

// snapshot gathers objects as the loader does, except that a pod's workload is its direct owner.
type snapshot struct {
	cluster.Input
	pods  decode.Pods
	nodes decode.Nodes
}

func (s *snapshot) add(kind string, object []byte) {
	switch kind {
	case cluster.KindPod:
		pod := s.podOf(object)
		if pod.Owner != "" && pod.Controller != cluster.KindNode {
			pod.Workload.Kind, pod.Workload.Name = pod.Controller, pod.Owner
		}
		s.Pods = append(s.Pods, pod)
	case cluster.KindNode:
		node := must(s.nodes.Decode(object))
		s.Nodes = append(s.Nodes, cluster.Node{Node: node, Zone: node.Labels["zone"]})
	case "Namespace":
		appendDecoded(&s.Namespaces, object)
	case "PersistentVolumeClaim":
		appendDecoded(&s.Claims, object)
	case "PersistentVolume":
		appendDecoded(&s.Volumes, object)
	case "StorageClass":
		appendDecoded(&s.StorageClasses, object)
	case "CSINode":
		appendDecoded(&s.CSINodes, object)
	case cluster.KindQuota:
		appendDecoded(&s.Quotas, object)
	case "LimitRange":
		appendDecoded(&s.LimitRanges, object)
	case "RuntimeClass":
		appendDecoded(&s.RuntimeClasses, object)
	case "PriorityClass":
		appendDecoded(&s.PriorityClasses, object)
	default:
		meta := decoded[metav1.PartialObjectMetadata](object)
		s.Controllers = append(s.Controllers, &cluster.Controller{cluster.Workload{kind, meta.Namespace, meta.Name}, object})
	}
}

// podOf reads a pod from the rows that an import would store.
func (s *snapshot) podOf(object []byte) *cluster.Pod {
	var compact bytes.Buffer
	must(0, json.Compact(&compact, append([]byte(`{"apiVersion":"v1","kind":"Pod",`), bytes.TrimSpace(object)[1:]...)))
	cells := map[string]schema.Value{}
	o := must(new(schema.Extractor).Extract(compact.Bytes(), func(table *schema.Table, row schema.Row) {
		for i, column := range table.Columns {
			cells[table.Name+"."+column.Name] = row[i]
		}
	}))
	pod := &cluster.Pod{
		Namespace: o.Namespace, Name: o.Name, UID: o.Namespace + "/" + o.Name, Workload: cluster.Workload{cluster.KindPod, o.Namespace, o.Name},
		NodeName: cells["pods.node_name"].Text, Message: cells["pods.scheduler_message"].Text, Created: cells["pods.creation_ts"].Int, Started: cells["pod_shapes.start_ts"].Int,
	}
	return must(pod, s.pods.Complete([]*cluster.Pod{pod}, cells["pod_shapes.shape"].Text, cells["pod_shapes.circumstances"].Text))
}

func (s *snapshot) addList(kind string, list []byte) {
	for _, item := range decoded[struct{ Items []json.RawMessage }](list).Items {
		s.add(kind, item)
	}
}

func (s *snapshot) addFile(kind, path string) { s.addList(kind, must(os.ReadFile(path))) }

// clusterOf reads one object from each YAML text. A text such as "no Pod" marks that kind as missing.
func clusterOf(objects ...string) *cluster.Cluster {
	s := &snapshot{Input: cluster.Input{Missing: map[string]bool{}}}
	for _, text := range objects {
		if kind, missing := strings.CutPrefix(text, "no "); missing {
			s.Missing[kind] = true
			continue
		}
		object := must(yamlToJSON(text))
		s.add(decoded[metav1.TypeMeta](object).Kind, object)
	}
	return cluster.New(s.Input)
}

// nodeYAML is a node with some cores, in the zone that its name begins with.
func nodeYAML(name, cpu string, spec ...string) string {
	return `{kind: Node, metadata: {name: ` + name + `, labels: {zone: ` + name[:1] + `, ` + corev1.LabelHostname + `: ` + name + `}},
		spec: {` + strings.Join(spec, ", ") + `}, status: {allocatable: {cpu: "` + cpu + `", memory: 64Gi, pods: "110"}}}`
}

// podYAML is a pod in namespace ns. Its name is OWNER-NUMBER, and the owner is a Deployment
// unless its name begins with db (a StatefulSet), agent (a DaemonSet) or bare.
func podYAML(name, node, cpu string, spec ...string) string {
	app, _, _ := strings.Cut(name, "-")
	owners := `[{kind: Deployment, name: ` + app + `, controller: true}]`
	switch {
	case strings.HasPrefix(app, "db"):
		owners = strings.Replace(owners, cluster.KindDeployment, cluster.KindStatefulSet, 1)
	case strings.HasPrefix(app, "agent"):
		owners = strings.Replace(owners, cluster.KindDeployment, cluster.KindDaemonSet, 1)
	case strings.HasPrefix(app, "bare"):
		owners = "[]"
	}
	return `{kind: Pod, metadata: {namespace: ns, name: ` + name + `, labels: {app: ` + app + `}, ownerReferences: ` + owners + `},
		spec: {` + strings.Join(append(spec, `nodeName: "`+node+`", containers: [{name: app, resources: {requests: {cpu: "`+cpu+`"}}}]`), ", ") + `}}`
}

// with adds top-level members to an object in flow style.
func with(object, members string) string {
	return strings.TrimSuffix(object, "}") + ", " + members + "}"
}

func everyPod(*cluster.Pod) bool { return true }

// try reads flags as the command line gives them, and simulates the scenario.
func try(ctx context.Context, c *cluster.Cluster, flags string) (*scenario.Outcome, error) {
	var o whatif.Options
	lists := map[string]*[]string{
		"--lose": &o.Lose, "--lose-each": &o.LoseEach, "--scale": &o.Scale, "--set": &o.Set,
		"--max": &o.Max, "--uncordon": &o.Uncordon, "--add-node-like": &o.AddNodeLike,
	}
	for pair := range slices.Chunk(strings.Fields(flags), 2) {
		*lists[pair[0]] = append(*lists[pair[0]], pair[1])
	}
	s, err := o.Parse()
	if err == nil {
		err = whatif.Check(s)
	}
	if err != nil {
		return nil, err
	}
	if s, err = whatif.Resolve(c.Input, s, nil); err != nil {
		return nil, err
	}
	return scenario.Simulate(ctx, c.Input, s)
}

func simulate(t testing.TB, c *cluster.Cluster, flags string) *scenario.Outcome {
	t.Helper()
	outcome, err := try(t.Context(), c, flags)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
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
