package analyze

import (
	"cmp"
	"context"
	"errors"
	"io"

	"kubesnap/analyze/internal/answer/get"
	"kubesnap/analyze/internal/kubectl"
	"kubesnap/analyze/internal/present/text"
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
	return s.answer(func() error {
		m, err := s.current(ctx)
		if err != nil {
			return err
		}
		report, err := get.Compute(ctx, s.engine, m, request, s.selector.Namespaces)
		if err != nil {
			return err
		}
		if s.tell(report.Notices); report.Found() == 0 && len(report.Absences) > 0 {
			return errors.Join(report.Absences...)
		}
		if report.Found() == 0 && report.Tabular() {
			s.say("No resources found" + kubectl.InNamespaces(report.Namespaces) + ".")
		}
		return cmp.Or(text.Get(out, report), errors.Join(report.Absences...))
	})
}
