package text

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"kubesnap/internal/jsonfield"
	"kubesnap/internal/testenv"
)

// randomJSON has the words that YAML treats specially, and text that is long enough to be folded.
func randomJSON(random *rand.Rand, depth int) any {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	text := func() string {
		var text strings.Builder
		for range []int{0, 1, 1, 1, 2, 3, 60}[random.IntN(7)] {
			text.WriteString(pick("name", "Ab", "a", "Z", "y", "No", "oN", "null", "True", "false", "e", "inf", "~", "<<", "1", "0x1", "1.5", "2026-03-03", "12:30",
				"-", ".", "/", "_", ":", "@", "=", " ", " ", "\n", "\t", "#", "'", `"`, "[", "*", "---", "é", "\u2028", "\x01"))
		}
		return text.String()
	}
	switch kind := random.IntN(4 + depth); kind {
	case 0:
		return json.RawMessage(pick("null", "true", "0", "-3", "1.50", "1e3", "9007199254740993", "123456789012345678901234567890", "[]", "{}"))
	case 1, 2, 3:
		return text()
	case 4, 6:
		items := make([]any, random.IntN(4))
		for i := range items {
			items[i] = randomJSON(random, depth-1)
		}
		return items
	}
	members := map[string]any{}
	for range random.IntN(5) {
		key := pick("name", "Name", "a", "a-b", "a.b", "a/b", "a_b", "aB", "ab", "k8s", "k10s", "on", strings.Repeat("k", 128+random.IntN(2)))
		if random.IntN(20) == 0 && len(members) == 0 { // The library's order is not fixed for every three keys.
			return map[string]any{text(): randomJSON(random, depth-1)}
		}
		members[key] = randomJSON(random, depth-1)
	}
	return members
}

func TestYAMLIsWhatTheLibraryWrites(t *testing.T) {
	_, objects := testenv.ZooPods(t)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		object, _ := json.Marshal(map[string]any{"spec": randomJSON(random, 7), "status": randomJSON(random, 1)})
		objects = append(objects, object)
	}
	var w yamlWriter
	for _, object := range objects {
		for _, document := range []string{string(object), "[" + string(object) + "]"} {
			want, err := libraryYAML([]byte(document))
			w.out = w.out[:0]
			if w.node(jsonfield.Value(document), 0); err != nil || w.err != nil || string(w.out) != string(want) {
				t.Fatalf("%s gave %v, %v and\n%s\nwant\n%s", document, err, w.err, w.out, want)
			}
		}
	}
}

func BenchmarkYAML(b *testing.B) {
	_, objects := testenv.ZooPods(b)
	b.Run("library", func(b *testing.B) {
		for b.Loop() {
			for _, object := range objects {
				_, _ = libraryYAML(object)
			}
		}
	})
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			var w yamlWriter
			for _, object := range objects {
				w.out = w.out[:0]
				w.node(jsonfield.Value(object), 0)
			}
		}
	})
}
