package collect

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"
	kubeyaml "sigs.k8s.io/yaml"

	"kubesnap/internal/archive"
)

type object = map[string]any

// resaver saves objects again in a way that a seed chooses.
type resaver struct{ *rand.Rand }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r resaver) chunks(objects []object, most int) (chunks [][]object) {
	for len(objects) > 0 {
		n := 1 + r.IntN(min(most, len(objects)))
		chunks, objects = append(chunks, objects[:n]), objects[n:]
	}
	return chunks
}

// documents wraps objects in a List, an array, typed lists, or nothing.
func (r resaver) documents(objects []object) (documents []any) {
	switch r.IntN(4) {
	case 0:
		return []any{object{"apiVersion": "v1", "kind": "List", "items": objects}}
	case 1:
		return []any{objects}
	case 2:
		for _, o := range objects {
			documents = append(documents, o)
		}
		return documents
	}
	lists := map[any]object{}
	for _, o := range objects {
		if lists[o["kind"]] == nil {
			lists[o["kind"]] = object{"apiVersion": o["apiVersion"], "kind": fmt.Sprint(o["kind"], "List"), "items": []object{}}
			documents = append(documents, lists[o["kind"]])
		}
		item := maps.Clone(o)
		delete(item, "apiVersion")
		delete(item, "kind")
		lists[o["kind"]]["items"] = append(lists[o["kind"]]["items"].([]object), item)
	}
	return documents
}

func (r resaver) text(objects []object) string {
	var out strings.Builder
	style, indent := r.IntN(4), r.IntN(3)
	for _, chunk := range r.chunks(objects, 40) {
		for _, document := range r.documents(chunk) {
			switch style {
			case 0:
				out.Write(must(json.Marshal(document)))
			case 1:
				out.Write(append(must(json.MarshalIndent(document, "", []string{"  ", "    ", "\t"}[indent])), '\n'))
			case 2:
				out.WriteString("---\n" + string(must(kubeyaml.Marshal(document))))
			case 3:
				out.WriteString("--- # indented lists, and no folding\n")
				var plain any
				_ = yaml.Unmarshal(must(json.Marshal(document)), &plain)
				encoder := yaml.NewEncoder(&out)
				encoder.SetIndent(2 + indent)
				_ = encoder.Encode(plain)
			}
		}
	}
	return out.String()
}

func (r resaver) encode(text string) string {
	if r.IntN(3) == 0 {
		text = "$ kubectl get all -A\nWarning: v1 is deprecated\n" + text + "$ \n"
	}
	if r.IntN(3) == 0 {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	switch r.IntN(5) {
	case 0:
		text = "\ufeff" + text
	case 1:
		text = must(unicode.UTF16(r.IntN(2) == 0, unicode.UseBOM).NewEncoder().String(text))
	}
	return r.compress(text)
}

func (r resaver) compress(text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch r.IntN(4) {
	case 0:
		w = gzip.NewWriter(&out)
	case 1:
		w = must(zstd.NewWriter(&out))
	default:
		return text
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func (r resaver) save(objects []object) string {
	var members []string
	for n, chunk := range r.chunks(objects, len(objects)) {
		members = append(members, fmt.Sprintf("dump/%d-%d.json", r.IntN(10), n), r.encode(r.text(chunk)))
	}
	switch r.IntN(3) {
	case 0:
		return r.encode(r.text(objects))
	case 1:
		return r.compress(tarOf(members...))
	}
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for member := range slices.Chunk(members, 2) {
		_, _ = io.WriteString(must(w.Create(member[0])), member[1])
	}
	_ = w.Close()
	return out.String()
}

// choppy returns its text in reads of random sizes.
type choppy struct {
	io.Reader
	sizes *rand.Rand
}

func (c choppy) Read(p []byte) (int, error) {
	return c.Reader.Read(p[:min(len(p), 1<<c.sizes.IntN(16))])
}

func rowCounts(m *archive.Manifest) (counts string) {
	for _, file := range m.Files {
		counts += fmt.Sprint(file.Table, "=", file.Rows, " ")
	}
	return counts
}

// The digest covers every byte of every stored object, and all rows derive from those.
func TestAnyChunkingOrEncodingGivesTheSameRows(t *testing.T) {
	i := newImporter(t)
	var list struct{ Items []object }
	decoder := json.NewDecoder(strings.NewReader(fixtureText(t, "incident/forms/one-list.json")))
	decoder.UseNumber()
	if err := decoder.Decode(&list); err != nil {
		t.Fatal(err)
	}
	list.Items = append(list.Items, object{"apiVersion": "v1", "kind": "Pod", "metadata": object{
		"name": "007", "namespace": "no", "labels": object{"a": "1.10", "b": "y", "c": "null", "d": "1e3", "e": ""},
		"annotations": object{"text": " é 日本 🙂 <&> \"\\\t\u2028\n---\n- a: b\n\n", "long": strings.Repeat("a long, line: # ", 30)},
	}})
	want := i.ok(ImportOptions{}, i.write("clean.json", string(must(json.Marshal(list.Items))))).Manifest
	for seed := range uint64(25) {
		r := resaver{rand.New(rand.NewPCG(seed, 1))}
		r.Shuffle(len(list.Items), func(a, b int) { list.Items[a], list.Items[b] = list.Items[b], list.Items[a] })
		saved := r.save(list.Items)
		path := []string{"-", i.write("saved", saved)}[r.IntN(2)]
		got, err := i.try(ImportOptions{Stdin: choppy{strings.NewReader(saved), r.Rand}}, path)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if m := got.Manifest; m.Digest != want.Digest || m.Time != want.Time || rowCounts(m) != rowCounts(want) {
			t.Errorf("seed %d: digest %s and rows %s, want %s and %s", seed, m.Digest, rowCounts(m), want.Digest, rowCounts(want))
		}
	}
}
