package cluster_test

import (
	"fmt"
	"math/rand/v2"

	"kubesnap/internal/testenv/minicluster"
)

// world writes a random cluster into a real API server.
type world struct {
	*rand.Rand
	*lab
	// id is in every name that outlives the round.
	id         string
	nodes      []string
	namespaces []string
	claims     map[string][]string
}

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

func (w *world) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

// maybe returns text some of the time.
func (w *world) maybe(percent int, text string) string {
	if w.chance(percent) {
		return text
	}
	return ""
}

func (w *world) several(most int, one func() string) string {
	var members []string
	for range 1 + w.IntN(most) {
		members = append(members, one())
	}
	return minicluster.Flow(members...)
}

const zoneKey = "topology.kubernetes.io/zone"

func (w *world) zone() string { return w.pick("a", "b", "c") }

func (w *world) topology() string {
	return w.pick(zoneKey, zoneKey, "kubernetes.io/hostname", "kubernetes.io/hostname", "rack")
}

func (w *world) build() {
	w.claims = map[string][]string{}
	for i := range 3 {
		name := fmt.Sprintf("%s-ns%d", w.id, i)
		w.namespaces = append(w.namespaces, name)
		w.create("/api/v1/namespaces", `{metadata: {name: %s, labels: {tier: %s}}}`, name, w.pick("gold", "tin"))
	}
	for i := range 6 + w.IntN(8) {
		w.addNode(fmt.Sprintf("%s-node%d", w.id, i))
	}
	w.addStorage()
	for i := range 3 * len(w.nodes) {
		namespace, name := w.pick(w.namespaces...), fmt.Sprint("bound-", i)
		w.addPod(namespace, name, "nodeName: "+w.pick(w.nodes...), 1)
		switch path := "/api/v1/namespaces/" + namespace + "/pods/" + name; {
		case w.chance(10):
			w.do("DELETE", path, "") // Without a kubelet it stays, terminating.
		case w.chance(5):
			w.do("PATCH", path+"/status", `{"status": {"phase": "Succeeded"}}`)
		}
	}
}

func (w *world) addNode(name string) {
	w.nodes = append(w.nodes, name)
	w.create("/api/v1/nodes", `{metadata: {name: %s, labels: {%s}}, spec: {%s}, status: {allocatable: {%s}}}`, name,
		minicluster.Flow("kubernetes.io/hostname: "+name, w.maybe(90, zoneKey+": "+w.zone()), w.maybe(70, "rack: "+w.pick("r1", "r2", "r3", "r4")), "disk: "+w.pick("ssd", "hdd")),
		minicluster.Flow(w.maybe(10, "unschedulable: true"), w.maybe(20, "taints: [{key: team, value: "+w.pick("red", "blue")+", effect: "+w.pick("NoSchedule", "NoExecute", "PreferNoSchedule")+"}]")),
		minicluster.Flow("cpu: "+w.pick("2", "3900m", "8"), "memory: "+w.pick("4Gi", "16Gi", "7500M"), "pods: "+w.pick("4", "110", "110", "110"),
			"ephemeral-storage: 10Gi", w.maybe(30, "example.com/fpga: 2")))
	if w.chance(60) {
		w.create("/apis/storage.k8s.io/v1/csinodes", `{metadata: {name: %s}, spec: {drivers: [{name: disk.example.com, nodeID: id, allocatable: {count: %d}}]}}`, name, 1+w.IntN(2))
	}
}

