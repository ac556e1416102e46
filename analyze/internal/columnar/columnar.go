// Package columnar reads plain columns straight from an archive's Parquet files.
// Over a long history that is faster than SQL, because dictionary
// codes stand in for text and a page can be read without its row group. It also
// checks every page's CRC, which DuckDB does not.
package columnar

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"kubesnap/internal/archive"
)

// Table is one table of one snapshot. A column that it lacks is all NULL. Its
// first error ends Each, so its methods return none.
type Table struct {
	// Rows is 0 for a table that was not collected.
	Rows int
	file *parquet.File
	err  error
	// lent gives back the slices that columns were read into.
	lent []func()
}

// pool keeps slices between snapshots: collecting them would cost more than filling them.
type pool[T any] struct{ sync.Pool }

var (
	spareNumbers pool[float64]
	spareCodes   pool[int32]
)

// borrow returns a zero for each row.
func borrow[T any](t *Table, from *pool[T]) []T {
	spare, _ := from.Get().(*[]T)
	if spare == nil || cap(*spare) < t.Rows {
		spare = new(make([]T, t.Rows))
	}
	t.lent = append(t.lent, func() { from.Put(spare) })
	clear((*spare)[:t.Rows])
	return (*spare)[:t.Rows]
}

// Each visits the snapshots on every core, with the named tables in that order.
// Numbers and codes are valid during the visit.
func Each(ctx context.Context, a *archive.Archive, snapshots []*archive.Manifest, names []string, visit func(snapshot int, tables []*Table)) error {
	var files []archive.File
	places := make([][]int, len(snapshots))
	for i, m := range snapshots {
		for _, name := range names {
			place := -1
			if file, collected := m.File(name); collected {
				place, files = len(files), append(files, file)
			}
			places[i] = append(places[i], place)
		}
	}
	paths, err := a.Fetch(ctx, files)
	if err != nil {
		return err
	}
	workers, running := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(snapshots) && running.Err() == nil; i++ {
		workers.Go(func() (err error) {
			defer func() {
				if fault := recover(); fault != nil { // No checksum covers a file's footer.
					err = fmt.Errorf("cannot read a Parquet file: %v", fault)
				}
			}()
			tables := make([]*Table, len(names))
			for j, place := range places[i] {
				if tables[j] = new(Table); place < 0 {
					continue
				}
				file, err := os.Open(paths[place])
				if err != nil {
					return err
				}
				defer file.Close()
				if err := tables[j].open(file, files[place]); err != nil {
					return err
				}
			}
			visit(i, tables)
			for _, table := range tables {
				err = errors.Join(err, table.err)
				for _, giveBack := range table.lent {
					giveBack()
				}
			}
			return err
		})
	}
	return errors.Join(workers.Wait(), ctx.Err())
}

func (t *Table) open(file *os.File, listed archive.File) (err error) {
	if t.file, err = parquet.OpenFile(file, listed.Bytes, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
		return err
	}
	if t.file.NumRows() != listed.Rows {
		return fmt.Errorf("%s has %d rows, not %d", listed.Path, t.file.NumRows(), listed.Rows)
	}
	for _, name := range listed.Columns {
		if t.file.Root().Column(name) == nil {
			return fmt.Errorf("%s has no column %s", listed.Path, name)
		}
	}
	t.Rows = int(listed.Rows)
	return nil
}
