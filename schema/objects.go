package schema

import "unsafe"

// objectsTable needs no kind in particular: it has a row for every object.
var objectsTable = declare(Table{Name: "objects", Doc: "One row per object of any kind, whole but redacted. Every other table is a function of this one."},
	wholeObject,
	func(c *columns[*object]) {
		c.add("api_version", Text, "API group and version, such as apps/v1", func(o *object) Value { return optionalText(o.APIVersion) })
		c.add("kind", Text, "Kind, such as Deployment", func(o *object) Value { return text(o.Kind.Name) })
		c.namespace()
		c.name("name", "Name of the object")
		c.uid("uid", "Its unique id; made up from kind, namespace and name where it has none of its own")
		c.creationTime()
		c.add("object", JSON, "The object, as in object->>'$.spec.schedulerName'", func(o *object) Value {
			// A copy would double what an import allocates, and a row lives only for one call.
			return Value{Type: JSON, Text: unsafe.String(unsafe.SliceData(o.json()), len(o.json()))}
		})
	})
