package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// tinyCluster is a few random nodes, and a namespace whose pods keep to them.
type tinyCluster struct {
	liveNamespace
	*rand.Rand
	nodes     []tinyNode
	workloads []*tinyWorkload
	// hasDevices gives nodes and pods DRA devices, and hasPriorities lets pods preempt.
	hasDevices, hasPriorities bool
	// created has what was sent, for the report of a failure.
	created []string
}

type tinyNode struct {
	name, zone   string
	cpu, devices int
}

type tinyWorkload struct {
	kind, name string
	// release labels the pods of the newest template. Without milliCPU, they request nothing.
	replicas, release, milliCPU int
	// strategy has further fields of its spec, and rules those of its pods' spec.
	strategy, rules string
	changed         bool
}

func oneOf[T any](c *tinyCluster, choices ...T) T { return choices[c.IntN(len(choices))] }

func (c *tinyCluster) chance(percent int) bool { return c.IntN(100) < percent }

func (c *tinyCluster) create(path, format string, args ...any) {
	c.t.Helper()
	c.created = append(c.created, fmt.Sprintf(format, args...))
	c.send(http.MethodPost, path, c.created[len(c.created)-1])
}

// build leaves the cluster at rest.
func (c *tinyCluster) build(withBarePod, withPending bool) {
	c.create("/api/v1/namespaces", `{metadata: {name: %s}}`, c.name)
	for i := range 2 + c.IntN(3) {
		c.addNode(tinyNode{fmt.Sprint(c.name, "-", i), c.name + "-" + "abac"[i:i+1], oneOf(c, 2, 3, 4, 4, 6), c.IntN(5)}, false)
	}
	if c.hasDevices {
		for name, request := range map[string]string{"one": "count: 1", "two": "count: 2", "large": `selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].large'}}]`} {
			c.create(c.path("resource.k8s.io/v1/resourceclaimtemplates"),
				`{metadata: {name: %s}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, %s}}]}}}}`, name, request)
		}
	}
	if c.chance(30) {
		c.addWorkload(&tinyWorkload{kind: "DaemonSet", name: "agent", milliCPU: oneOf(c, 100, 500), strategy: oneOf(c, "",
			"updateStrategy: {rollingUpdate: {maxUnavailable: 2}},", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},")})
	}
	if withBarePod {
		c.create(c.path("pods"), `{metadata: {name: bare}, spec: {nodeName: %s, containers: [{name: app, image: none, resources: {requests: {cpu: 100m}}}]}}`, c.nodes[0].name)
	}
	names := []string{"web", "api", "db"}[:1+c.IntN(3)]
	for _, name := range names {
		w := c.randomWorkload(name)
		if c.hasPriorities {
			w.replicas, w.rules = w.replicas+2, w.rules+oneOf(c, "", "", "priorityClassName: low,", "priorityClassName: middle,")
		}
		c.addWorkload(w)
		if missing := c.missing(w, c.pods()); missing > 0 && !withPending {
			c.scale(w, w.replicas-missing)
			c.awaitRest()
		}
	}
	c.agePods()
	for _, name := range names {
		if c.chance(50) {
			c.addBudget(name, "app: "+name)
		}
	}
	if c.chance(8) {
		c.addBudget("all", "tier: apps")
	}
	c.addPolicies()
	c.awaitRest()
}

func (c *tinyCluster) addNode(n tinyNode, cordoned bool) {
	c.nodes = append(c.nodes, n)
	c.create("/api/v1/nodes", `{metadata: {name: %[1]s, labels: {cluster: %[2]s, kubernetes.io/hostname: %[1]s, cloud.google.com/gke-nodepool: %[1]s-pool, topology.kubernetes.io/zone: %[3]s}},`+
		` spec: {unschedulable: %[5]t}, status: {allocatable: {cpu: %[4]d, memory: 16Gi, pods: 8}, conditions: [{type: Ready, status: "True"}]}}`, n.name, c.name, n.zone, n.cpu, cordoned)
	if c.hasDevices {
		var devices string
		for i := range n.devices {
			devices += fmt.Sprintf("{name: gpu-%d, attributes: {large: {bool: %t}}},", i, i%2 == 1)
		}
		c.create("/apis/resource.k8s.io/v1/resourceslices",
			`{metadata: {name: %[1]s}, spec: {driver: gpu.example.com, nodeName: %[1]s, pool: {name: %[1]s, generation: 1, resourceSliceCount: 1}, devices: [%[2]s]}}`, n.name, devices)
	}
}

func (c *tinyCluster) randomWorkload(name string) *tinyWorkload {
	w := &tinyWorkload{kind: "Deployment", name: name, replicas: 1 + c.IntN(4), milliCPU: c.randomRequest()}
	w.strategy = oneOf(c, "", "", "strategy: {type: Recreate},", "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},",
		"strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}},", "strategy: {rollingUpdate: {maxSurge: 50%, maxUnavailable: 50%}},")
	if c.chance(25) {
		w.kind, w.strategy = "StatefulSet", oneOf(c, "", "podManagementPolicy: Parallel,")
	}
	const apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: %s}}}]}},"
	if c.chance(35) {
		w.rules = oneOf(c, fmt.Sprintf(apart, name), fmt.Sprintf(apart, "web"),
			"affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}]}},",
			"topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: "+name+"}}}],")
	}
	if c.hasDevices && c.chance(80) {
		w.milliCPU, w.rules = 100, w.rules+"resourceClaims: [{name: gpu, resourceClaimTemplateName: "+oneOf(c, "one", "one", "two", "large")+"}],"
	}
	return w
}

