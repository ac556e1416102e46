package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"

	"kubesnap/internal/jsonfield"
)

// yamlWriter writes what yaml.v2, the encoder behind kubectl, does. That alone is many times as slow, as BenchmarkYAML shows.
// So this indents maps and lists and copies plain words. It asks the library about everything else, and remembers
// the answers, since replicas repeat each other.
type yamlWriter struct {
	out []byte
	err error
	// known has the library's text for a piece of JSON, and knownBytes is the size of both.
	known      map[string][]byte
	knownBytes int
	piece      []byte
}

const maxKnownBytes = 4 << 20

type member struct {
	key   string
	value jsonfield.Value
}

func sortedMembers(object jsonfield.Value) (members []member) {
	for key, value := range object.Members() {
		members = append(members, member{key, value})
	}
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	return members
}

// node writes a compact value whose lines start at that depth. The first is already indented.
func (w *yamlWriter) node(v jsonfield.Value, depth int) {
	if items := v.Items(); len(items) > 0 {
		for i, item := range items {
			if i > 0 {
				w.indent(depth)
			}
			w.item(item, depth)
		}
		return
	}
	members := sortedMembers(v)
	if len(members) == 0 || slices.ContainsFunc(members, func(m member) bool { return !isPlainKey(m.key) }) {
		w.byLibrary(depth, nil, v)
		return
	}
	for i, m := range members {
		if i > 0 {
			w.indent(depth)
		}
		w.member(m, depth)
	}
}

func (w *yamlWriter) item(v jsonfield.Value, depth int) {
	w.out = append(w.out, "- "...)
	w.node(v, depth+1)
}

func (w *yamlWriter) member(m member, depth int) {
	switch inside := m.value[min(1, len(m.value)-1) : len(m.value)-1]; {
	case m.value[0] == '"' && isPlain(string(inside), "0123456789-./_:@="):
		w.out = append(append(append(append(w.out, m.key...), ": "...), inside...), '\n')
		return
	case m.value[0] == '{' && len(inside) > 0:
		depth++
	case m.value[0] != '[' || len(inside) == 0:
		w.byLibrary(depth, &m.key, m.value)
		return
	}
	w.out = append(append(w.out, m.key...), ":\n"...)
	w.indent(depth)
	w.node(m.value, depth)
}

func (w *yamlWriter) indent(depth int) {
	for range depth {
		w.out = append(w.out, "  "...)
	}
}

// byLibrary writes a value, under a key if there is one. Where long text is folded depends on the depth,
// so the library gets it inside that many lists, whose dashes are then cut off.
func (w *yamlWriter) byLibrary(depth int, key *string, v jsonfield.Value) {
	w.piece = append(w.piece[:0], strings.Repeat("[", depth)...)
	if key == nil {
		w.piece = append(w.piece, v...)
	} else {
		w.piece = fmt.Appendf(w.piece, "{%s:%s}", jsonfield.Quote(*key), v)
	}
	text, known := w.known[string(w.piece)]
	if !known {
		var err error
		if text, err = libraryYAML(append(w.piece, strings.Repeat("]", depth)...)); err != nil {
			w.err = err
			return
		}
		w.knownBytes += len(w.piece) + len(text)
		if w.known == nil || w.knownBytes > maxKnownBytes {
			w.known, w.knownBytes = map[string][]byte{}, 0
		}
		w.known[string(w.piece)] = text
	}
	w.out = append(w.out, text[len("- ")*depth:]...)
}

// libraryYAML keeps numbers exact. It avoids kubectl's detour of reading JSON as YAML, which fails on control characters.
func libraryYAML(text []byte) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return yaml.Marshal(value)
}

// isPlainKey also rules out digits, which the library does not sort by their bytes, and keys too long for one line.
func isPlainKey(key string) bool { return len(key) <= 128 && isPlain(key, "-./") }

// isPlain reports whether text is a letter, then letters and others, and needs no quotes.
func isPlain(text, others string) bool {
	for i, c := range []byte(text) {
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && (i == 0 || strings.IndexByte(others, c) < 0) {
			return false
		}
	}
	if len(text) <= len("false") {
		switch strings.ToLower(text) {
		case "", "y", "n", "yes", "no", "on", "off", "true", "false", "null":
			return false
		}
	}
	return text[len(text)-1] != ':'
}
