package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func extract(t *testing.T, document string) (Object, error) {
	t.Helper()
	return new(Extractor).Extract(toJSON(t, document), func(*Table, Row) {})
}

func TestBadValuesAreNamed(t *testing.T) {
	const cpu = "spec: {containers: [{name: a}, {name: b, resources: {requests: {cpu: %s}}}]}"
	for fields, want := range map[string]string{
		fmt.Sprintf(cpu, "lots"):          `spec.containers[1].resources.requests.cpu is "lots", not a quantity`,
		fmt.Sprintf(cpu, "-1"):            "is -1, not a quantity",
		fmt.Sprintf(cpu, "m"):             `is "m", not a quantity`,
		fmt.Sprintf(cpu, `""`):            `is "", not a quantity`,
		fmt.Sprintf(cpu, `"1e999999999"`): "not a quantity",
		fmt.Sprintf(cpu, "[1]"):           "is a list, not text",
		"spec: {containers: {name: a}}":   "spec.containers is an object, not a list",
		"spec: {priority: 1.5}":           "spec.priority is 1.5, not a whole number",
		"spec: {priority: 4294967296}":    "not a 32-bit whole number",
		"spec: true":                      "spec is true, not an object",
		"status: {containerStatuses: [{lastState: {terminated: {finishedAt: noon}}}]}": `finishedAt is "noon", not an RFC 3339 time`,
	} {
		object, err := extract(t, "{apiVersion: v1, kind: Pod, metadata: {name: p}, "+fields+"}")
		if err == nil || !strings.Contains(err.Error(), want) || object.Name != "p" {
			t.Errorf("%s: got %v for %q, want %q", fields, err, object.Name, want)
		}
	}
}

func TestABadPodDoesNotPassOnItsSecondComing(t *testing.T) {
	var extractor Extractor
	bad := toJSON(t, "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {overhead: {cpu: lots}}}")
	for range 2 {
		if _, err := extractor.Extract(bad, func(*Table, Row) {}); err == nil {
			t.Error("a bad quantity was accepted")
		}
	}
}

func TestOnlyAKindWithATableMustHaveAName(t *testing.T) {
	if _, err := extract(t, "{apiVersion: v1, kind: Config}"); !errors.Is(err, ErrUnnamed) {
		t.Errorf("a kubeconfig gave %v", err)
	}
	if _, err := extract(t, "{apiVersion: v1, kind: Pod}"); err == nil || errors.Is(err, ErrUnnamed) {
		t.Errorf("a pod without a name gave %v", err)
	}
}

// The value is the version 5 UUID of the URL kubesnap:Deployment.apps/a/web.
func TestMadeUpUIDNeverChanges(t *testing.T) {
	for _, apiVersion := range []string{"apps/v1", "extensions/v1beta1"} {
		object, err := extract(t, "{apiVersion: "+apiVersion+", kind: Deployment, metadata: {name: web, namespace: a}}")
		if want := "85bf2ed6-55a4-5ac0-a869-6967d255a2cd"; err != nil || object.UID != want {
			t.Errorf("%s: uid %s, %v; want %s", apiVersion, object.UID, err, want)
		}
	}
}

func TestDeadlinesAreNotEvents(t *testing.T) {
	object, err := extract(t, `
apiVersion: v1
kind: Pod
metadata: {name: p, creationTimestamp: "2026-01-01T00:00:00Z", deletionTimestamp: "2026-01-05T00:00:00Z"}
spec: {startTime: "2026-01-06T00:00:00Z"}
status:
  conditions: [{lastTransitionTime: "2026-01-01T00:00:09Z"}]
  containerStatuses: [{state: {running: {startedAt: "2026-01-02T00:00:00Z"}}}]`)
	if want := []int64{1767225609, 1767312000}; err != nil || !slices.Equal(object.Times, want) {
		t.Errorf("times %v, %v; want %v", object.Times, err, want)
	}
}

