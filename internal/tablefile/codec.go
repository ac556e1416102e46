package tablefile

import (
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
	parquetzstd "github.com/parquet-go/parquet-go/compress/zstd"
)

// largestPageBytes is the size of a page of whole objects. Each page is
// compressed alone, and replicas repeat each other.
const largestPageBytes = 1 << 20

// codec is the library's, with one encoder for each core, sized for a page. The
// library makes one of 16 MB for each table, and again after each collection.
type codec struct {
	parquetzstd.Codec
	encoder *zstd.Encoder
}

var sharedCodec = sync.OnceValue(func() *codec {
	// The default level makes a snapshot only 1% smaller. Only an invalid option could fail.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(largestPageBytes),
		zstd.WithEncoderConcurrency(min(runtime.GOMAXPROCS(0), 4)), zstd.WithZeroFrames(true), zstd.WithEncoderCRC(false))
	return &codec{encoder: encoder}
})

func (c *codec) Encode(dst, src []byte) ([]byte, error) {
	return c.encoder.EncodeAll(src, dst[:0]), nil
}
