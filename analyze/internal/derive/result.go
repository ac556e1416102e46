package derive

import (
	"io"
	"os"
	"runtime/debug"
	"strings"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Result returns what write makes of some snapshots' objects and tables, from the cache if it can. It is
// keyed as a rollup is, and by the build too, since no text defines what Go code computes.
func (d *Deriver) Result(definition string, reads []*schema.Table, snapshots []*archive.Manifest, write func(io.Writer) error) ([]byte, error) {
	if build, known := debug.ReadBuildInfo(); known {
		definition += build.String()
	}
	key := Rollup{Definition: definition, Reads: reads}.key(snapshots)
	path, _, err := d.cache.File(key, strings.TrimSuffix(fileName(key), ".parquet"), func(out io.Writer) ([]byte, error) { return nil, write(out) })
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
