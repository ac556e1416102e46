package fit

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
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
	Input
	pods Decoder
}

func (s *snapshot) add(kind string, object []byte) {
	switch kind {
	case kindPod:
		pod := must(s.pods.Pod(object))
		pod.UID = pod.Namespace + "/" + pod.Name
		if pod.owner != "" && pod.controller != kindNode {
			pod.Workload.Kind, pod.Workload.Name = pod.controller, pod.owner
		}
		s.Pods = append(s.Pods, pod)
	case kindNode:
		node := must(s.pods.Node(object))
		s.Nodes = append(s.Nodes, Node{Node: node, Zone: node.Labels["zone"]})
	case kindNamespace:
		appendDecoded(&s.Namespaces, object)
	case kindClaim:
		appendDecoded(&s.Claims, object)
	case kindVolume:
		appendDecoded(&s.Volumes, object)
	case kindStorageClass:
		appendDecoded(&s.StorageClasses, object)
	case kindCSINode:
		appendDecoded(&s.CSINodes, object)
	case kindQuota:
		appendDecoded(&s.Quotas, object)
	case "LimitRange":
		appendDecoded(&s.LimitRanges, object)
	case "RuntimeClass":
		appendDecoded(&s.RuntimeClasses, object)
	case "PriorityClass":
		appendDecoded(&s.PriorityClasses, object)
	default:
		meta := decoded[metav1.PartialObjectMetadata](object)
		s.Controllers = append(s.Controllers, &Controller{Workload{kind, meta.Namespace, meta.Name}, object})
	}
}

func (s *snapshot) addList(kind string, list []byte) {
	for _, item := range decoded[struct{ Items []json.RawMessage }](list).Items {
		s.add(kind, item)
	}
}

func (s *snapshot) addFile(kind, path string) { s.addList(kind, must(os.ReadFile(path))) }

// clusterOf reads one object from each YAML text. A text such as "no Pod" marks that kind as missing.
func clusterOf(objects ...string) *Cluster {
	s := &snapshot{Input: Input{Missing: map[string]bool{}}}
	for _, text := range objects {
		if kind, missing := strings.CutPrefix(text, "no "); missing {
			s.Missing[kind] = true
			continue
		}
		object := must(yamlToJSON(text))
		s.add(decoded[metav1.TypeMeta](object).Kind, object)
	}
	return New(s.Input)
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
		owners = strings.Replace(owners, kindDeployment, kindStatefulSet, 1)
	case strings.HasPrefix(app, "agent"):
		owners = strings.Replace(owners, kindDeployment, kindDaemonSet, 1)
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

func everyPod(*Pod) bool { return true }

// scenarioOf reads flags as the command line gives them.
func scenarioOf(flags string) (*Scenario, error) {
	s := &Scenario{}
	add := map[string]func(string) error{
		"--lose": s.Lose, "--lose-each": s.LoseEach, "--scale": s.Scale, "--set": s.Set,
		"--max": s.Max, "--uncordon": s.Uncordon, "--add-node-like": s.AddNodeLike,
	}
	for words := strings.Fields(flags); len(words) > 0; words = words[2:] {
		if err := add[words[0]](words[1]); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func simulate(t testing.TB, c *Cluster, flags string) *Outcome {
	t.Helper()
	outcome, err := c.Simulate(t.Context(), must(scenarioOf(flags)))
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}
