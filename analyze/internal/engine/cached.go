package engine

import (
	"encoding/json"
	"fmt"
	"io"

	"kubesnap/analyze/internal/derive"
	"kubesnap/analyze/internal/derive/custom"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// recipe adds to a definition all the settings that our own statements can see.
func (e *Engine) recipe(definition string, sources []*archive.Manifest) derive.Recipe {
	definition += fmt.Sprintf("%q", e.siteLabels)
	for _, table := range schema.Tables() {
		if job := e.extension(table, true); len(job.Columns) > 0 {
			definition += fmt.Sprint(job.Fingerprint(), custom.Describe(job.Columns))
		}
	}
	return derive.Recipe{Definition: definition, Sources: sources}
}

// Cached keeps what compute returns in the disk cache, as JSON. Besides the session's settings and prices, that must
// depend only on its name and its sources. The notices of its statements are dropped, since a second run would not give them.
func Cached[T any](e *Engine, name string, sources []*archive.Manifest, compute func(*Engine) (T, error)) (result T, err error) {
	prices, err := e.Prices()
	if err != nil {
		return result, err
	}
	stored, err := e.deriver.Bytes(e.recipe(name+" "+prices.Fingerprint(), sources), func(out io.Writer) error {
		computed, err := compute(e.Silent())
		if err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(computed)
	})
	if err == nil {
		err = json.Unmarshal(stored, &result)
	}
	return result, err
}
