package jsonscan

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"kubesnap/internal/testenv"
)

func BenchmarkSplitList(b *testing.B) {
	indented, err := os.ReadFile(testenv.Fixture("zoo/dump/pods.json"))
	if err != nil {
		b.Fatal(err)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, indented); err != nil {
		b.Fatal(err)
	}
	for name, text := range map[string][]byte{"indented": indented, "compact": compact.Bytes()} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			in := NewInput(nil)
			for b.Loop() {
				in.Reset(bytes.NewReader(text))
				if _, err := in.SplitList(func(Value) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
