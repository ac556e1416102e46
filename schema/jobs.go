package schema

// templated is an object that stamps out pods.
type templated struct {
	*object
	template field
	demand   *demand
}

func templateAt(keys ...string) func(*object, func(*templated)) {
	return func(o *object, yield func(*templated)) {
		template := o.at(keys...)
		if o.Kind == rolloutKind && o.at("spec", "workloadRef").present() {
			yield(&templated{o, field{in: o}, &demand{}}) // The template is in another object, so this is unknown.
			return
		}
		yield(&templated{o, template, demandOf(template)})
	}
}

func templateDemand(t *templated) *demand { return t.demand }

var jobsTable = declare(
	Table{Name: "jobs", Doc: "One row per Job. Resources are those of one of its pods.", Needs: []Kind{jobKind}, Corrections: [][]string{{"status"}}},
	templateAt("spec", "template"),
	func(c *columns[*templated]) {
		c.identity("job")
		c.namespace()
		c.add("status", Text, "Failed, Complete, Suspended, Running (with an active pod) or Unknown", func(job *templated) Value {
			status, _ := jobStatus(job.object)
			return text(status)
		})
		c.declaredAmounts(templateDemand)
		c.add("reason", Text, "Reason for that status, such as BackoffLimitExceeded", func(job *templated) Value {
			_, condition := jobStatus(job.object)
			return condition.at("reason").text()
		})
		c.add("cronjob_name", Text, "CronJob that owns it, if any", func(job *templated) Value {
			if owner := job.controller(); owner.kind == cronJobKind {
				return text(owner.name)
			}
			return null
		})
		c.read("start_ts", asTime, "status.startTime", "When it started")
		c.add("finish_ts", BigInt, "When it completed or failed", func(job *templated) Value {
			if status, condition := jobStatus(job.object); status == "Failed" || status == "Complete" {
				return job.at("status", "completionTime").time().or(condition.at("lastTransitionTime").time())
			}
			return null
		})
		c.read("active_pods", asCount, "status.active", "Pods that are pending or running")
		c.read("succeeded_pods", asCount, "status.succeeded", "Pods that succeeded")
		c.read("failed_pods", asCount, "status.failed", "Pods that failed")
		c.labels()
	})

var jobStatusByCondition = [][2]string{
	{"Failed", "Failed"}, {"FailureTarget", "Failed"},
	{"Complete", "Complete"}, {"SuccessCriteriaMet", "Complete"},
	{"Suspended", "Suspended"},
}

func jobStatus(job *object) (status string, condition field) {
	for _, rule := range jobStatusByCondition {
		if job.conditionHolds(rule[0]) {
			return rule[1], job.condition(rule[0])
		}
	}
	if job.at("status", "active").count().Int > 0 {
		return "Running", field{}
	}
	// The condition comes only once the controller has seen the job.
	if job.at("spec", "suspend").equals("true") {
		return "Suspended", field{}
	}
	return "Unknown", field{}
}

var jobLabelsTable = labelsTable("job", jobKind)

var cronJobsTable = declare(Table{Name: "cronjobs", Doc: "One row per CronJob. Resources are those of one of its pods.", Needs: []Kind{cronJobKind}},
	templateAt("spec", "jobTemplate", "spec", "template"),
	func(c *columns[*templated]) {
		c.identity("cronjob")
		c.namespace()
		c.read("schedule", asText, "spec.schedule", "Schedule, in cron's notation")
		c.read("suspend", asFlag, "spec.suspend", "1 if it is suspended")
		c.add("active", Integer, "Jobs that it has running", func(t *templated) Value { return integer(int64(t.at("status", "active").length())) })
		c.read("last_schedule_ts", asTime, "status.lastScheduleTime", "When it last started a job")
		c.read("last_success_ts", asTime, "status.lastSuccessfulTime", "When a job of its last succeeded")
		c.declaredAmounts(templateDemand)
		c.read("time_zone", asText, "spec.timeZone", "Time zone of the schedule; NULL for the controller's")
		c.read("concurrency_policy", asText, "spec.concurrencyPolicy", "Allow, Forbid or Replace")
		c.labels()
	})

var cronJobLabelsTable = labelsTable("cronjob", cronJobKind)
