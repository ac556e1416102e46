package schema

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	needsNodes = []Kind{nodeKind}
	underNode  = &Parent{"nodes", "node_uid"}
)

var nodesTable = declare(Table{Name: "nodes", Doc: "One row per node.", Needs: needsNodes}, wholeObject,
	func(c *columns[*object]) {
		fromLabel := func(name, doc string, keys ...string) {
			c.add(name, Text, doc, func(o *object) Value { return o.label(keys...) })
		}
		c.identity("node")
		for _, r := range mainResources {
			c.add(r.prefix+"_alloc", Double, "What pods may have, in "+r.unit+"; NULL if the node reports none",
				func(o *object) Value { return o.allocatable().at(string(r.name)).amount() })
		}
		for _, r := range mainResources {
			c.add(r.prefix+"_cap", Double, "What the machine has, in "+r.unit+"; NULL if the node reports none",
				func(o *object) Value { return o.capacity().at(string(r.name)).amount() })
		}
		c.add("pods_alloc", BigInt, "How many pods it can run", func(o *object) Value {
			if slots, ok := o.allocatable().at("pods").quantity(); ok {
				return bigInt(slots.Value())
			}
			return null
		})
		fromLabel("instance_type", "Machine type", corev1.LabelInstanceTypeStable, corev1.LabelInstanceType)
		fromLabel("zone", "Zone", corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone)
		fromLabel("region", "Region", corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion)
		fromLabel("pool", "Node pool or group, on GKE, EKS, AKS, Karpenter, eksctl, kOps or DigitalOcean",
			"cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup", "karpenter.sh/nodepool", "karpenter.sh/provisioner-name",
			"kubernetes.azure.com/agentpool", "agentpool", "alpha.eksctl.io/nodegroup-name", "kops.k8s.io/instancegroup", "doks.digitalocean.com/node-pool")
		c.add("is_spot", Integer, "1 if its labels mark it as spot or preemptible", isSpot)
		fromLabel("gpu_type", "Type of its GPU or other accelerator, such as nvidia-l4",
			"cloud.google.com/gke-accelerator", "cloud.google.com/gke-tpu-accelerator", "k8s.amazonaws.com/accelerator",
			"karpenter.k8s.aws/instance-gpu-name", "nvidia.com/gpu.product", "kubernetes.azure.com/accelerator", "accelerator")
		fromLabel("compute_class", "GKE ComputeClass, as in compute_classes.name", "cloud.google.com/compute-class")
		c.add("compute_class_priority", Integer, "Priority of that class that it matches, as in compute_class_priorities.priority_index; NULL if none",
			func(o *object) Value {
				// The annotation also takes words, such as ccc_no_rule_matching.
				if index, err := strconv.ParseInt(o.annotation("ccc_priority_index").string(), 10, 32); err == nil {
					return integer(index)
				}
				return null
			})
		c.add("is_ready", Integer, "1 if its Ready condition is True", func(o *object) Value { return flag(o.conditionHolds("Ready")) })
		c.read("is_cordoned", asFlag, "spec.unschedulable", "1 if it is cordoned")
		c.read("kubelet_version", asText, "status.nodeInfo.kubeletVersion", "Version of its kubelet")
		c.created("joined_ts", "When it joined the cluster")
		c.labels()
	})

var spotLabels = [][2]string{
	{"cloud.google.com/gke-spot", "true"},
	{"cloud.google.com/gke-preemptible", "true"},
	{"eks.amazonaws.com/capacityType", "spot"},
	{"karpenter.sh/capacity-type", "spot"},
	{"kubernetes.azure.com/priority", "spot"},
	{"kubernetes.azure.com/scalesetpriority", "spot"},
}

func isSpot(node *object) Value {
	for _, mark := range spotLabels {
		if strings.EqualFold(node.label(mark[0]).Text, mark[1]) {
			return flag(true)
		}
	}
	return flag(false)
}

var nodeLabelsTable = labelsTable("node", nodeKind)

var nodeTaintsTable = declare(Table{Name: "node_taints", Doc: "One row per taint of a node.", Needs: needsNodes, Parent: underNode},
	func(o *object, yield func(field)) {
		for taint := range o.taints().items() {
			yield(taint)
		}
	},
	func(c *columns[field]) {
		c.uid("node_uid", "The node, as in nodes.uid")
		c.read("key", asText, "key", "Key of the taint")
		c.read("value", asText, "value", "Its value; NULL if it has none")
		c.read("effect", asText, "effect", "NoSchedule, PreferNoSchedule or NoExecute")
	})

// resourcePair is one resource's amounts in two lists.
type resourcePair struct {
	field
	name          string
	first, second Value
}

func eachResource(first, second field, yield func(resourcePair)) {
	a, b := first.resourceList(), second.resourceList()
	for _, name := range resourceNames(a, b) {
		yield(resourcePair{first.in.field, string(name), amountOf(a, name), amountOf(b, name)})
	}
}

var nodeResourcesTable = declare(Table{Name: "node_resources", Doc: "One row per resource that a node offers, of any name.", Needs: needsNodes, Parent: underNode},
	func(o *object, yield func(resourcePair)) { eachResource(o.capacity(), o.allocatable(), yield) },
	func(c *columns[resourcePair]) {
		c.uid("node_uid", "The node, as in nodes.uid")
		c.add("resource", Text, resourceNameDoc, func(r resourcePair) Value { return text(r.name) })
		c.add("cap", Double, "What the machine has, in cores, bytes or devices", func(r resourcePair) Value { return r.first })
		c.add("alloc", Double, "What pods may have", func(r resourcePair) Value { return r.second })
	})

var nodeConditionsTable = declare(Table{Name: "node_conditions", Doc: "One row per condition of a node.", Needs: needsNodes, Parent: underNode},
	itemsAt("status", "conditions"),
	func(c *columns[field]) {
		c.uid("node_uid", "The node, as in nodes.uid")
		c.read("type", asText, "type|kind", "Ready, MemoryPressure, DiskPressure and so on")
		c.read("status", asText, "status", "True, False or Unknown")
		c.read("reason", asText, "reason", "Why, in a word")
		c.read("message", asText, "message", "Why, in a sentence")
		c.read("transition_ts", asTime, "lastTransitionTime", "When the status last changed")
		c.read("heartbeat_ts", asTime, "lastHeartbeatTime", "When it was last reported")
	})
