package schema

// container is a container's spec, with its status.
type container struct {
	field
	status  field
	role    string
	amounts *amounts
}

var containersTable = declare(
	Table{Name: "containers", Doc: "One row per init, sidecar, regular or ephemeral container of a pod.", Needs: needsPods, Parent: underPod},
	eachContainer,
	func(c *columns[*container]) {
		c.uid("pod_uid", "The pod, as in pods.uid")
		c.read("name", asText, "name", "Name of the container")
		c.add("type", Text, "init, sidecar, regular or ephemeral", func(k *container) Value { return text(k.role) })
		c.read("image", asText, "image", "Image, as the spec names it")
		c.amounts("_req", "Its request (NULL if not set)", "_lim", "Its limit (NULL if not set)", func(k *container) *amounts { return k.amounts })
		c.add("state", Text, "waiting, running or terminated; NULL before the kubelet has reported", func(k *container) Value {
			name, _ := k.state()
			return optionalText(name)
		})
		c.add("state_reason", Text, "Why it is waiting or terminated, such as CrashLoopBackOff", func(k *container) Value {
			_, state := k.state()
			return state.at("reason").text()
		})
		c.add("is_ready", Integer, "1 if it passes its readiness probe", func(k *container) Value { return k.status.at("ready").flag() })
		c.add("restarts", Integer, "Times that it was restarted", func(k *container) Value { return k.status.at("restartCount").count() })
		c.add("last_reason", Text, "Reason for its latest termination, the present one included, such as OOMKilled",
			func(k *container) Value { return k.lastTermination().at("reason").text() })
		c.add("last_exit_code", Integer, "Exit code of that termination", func(k *container) Value {
			if !k.lastTermination().present() {
				return null
			}
			return k.lastTermination().at("exitCode").count()
		})
		c.add("last_finish_ts", BigInt, "Time of that termination", func(k *container) Value { return k.lastTermination().at("finishedAt").time() })
	})

var asksNothing amounts

func eachContainer(o *object, yield func(*container)) {
	asked := o.pod().demand.containers
	each := func(role string, specs, statuses field) {
		if !specs.present() {
			return
		}
		byName := map[string]field{}
		for status := range statuses.items() {
			byName[status.at("name").string()] = status
		}
		var k container
		for spec := range specs.items() {
			k = container{spec, byName[string(spec.at("name").bytes())], role, &asksNothing}
			if role == "init" && isSidecar(spec) {
				k.role = "sidecar"
			}
			// Ephemeral containers come last, and can ask for nothing.
			if len(asked) > 0 {
				k.amounts, asked = &asked[0], asked[1:]
			}
			yield(&k)
		}
	}
	each("init", initContainers(o.field), initStatuses(o.field))
	each("regular", o.at("spec", "containers"), o.at("status", "containerStatuses"))
	each("ephemeral", o.at("spec", "ephemeralContainers"), o.at("status", "ephemeralContainerStatuses"))
}

func (k *container) state() (name string, details field) {
	for _, name := range []string{"running", "waiting", "terminated"} {
		if details := k.status.at("state", name); details.present() {
			return name, details
		}
	}
	return "", field{}
}

func (k *container) lastTermination() field {
	return k.status.at("state", "terminated").or(k.status.at("lastState", "terminated"))
}
