package schema

type label struct {
	field
	name, value string
}

// labelsTable declares pod_labels and its like.
func labelsTable(noun string, kind Kind) *Table {
	parent := &Parent{Table: noun + "s", Column: noun + "_uid"}
	return declare(Table{Name: noun + "_labels", Doc: "One row per label of a " + noun + ".", Needs: []Kind{kind}, Parent: parent},
		func(o *object, yield func(label)) {
			pairs := o.labels()
			for i := 0; i < len(pairs); i += 2 {
				yield(label{o.field, pairs[i], pairs[i+1]})
			}
		},
		func(c *columns[label]) {
			c.uid(parent.Column, "The "+noun+", as in "+parent.Table+".uid")
			c.add("key", Text, "Key of the label", func(l label) Value { return text(l.name) })
			c.add("value", Text, "Its value, which may be empty", func(l label) Value { return text(l.value) })
		})
}
