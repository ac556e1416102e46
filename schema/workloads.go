package schema

var workloadsTable = declare(
	Table{
		Name: "workloads", Doc: "One row per Deployment, StatefulSet, DaemonSet or, where they were collected, Argo Rollout. It joins to pods by namespace, workload_kind and workload_name. " +
			"A Rollout with a workloadRef has NULL resources and images: they are in the row of rollouts.template_from.",
		Needs: []Kind{deploymentKind, statefulSetKind, daemonSetKind}, Union: true, AlsoFrom: []Kind{rolloutKind},
		Corrections: [][]string{{}}, // Rollouts gave it more rows, and changed no value.
	},
	templateAt("spec", "template"),
	func(c *columns[*templated]) {
		c.add("kind", Text, "Deployment, StatefulSet, DaemonSet or Rollout", func(w *templated) Value { return text(w.Kind.Name) })
		c.name("name", "Name of the workload")
		c.namespace()
		c.uid("uid", "Unique id of the workload")
		c.add("revision", Text, "Revision of its template: a number, or for a StatefulSet a name", func(w *templated) Value {
			return w.annotation("deployment.kubernetes.io/revision").text().or(
				w.annotation("rollout.argoproj.io/revision").text(), w.annotation("deprecated.daemonset.template.generation").text(), w.at("status", "updateRevision").text())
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
			if w.Kind == rolloutKind && !w.template.present() {
				return null
			}
			images := Value{Type: TextList}
			for container := range w.template.at("spec", "containers").items() {
				images.List = append(images.List, container.at("image").string())
			}
			return images
		})
		c.creationTime()
		c.labels()
	})

var rolloutsTable = declare(Table{Name: "rollouts", Doc: "One row per Argo Rollout. It joins to workloads by uid.", Needs: []Kind{rolloutKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("rollout")
		c.namespace()
		c.read("phase", asText, "status.phase", "Healthy, Progressing, Paused or Degraded")
		c.add("strategy", Text, "canary or blueGreen", func(o *object) Value {
			for _, name := range []string{"canary", "blueGreen"} {
				if o.at("spec", "strategy", name).present() {
					return text(name)
				}
			}
			return null
		})
		c.read("current_replicas", asCount, "status.replicas", "Pods that it has, of all revisions")
		c.read("template_from", asText, "spec.workloadRef.name", "Workload whose template it borrows, if any; its own resources in workloads are then NULL")
	})

var replicationControllersTable = declare(
	Table{Name: "replication_controllers", Doc: "One row per ReplicationController.", Needs: []Kind{replicationControllerKind}},
	templateAt("spec", "template"),
	func(c *columns[*templated]) {
		c.identity("controller")
		c.namespace()
		c.add("deployment_config", Text, "OpenShift DeploymentConfig that it is a revision of, if any", func(w *templated) Value { return optionalText(w.deploymentConfig().name) })
		c.add("desired_replicas", Integer, "Replicas that it should have", func(w *templated) Value { return w.at("spec", "replicas").integer().or(integer(1)) })
		c.read("ready_replicas", asCount, "status.readyReplicas", "Replicas that are ready")
		c.effectiveAmounts("one replica", templateDemand)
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

var needsVerticalAutoscalers = []Kind{verticalAutoscalerKind}

var verticalAutoscalersTable = declare(Table{Name: "vertical_autoscalers", Doc: "One row per VerticalPodAutoscaler.", Needs: needsVerticalAutoscalers}, wholeObject,
	func(c *columns[*object]) {
		c.identity("autoscaler")
		c.namespace()
		c.read("workload_kind", asText, "spec.targetRef.kind", "Kind of the workload that it sizes")
		c.read("workload_name", asText, "spec.targetRef.name", "Name of that workload")
		c.read("update_mode", asText, "spec.updatePolicy.updateMode", "How it applies its recommendations, such as Off, Initial or Recreate; NULL for the default, which evicts pods")
		c.creationTime()
		c.labels()
	})

var verticalRecommendationsTable = declare(
	Table{
		Name: "vertical_recommendations", Doc: "One row per container that a VerticalPodAutoscaler recommends requests for.",
		Needs: needsVerticalAutoscalers, Parent: &Parent{"vertical_autoscalers", "autoscaler_uid"},
	},
	itemsAt("status", "recommendation", "containerRecommendations"),
	func(c *columns[field]) {
		c.uid("autoscaler_uid", "The autoscaler, as in vertical_autoscalers.uid")
		c.read("container_name", asText, "containerName", "Name of the container")
		c.read("cpu_target", asQuantity, "target.cpu", "Recommended request, in cores")
		c.read("mem_target", asQuantity, "target.memory", "Recommended request, in bytes")
		c.read("cpu_lower", asQuantity, "lowerBound.cpu", "Least request that it thinks enough, in cores")
		c.read("mem_lower", asQuantity, "lowerBound.memory", "Least request that it thinks enough, in bytes")
		c.read("cpu_upper", asQuantity, "upperBound.cpu", "Request above which it sees waste, in cores")
		c.read("mem_upper", asQuantity, "upperBound.memory", "Request above which it sees waste, in bytes")
	})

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

// disruptionBudgetPodsTable gets its rows while the pods are settled.
var disruptionBudgetPodsTable = &Table{
	Name: "disruption_budget_pods", Doc: "One row per pod that a disruption budget's selector matches, healthy or not.",
	Needs: []Kind{disruptionBudgetKind, podKind}, Parent: &Parent{"disruption_budgets", "budget_uid"},
	Columns: []Column{
		{"budget_uid", Text, "The budget, as in disruption_budgets.uid"},
		{"pod_uid", Text, "The pod, as in pods.uid"},
	},
}
