// Package minicluster builds simulated clusters from a few lines of YAML, for tests.
package minicluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kubesnap/internal/human"
	"kubesnap/internal/simulate/manifest"

	corev1 "k8s.io/api/core/v1"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"kubesnap/analyze/whatif"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/decode"
	"kubesnap/internal/simulate/scenario"
	"kubesnap/schema"
)

// Must panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// YAMLToJSON allows the tabs that indent Go's source.
func YAMLToJSON(text string) ([]byte, error) {
	return yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))
}

// Decoded reads JSON into a T.
func Decoded[T any](object []byte) *T {
	value := new(T)
	if err := json.Unmarshal(object, value); err != nil {
		panic(err)
	}
	return value
}

func appendDecoded[T any](list *[]*T, object []byte) { *list = append(*list, Decoded[T](object)) }

// Snapshot gathers objects as the loader does, except that a pod's workload is its direct owner.
type Snapshot struct {
	cluster.Input
	pods  decode.Pods
	nodes decode.Nodes
}

func (s *Snapshot) add(kind string, object []byte) {
	switch kind {
	case cluster.KindPod:
		pod := s.podOf(object)
		if pod.Owner != "" && pod.Controller != cluster.KindNode {
			pod.Workload.Kind, pod.Workload.Name = pod.Controller, pod.Owner
		}
		s.Pods = append(s.Pods, pod)
	case cluster.KindNode:
		node := Must(s.nodes.Decode(object))
		s.Nodes = append(s.Nodes, cluster.Node{Node: node, Zone: node.Labels["zone"], Pool: node.Labels["pool"]})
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
	case "CSIDriver":
		appendDecoded(&s.CSIDrivers, object)
	case "DeviceClass":
		appendDecoded(&s.DeviceClasses, object)
	case "ResourceSlice":
		appendDecoded(&s.Slices, object)
	case "ResourceClaimTemplate":
		appendDecoded(&s.ClaimTemplates, object)
	case "DeviceTaintRule":
		appendDecoded(&s.TaintRules, object)
	case cluster.KindQuota:
		appendDecoded(&s.Quotas, object)
	case cluster.KindBudget:
		appendDecoded(&s.Budgets, object)
	case "NodePool":
		appendDecoded(&s.NodePools, object)
	case "LimitRange":
		appendDecoded(&s.LimitRanges, object)
	case "RuntimeClass":
		appendDecoded(&s.RuntimeClasses, object)
	case "PriorityClass":
		appendDecoded(&s.PriorityClasses, object)
	default:
		meta := Decoded[metav1.PartialObjectMetadata](object)
		if of := schema.KindOf(meta.APIVersion, kind); meta.APIVersion != "" && !slices.Contains(cluster.ControllerKinds, of) {
			if s.Others.Live == nil {
				s.Others = cluster.Others{Live: cluster.Objects{}, Listed: map[schema.Kind]bool{}}
			}
			s.Others.Live[cluster.ObjectName{Kind: of, Namespace: meta.Namespace, Name: meta.Name}], s.Others.Listed[of] = object, true
			return
		}
		s.Controllers = append(s.Controllers, &cluster.Controller{Workload: cluster.Workload{Kind: kind, Namespace: meta.Namespace, Name: meta.Name}, Object: object})
	}
}

// podOf reads a pod from the rows that an import would store.
func (s *Snapshot) podOf(object []byte) *cluster.Pod {
	var compact bytes.Buffer
	Must(0, json.Compact(&compact, append([]byte(`{"apiVersion":"v1","kind":"Pod",`), bytes.TrimSpace(object)[1:]...)))
	cells := map[string]schema.Value{}
	o := Must(new(schema.Extractor).Extract(compact.Bytes(), func(table *schema.Table, row schema.Row) {
		for i, column := range table.Columns {
			cells[table.Name+"."+column.Name] = row[i]
		}
	}))
	pod := &cluster.Pod{
		Lineage:   &cluster.Lineage{Namespace: o.Namespace, Workload: cluster.Workload{Kind: cluster.KindPod, Namespace: o.Namespace, Name: o.Name}},
		Situation: &cluster.Situation{Message: cells["pods.scheduler_message"].Text}, Name: o.Name, UID: o.Namespace + "/" + o.Name,
		NodeName: cells["pods.node_name"].Text, Created: cells["pods.creation_ts"].Int, Started: cells["pod_shapes.start_ts"].Int,
	}
	return Must(pod, s.pods.Complete([]*cluster.Pod{pod}, cells["pod_shapes.shape"].Text, cells["pod_shapes.circumstances"].Text))
}

// AddList adds the items of a List.
func (s *Snapshot) AddList(kind string, list []byte) {
	for _, item := range Decoded[struct{ Items []json.RawMessage }](list).Items {
		s.add(kind, item)
	}
}

