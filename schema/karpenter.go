package schema

import corev1 "k8s.io/api/core/v1"

var needsNodePools = []Kind{nodePoolKind}

var nodePoolsTable = declare(Table{Name: "node_pools", Doc: "One row per Karpenter NodePool. It joins to nodes.pool by name.", Needs: needsNodePools}, wholeObject,
	func(c *columns[*object]) {
		c.identity("pool")
		c.add("is_ready", Integer, "1 if its Ready condition is True; NULL if it has none", conditionFlag("Ready"))
		c.read("weight", asCount, "spec.weight", "Pools with a higher weight are tried first")
		c.read("node_class", asText, "spec.template.spec.nodeClassRef.name", "Name of the provider's node class")
		c.add("node_count", BigInt, "Nodes that it has", func(o *object) Value {
			return o.at("status", "nodes").or(o.at("status", "resources", "nodes")).bigInt()
		})
		c.read("desired_replicas", asBigInt, "spec.replicas", "Nodes that a static pool should have; NULL for one that follows demand")
		for _, r := range mainResources {
			c.add(r.prefix+"_lim", Double, "Capacity at which it adds no more nodes, in "+r.unit+"; NULL for no limit",
				func(o *object) Value { return o.at("spec", "limits", string(r.name)).amount() })
		}
		for _, r := range mainResources {
			c.add(r.prefix+"_cap", Double, "Capacity of its nodes, which counts against that limit, in "+r.unit,
				func(o *object) Value { return o.provisioned(string(r.name)) })
		}
		c.read("consolidation_policy", asText, "spec.disruption.consolidationPolicy", "Nodes that it may consolidate, such as WhenEmpty or WhenEmptyOrUnderutilized")
		c.read("consolidate_after", asText, "spec.disruption.consolidateAfter", "How long it waits to do so, such as 30s or Never")
		c.read("expire_after", asText, "spec.template.spec.expireAfter|spec.disruption.expireAfter", "Longest life of a node, such as 720h or Never")
		c.read("budgets", asJSON, "spec.disruption.budgets", "How many nodes it may disrupt at once, and when")
		c.read("requirements", asJSON, "spec.template.spec.requirements", "What its nodes may be")
		c.read("node_labels", asMap, "spec.template.metadata.labels", "Labels of its nodes")
		c.read("node_taints", asJSON, "spec.template.spec.taints", "Taints of its nodes")
		c.creationTime()
		c.labels()
	})

// provisioned is 0 for a resource that a NodePool's count leaves out, and NULL before it has been counted.
func (o *object) provisioned(resource string) Value {
	counted := o.at("status", "resources")
	if !counted.present() {
		return null
	}
	return counted.at(resource).amount().or(double(0))
}

var nodePoolResourcesTable = declare(
	Table{
		Name: "node_pool_resources", Doc: "One row per resource, of any name, that a Karpenter NodePool limits or has.",
		Needs: needsNodePools, Parent: &Parent{"node_pools", "pool_uid"},
	},
	func(o *object, yield func(resourcePair)) {
		eachResource(o.at("spec", "limits"), o.at("status", "resources"), yield)
	},
	func(c *columns[resourcePair]) {
		c.uid("pool_uid", "The pool, as in node_pools.uid")
		c.name("pool", "Its name, as in nodes.pool")
		c.add("resource", Text, resourceNameDoc, func(r resourcePair) Value { return text(r.name) })
		c.add("lim", Double, "Capacity at which it adds no more nodes, in cores, bytes or things; NULL for no limit", func(r resourcePair) Value { return r.first })
		c.add("cap", Double, "Capacity of its nodes; NULL until it has been counted", func(r resourcePair) Value { return r.in.provisioned(r.name) })
	})

var nodeClaimsTable = declare(Table{Name: "node_claims", Doc: "One row per Karpenter NodeClaim: a machine that was asked for.", Needs: []Kind{nodeClaimKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("claim")
		c.add("pool", Text, "Its pool, as in node_pools.name", func(o *object) Value { return o.fromProvider(nodePool) })
		c.read("node_name", asText, "status.nodeName", "Its node; NULL until that has joined")
		c.add("instance_type", Text, "Machine type; NULL until it is launched", func(o *object) Value { return o.label(corev1.LabelInstanceTypeStable) })
		c.add("zone", Text, "Zone", (*object).zone)
		c.add("capacity_type", Text, "spot, reserved or on-demand; NULL until it is launched", func(o *object) Value { return o.fromProvider(nodeCapacityType) })
		for _, r := range mainResources {
			c.add(r.prefix+"_alloc", Double, "What pods may have, in "+r.unit, func(o *object) Value { return o.at("status", "allocatable", string(r.name)).amount() })
		}
		c.add("is_launched", Integer, "1 if the provider has made the machine; NULL if that is not reported", conditionFlag("Launched"))
		c.add("is_ready", Integer, "1 if its node has joined and is initialized; NULL if that is not reported", conditionFlag("Ready"))
		c.add("is_drifted", Integer, "1 if it no longer matches its pool, and is to be replaced", func(o *object) Value { return flag(o.conditionHolds("Drifted")) })
		c.add("reason", Text, "Why it is not launched, registered or initialized yet", func(o *object) Value {
			for _, step := range []string{"Launched", "Registered", "Initialized"} {
				if !o.conditionHolds(step) {
					return o.condition(step).at("reason").text()
				}
			}
			return null
		})
		c.creationTime()
		c.read("deletion_ts", asTime, "metadata.deletionTimestamp", "When its removal began; NULL unless it is being deleted")
		c.labels()
	})

func conditionFlag(name string) func(*object) Value {
	return func(o *object) Value {
		if !o.condition(name).present() {
			return null
		}
		return flag(o.conditionHolds(name))
	}
}
