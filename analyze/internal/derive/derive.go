// Package derive provides the tables that a snapshot does not hold: built-in
// ones that are newer than it, users' own, and rollups. Each is computed when it
// is first needed, and cached outside the archive.
package derive

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"kubesnap/analyze/internal/derive/custom"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/allowlist"
	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Deriver gives local Parquet files for any table of any snapshot.
type Deriver struct {
	archive *archive.Archive
	cache   *archive.Derived
	// progress is told of long work as it goes, and last with done equal to total.
	progress func(task string, done, total int)
}

// New returns a deriver. Unless keep is set, what it computes goes with Close. Progress may be nil.
func New(a *archive.Archive, keep bool, progress func(task string, done, total int)) *Deriver {
	if progress == nil {
		progress = func(string, int, int) {}
	}
	return &Deriver{a, a.NewDerived(keep), progress}
}

// Close lets go of the files.
func (d *Deriver) Close() { d.cache.Close() }

// CacheRoot returns the folder that computed files are under, or "" if there is nowhere to write.
func (d *Deriver) CacheRoot() string { return d.cache.Root() }

// File is a table of one snapshot. Its path says which, as the archive's paths do.
type File struct {
	Path    string
	Columns []string
}

// Table returns a built-in table's file for each snapshot, stored or derived.
// The snapshots must cover the table.
func (d *Deriver) Table(ctx context.Context, table *schema.Table, snapshots []*archive.Manifest) ([]File, error) {
	var stored []archive.File
	var older []*archive.Manifest
	for _, m := range snapshots {
		if file, has := m.File(table.Name); has && !tablefile.MissesRows(m, table) {
			stored = append(stored, file)
		} else {
			older = append(older, m)
		}
	}
	paths, err := d.archive.Fetch(ctx, stored)
	if err != nil {
		return nil, err
	}
	derived, _, err := d.fromObjects(ctx, "Deriving "+table.Name, table, rulesOf(table), older,
		func(m *archive.Manifest, emit func(schema.Row) error) ([]byte, error) {
			return nil, extract(table, func(search snapshot.Search, visit func(snapshot.Object) error) error {
				return snapshot.Objects(ctx, d.archive, m, search, visit)
			}, emit)
		})
	files := make([]File, len(stored), len(snapshots))
	for i, file := range stored {
		files[i] = File{paths[i], file.Columns}
	}
	for i, file := range derived {
		file.Columns = slices.DeleteFunc(slices.Clone(file.Columns), func(name string) bool {
			return slices.Contains(allowlist.Gaps(older[i].Redaction.AllowList), allowlist.Gap{Table: table.Name, Column: name})
		})
		files = append(files, file)
	}
	return files, err
}

// rulesOf changes whenever the same objects would give a table other rows.
func rulesOf(table *schema.Table) string {
	return fmt.Sprint(table.Name, len(table.Columns), len(table.Corrections))
}

// Custom returns the rows of a user's definition for each snapshot, with a
// notice for each column that has values which could not be read.
func (d *Deriver) Custom(ctx context.Context, name string, job custom.Job, snapshots []*archive.Manifest) ([]File, snapshot.Notices, error) {
	files, notes, err := d.fromObjects(ctx, "Computing your columns of "+name, job.Table(), job.Fingerprint(), snapshots,
		func(m *archive.Manifest, emit func(schema.Row) error) ([]byte, error) {
			problems, err := job.Run(func(visit func(snapshot.Object) error) error {
				return snapshot.Objects(ctx, d.archive, m, job.Search, visit)
			}, emit)
			note, _ := json.Marshal(problems)
			return note, err
		})
	all := make([]custom.Problem, len(job.Columns))
	for _, note := range notes {
		var problems []custom.Problem
		err = cmp.Or(err, json.Unmarshal(note, &problems))
		for i, problem := range problems {
			all[i] = custom.Problem{Count: all[i].Count + problem.Count, Example: cmp.Or(all[i].Example, problem.Example)}
		}
	}
	var notices snapshot.Notices
	for i, column := range job.Columns {
		if all[i].Count > 0 {
			notices.Add(snapshot.Notice{
				Code: snapshot.UnreadableValues, Subject: name + "." + column.Name, Names: []string{column.Place.String()},
				Count: all[i].Count, Err: errors.New(all[i].Example),
			})
		}
	}
	return files, notices, err
}

// fromObjects returns a file for each snapshot, and the note that compute gave
// with it. Rules tell one way to compute the rows from another.
func (d *Deriver) fromObjects(ctx context.Context, task string, table *schema.Table, rules string, snapshots []*archive.Manifest,
	compute func(m *archive.Manifest, emit func(schema.Row) error) (note []byte, err error),
) ([]File, [][]byte, error) {
	var columns []string
	for _, column := range table.Columns {
		columns = append(columns, column.Name)
	}
	files, notes := make([]File, len(snapshots)), make([][]byte, len(snapshots))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	defer d.progress(task, len(snapshots), len(snapshots))
	for i := 0; i < len(snapshots) && ctx.Err() == nil; i++ {
		workers.Go(func() (err error) {
			objects, _ := snapshots[i].File("objects")
			key := rules + " of " + objects.SHA256
			files[i].Columns = columns
			files[i].Path, notes[i], err = d.cache.File(key, path.Join(snapshots[i].Ref().Partitions(), fileName(key)), func(out io.Writer) ([]byte, error) {
				d.progress(task, i, len(snapshots))
				writer := tablefile.NewWriter(out, table)
				note, err := compute(snapshots[i], writer.WriteRow)
				return note, cmp.Or(err, writer.Close())
			})
			return err
		})
	}
	interrupted := ctx.Err()
	if err := cmp.Or(workers.Wait(), interrupted); err != nil {
		return nil, nil, err
	}
	return files, notes, nil
}

func fileName(key string) string { return fmt.Sprintf("%x.parquet", xxh3.HashString128(key).Bytes()) }