func (w *world) addStorage() {
	for _, class := range []string{
		`local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer`,
		`late}, provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer`,
		`zonal}, provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer, allowedTopologies: [{matchLabelExpressions: [{key: ` + zoneKey + `, values: [a]}]}]`,
		`now}, provisioner: disk.example.com, volumeBindingMode: Immediate`,
	} {
		w.create("/apis/storage.k8s.io/v1/storageclasses", `{metadata: {name: %s-%s}`, w.id, class)
	}
	for i := range 8 {
		name := fmt.Sprintf("%s-free%d", w.id, i)
		w.addVolume(name, minicluster.Flow("storageClassName: "+w.id+"-local", w.maybe(15, "volumeMode: Block"), w.maybe(10, "claimRef: {namespace: "+w.namespaces[0]+", name: claim1}")))
		w.do("PATCH", "/api/v1/persistentvolumes/"+name+"/status", `{"status": {"phase": "`+w.pick("Available", "Available", "Available", "Released")+`"}}`)
	}
	for _, namespace := range w.namespaces {
		for i := range 14 {
			name, annotations, spec := fmt.Sprint("claim", i), "", ""
			if i < 6 {
				spec = minicluster.Flow("storageClassName: "+w.id+"-"+w.pick("local", "local", "local", "late", "zonal", "zonal", "now"), w.maybe(15, "selector: {matchLabels: {fast: 'yes'}}"))
				annotations = w.maybe(15, "volume.kubernetes.io/selected-node: "+w.pick(w.nodes...))
			} else {
				volume := namespace + "-" + name
				spec, annotations = "volumeName: "+volume, "pv.kubernetes.io/bind-completed: 'yes'"
				if w.chance(95) {
					w.addVolume(volume, "claimRef: {namespace: "+namespace+", name: "+name+"}")
				}
			}
			w.claims[namespace] = append(w.claims[namespace], name)
			w.create("/api/v1/namespaces/"+namespace+"/persistentvolumeclaims",
				`{metadata: {name: %s, annotations: {%s}}, spec: {%s, accessModes: [%s], resources: {requests: {storage: %s}}}}`,
				name, annotations, spec, w.pick("ReadWriteOnce", "ReadWriteOnce", "ReadWriteOnce", "ReadWriteOncePod"), w.pick("1Gi", "5Gi", "20Gi"))
		}
	}
}

func (w *world) addVolume(name, spec string) {
	term := w.pick(zoneKey+", values: ["+w.zone()+"]", "kubernetes.io/hostname, values: ["+w.pick(w.nodes...)+"]")
	w.create("/api/v1/persistentvolumes",
		`{metadata: {name: %[1]s, labels: {%[2]s}}, spec: {%[3]s, accessModes: [ReadWriteOnce], capacity: {storage: %[4]s}, csi: {driver: disk.example.com, volumeHandle: %[1]s}}}`,
		name, minicluster.Flow(w.maybe(50, "fast: 'yes'"), w.maybe(25, w.pick(zoneKey, "failure-domain.beta.kubernetes.io/zone")+": "+w.pick("a", "b__c"))),
		minicluster.Flow(spec, w.maybe(60, "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{operator: In, key: "+term+"}]}]}}")), w.pick("2Gi", "10Gi", "50Gi"))
}

func (w *world) app() string { return w.pick("web", "db", "cache", "queue") }

func (w *world) selector() string {
	return w.pick(
		"labelSelector: {matchLabels: {app: "+w.app()+"}}", "labelSelector: {matchLabels: {app: "+w.app()+"}}",
		"labelSelector: {matchLabels: {app: "+w.app()+"}}, matchLabelKeys: [release]",
		"labelSelector: {matchExpressions: [{key: app, operator: "+w.pick("In", "NotIn")+", values: ["+w.app()+", "+w.app()+"]}]}",
		"labelSelector: {matchExpressions: [{key: release, operator: "+w.pick("Exists", "DoesNotExist")+"}]}",
		w.pick("labelSelector: {}", "", "labelSelector: {matchLabels: {app: solo}}"))
}

func (w *world) podTerms() string {
	return "{requiredDuringSchedulingIgnoredDuringExecution: [" + w.several(2, func() string {
		return "{" + minicluster.Flow(w.selector(), "topologyKey: "+w.topology(), w.maybe(20, "namespaces: ["+w.pick(w.namespaces...)+"]"),
			w.maybe(20, "namespaceSelector: "+w.pick("{}", "{matchLabels: {tier: gold}}"))) + "}"
	}) + "]}"
}

