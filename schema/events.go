package schema

// The paths name each field of the core API, then of events.k8s.io.
const (
	firstSeenPaths = "firstTimestamp|deprecatedFirstTimestamp|eventTime|metadata.creationTimestamp"
	lastSeenPaths  = "series.lastObservedTime|lastTimestamp|deprecatedLastTimestamp|" + firstSeenPaths
)

var eventsTable = declare(
	Table{Name: "events", Doc: "One row per event, from either API. Clusters keep events for about an hour, so absence proves nothing.", Needs: []Kind{eventKind}},
	wholeObject,
	func(c *columns[*object]) {
		c.identity("event")
		c.namespace()
		c.read("type", asText, "type", "Normal or Warning")
		c.read("reason", asText, "reason", "What happened, in a word, such as FailedScheduling")
		c.read("message", asText, "message|note", "What happened, in a sentence")
		c.read("object_kind", asText, "involvedObject.kind|regarding.kind", "Kind of the object that it is about")
		c.read("object_namespace", asText, "involvedObject.namespace|regarding.namespace", "Namespace of that object")
		c.read("object_name", asText, "involvedObject.name|regarding.name", "Name of that object")
		c.read("object_uid", asText, "involvedObject.uid|regarding.uid", "Unique id of that object")
		c.read("source", asText, "reportingComponent|reportingController|source.component|deprecatedSource.component", "Component that reported it")
		c.add("count", Integer, "Times that it happened", func(o *object) Value {
			return integer(max(1, o.at("series", "count").or(o.at("count")).or(o.at("deprecatedCount")).count().Int))
		})
		c.read("first_seen_ts", asTime, firstSeenPaths, "When it first happened")
		c.read("last_seen_ts", asTime, lastSeenPaths, "When it last happened")
	})
