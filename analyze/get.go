package analyze

import (
	"context"
	"io"

	"kubesnap/analyze/internal/get"
)

// GetOptions are the arguments and flags of kubectl get.
type GetOptions = get.Options

// GetRequest is GetOptions, checked.
type GetRequest = get.Request

// ParseGet checks what can be checked without a snapshot.
func ParseGet(options GetOptions) (*GetRequest, error) { return get.Parse(options) }

// Get writes objects of the current snapshot as kubectl would have at its time.
// If some are missing, it writes the rest and then fails.
func (s *Session) Get(ctx context.Context, request *GetRequest, out io.Writer) error {
	return request.Run(ctx, s.engine, out)
}
