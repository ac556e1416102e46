package schema

var needsComputeClasses = []Kind{computeClassKind}

var computeClassesTable = declare(Table{Name: "compute_classes", Doc: "One row per GKE ComputeClass. It joins to nodes.compute_class by name.", Needs: needsComputeClasses},
	wholeObject,
	func(c *columns[*object]) {
		c.identity("class")
		c.read("description", asText, "spec.description", "What it is for")
		c.add("priority_count", Integer, "Priorities that it lists", func(o *object) Value { return integer(int64(o.at("spec", "priorities").length())) })
		c.read("when_unsatisfiable", asText, "spec.whenUnsatisfiable", "What the autoscaler does when no priority can be had")
		c.read("is_autopilot", asFlag, "spec.autopilot.enabled", "1 if Autopilot manages its nodes")
		c.read("auto_creates_pools", asFlag, "spec.nodePoolAutoCreation.enabled", "1 if node pools are created for it as needed")
		c.read("optimizes_rule_priority", asFlag, "spec.activeMigration.optimizeRulePriority", "1 if pods move back to a better priority when it can be had")
		c.read("ensures_daemonset_pods", asFlag, "spec.activeMigration.ensureAllDaemonSetPodsRunning", "1 if pods move so that every DaemonSet pod can run")
		c.read("consolidation_delay_minutes", asInteger, "spec.autoscalingPolicy.consolidationDelayMinutes", "Minutes before an underused node is removed")
		c.read("consolidation_threshold", asInteger, "spec.autoscalingPolicy.consolidationThreshold", "Percentage of CPU and memory below which a node is underused")
		c.read("gpu_consolidation_threshold", asInteger, "spec.autoscalingPolicy.gpuConsolidationThreshold", "The same for GPUs")
		c.read("image_type", asText, "spec.nodePoolConfig.imageType", "Image of the nodes that it creates")
		c.read("service_account", asText, "spec.nodePoolConfig.serviceAccount", "Their cloud service account")
		c.read("workload_type", asText, "spec.nodePoolConfig.workloadType", "Their workload type")
		c.read("confidential_node_type", asText, "spec.nodePoolConfig.confidentialNodeType", "Their confidential computing technology")
		c.read("node_labels", asMap, "spec.nodePoolConfig.nodeLabels", "Their labels")
		c.read("node_taints", asJSON, "spec.nodePoolConfig.taints", "Their taints")
		c.read("pool_group", asText, "spec.nodePoolGroup.name", "Group of their pools")
		c.creationTime()
		c.labels()
	})

type priority struct {
	field
	index    int
	defaults field
}

// inherited reads a rule that priorityDefaults can fill.
func (p priority) inherited(keys ...string) field { return p.at(keys...).or(p.defaults.at(keys...)) }

func eachPriority(class *object, yield func(priority)) {
	index := 0
	for rules := range class.at("spec", "priorities").items() {
		p := priority{field: rules, index: index}
		onlyPools := rules.at("nodepools").present()
		rules.eachEntry(func(key string, _ field) { onlyPools = onlyPools && key == "nodepools" })
		if !onlyPools {
			p.defaults = class.at("spec", "priorityDefaults")
		}
		yield(p)
		index++
	}
}

var computeClassPrioritiesTable = declare(
	Table{
		Name: "compute_class_priorities", Doc: "One row per priority of a ComputeClass, with priorityDefaults applied.",
		Needs: needsComputeClasses, Parent: &Parent{"compute_classes", "class_uid"},
	},
	eachPriority,
	func(c *columns[priority]) {
		c.uid("class_uid", "The class, as in compute_classes.uid")
		c.name("class_name", "Its name, as in nodes.compute_class")
		c.add("priority_index", Integer, "Place in its list, from 0, as in nodes.compute_class_priority", func(p priority) Value { return integer(int64(p.index)) })
		c.read("machine_family", asText, "machineFamily", "Machine family, such as n2")
		c.read("machine_type", asText, "machineType", "Machine type, such as g2-standard-24")
		c.read("min_cores", asInteger, "minCores", "Fewest cores of a node")
		c.read("min_memory_gb", asInteger, "minMemoryGb", "Least memory of a node, in GB")
		c.read("is_spot", asFlag, "spot", "1 if it asks for spot machines")
		c.read("gpu_type", asText, "gpu.type", "Type of GPU")
		c.read("gpu_count", asInteger, "gpu.count", "GPUs of a node")
		c.read("tpu_type", asText, "tpu.type", "Type of TPU")
		c.read("tpu_count", asInteger, "tpu.count", "TPU chips of a node")
		c.read("tpu_topology", asText, "tpu.topology", "Topology of the TPU slice")
		c.add("zones", TextList, "Zones to use; NULL for any", func(p priority) Value { return p.inherited("location", "zones").textList() })
		c.read("nodepools", asList, "nodepools", "Existing pools to use")
		c.read("pod_family", asText, "podFamily", "Autopilot pod family")
		c.read("max_pods_per_node", asInteger, "maxPodsPerNode", "Most pods of a node")
		c.read("gpu_driver_version", asText, "gpu.driverVersion", "Version of the GPU driver")
		c.read("is_flex_start", asFlag, "flexStart.enabled", "1 if it uses flex-start provisioning")
		c.read("recycling_lead_seconds", asBigInt, "flexStart.nodeRecycling.leadTimeSeconds", "How long before a flex-start node ends its successor is made")
		c.read("max_run_seconds", asBigInt, "maxRunDurationSeconds", "Longest life of a node")
		c.read("capacity_wait_seconds", asBigInt, "capacityCheckWaitTimeSeconds", "How long to wait for this priority before the next")
		c.read("placement_policy", asText, "placement.policyName", "Placement policy")
		c.read("reservation_affinity", asText, "reservations.affinity", "Specific, AnyBestEffort or None")
		c.read("reservations", asJSON, "reservations.specific", "Reservations to draw on")
		c.read("boot_disk_type", asText, "storage.bootDiskType", "Type of the boot disk")
		c.read("boot_disk_gb", asInteger, "storage.bootDiskSize", "Its size, in GB")
		c.read("boot_disk_kms_key", asText, "storage.bootDiskKMSKey", "Name of the key that encrypts it")
		c.read("local_ssd_count", asInteger, "storage.localSSDCount", "Local SSDs of a node")
		c.read("secondary_boot_disks", asJSON, "storage.secondaryBootDisks", "Secondary boot disks")
		c.add("node_system_config", JSON, "Settings of the kubelet and the kernel", func(p priority) Value { return p.inherited("nodeSystemConfig").raw() })
	})
