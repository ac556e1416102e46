package redact

import (
	"bytes"
	"slices"
)

// member locates `"key":value,` in the output.
type member struct{ start, value, end int }

// object is an object whose members are written, but which is not yet closed.
type object struct {
	in   place
	path uint32
	// first is the index of its first member, and start is where that begins.
	first, start int
	unsorted     bool
	// hasValue and hasKind say which rules about siblings to try.
	hasValue, hasKind bool
	// afterCommand is how a container's command left the command line.
	afterCommand scrubber
}

func (r *Redactor) key(m member) []byte { return r.out[m.start+1 : m.value-2] }

func (r *Redactor) openObject(in place) (object, error) {
	err := r.enter()
	o := object{in: in, path: r.path, first: len(r.members), start: len(r.out)}
	more := r.next() != '}'
	if !more {
		r.pos++
	}
	for more && err == nil {
		err = r.member(&o)
		if err == nil {
			more, err = r.more('}')
		}
	}
	if err == nil && o.unsorted {
		r.sortMembers(&o)
	}
	return o, err
}

func (r *Redactor) member(o *object) error {
	m := member{start: len(r.out)}
	if r.next() != '"' {
		return r.expected("a key in double quotes")
	}
	if _, err := r.copyString(); err != nil {
		return err
	}
	if r.next() != ':' {
		return r.expected("a colon")
	}
	r.pos++
	r.out = append(r.out, ':')
	m.value = len(r.out)

	var err error
	switch first := r.next(); first {
	case '{', '[':
		outer, in := r.scope, o.in.below(r.key(m), first)
		r.path, r.scope = step(o.path, r.key(m)), outer.below(r.key(m))
		var line scrubber
		line, err = r.container(in)
		if string(r.key(m)) == "command" {
			o.afterCommand = line
		}
		r.path, r.scope = o.path, outer
	case '"':
		err = r.stringValue(o.in, r.key(m))
	default:
		err = r.value(anywhere)
	}
	if err != nil || !r.applyMemberRules(o, m) {
		r.out = r.out[:m.start]
		return err
	}
	r.addMember(o, m)
	return nil
}

func (r *Redactor) addMember(o *object, m member) {
	r.out = append(r.out, ',')
	m.end = len(r.out)
	if last := len(r.members) - 1; last >= o.first && !o.unsorted {
		before, key := r.key(r.members[last]), r.key(m)
		// The first byte mostly decides it, without a call.
		o.unsorted = (len(before) == 0 || len(key) == 0 || before[0] >= key[0]) && bytes.Compare(before, key) >= 0
	}
	r.members = append(r.members, m)
}

// sortMembers keeps the last of two members with one key, as Kubernetes does.
func (r *Redactor) sortMembers(o *object) {
	members := r.members[o.first:]
	slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(r.key(a), r.key(b)) })
	r.scratch, r.members = r.scratch[:0], r.members[:o.first]
	for i, m := range members {
		if i+1 < len(members) && bytes.Equal(r.key(m), r.key(members[i+1])) {
			continue
		}
		shift := o.start + len(r.scratch) - m.start
		r.scratch = append(r.scratch, r.out[m.start:m.end]...)
		r.members = append(r.members, member{m.start + shift, m.value + shift, m.end + shift})
	}
	r.out = append(r.out[:o.start], r.scratch...)
	o.unsorted = false
}

func (r *Redactor) closeObject(o object) {
	r.applySiblingRules(&o)
	r.members = r.members[:o.first]
	r.leave('}')
}

// valueOf returns a member's JSON, or nil.
func (r *Redactor) valueOf(o object, key string) []byte {
	for _, m := range r.members[o.first:] {
		if string(r.key(m)) == key {
			return r.out[m.value : m.end-1]
		}
	}
	return nil
}

// textOf returns a member's value if it is a string.
func (r *Redactor) textOf(o object, key string) string {
	if value := r.valueOf(o, key); len(value) > 0 && value[0] == '"' {
		return unquote(value)
	}
	return ""
}

// setMember adds a member, or replaces the one with that key.
func (r *Redactor) setMember(o *object, key string, value []byte) {
	m := member{start: len(r.out)}
	r.out = append(appendQuoted(r.out, key), ':')
	m.value = len(r.out)
	r.out = append(r.out, value...)
	r.addMember(o, m)
	if o.unsorted {
		r.sortMembers(o)
	}
}
