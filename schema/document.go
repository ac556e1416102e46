package schema

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"iter"
	"math/bits"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// document is compact, valid JSON with an index of its values. The redactor has
// checked it, so this does much less than a library's parser; see BenchmarkReadObject.
type document struct {
	json []byte
	// nodes has every value, a container before its contents. The root is at 1.
	nodes []node
	open  []int32
}

// node holds offsets into the JSON, and the index of the node after its contents.
type node struct{ keyStart, keyEnd, start, end, next int32 }

const root = 1

// index reports whether the brackets and quotes pair up. It checks nothing else.
func (d *document) index(compact []byte) bool {
	nodes, open := d.nodes[:0], d.open[:0]
	nodes = append(nodes, node{})
	var keyStart, keyEnd int32
	for i := 0; i < len(compact); {
		start := i
		switch compact[i] {
		case ',':
			i++
			continue
		case '{', '[':
			open = append(open, int32(len(nodes)))
			i++
		case '}', ']':
			i++
			if len(open) == 0 {
				return false
			}
			closed := &nodes[open[len(open)-1]]
			closed.end, closed.next, open = int32(i), int32(len(nodes)), open[:len(open)-1]
			continue
		case '"':
			i = stringEnd(compact, i)
			if i < 0 {
				return false
			}
			if i < len(compact) && compact[i] == ':' {
				keyStart, keyEnd = int32(start+1), int32(i-1)
				i++
				continue
			}
		default:
			for i < len(compact) && compact[i] != ',' && compact[i] != '}' && compact[i] != ']' {
				i++
			}
		}
		nodes = append(nodes, node{})
		added := &nodes[len(nodes)-1] // A literal would be built on the stack and then copied.
		added.keyStart, added.keyEnd, added.start, added.end, added.next = keyStart, keyEnd, int32(start), int32(i), int32(len(nodes))
	}
	d.json, d.nodes, d.open = compact, nodes, open
	return len(open) == 0 && len(nodes) > root
}

// stringEnd returns the offset after the string that opens at start, or -1.
// Reading eight bytes at a time, and not one, saves 3% of a whole import.
func stringEnd(compact []byte, start int) int {
	const eachByte, highBits = 0x0101010101010101, 0x8080808080808080
	for at := start + 1; at < len(compact); at++ {
		for ; at+8 < len(compact); at += 8 {
			word := binary.LittleEndian.Uint64(compact[at : at+8])
			if found := (((word ^ '"'*eachByte) - eachByte) | ((word ^ '\\'*eachByte) - eachByte)) &^ word & highBits; found != 0 {
				at += bits.TrailingZeros64(found) >> 3
				break
			}
		}
		switch compact[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
	return -1
}

// parseDocument takes JSON of any spelling, and returns nil if it is not valid.
func parseDocument(text []byte) *document {
	compact := jsontext.Value(bytes.Clone(text))
	if d := new(document); compact.Compact() == nil && d.index(compact) {
		return d
	}
	return nil
}

func (d *document) value(at int32) []byte { return d.json[d.nodes[at].start:d.nodes[at].end] }

// opener is the first byte of a value, which tells its type.
func (d *document) opener(at int32) byte { return d.json[d.nodes[at].start] }

// key is meaningful for the members of an object.
func (d *document) key(at int32) []byte { return d.json[d.nodes[at].keyStart:d.nodes[at].keyEnd] }

func (d *document) children(of int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for at := of + 1; at < d.nodes[of].next; at = d.nodes[at].next {
			if !yield(at) {
				return
			}
		}
	}
}

// member returns 0 if the object has no such key.
func (d *document) member(of int32, key string) int32 {
	for at, end := of+1, d.nodes[of].next; at < end; {
		n := &d.nodes[at]
		if int(n.keyEnd-n.keyStart) == len(key) && string(d.json[n.keyStart:n.keyEnd]) == key {
			return at
		}
		at = n.next
	}
	return 0
}

// pathTo spells the way from the root to a value: .spec.containers[1].name.
func (d *document) pathTo(target int32) string {
	path := ""
	for parent := int32(root); parent != target; {
		at, position := parent+1, 0
		for ; d.nodes[at].next <= target; at = d.nodes[at].next {
			position++
		}
		if d.opener(parent) == '[' {
			path += "[" + strconv.Itoa(position) + "]"
		} else {
			path += "." + string(d.key(at))
		}
		parent = at
	}
	return path
}

// unescape takes what stands between a string's quotes.
func unescape(inner []byte) []byte {
	if bytes.IndexByte(inner, '\\') < 0 {
		return inner
	}
	var text string
	if json.Unmarshal([]byte(`"`+string(inner)+`"`), &text) != nil {
		return inner
	}
	return []byte(text)
}
