package schema

import (
	"errors"
	"testing"

	"github.com/go-json-experiment/json"

	"kubesnap/internal/testenv"
)

// BenchmarkReadObject defends the index against the library's way to a tree that columns could read by path.
func BenchmarkReadObject(b *testing.B) {
	pods := testenv.CompactZooPods(b)
	var indexed document
	testenv.BenchmarkOn(b, "index", pods, func(pod []byte) error {
		if !indexed.index(pod) {
			return errors.New("a pod could not be indexed")
		}
		return nil
	})
	testenv.BenchmarkOn(b, "library", pods, func(pod []byte) error { return json.Unmarshal(pod, new(any)) })
}
