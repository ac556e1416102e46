package output

import (
	"bytes"
	"fmt"
	"io"
	"slices"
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
	case JSON, JSONL:
		stream.encoder = &jsonRows{out: stream.out, keys: distinct(columns), lines: o.Format == JSONL}
	case YAML:
		stream.encoder = &yamlRows{out: stream.out, keys: distinct(columns)}
	default:
		stream.encoder = newAligned(stream.out, o, columns)
	}
	return stream
}

// Row writes one row. It does not keep the slice.
func (s *Stream) Row(values []any) error {
	s.values = s.values[:0]
	for _, v := range values {
		if _, isJSON := s.encoder.(*jsonRows); !isJSON {
			v = plain(v)
		}
		s.values = append(s.values, v)
	}
	if err := s.encoder.row(s.values); err != nil || s.out.Len() < flushBytes {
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
