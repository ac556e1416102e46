package decode

import (
	"slices"

	"github.com/valyala/fastjson"
)

// picker copies chosen members of a JSON object, or of each object in a list.
type picker struct {
	name string
	// members is nil to copy the whole value.
	members []picker
	// keep, if set, chooses among the items of a list.
	keep func(*fastjson.Value) bool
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

func where(keep func(*fastjson.Value) bool, list []picker) []picker {
	list[0].keep = keep
	return list
}

func (p *picker) appendTo(out []byte, value *fastjson.Value) []byte {
	if p.members == nil {
		return value.MarshalTo(out)
	}
	if value.Type() == fastjson.TypeArray {
		out = append(out, '[')
		for _, item := range value.GetArray() {
			if p.keep == nil || p.keep(item) {
				out = append(p.appendTo(out, item), ',')
			}
		}
		return closed(out, ']')
	}
	out = append(out, '{')
	for i := range p.members {
		member := &p.members[i]
		if found := value.Get(member.name); found != nil && (member.members == nil || found.Type() != fastjson.TypeNull) {
			out = append(append(append(out, '"'), member.name...), '"', ':')
			out = append(member.appendTo(out, found), ',')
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
