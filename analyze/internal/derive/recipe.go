package derive

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path"
	"sync"

	"github.com/zeebo/xxh3"

	"kubesnap/internal/archive"
)

// Recipe is everything that a computed file is made from. It is the only source of the cache's keys.
type Recipe struct {
	// Definition says what is computed, with every setting that the computation reads.
	Definition string
	// Sources are the snapshots, journal segments and usage windows that it reads.
	Sources []*archive.Manifest
}

// program tells builds of kubesnap apart, since their rules may differ. One that cannot find its own file shares nothing.
var program = sync.OnceValue(func() string {
	executable, _ := os.Executable()
	info, err := os.Stat(executable)
	if err != nil {
		return rand.Text()
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
})

func (r Recipe) key() string {
	hash := xxh3.New()
	fmt.Fprintf(hash, "%s %q", program(), r.Definition)
	for _, m := range r.Sources {
		fmt.Fprintf(hash, "\n%q %d %q %d", m.Cluster, m.Time, m.Namespaces, m.Redaction.AllowList)
		if m.Segment != nil {
			fmt.Fprint(hash, *m.Segment)
		}
		for _, kind := range m.Kinds {
			_, _ = hash.WriteString(" " + kind.Kind + string(kind.Outcome)) // A hash cannot fail.
		}
		for _, file := range m.Files {
			_, _ = hash.WriteString(file.SHA256)
		}
	}
	return fmt.Sprintf("%x", hash.Sum128().Bytes())
}

// file returns the path of the Parquet file that a recipe makes, and the note that write kept with it. Its path ends in
// the folders given. Write is called only if the cache lacks the file.
func (d *Deriver) file(recipe Recipe, folders string, write func(io.Writer) (note []byte, err error)) (string, []byte, error) {
	key := recipe.key()
	return d.cache.File(key, path.Join(folders, key+".parquet"), write)
}

// Bytes returns what write makes of a recipe, from the cache if it can.
func (d *Deriver) Bytes(recipe Recipe, write func(io.Writer) error) ([]byte, error) {
	if d.CacheRoot() == "" {
		var result bytes.Buffer
		err := write(&result)
		return result.Bytes(), err
	}
	path, _, err := d.file(recipe, "", func(out io.Writer) ([]byte, error) { return nil, write(out) })
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
