package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kubesnap/analyze/internal/duck"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

const objectsName = "objects"

// Object is one archived object.
type Object struct {
	Kind            schema.Kind
	APIVersion      string
	Namespace, Name string
	UID             string
	// JSON is the caller's to keep.
	JSON []byte
}

// Objects streams a snapshot's objects of the given kinds, or of all if none is
// given, in their stored order. -n does not narrow them, and a kind that was
// not collected gives none: ask KindGap. Visit may run other statements. If it
// does not, several snapshots may be streamed at once.
func (e *Engine) Objects(ctx context.Context, m *archive.Manifest, kinds []schema.Kind, visit func(Object) error) error {
	started := false
	counted := func(object Object) error {
		started = true
		return visit(object)
	}
	err := e.readObjects(ctx, m, kinds, counted)
	if errors.Is(err, archive.ErrGone) && !started {
		if again, readErr := e.archive.Manifest(ctx, m.Ref()); readErr == nil && again.Digest == m.Digest {
			return e.readObjects(ctx, again, kinds, counted)
		} else if readErr == nil || errors.Is(readErr, archive.ErrGone) {
			return errChanged
		}
	}
	return err
}

func (e *Engine) readObjects(ctx context.Context, m *archive.Manifest, kinds []schema.Kind, visit func(Object) error) error {
	if err := e.ready(); err != nil {
		return err
	}
	e = e.withOwnFiles()
	objects, err := e.stored(ctx, schema.TableNamed(objectsName), []*archive.Manifest{m})
	if err != nil {
		return err
	}
	query := fmt.Sprintf("SELECT api_version, kind, namespace, name, uid, object FROM (%s)", objects)
	if len(kinds) > 0 {
		names := make([]string, len(kinds))
		for i, kind := range kinds {
			names[i] = kind.Name
		}
		query += " WHERE kind IN (" + sqltext.QuoteAll(names) + ")"
	}
	conn, err := e.db.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var visitErr error
	err = conn.Query(ctx, query, func(rows *duck.Rows) error {
		return rows.Each(func(row []any) error {
			text := func(i int) string { value, _ := row[i].(string); return value }
			kind := schema.KindOf(text(0), text(1))
			if len(kinds) == 0 || slices.Contains(kinds, kind) {
				visitErr = visit(Object{kind, text(0), text(2), text(3), text(4), jsonBytes(row[5])})
			}
			return visitErr
		})
	})
	if err != nil && visitErr == nil {
		return e.blameFiles(ctx, err)
	}
	return err
}

// withOwnFiles returns an engine that keeps its own record of the files fetched.
func (e *Engine) withOwnFiles() *Engine {
	derived, own := *e, *e.shared
	own.fetched, own.sound = nil, map[string]bool{}
	derived.shared = &own
	return &derived
}

// warnOfNamedKinds keeps `WHERE kind = 'Service'` from passing for none, in a
// snapshot that has no record of services.
func (r *run) warnOfNamedKinds(manifests []*archive.Manifest) {
	for _, resource := range schema.Resources() {
		if r.trusted || !slices.ContainsFunc(r.statement.Tokens, func(t sqltext.Token) bool {
			return t.Kind == sqltext.String && t.Text == resource.Kind.Name
		}) {
			continue
		}
		var lacking gapList
		for _, manifest := range manifests {
			if gap := KindGap(manifest, resource.Kind); gap != "" {
				lacking.add(manifest, gap)
			}
		}
		if lacking.count > 0 {
			r.Warn("objects may lack rows in %s", &lacking)
		}
	}
}
