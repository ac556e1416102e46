package testenv

import (
	"encoding/json"
	"os"
	"testing"
)

// ZooPods returns the zoo's list of pods as kubectl wrote it, and its items as encoding/json cuts them.
func ZooPods(t testing.TB) (text []byte, pods []json.RawMessage) {
	t.Helper()
	text, err := os.ReadFile(Fixture("zoo/dump/pods.json"))
	if err != nil {
		t.Fatal(err)
	}
	var list struct{ Items []json.RawMessage }
	if err := json.Unmarshal(text, &list); err != nil {
		t.Fatal(err)
	}
	return text, list.Items
}

// BenchmarkOn runs a sub-benchmark that reads each of the texts.
func BenchmarkOn(b *testing.B, name string, texts [][]byte, read func(text []byte) error) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			for _, text := range texts {
				if err := read(text); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}

// CompactZooPods returns each of the zoo's pods without whitespace, as the pipeline gets it.
func CompactZooPods(t testing.TB) (texts [][]byte) {
	_, pods := ZooPods(t)
	for _, pod := range pods {
		text, err := json.Marshal(pod)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, text)
	}
	return texts
}
