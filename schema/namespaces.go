package schema

import "slices"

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

// limit is what one item of a LimitRange says of one resource.
type limit struct {
	field
	resource string
}

var limitColumns = []struct{ name, key, doc string }{
	{"min_req", "min", "Least that may be requested, in cores, bytes or devices"},
	{"max_lim", "max", "Highest limit allowed; for a claim, the highest request"},
	{"default_req", "defaultRequest", "Request of a container that sets neither request nor limit"},
	{"default_lim", "default", "Limit of a container that sets none"},
	{"max_ratio", "maxLimitRequestRatio", "Highest limit allowed, as a multiple of the request"},
}

var limitRangesTable = declare(
	Table{Name: "limit_ranges", Doc: "One row per resource that a LimitRange bounds or defaults, for each type of object.", Needs: []Kind{limitRangeKind}, lenient: true},
	func(o *object, yield func(limit)) {
		for item := range o.at("spec", "limits").items() {
			var resources []string
			for _, column := range limitColumns {
				item.at(column.key).eachEntry(func(name string, _ field) { resources = append(resources, name) })
			}
			slices.Sort(resources)
			for _, resource := range slices.Compact(resources) {
				yield(limit{item, resource})
			}
		}
	},
	func(c *columns[limit]) {
		c.identity("range")
		c.namespace()
		c.read("type", asText, "type", "Container, Pod or PersistentVolumeClaim")
		c.add("resource", Text, resourceNameDoc, func(l limit) Value { return text(l.resource) })
		for _, column := range limitColumns {
			c.add(column.name, Double, column.doc, func(l limit) Value { return l.at(column.key, l.resource).amount() })
		}
	})