func TestWorkloadIsFoundInAnyOrder(t *testing.T) {
	pod := func(owner, labels string) string {
		return `{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: a, creationTimestamp: "2026-01-01T00:00:05Z", labels: {` +
			labels + "}, ownerReferences: [" + owner + "]}}"
	}
	ref := func(apiVersion, kind, name string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, controller: true}", apiVersion, kind, name)
	}
	object := func(apiVersion, kind, name, owner string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: a, ownerReferences: [%s]}}", apiVersion, kind, name, owner)
	}
	replicaSet := ref("apps/v1", "ReplicaSet", "web-abc")
	for _, c := range []struct{ want, pod, other string }{
		{"Deployment/real", pod(replicaSet, ""), object("apps/v1", "ReplicaSet", "web-abc", ref("apps/v1", "Deployment", "real"))},
		{"Deployment/web", pod(replicaSet, "pod-template-hash: abc"), ""},
		{"Deployment/kube-dns", pod(ref("extensions/v1beta1", "ReplicaSet", "kube-dns-545bc4bfd4"), `pod-template-hash: "1016706980"`), ""},
		{"Rollout/web", pod(replicaSet, "rollouts-pod-template-hash: abc"), ""},
		{"ReplicaSet/web-abc", pod(replicaSet, "pod-template-hash: xyz"), ""},
		{"ReplicaSet/web-abc", pod(replicaSet, "pod-template-hash: abc"), object("apps/v1", "ReplicaSet", "web-abc", "")},
		{"CronJob/nightly", pod(ref("batch/v1", "Job", "j"), ""), object("batch/v1", "Job", "j", ref("batch/v1", "CronJob", "nightly"))},
		{"Job/j", pod(ref("batch.volcano.sh/v1alpha1", "Job", "j"), ""), object("batch/v1", "Job", "j", ref("batch/v1", "CronJob", "nightly"))},
		{"CronJob/nightly", pod(ref("batch/v1", "Job", "nightly-29453760"), ""), ""},
		{"Job/migrate-20260101", pod(ref("batch/v1", "Job", "migrate-20260101"), ""), ""},
		{"StatefulSet/db", pod(ref("apps/v1", "StatefulSet", "db"), ""), object("apps/v1", "StatefulSet", "db", ref("example.com/v1", "Database", "d"))},
		{"Deployment/web", pod("{apiVersion: v1, kind: Service, name: s}, "+replicaSet, "pod-template-hash: abc"), ""},
		{"Pod/p", pod(ref("v1", "Node", "n1"), ""), ""},
		{"Pod/gone", pod(ref("v1", "Pod", "gone"), ""), ""},
		{"Pod/p", pod(ref("v1", "Pod", "p"), ""), ""},
		{"CronJob/nightly", pod(ref("batch/v1", "Job", "nightly-1767225600"), ""), ""},
		{"Job/backup-1767225601", pod(ref("batch/v1", "Job", "backup-1767225601"), ""), ""},
		{"Job/backup-1767225600", pod(ref("batch/v1", "Job", "backup-1767225600"), "batch.kubernetes.io/job-name: backup-1767225600"), ""},
		{"DeploymentConfig/bill", pod(ref("v1", "ReplicationController", "bill-7"), "deploymentconfig: bill"), ""},
		{"DeploymentConfig/real", pod(ref("v1", "ReplicationController", "bill-7"), ""),
			object("v1", "ReplicationController", "bill-7", ref("apps.openshift.io/v1", "DeploymentConfig", "real"))},
		{"ReplicationController/bill-7", pod(ref("v1", "ReplicationController", "bill-7"), ""), ""},
		{"ExtendedDaemonSet/agent", pod(ref("datadoghq.com/v1alpha1", "ExtendedDaemonSetReplicaSet", "agent-x1"), "extendeddaemonset.datadoghq.com/name: agent"), ""},
	} {
		kind, name, _ := strings.Cut(c.want, "/")
		if c.other == "" {
			c.other = object("v1", "Namespace", "a", "")
		}
		for _, documents := range []string{c.pod + "\n---\n" + c.other, c.other + "\n---\n" + c.pod} {
			wantRows(t, tablesOf(t, documents), "pods", "workload_kind="+kind+"; workload_name="+name)
		}
	}
}

// The zoo fixture checks the common statuses against kubectl. These are the rules that it lacks.
func TestRareStatuses(t *testing.T) {
	const done, failed = "{state: {terminated: {reason: Completed}}}", "{state: {terminated: {reason: Error, exitCode: 1}}}"
	const running = "{ready: true, state: {running: {}}}"
	for status, want := range map[string]string{
		"{containerStatuses: [" + done + "," + failed + "," + running + "]}":                               "Error",
		"{containerStatuses: [" + done + "," + running + "]}":                                              "NotReady",
		"{containerStatuses: [" + done + "," + running + "], conditions: [{type: Ready, status: 'True'}]}": "Running",
		"{containerStatuses: [{state: {terminated: {signal: 9, exitCode: 137}}}]}":                         "Signal:9",
		"{initContainerStatuses: [{state: {terminated: {exitCode: 2}}}]}":                                  "Init:ExitCode:2",
		"{phase: Pending, conditions: [{type: PodScheduled, reason: SchedulingGated}]}":                    "SchedulingGated",
	} {
		wantRows(t, tablesOf(t, "{apiVersion: v1, kind: Pod, metadata: {name: p}, status: "+status+"}"), "pods", "status="+want)
	}
}

func TestDecodeFoldsInOldAnnotations(t *testing.T) {
	pod, err := DecodePod([]byte(`{"metadata":{"labels":{"v":1.10},"annotations":{"` + tolerationsAnnotation + `":"[{\"key\":\"db\"}]"}}}`))
	if err != nil || len(pod.Spec.Tolerations) != 1 || pod.Spec.Tolerations[0].Key != "db" || pod.Labels["v"] != "1.10" {
		t.Errorf("pod %v, %v", pod, err)
	}
	node, err := DecodeNode([]byte(`{"metadata":{"annotations":{"` + taintsAnnotation + `":"[{\"key\":\"db\"}]"}},"spec":{"capacity":{"cpu":"2"}}}`))
	if err != nil || len(node.Spec.Taints) != 1 || node.Status.Allocatable.Cpu().Value() != 2 {
		t.Errorf("node %v, %v", node, err)
	}
}
