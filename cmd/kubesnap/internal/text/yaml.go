package text

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
	"go.yaml.in/yaml/v2"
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

// node writes a value whose lines start at that depth. The first is already indented.
func (w *yamlWriter) node(v *fastjson.Value, depth int) {
	if items := v.GetArray(); len(items) > 0 {
		for i, item := range items {
			if i > 0 {
				w.indent(depth)
			}
			w.item(item, depth)
		}
		return
	}
	var members []member
	if object := v.GetObject(); object != nil {
		members = sortedMembers(object, make([]member, 0, 16))
	}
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

func (w *yamlWriter) item(v *fastjson.Value, depth int) {
	w.out = append(w.out, "- "...)
	w.node(v, depth+1)
}

func (w *yamlWriter) member(m member, depth int) {
	switch object := m.value.GetObject(); {
	case isPlain(m.value.GetStringBytes(), "0123456789-./_:@="):
		w.out = append(append(append(append(w.out, m.key...), ": "...), m.value.GetStringBytes()...), '\n')
		return
	case object != nil && object.Len() > 0:
		depth++
	case len(m.value.GetArray()) == 0:
		w.byLibrary(depth, m.key, m.value)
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
func (w *yamlWriter) byLibrary(depth int, key []byte, v *fastjson.Value) {
	w.piece = append(w.piece[:0], strings.Repeat("[", depth)...)
	if key == nil {
		w.piece = appendIndented(w.piece, v, 0)
	} else {
		w.piece = append(appendIndented(append(appendQuoted(append(w.piece, '{'), key), ':'), v, 0), '}')
	}
	text, known := w.known[string(w.piece)]
	if !known {
		var err error
		if text, err = libraryYAML(append(w.piece, strings.Repeat("]", depth)...)); err != nil {
			w.err = err
			return
		}
		if w.knownBytes += len(w.piece) + len(text); w.known == nil || w.knownBytes > maxKnownBytes {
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
func isPlainKey(key []byte) bool { return len(key) <= 128 && isPlain(key, "-./") }

// isPlain reports whether text is a letter, then letters and others, and needs no quotes.
func isPlain(text []byte, others string) bool {
	for i, c := range text {
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && (i == 0 || strings.IndexByte(others, c) < 0) {
			return false
		}
	}
	if len(text) <= len("false") {
		switch strings.ToLower(string(text)) {
		case "", "y", "n", "yes", "no", "on", "off", "true", "false", "null":
			return false
		}
	}
	return text[len(text)-1] != ':'
}
