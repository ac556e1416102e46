package output

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// Stream writes rows as they come, in bounded memory.
type Stream struct {
	writer  io.Writer
	out     *bytes.Buffer
	encoder encoder
	values  []any
}

const flushBytes = 64 << 10

// encoder writes one format into the stream's buffer.
type encoder interface {
	row(values []any) error
	end()
}

// Stream starts a result with the given columns. It is complete only after Close.
func (o Output) Stream(columns []string) *Stream {
	stream := &Stream{writer: o.Writer, out: &bytes.Buffer{}}
	switch o.Format {
	case CSV, TSV:
		stream.encoder = newSeparated(stream.out, o, columns)
	case JSON, JSONL, YAML:
		stream.encoder = &objectRows{out: stream.out, format: o.Format, keys: distinct(columns)}
	default:
		stream.encoder = newAligned(stream.out, o, columns)
	}
	return stream
}

// Row writes one row. It does not keep the slice.
func (s *Stream) Row(values []any) error {
	if _, nests := s.encoder.(*objectRows); !nests {
		s.values = s.values[:0]
		for _, v := range values {
			s.values = append(s.values, plain(v))
		}
		values = s.values
	}
	if err := s.encoder.row(values); err != nil || s.out.Len() < flushBytes {
		return err
	}
	_, err := s.out.WriteTo(s.writer)
	return err
}

// Close ends the result.
func (s *Stream) Close() error {
	s.encoder.end()
	_, err := s.out.WriteTo(s.writer)
	return err
}

// distinct renames repeated columns name_1, name_2, so that no value of a join
// is lost to a repeated key.
func distinct(columns []string) []string {
	var keys []string
	for _, column := range columns {
		key := column
		for n := 1; slices.Contains(keys, key) || key != column && slices.Contains(columns, key); n++ {
			key = fmt.Sprintf("%s_%d", column, n)
		}
		keys = append(keys, key)
	}
	return keys
}

// Interruptible returns a writer that gives up when ctx ends, even if a pager has
// stopped reading. A closed pipe becomes an error rather than a fatal signal, so
// that temporary files are still removed.
func Interruptible(ctx context.Context, writer io.Writer) io.Writer {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return writerFunc(func(data []byte) (int, error) {
		data = bytes.Clone(data) // The write may outlive this call.
		return UntilInterrupted(ctx, func() (int, error) { return writer.Write(data) })
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// UntilInterrupted abandons a blocking call when ctx ends.
func UntilInterrupted[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var zero, result T
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	finished := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		finished <- err
	}()
	select {
	case err := <-finished:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
