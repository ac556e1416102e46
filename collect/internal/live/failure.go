package live

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	errNoAnswer        = errors.New("the API server did not answer in time")
	errUnexpectedReply = errors.New("the reply is cut short or is not from a Kubernetes API")
)

// requestError says why a request failed. It goes into manifests, so it never
// holds the server's own words: those can quote objects, or a proxy's echo of
// the request's headers.
type requestError struct {
	cause string
	// status is 0 when no answer came.
	status     int
	retryAfter time.Duration
	transient  bool
	attempts   int
}

func (e *requestError) Error() string {
	if e.attempts > 1 {
		return fmt.Sprintf("%s, after %d attempts", e.cause, e.attempts)
	}
	return e.cause
}

func refusal(status int, retryAfter time.Duration) *requestError {
	return &requestError{
		cause:      strings.TrimSpace(fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))),
		status:     status,
		retryAfter: retryAfter,
		// A 401 passes when the credential had expired and can be renewed.
		transient: status >= http.StatusInternalServerError ||
			slices.Contains([]int{http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests}, status),
	}
}

// connectionFailure describes a request that got no complete answer.
func connectionFailure(ctx context.Context, err error) *requestError {
	if timeout, ok := errors.AsType[*requestError](context.Cause(ctx)); ok {
		return timeout
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errNoAnswer
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	cause := withoutCredentials(err)
	// client-go gives a plugin's failure only as text. A plugin that ran and
	// failed may have met a passing fault of its own; any other is set up wrongly.
	misconfigured := strings.HasPrefix(cause, "getting credentials:") && !strings.Contains(cause, "failed with exit code")
	return &requestError{cause: cause, transient: !untrusted && !misconfigured}
}

// statusOf returns the HTTP status behind an error, or 0.
func statusOf(err error) int {
	if failure, ok := errors.AsType[*requestError](err); ok {
		return failure.status
	}
	return 0
}

// rootCause returns why a request failed, without its path and its number of attempts.
func rootCause(err error) string {
	if failure, ok := errors.AsType[*requestError](err); ok {
		return failure.cause
	}
	if inner := errors.Unwrap(err); inner != nil {
		return rootCause(inner)
	}
	return err.Error()
}

var userInURL = regexp.MustCompile(`://[^\s/]*@`)

// withoutCredentials returns a message of client-go's, less what it may quote
// of an address or of a credential plugin's output.
func withoutCredentials(err error) string {
	text := userInURL.ReplaceAllString(err.Error(), "://")
	if before, _, quotes := strings.Cut(text, "decoding stdout"); quotes {
		return before + "the plugin did not print an ExecCredential"
	}
	return text
}
