package redact

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"kubesnap/internal/config"
	"kubesnap/internal/testenv"
)

// BenchmarkObject defends the rewriter and its memos. The library only checks and sorts, and redacts nothing.
func BenchmarkObject(b *testing.B) {
	var pods [][]byte
	for _, pod := range testenv.CompactZooPods(b) {
		for replica := range 5 {
			pods = append(pods, bytes.ReplaceAll(pod, []byte(`"uid":"`), fmt.Append(nil, `"uid":"`, replica)))
		}
	}
	for name, redactor := range map[string]*Redactor{"redactor": New(config.Redaction{}), "without memos": withoutMemos(), "strict": New(config.Redaction{Strict: true})} {
		testenv.BenchmarkOn(b, name, pods, func(pod []byte) error {
			_, err := redactor.Stored(pod)
			return err
		})
	}
	testenv.BenchmarkOn(b, "jsontext", pods, func(pod []byte) error {
		return new(jsontext.Value(bytes.Clone(pod))).Canonicalize()
	})
}
