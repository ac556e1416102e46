package redact

import "bytes"

// Replicas stand side by side in a list and differ in few fields. So the last
// rewrite of the object or array at each path is remembered, and the same input
// at that path is answered with a comparison and a copy.
const (
	memoSlots    = 1 << 10
	maxMemoBytes = 4 << 10
)

type memo struct {
	in, out []byte
	// Two paths may share a slot, so it holds all else that the rewrite depends on.
	place place
	scope scope
	depth int
	edits int
	line  scrubber
	// misses counts those since the last hit.
	misses uint8
}

// step extends the hash of a path. A poor hash costs only time.
func step(path uint32, key []byte) uint32 {
	if n := len(key); n > 0 {
		path += uint32(n) + uint32(key[0])<<8 + uint32(key[n/2])<<16 + uint32(key[n-1])<<24
	}
	return (path ^ path>>15) * 0x9e3779b1
}

// container rewrites the object or array at the current position. It returns how an array leaves the command line.
func (r *Redactor) container(in place) (scrubber, error) {
	if r.memos == nil {
		return r.rewriteContainer(in)
	}
	// The remembered input is a complete value, so a match ends where this one does.
	m := &r.memos[r.path>>16%memoSlots]
	if len(m.in) > 0 && m.place == in && m.scope == r.scope && m.depth == r.depth && bytes.HasPrefix(r.in[r.pos:], m.in) {
		r.pos, m.misses = r.pos+len(m.in), 0
		r.out = append(r.out, m.out...)
		r.edits += m.edits
		return m.line, nil
	}
	pos, start, edits, lookups := r.pos, len(r.out), r.edits, r.names.lookups
	line, err := r.rewriteContainer(in)
	// What differs in every object, such as its status, is seldom worth copying.
	m.misses++
	if err == nil && r.names.lookups == lookups && r.pos-pos <= maxMemoBytes && (m.misses < 16 || m.misses%16 == 0) {
		m.in, m.out = append(m.in[:0], r.in[pos:r.pos]...), append(m.out[:0], r.out[start:]...)
		m.place, m.scope, m.depth, m.edits, m.line = in, r.scope, r.depth, r.edits-edits, line
	}
	return line, err
}

func (r *Redactor) rewriteContainer(in place) (scrubber, error) {
	if r.in[r.pos] == '[' {
		var line scrubber
		err := r.array(in, &line)
		return line, err
	}
	o, err := r.openObject(in)
	if err == nil {
		r.closeObject(o)
	}
	return scrubber{}, err
}
