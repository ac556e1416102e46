package schema

import "slices"

// picker copies chosen members of a JSON object, or of each object in a list. It finds fault with nothing.
type picker struct {
	name string
	// members is nil to copy the whole value.
	members []picker
	// keep, if set, chooses among the items of a list.
	keep func(d *document, item int32) bool
}

func copying(names ...string) []picker {
	pickers := make([]picker, len(names))
	for i, name := range names {
		pickers[i].name = name
	}
	return pickers
}

func within(name string, members ...[]picker) []picker {
	return []picker{{name: name, members: slices.Concat(members...)}}
}

func where(keep func(d *document, item int32) bool, list []picker) []picker {
	list[0].keep = keep
	return list
}

func hasAny(members []string) func(d *document, item int32) bool {
	return func(d *document, item int32) bool {
		return slices.ContainsFunc(members, func(name string) bool { return d.member(item, name) != 0 })
	}
}

// conditionOf picks members of the condition of one type.
func conditionOf(name string, members ...string) []picker {
	quoted := `"` + name + `"`
	return []picker{{name: "conditions", members: copying(members...), keep: func(d *document, item int32) bool {
		return string(d.value(d.member(item, "type"))) == quoted
	}}}
}

func (p *picker) of(o *object) Value {
	o.extractor.scratch = p.appendTo(o.extractor.scratch[:0], o.document, root)
	return Value{Type: JSON, Text: string(o.extractor.scratch)}
}

func (p *picker) appendTo(out []byte, d *document, at int32) []byte {
	if p.members == nil {
		return append(out, d.value(at)...)
	}
	if d.opener(at) == '[' {
		out = append(out, '[')
		for item := range d.children(at) {
			if p.keep == nil || p.keep(d, item) {
				out = append(p.appendTo(out, d, item), ',')
			}
		}
		return closed(out, ']')
	}
	out = append(out, '{')
	for i := range p.members {
		member := &p.members[i]
		if found := d.member(at, member.name); found != 0 && d.opener(found) != 'n' {
			out = append(append(append(out, '"'), member.name...), '"', ':')
			out = append(member.appendTo(out, d, found), ',')
		}
	}
	return closed(out, '}')
}

func closed(out []byte, bracket byte) []byte {
	if last := len(out) - 1; out[last] == ',' {
		out = out[:last]
	}
	return append(out, bracket)
}
