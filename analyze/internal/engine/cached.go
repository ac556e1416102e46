package engine

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"kubesnap/analyze/internal/derive"
	"kubesnap/analyze/internal/derive/custom"
	"kubesnap/internal/archive"
	"kubesnap/internal/jsonfield"
	"kubesnap/internal/sqltext"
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

// Cached keeps what compute returns in the disk cache, as JSON. Besides the session's settings, that must depend only on
// its name and its sources. The notices of its statements are dropped, since a second run would not give them.
func Cached[T any](e *Engine, name string, sources []*archive.Manifest, compute func(*Engine) (T, error)) (result T, err error) {
	stored, err := e.deriver.Bytes(e.recipe(name, sources), func(out io.Writer) error {
		computed, err := compute(e.Silent())
		if err != nil {
			return err
		}
		return json.MarshalWrite(out, computed, asCached)
	})
	if err == nil {
		err = json.Unmarshal(stored, &result, asCached)
	}
	return result, err
}

// asCached is short, and keeps only the text of an error.
var asCached = json.JoinOptions(
	json.OmitZeroStructFields(true), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true), jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.MarshalFunc(func(err *error) ([]byte, error) { return json.Marshal((*err).Error()) })),
	json.WithUnmarshalers(json.UnmarshalFunc(func(text []byte, err *error) error {
		*err = errors.New(jsonfield.Value(text).Text())
		return nil
	})),
)

// CachedSimulation is Cached for what depends on the prices, and on how the scheduler and the autoscalers are set up.
func CachedSimulation[T any](e *Engine, name string, sources []*archive.Manifest, compute func(*Engine) (T, error)) (result T, err error) {
	prices, err := e.Prices()
	if err != nil {
		return result, err
	}
	return Cached(e, fmt.Sprint(name, " ", prices.Fingerprint(), " ", e.MostAllocated, e.NoAutoscaling, e.Pools), sources, compute)
}

// Remembered computes something once for an answer, which may load many snapshots.
func Remembered[T any](e *Engine, name string, compute func() (T, error)) (T, error) {
	if known, has := e.remembered[name].(T); has {
		return known, nil
	}
	result, err := compute()
	if err == nil && e.remembered != nil {
		e.remembered[name] = result
	}
	return result, err
}

// rollup returns a table expression for the rows of a query over the history.
// A snapshot's rows must depend on that snapshot alone.
func (e *Engine) rollup(ctx context.Context, query string, snapshots []*archive.Manifest, condensed Condensed) (string, error) {
	if err := e.ready(); err != nil {
		return "", err
	}
	if !e.canWrite || e.deriver.CacheRoot() == "" || len(snapshots) == 0 {
		return "(" + query + ")", nil
	}
	paths, err := e.deriver.Rollup(e.recipe(query, snapshots), e.condensing(condensed), func(some []*archive.Manifest, out io.Writer) error {
		return e.throughFile(out, func(path string) error {
			r := e.ownRun(fmt.Sprintf("COPY (%s) TO %s", query, sqltext.Quote(path)), Inputs{History: some}, condensed)
			return r.executeOwn(ctx, func(text string) error { return e.db.Exec(ctx, text) })
		})
	})
	return e.readFiles(paths...), err
}