func (w *world) nodeTerms() string {
	return "{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + w.several(2, func() string {
		return w.pick("{matchExpressions: [{key: "+zoneKey+", operator: "+w.pick("In", "NotIn")+", values: ["+w.zone()+", "+w.zone()+"]}]}",
			"{matchExpressions: [{key: rack, operator: Exists}]}", "{matchFields: [{key: metadata.name, operator: In, values: ["+w.pick(w.nodes...)+"]}]}")
	}) + "]}}"
}

func (w *world) spreads() string {
	var constraints []string
	for _, key := range []string{zoneKey, "kubernetes.io/hostname", "rack"} {
		constraints = append(constraints, w.maybe(50, "{"+minicluster.Flow(w.selector(), "topologyKey: "+key, "maxSkew: "+w.pick("1", "1", "2"),
			w.pick("whenUnsatisfiable: DoNotSchedule", "whenUnsatisfiable: DoNotSchedule", "whenUnsatisfiable: DoNotSchedule, minDomains: 4", "whenUnsatisfiable: ScheduleAnyway"),
			w.maybe(30, "nodeAffinityPolicy: Ignore"), w.maybe(30, "nodeTaintsPolicy: Honor"))+"}"))
	}
	return "topologySpreadConstraints: [" + minicluster.Flow(constraints...) + "]"
}

func (w *world) container(name string, portPercent int, more string) string {
	return "{" + minicluster.Flow("name: "+name, "image: none", more,
		w.maybe(portPercent, "ports: [{"+minicluster.Flow("containerPort: 80, hostPort: "+w.pick("80", "443"), w.maybe(30, "protocol: UDP"), w.maybe(40, "hostIP: "+w.pick("127.0.0.1", "127.0.0.2")))+"}]"),
		"resources: {requests: {"+minicluster.Flow(w.maybe(80, "cpu: "+w.pick("100m", "250m", "0.5", "1500m")), w.maybe(80, "memory: "+w.pick("128Mi", "1G", "2Gi")),
			w.maybe(5, "ephemeral-storage: 6Gi"))+"}, limits: {"+w.maybe(5, "example.com/fpga: 1")+"}}") + "}"
}

// addPod makes a pod whose rules are rarer, for a bound pod, than those of a pending one.
func (w *world) addPod(namespace, name, placement string, often int) {
	volumes := 0
	main := w.container("main", 20, "")
	init := w.maybe(20, "initContainers: ["+w.container("init", 30, w.maybe(60, "restartPolicy: Always"))+"]")
	w.create("/api/v1/namespaces/"+namespace+"/pods", `{metadata: {name: %s, labels: {%s}}, spec: {%s}}`, name,
		minicluster.Flow("app: "+w.pick(w.app(), w.app(), w.app(), w.pick("solo", "other")), w.maybe(60, "release: "+w.pick("v1", "v2"))),
		minicluster.Flow(placement, "containers: ["+main+"]", init, w.maybe(30, "priorityClassName: high"),
			w.maybe(15, "nodeSelector: {disk: ssd}"), w.maybe(15*often, w.spreads()),
			w.maybe(40, "tolerations: ["+w.pick("{operator: Exists}", "{key: team, value: red}", "{key: team, operator: Exists, effect: NoSchedule}")+"]"),
			"affinity: {"+minicluster.Flow(w.maybe(15, "nodeAffinity: "+w.nodeTerms()), w.maybe(7*often, "podAffinity: "+w.podTerms()), w.maybe(8*often, "podAntiAffinity: "+w.podTerms()))+"}",
			w.maybe(35, "volumes: ["+w.several(2, func() string {
				volumes++
				source := "persistentVolumeClaim: {claimName: " + w.pick(append(w.claims[namespace], "absent")...) + "}"
				if w.chance(20) {
					source = "iscsi: {targetPortal: '127.0.0.1:1', iqn: 'iqn.2001-04.com.example:disk', lun: 0, readOnly: " + w.pick("true", "false") + "}"
				}
				return fmt.Sprintf("{name: v%d, %s}", volumes, source)
			})+"]")))
}
