package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"kubesnap/collect/internal/jsonscan"
	"kubesnap/collect/internal/pipeline"
)

const (
	// pageSize is kubectl's.
	pageSize = 500
	// mostStarts bounds how often a list begins anew because its token expired.
	mostStarts = 5
)

// page is one whole reply. It is held back from the pipeline until its last
// byte is in, so that a broken reply can simply be asked for again.
type page struct {
	text []byte
	// ends holds the offset in text at which each item ends.
	ends            []int
	continueToken   string
	resourceVersion string
	input           *jsonscan.Input
}

var pagePool = sync.Pool{New: func() any { return &page{input: jsonscan.NewInput(nil)} }}

func (p *page) read(body io.Reader) error {
	p.text, p.ends = p.text[:0], p.ends[:0]
	p.input.Reset(body)
	envelope, err := p.input.SplitList(func(item jsonscan.Value) error {
		p.text = append(p.text, item.JSON...)
		p.ends = append(p.ends, len(p.text))
		return nil
	})
	if err != nil {
		return err
	}
	if !envelope.Has("items") && !strings.HasSuffix(envelope.Text("kind"), "List") {
		return errUnexpectedReply
	}
	p.continueToken = strings.Clone(envelope.Text("metadata", "continue"))
	p.resourceVersion = strings.Clone(envelope.Text("metadata", "resourceVersion"))
	return nil
}

func (p *page) each(scope Scope, add func(pipeline.Item) error) error {
	item := scope.item(nil)
	start := 0
	for _, end := range p.ends {
		item.JSON, start = p.text[start:end], end
		if err := add(item); err != nil {
			return storeError{err}
		}
	}
	return nil
}

// storeError is a failure on our side, such as a full disk. It ends the run.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

// list adds the objects of one namespace, or of all, to the pipeline.
// When it fails it has added none.
func (c *Client) list(ctx context.Context, p *pipeline.Pipeline, scope Scope) (Listed, error) {
	for start := 1; ; start++ {
		batch := p.Begin()
		listed, err := c.ListPages(ctx, scope, batch.Add)
		if err == nil {
			if err := batch.Commit(); err != nil {
				return Listed{}, storeError{err}
			}
			return listed, nil
		}
		batch.Discard()
		// The token that comes with a 410 would go on in a later state of the
		// cluster, and miss or repeat what changed in between.
		if statusOf(err) != http.StatusGone {
			return Listed{}, err
		}
		if start == mostStarts {
			return Listed{}, fmt.Errorf("the list expired before its end, %d times: %w", start, err)
		}
	}
}

// ListPages fetches each page while the one before is being added. An item is valid only during its call.
func (c *Client) ListPages(ctx context.Context, scope Scope, add func(pipeline.Item) error) (listed Listed, err error) {
	listed.Scope = scope
	next := request{
		path: scope.Path(), query: url.Values{"limit": {strconv.Itoa(pageSize)}},
		optional: scope.IsMetrics(),
	}
	storing, ctx := errgroup.WithContext(ctx)
	storing.SetLimit(1)
	defer func() {
		if storeErr := storing.Wait(); storeErr != nil {
			err = storeErr
		}
	}()
	for {
		fetched := pagePool.Get().(*page)
		if err := c.get(ctx, next, fetched.read); err != nil {
			return listed, err
		}
		listed.count += len(fetched.ends)
		listed.ResourceVersion = fetched.resourceVersion
		token := fetched.continueToken
		storing.Go(func() error {
			defer pagePool.Put(fetched)
			return fetched.each(scope, add)
		})
		switch token {
		case "":
			return listed, nil
		case next.query.Get("continue"):
			return listed, errors.New("the server sent the same page twice")
		}
		next.query.Set("continue", token)
	}
}
