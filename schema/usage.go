package schema

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// usage is a reading from the metrics API.
type usage struct {
	field
	used      corev1.ResourceList
	container field
}

// subjectUID stands for a uid that the finishing pass looks up: metrics name
// their pod or node, but do not carry its uid.
func subjectUID(usage) Value { return null }

var podUsageTable = declare(Table{Name: "pod_usage", Doc: "One row per pod that the metrics API had a reading for.", Needs: []Kind{podMetricsKind}},
	func(o *object, yield func(usage)) {
		sum := corev1.ResourceList{}
		for container := range o.at("containers").items() {
			addTo(sum, container.at("usage").resourceList())
		}
		yield(usage{field: o.field, used: sum})
	},
	func(c *columns[usage]) {
		measuredPodColumns(c)
		usageColumns(c)
	})

var containerUsageTable = declare(
	Table{Name: "container_usage", Doc: "One row per container that the metrics API had a reading for.", Needs: []Kind{podMetricsKind}, lenient: true},
	func(o *object, yield func(usage)) {
		for container := range o.at("containers").items() {
			yield(usage{o.field, container.at("usage").resourceList(), container})
		}
	},
	func(c *columns[usage]) {
		measuredPodColumns(c)
		c.add("name", Text, "Name of the container; it joins to containers by pod_uid and name", func(u usage) Value { return u.container.at("name").text() })
		usageColumns(c)
	})

func measuredPodColumns(c *columns[usage]) {
	c.add("pod_uid", Text, "The pod, as in pods.uid; NULL if the snapshot does not have it", subjectUID)
	c.namespace()
	c.name("pod_name", "Name of the pod")
}

var nodeUsageTable = declare(Table{Name: "node_usage", Doc: "One row per node that the metrics API had a reading for.", Needs: []Kind{nodeMetricsKind}},
	func(o *object, yield func(usage)) { yield(usage{field: o.field, used: o.at("usage").resourceList()}) },
	func(c *columns[usage]) {
		c.add("node_uid", Text, "The node, as in nodes.uid; NULL if the snapshot does not have it", subjectUID)
		c.name("node_name", "Name of the node")
		usageColumns(c)
	})

func usageColumns(c *columns[usage]) {
	c.add("cpu_used", Double, "Cores in use, averaged over the window", func(u usage) Value { return amountOf(u.used, corev1.ResourceCPU) })
	c.add("mem_used", Double, "Working set, in bytes", func(u usage) Value { return amountOf(u.used, corev1.ResourceMemory) })
	c.read("measured_ts", asTime, "timestamp", "When the window ended")
	c.add("window_seconds", Double, "Length of the window", func(u usage) Value {
		if window, err := time.ParseDuration(u.at("window").string()); err == nil {
			return double(window.Seconds())
		}
		return null
	})
}
