package tablefile

import (
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	parquetzstd "github.com/parquet-go/parquet-go/compress/zstd"

	"kubesnap/schema"
)

func isObjectsTable(table *schema.Table) bool {
	return table.Name == "objects" || table == schema.Changes()
}

// rowsPerGroup is small for whole objects, so that readers scan them in
// parallel and can skip to the kinds that they want.
func rowsPerGroup(table *schema.Table) int {
	if isObjectsTable(table) {
		return 2048
	}
	return 64 << 10
}

func writerOptions(table *schema.Table) []parquet.WriterOption {
	root := orderedGroup{Group: parquet.Group{}}
	// Version 1 pages and plain encoding are what every engine reads.
	options := []parquet.WriterOption{parquet.Compression(sharedCodec()), parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain)}
	for _, column := range table.Columns {
		root.Group[column.Name] = parquet.Optional(nodeFor(column))
		root.order = append(root.order, column.Name)
		if column.Type == schema.JSON || column.Name == "message" || column.Name == "command" {
			// The least and the greatest of these are long, and no help to any query.
			options = append(options, parquet.SkipPageBounds(column.Name), parquet.SkipPageStatistics(column.Name))
		}
	}
	pageBytes := 256 << 10
	if isObjectsTable(table) {
		pageBytes = largestPageBytes
	} else if table.IsCondensed() { // They are small, and each column takes a page's memory.
		pageBytes = 32 << 10
	}
	return append(options, parquet.PageBufferSize(pageBytes), parquet.NewSchema(table.Name, root))
}

func nodeFor(column schema.Column) parquet.Node {
	text := parquet.String()
	if !strings.HasSuffix(column.Name, "uid") && column.Name != "name" && column.Name != "message" {
		text = parquet.Encoded(text, &parquet.RLEDictionary)
	}
	switch column.Type {
	case schema.Integer:
		return parquet.Int(32)
	case schema.BigInt:
		return parquet.Int(64)
	case schema.Double:
		return parquet.Leaf(parquet.DoubleType)
	case schema.JSON:
		if column.Name == "shape" || column.Name == "circumstances" {
			return parquet.Encoded(parquet.JSON(), &parquet.RLEDictionary)
		}
		return parquet.JSON()
	case schema.TextList:
		return parquet.List(text)
	case schema.TextMap:
		return parquet.Map(text, text)
	default:
		return text
	}
}

// orderedGroup keeps columns in their declared order; a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	order []string
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int { return slices.Index(g.order, a.Name()) - slices.Index(g.order, b.Name()) })
	return fields
}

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