func (c *tinyCluster) randomRequest() int { return oneOf(c, 0, 300, 500, 700, 1000, 1000, 1500, 2000) }

func (c *tinyCluster) manifest(w *tinyWorkload) string {
	replicas, tier, requests := fmt.Sprintf("replicas: %d,", w.replicas), "apps", ""
	if w.kind == "DaemonSet" {
		replicas, tier = "", "nodes"
	}
	if w.milliCPU > 0 {
		requests = fmt.Sprintf("cpu: %dm", w.milliCPU)
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %[2]s}, spec: {%s %s selector: {matchLabels: {app: %[2]s}}, template: {`+
		`metadata: {labels: {app: %[2]s, tier: %[5]s, release: "%d"}}, spec: {nodeSelector: {cluster: %s}, %s containers: [{name: app, image: none, resources: {requests: {%s}}}]}}}}`,
		w.kind, w.name, replicas, w.strategy, tier, w.release, c.name, w.rules, requests)
}

func (c *tinyCluster) pathOf(w *tinyWorkload) string {
	return c.path("apps/v1/" + strings.ToLower(w.kind) + "s")
}

func (c *tinyCluster) addWorkload(w *tinyWorkload) {
	c.workloads = append(c.workloads, w)
	c.create(c.pathOf(w), "%s", c.manifest(w))
	c.awaitRest()
}

func (c *tinyCluster) scale(w *tinyWorkload, replicas int) {
	w.replicas = replicas
	c.send(http.MethodPatch, c.pathOf(w)+"/"+w.name, fmt.Sprintf("{spec: {replicas: %d}}", replicas))
}

// missing counts the replicas of the newest template that have no node, or do not exist.
func (c *tinyCluster) missing(w *tinyWorkload, pods []corev1.Pod) int {
	count := w.replicas
	if w.kind == "DaemonSet" {
		count = len(c.nodes)
	}
	for _, pod := range pods {
		// A StatefulSet ends its surplus pods only once the others run.
		if ordinal, err := strconv.Atoi(pod.Labels[appsv1.PodIndexLabel]); err == nil && ordinal >= w.replicas {
			continue
		}
		if pod.Labels["app"] == w.name && pod.Labels["release"] == fmt.Sprint(w.release) && !isUnbound(pod) {
			count--
		}
	}
	return count
}

// agePods gives each pod a start of its own, by which preemption breaks ties.
func (c *tinyCluster) agePods() {
	if !c.hasPriorities {
		return
	}
	pods := slices.DeleteFunc(c.pods(), isUnbound)
	for i, hours := range c.Perm(len(pods)) {
		started := time.Now().Add(-time.Duration(1+hours) * time.Hour).UTC().Format(time.RFC3339)
		c.send(http.MethodPatch, c.path("pods")+"/"+pods[i].Name+"/status", `{status: {startTime: "`+started+`"}}`)
	}
}

func (c *tinyCluster) addBudget(name, selector string) {
	c.create(c.path("policy/v1/poddisruptionbudgets"), `{metadata: {name: %s}, spec: {%s, selector: {matchLabels: {%s}}}}`, name,
		oneOf(c, "maxUnavailable: 1", "maxUnavailable: 1", "maxUnavailable: 34%", "maxUnavailable: 0", "minAvailable: 1", "minAvailable: 2", "minAvailable: 50%"), selector)
}

// addPolicies comes after the pods, which therefore may be such as would no longer be admitted.
func (c *tinyCluster) addPolicies() {
	if c.chance(20) {
		c.create(c.path("limitranges"), `{metadata: {name: range}, spec: {limits: [{type: Container, %s}]}}`,
			oneOf(c, "defaultRequest: {cpu: 800m}", "default: {cpu: 1}", "max: {cpu: 1500m}", "min: {cpu: 400m}"))
	}
	if c.chance(20) {
		pods, milliCPU := c.pods(), oneOf[int64](c, 0, 500, 1000, 3000)
		for _, pod := range pods {
			milliCPU += pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()
		}
		c.create(c.path("resourcequotas"), `{metadata: {name: quota}, spec: {hard: {%s}}}`,
			oneOf(c, fmt.Sprint("pods: ", len(pods)+c.IntN(3)), fmt.Sprintf("pods: 99, requests.cpu: %dm", milliCPU)))
	}
}
