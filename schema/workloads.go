package schema

var workloadsTable = declare(
	Table{
		Name: "workloads", Doc: "One row per Deployment, StatefulSet or DaemonSet. It joins to pods by namespace, workload_kind and workload_name.",
		Needs: []Kind{deploymentKind, statefulSetKind, daemonSetKind}, Union: true,
	},
	templateAt("spec", "template"),
	func(c *columns[*templated]) {
		c.add("kind", Text, "Deployment, StatefulSet or DaemonSet", func(w *templated) Value { return text(w.Kind.Name) })
		c.name("name", "Name of the workload")
		c.namespace()
		c.uid("uid", "Unique id of the workload")
		c.add("revision", Text, "Revision of its template: a number, or for a StatefulSet a name", func(w *templated) Value {
			return w.annotation("deployment.kubernetes.io/revision").text().or(
				w.annotation("deprecated.daemonset.template.generation").text(), w.at("status", "updateRevision").text())
		})
		c.add("desired_replicas", Integer, "Replicas that it should have", func(w *templated) Value {
			if w.Kind == daemonSetKind {
				return w.at("status", "desiredNumberScheduled").integer()
			}
			return w.at("spec", "replicas").integer().or(integer(1))
		})
		replicas := func(name, doc, ofDaemonSet, ofOthers string) {
			c.add(name, Integer, doc, func(w *templated) Value { return w.at("status", ofDaemonSet).or(w.at("status", ofOthers)).count() })
		}
		replicas("ready_replicas", "Replicas that are ready", "numberReady", "readyReplicas")
		replicas("updated_replicas", "Replicas that run the newest template", "updatedNumberScheduled", "updatedReplicas")
		c.effectiveAmounts("one replica", templateDemand)
		c.add("images", TextList, "Images of its regular containers", func(w *templated) Value {
			images := Value{Type: TextList}
			for container := range w.template.at("spec", "containers").items() {
				images.List = append(images.List, container.at("image").string())
			}
			return images
		})
		c.creationTime()
		c.labels()
	})

var autoscalersTable = declare(Table{Name: "autoscalers", Doc: "One row per HorizontalPodAutoscaler.", Needs: []Kind{autoscalerKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("autoscaler")
		c.namespace()
		c.read("workload_kind", asText, "spec.scaleTargetRef.kind|spec.scaleRef.kind", "Kind of the workload that it scales")
		c.read("workload_name", asText, "spec.scaleTargetRef.name|spec.scaleRef.name", "Name of that workload")
		c.add("min_replicas", Integer, "Fewest replicas allowed", func(o *object) Value { return o.at("spec", "minReplicas").integer().or(integer(1)) })
		c.read("max_replicas", asInteger, "spec.maxReplicas", "Most replicas allowed")
		c.read("current_replicas", asCount, "status.currentReplicas", "Replicas when it last looked")
		c.read("desired_replicas", asCount, "status.desiredReplicas", "Replicas that it last asked for")
		c.add("cpu_target_percent", Integer, "CPU use that it aims at, as a percentage of requests", func(o *object) Value {
			return cpuUtilization(o.at("spec", "metrics"), "target", "targetAverageUtilization").or(o.at("spec", "targetCPUUtilizationPercentage").integer())
		})
		c.add("cpu_current_percent", Integer, "CPU use that it last saw, as a percentage of requests", func(o *object) Value {
			return cpuUtilization(o.at("status", "currentMetrics"), "current", "currentAverageUtilization").or(o.at("status", "currentCPUUtilizationPercentage").integer())
		})
		c.read("last_scale_ts", asTime, "status.lastScaleTime", "When it last changed the replicas")
		c.creationTime()
		c.labels()
	})

// cpuUtilization reads autoscaling/v2, or the flat field of v2beta1.
func cpuUtilization(metrics field, side, flat string) Value {
	for metric := range metrics.items() {
		if resource := metric.at("resource"); resource.at("name").equals("cpu") {
			return resource.at(side, "averageUtilization").or(resource.at(flat)).integer()
		}
	}
	return null
}

var disruptionBudgetsTable = declare(Table{Name: "disruption_budgets", Doc: "One row per PodDisruptionBudget.", Needs: []Kind{disruptionBudgetKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("budget")
		c.namespace()
		c.read("min_available", asText, "spec.minAvailable", "Pods that must stay up: a number or a percentage")
		c.read("max_unavailable", asText, "spec.maxUnavailable", "Pods that may be down: a number or a percentage")
		c.read("expected_pods", asInteger, "status.expectedPods", "Pods that it covers")
		c.read("current_healthy", asInteger, "status.currentHealthy", "Those that are healthy")
		c.read("desired_healthy", asInteger, "status.desiredHealthy", "Those that must be healthy")
		c.read("disruptions_allowed", asInteger, "status.disruptionsAllowed", "Pods that may be evicted now; 0 blocks a drain")
		c.read("selector", asJSON, "spec.selector", "Label selector of its pods")
		c.creationTime()
		c.labels()
	})
