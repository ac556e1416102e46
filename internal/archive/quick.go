package archive

import (
	"bytes"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
)

// quickReader decodes a manifest that is spelled exactly as this release spells
// it, and declines any other, which the JSON library then takes. A query over
// history reads thousands of manifests that repeat the same names and column
// lists; decoding those once, and sharing them, is several times faster.
type quickReader struct {
	rest   []byte
	failed bool
	words  map[string]string
	lists  map[string][]string
}

var quickReaders = sync.Pool{New: func() any {
	return &quickReader{words: map[string]string{}, lists: map[string][]string{}}
}}

func decodeQuickly(data []byte) (*Manifest, bool) {
	const kindsKey = `,"kinds":[`
	head, rest, found := bytes.Cut(data, []byte(kindsKey))
	m := new(Manifest)
	// The empty members make the library refuse a head that has them too.
	if !found || json.Unmarshal(slices.Concat(head, []byte(kindsKey+`],"digest":"","files":[]}`)), m) != nil {
		return nil, false
	}
	r := quickReaders.Get().(*quickReader)
	defer quickReaders.Put(r)
	r.rest, r.failed = rest, false
	m.Kinds = elements(r, r.kind)
	m.Digest = r.after(`,"digest":`).text()
	m.Files = elements(r.after(`,"files":[`), r.file)
	r.after("}\n")
	return m, !r.failed && len(r.rest) == 0
}

// elements reads the rest of an array of objects.
func elements[T any](r *quickReader, read func() T) []T {
	var room [64]T
	all := room[:0]
	for !r.failed && !r.skip("]") {
		if len(all) > 0 {
			r.after(",")
		}
		r.after("{")
		all = append(all, read())
		r.after("}")
	}
	return append(make([]T, 0, len(all)), all...)
}

func (r *quickReader) kind() (k KindStatus) {
	if r.skip(`"group":`) {
		k.Group = r.word()
		r.after(",")
	}
	k.Kind = r.after(`"kind":`).word()
	if r.skip(`,"resource":`) {
		k.Resource = r.word()
	}
	if r.skip(`,"short_names":`) {
		k.ShortNames = r.list()
	}
	k.Outcome = Outcome(r.after(`,"outcome":`).word())
	if r.skip(`,"objects":`) {
		k.Objects = r.count()
	}
	if r.skip(`,"detail":`) {
		k.Detail = r.word()
	}
	k.Optional = r.skip(`,"optional":true`)
	return k
}

func (r *quickReader) file() File {
	return File{
		Table:   r.after(`"table":`).word(),
		Path:    r.after(`,"path":`).text(),
		Columns: r.after(`,"columns":`).list(),
		Rows:    r.after(`,"rows":`).count(),
		Bytes:   r.after(`,"bytes":`).count(),
		SHA256:  r.after(`,"sha256":`).text(),
	}
}

// skip passes over text if that comes next.
func (r *quickReader) skip(text string) bool {
	if len(r.rest) < len(text) || string(r.rest[:len(text)]) != text {
		return false
	}
	r.rest = r.rest[len(text):]
	return true
}

// after passes over text that must come next.
func (r *quickReader) after(text string) *quickReader {
	r.failed = !r.skip(text) || r.failed
	return r
}

// token takes what is next, up to and including the first closer that is not
// its first byte and has no backslash before it. If that is the wrong place to
// end, the token will not decode.
func (r *quickReader) token(closer byte) []byte {
	for end := 1; end < len(r.rest); {
		at := bytes.IndexByte(r.rest[end:], closer)
		if at < 0 {
			break
		}
		if end += at + 1; r.rest[end-2] != '\\' {
			token := r.rest[:end]
			r.rest = r.rest[end:]
			return token
		}
	}
	r.failed = true
	return nil
}

// text reads a string of printable ASCII without escapes.
func (r *quickReader) text() string {
	token := r.token('"')
	if r.failed = r.failed || token[0] != '"'; r.failed {
		return ""
	}
	for _, c := range token {
		if c-' ' > '~'-' ' || c == '\\' {
			r.failed = true
		}
	}
	return string(token[1 : len(token)-1])
}

func (r *quickReader) word() string   { return remembered(r, r.words, r.token('"')) }
func (r *quickReader) list() []string { return slices.Clip(remembered(r, r.lists, r.token(']'))) }

func remembered[T any](r *quickReader, known map[string]T, token []byte) T {
	if value, ok := known[string(token)]; ok {
		return value
	}
	var value T
	if json.Unmarshal(token, &value) == nil {
		known[string(token)] = value
	} else {
		r.failed = true
	}
	return value
}

func (r *quickReader) count() (n int64) {
	const maxDigits = 18 // Any more could overflow.
	digits := 0
	for ; digits < len(r.rest) && r.rest[digits]-'0' <= 9; digits++ {
		n = n*10 + int64(r.rest[digits]-'0')
	}
	r.failed = r.failed || digits == 0 || digits > maxDigits || digits > 1 && r.rest[0] == '0'
	r.rest = r.rest[digits:]
	return n
}