// AddFile adds the items of the List in a file.
func (s *Snapshot) AddFile(kind, path string) { s.AddList(kind, Must(os.ReadFile(path))) }

// ClusterOf reads one object from each YAML text. A text such as "no Pod" marks that kind as missing.
func ClusterOf(objects ...string) *cluster.Cluster {
	s := &Snapshot{Input: cluster.Input{Missing: map[string]bool{}}}
	for _, text := range objects {
		if kind, missing := strings.CutPrefix(text, "no "); missing {
			s.Missing[kind] = true
			continue
		}
		object := Must(YAMLToJSON(text))
		s.add(Decoded[metav1.TypeMeta](object).Kind, object)
	}
	return cluster.New(s.Input)
}

// NodeYAML is a node with some cores, in the zone that its name begins with.
func NodeYAML(name, cpu string, spec ...string) string {
	return `{kind: Node, metadata: {name: ` + name + `, labels: {zone: ` + name[:1] + `, ` + corev1.LabelHostname + `: ` + name + `}},
		spec: {` + strings.Join(spec, ", ") + `}, status: {allocatable: {cpu: "` + cpu + `", memory: 64Gi, pods: "110"}}}`
}

// PodYAML is a pod in namespace ns. Its name is OWNER-NUMBER, and the owner is a Deployment
// unless its name begins with db (a StatefulSet), agent (a DaemonSet) or bare.
func PodYAML(name, node, cpu string, spec ...string) string {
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

// With adds top-level members to an object in flow style.
func With(object, members string) string {
	return strings.TrimSuffix(object, "}") + ", " + members + "}"
}

// EveryPod accepts any pod.
func EveryPod(*cluster.Pod) bool { return true }

// Try reads flags as the command line gives them, and simulates the scenario.
func Try(ctx context.Context, c *cluster.Cluster, flags string) (*scenario.Outcome, error) {
	var changes whatif.Changes
	add := map[string]func(string) error{
		"--lose": changes.AddLoss, "--lose-each": changes.SetLoseEach, "--scale": changes.AddScale, "--set": changes.AddResize,
		"--max": changes.SetMax, "--add-node-like": changes.AddNodeLike,
		"--uncordon": func(node string) error { changes.Uncordon = append(changes.Uncordon, node); return nil },
	}
	for pair := range slices.Chunk(strings.Fields(flags), 2) {
		if err := add[pair[0]](pair[1]); err != nil {
			return nil, human.Usagef("%w", err)
		}
	}
	s, err := whatif.Resolve(c.Input, &changes.Scenario, nil)
	if err = cmp.Or(changes.Check(), err); err != nil {
		return nil, err
	}
	return scenario.Simulate(ctx, c.Input, s)
}

// Simulate is Try for a scenario that makes sense.
func Simulate(t testing.TB, c *cluster.Cluster, flags string) *scenario.Outcome {
	t.Helper()
	outcome, err := Try(t.Context(), c, flags)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// Flow writes a YAML mapping of the members that are not empty.
func Flow(members ...string) string {
	var present []string
	for _, member := range members {
		if member != "" {
			present = append(present, member)
		}
	}
	return strings.Join(present, ", ")
}

// DeploymentYAML writes a Deployment in the namespace ns.
func DeploymentYAML(name string, replicas int, spec string) string {
	return fmt.Sprintf(`{kind: Deployment, metadata: {namespace: ns, name: %s}, spec: {replicas: %d, %s}}`, name, replicas, spec)
}

// TemplateYAML writes a pod template that requests so many cores.
func TemplateYAML(cpu string) string {
	return `template: {spec: {containers: [{name: app, resources: {requests: {cpu: "` + cpu + `"}}}]}}`
}

// QuotaYAML writes a ResourceQuota in the namespace ns.
func QuotaYAML(spec string) string {
	return `{kind: ResourceQuota, metadata: {namespace: ns, name: team}, spec: {` + spec + `}}`
}

// Manifests reads YAML documents as -f does, into the namespace ns. One that begins with "{kind:" gets its apiVersion.
func Manifests(documents ...string) (*manifest.Set, error) {
	var changes whatif.Changes
	text := strings.ReplaceAll(strings.Join(documents, "\n---\n"), "\t", "  ")
	text = regexp.MustCompile(`(?m)^\{kind: \w+`).ReplaceAllStringFunc(text, func(start string) string {
		return start + ", apiVersion: " + schema.ResourceOfKind(strings.TrimPrefix(start, "{kind: ")).APIVersion()
	})
	err := changes.AddManifests("-", strings.NewReader(text), []string{"ns"})
	return changes.Apply, err
}
