package derive

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Result returns what write makes of some snapshots' objects and tables, from the cache if it can. It is
// keyed as a rollup is, and by this program's file too, since no text defines what Go code computes.
func (d *Deriver) Result(definition string, reads []*schema.Table, snapshots []*archive.Manifest, write func(io.Writer) error) ([]byte, error) {
	program, _ := os.Executable()
	build, err := os.Stat(program)
	if err != nil || d.CacheRoot() == "" {
		var result bytes.Buffer
		err := write(&result)
		return result.Bytes(), err
	}
	key := Rollup{Definition: fmt.Sprint(definition, build.Size(), build.ModTime().UnixNano()), Reads: reads}.key(snapshots)
	path, _, err := d.cache.File(key, strings.TrimSuffix(fileName(key), ".parquet"), func(out io.Writer) ([]byte, error) { return nil, write(out) })
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
