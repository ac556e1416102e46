package dump

import (
	"context"
	"io"
	"sync"
)

const (
	chunkBytes  = 256 << 10
	chunksAhead = 4
)

var chunkPool = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// aheadReader reads its source in another goroutine. Decompression then has a
// core of its own, and a pipe that has gone quiet cannot hold up Ctrl-C.
type aheadReader struct {
	ctx     context.Context
	chunks  chan chunk
	current chunk
}

type chunk struct {
	buffer *[chunkBytes]byte
	unread []byte
	err    error
}

// readAhead reads until source or ctx ends, and then closes chunks.
func readAhead(ctx context.Context, source io.Reader) *aheadReader {
	a := &aheadReader{ctx: ctx, chunks: make(chan chunk, chunksAhead)}
	go func() {
		defer close(a.chunks)
		for err := error(nil); err == nil; {
			buffer, size := chunkPool.Get().(*[chunkBytes]byte), 0
			for size < chunkBytes && err == nil {
				var n int
				n, err = source.Read(buffer[size:])
				size += n
			}
			select {
			case a.chunks <- chunk{buffer, buffer[:size], err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return a
}

func (a *aheadReader) Read(p []byte) (int, error) {
	for len(a.current.unread) == 0 {
		if a.current.buffer != nil {
			chunkPool.Put(a.current.buffer)
			a.current.buffer = nil
		}
		if a.current.err != nil {
			return 0, a.current.err
		}
		select {
		case a.current = <-a.chunks:
		case <-a.ctx.Done():
		}
		if a.current.buffer == nil {
			a.current.err = a.ctx.Err()
		}
	}
	n := copy(p, a.current.unread)
	a.current.unread = a.current.unread[n:]
	return n, nil
}

// wait returns once the source is no longer in use. The context must have ended.
func (a *aheadReader) wait() {
	for unread := range a.chunks {
		chunkPool.Put(unread.buffer)
	}
}
