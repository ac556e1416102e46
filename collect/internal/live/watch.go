package live

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"kubesnap/collect/internal/pipeline"
)

// watchTimeout keeps the server from ending a healthy watch, as it otherwise does within the hour.
const watchTimeout = 365 * 24 * time.Hour

// Event is one message of a watch. The last has only Err.
type Event struct {
	Type            watch.EventType
	Item            pipeline.Item
	ResourceVersion string
	Err             error
}

// IsExpired reports whether the server no longer has the changes since a resource version.
func IsExpired(err error) bool { return statusOf(err) == http.StatusGone }

// IsRefused reports whether the server does not serve a request, or not to this user.
func IsRefused(err error) bool {
	status := statusOf(err)
	return status == http.StatusForbidden || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}

// RetryAfter returns how long the server asked to be left alone, or 0.
func RetryAfter(err error) time.Duration {
	if failure, ok := errors.AsType[*requestError](err); ok {
		return failure.retryAfter
	}
	return 0
}

// CurrentVersion returns the resource version that a list would have now. It tries once.
func (c *Client) CurrentVersion(ctx context.Context, scope Scope) (string, error) {
	first := pagePool.Get().(*page)
	defer pagePool.Put(first)
	if failure := c.attempt(ctx, request{path: scope.Path(), query: url.Values{"limit": {"1"}}}, first.read); failure != nil {
		if failure.status == http.StatusUnauthorized {
			_ = c.loadCredentials()
		}
		return "", failure
	}
	return first.resourceVersion, nil
}

// Watch delivers the changes after a resource version, and bookmarks, until ctx ends. It tries once.
func (c *Client) Watch(ctx context.Context, scope Scope, resourceVersion string) (<-chan Event, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(c.policy.Stall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	response, err := c.send(ctx, request{path: scope.Path(), query: url.Values{ //nolint:bodyclose // The goroutine closes it.
		"watch": {"true"}, "resourceVersion": {resourceVersion}, "allowWatchBookmarks": {"true"},
		"timeoutSeconds": {strconv.Itoa(int(watchTimeout.Seconds()))},
	}})
	if err != nil {
		defer cancel(nil)
		return nil, c.broken(ctx, err)
	}
	if response.StatusCode != http.StatusOK {
		defer cancel(nil)
		_ = response.Body.Close()
		return nil, refusalOf(response)
	}
	events := make(chan Event)
	go func() {
		defer response.Body.Close()
		decoder := json.NewDecoder(response.Body)
		for event := (Event{}); event.Err == nil; {
			event = readEvent(decoder, scope)
			select {
			case events <- event:
			case <-ctx.Done():
				return
			}
		}
	}()
	return events, nil
}

func readEvent(decoder *json.Decoder, scope Scope) Event {
	var message struct {
		Type   watch.EventType
		Object json.RawMessage
	}
	var object struct {
		Metadata struct{ ResourceVersion string }
		// Code is that of a Status.
		Code json.RawMessage
	}
	// A decoder's message may quote the reply, which is not yet redacted.
	switch err := decoder.Decode(&message); {
	case errors.Is(err, io.EOF):
		return Event{Err: errors.New("the server ended the watch")}
	case err != nil:
		return Event{Err: errors.New("the watch was cut off")}
	case json.Unmarshal(message.Object, &object) != nil:
		return Event{Err: errUnexpectedReply}
	}
	switch message.Type {
	case watch.Added, watch.Modified, watch.Deleted, watch.Bookmark:
		return Event{Type: message.Type, Item: scope.item(message.Object), ResourceVersion: object.Metadata.ResourceVersion}
	case watch.Error:
		status, _ := strconv.Atoi(string(object.Code))
		return Event{Err: refusal(status, 0)}
	}
	return Event{Err: errUnexpectedReply}
}
