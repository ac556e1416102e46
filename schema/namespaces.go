package schema

var namespacesTable = declare(Table{Name: "namespaces", Doc: "One row per namespace.", Needs: []Kind{namespaceKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("namespace")
		c.read("phase", asText, "status.phase", "Active or Terminating")
		c.creationTime()
		c.labels()
	})

var quotasTable = declare(Table{Name: "quotas", Doc: "One row per resource that a ResourceQuota bounds.", Needs: []Kind{quotaKind}},
	func(o *object, yield func(resourcePair)) {
		// Admission enforces status.hard, which a manifest does not have yet.
		eachResource(o.at("status", "hard").or(o.at("spec", "hard")), o.at("status", "used"), yield)
	},
	func(c *columns[resourcePair]) {
		c.identity("quota")
		c.namespace()
		c.add("resource", Text, "What is bounded, such as requests.cpu or pods", func(r resourcePair) Value { return text(r.name) })
		c.add("hard", Double, "The bound, in cores, bytes or things", func(r resourcePair) Value { return r.first })
		c.add("used", Double, "How much of it is taken; NULL until it has been counted", func(r resourcePair) Value { return r.second })
	})
