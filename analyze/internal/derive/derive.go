// Package derive provides the tables that a snapshot does not hold: built-in
// ones that are newer than it, users' own, and rollups. Each is computed when it
// is first needed, and cached outside the archive.
package derive

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"kubesnap/analyze/internal/derive/custom"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/lists"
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

// Progress tells of other long work.
func (d *Deriver) Progress(task string, done, total int) { d.progress(task, done, total) }

// Close lets go of the files.
func (d *Deriver) Close() { d.cache.Close() }

// CacheRoot returns the folder that computed files are under, or "" if there is nowhere to write.
func (d *Deriver) CacheRoot() string { return d.cache.Root() }

// File is a table of one snapshot. Its path says which, as the archive's paths do.
type File struct {
	Path    string
	Columns []string
	// Overlay is set for a snapshot's file that serves a later, recorded moment.
	Overlay *Overlay
	// note is what was kept beside a computed file.
	note []byte
}

// Table returns a built-in table's file for each snapshot, stored or derived. The snapshots must cover the table.
// A stored file serves only if the columns that are needed were written by today's rules.
func (d *Deriver) Table(ctx context.Context, table *schema.Table, snapshots []*archive.Manifest, isNeeded func(column string) bool) ([]File, error) {
	var stored []archive.File
	var older []*archive.Manifest
	var overlaid []File
	for _, m := range snapshots {
		switch files, err := d.overlay(ctx, table, m, isNeeded); {
		case err != nil:
			return nil, err
		case files != nil:
			overlaid = append(overlaid, files...)
			continue
		}
		_, canDerive := m.File("objects")
		isOutdated := tablefile.MissesRows(m, table) || slices.ContainsFunc(tablefile.OutdatedColumns(m, table), isNeeded)
		if file, has := m.File(table.Name); has && m.Base == nil && (!isOutdated || !canDerive) {
			if file.Rows > 0 { // Most clusters have none of most kinds, and each file costs a request on S3.
				stored = append(stored, file)
			}
		} else {
			older = append(older, m)
		}
	}
	paths, err := d.archive.Fetch(ctx, stored)
	if err != nil {
		return nil, err
	}
	derived, err := d.fromObjects(ctx, "Deriving "+table.Name, []definition{{table, table.Name}}, older,
		func(m *archive.Manifest, missing []*output) error {
			return extract(&schema.Index{Only: table}, func(search snapshot.Search, visit func(snapshot.Object) error) error {
				return snapshot.Objects(ctx, d.archive, m, search, visit)
			}, missing[0].WriteRow)
		})
	if err != nil {
		return nil, err
	}
	files := make([]File, len(stored), len(snapshots))
	for i, file := range stored {
		files[i] = File{Path: paths[i], Columns: file.Columns}
	}
	for i, file := range derived[0] {
		files = append(files, file.knownIn(older[i], table))
	}
	return append(files, overlaid...), nil
}

// knownIn leaves out the columns of a derived file that the snapshot's objects cannot give.
func (f File) knownIn(m *archive.Manifest, table *schema.Table) File {
	redacted := snapshot.RedactedColumnsOf(m, table)
	f.Columns = slices.DeleteFunc(slices.Clone(f.Columns), func(name string) bool { return slices.Contains(redacted, name) || !m.Gives(table.Name, name) })
	return f
}

// Custom returns each job's rows for each snapshot, with a notice for each column that has values which could
// not be read. The jobs differ only in their columns, and those that are not cached share one pass over the objects.
func (d *Deriver) Custom(ctx context.Context, name string, jobs []custom.Job, snapshots []*archive.Manifest) ([][]File, snapshot.Notices, error) {
	definitions := lists.Map(jobs, func(job custom.Job) definition { return definition{job.Table(), job.Fingerprint()} })
	files, err := d.fromObjects(ctx, "Computing your columns of "+name, definitions, snapshots, func(m *archive.Manifest, missing []*output) error {
		together := jobs[0].With()
		for _, out := range missing {
			together.Columns = append(together.Columns, jobs[out.definition].Columns...)
		}
		var own schema.Row
		problems, err := together.Run(func(visit func(snapshot.Object) error) error {
			return snapshot.Objects(ctx, d.archive, m, together.Search, visit)
		}, func(row schema.Row) (err error) {
			keys, rest := row[:len(together.Keys)], row[len(together.Keys):]
			for _, out := range missing {
				width := len(jobs[out.definition].Columns)
				own, rest = append(append(own[:0], keys...), rest[:width]...), rest[width:]
				err = cmp.Or(err, out.WriteRow(own))
			}
			return err
		})
		for i := 0; i < len(missing) && err == nil; i++ {
			width := len(jobs[missing[i].definition].Columns)
			missing[i].note, err = json.Marshal(problems[:width])
			problems = problems[width:]
		}
		return err
	})
	var notices snapshot.Notices
	for i := 0; i < len(jobs) && err == nil; i++ {
		err = noticeProblems(&notices, name, jobs[i], files[i])
	}
	return files, notices, err
}

func noticeProblems(notices *snapshot.Notices, table string, job custom.Job, files []File) error {
	all := make([]custom.Problem, len(job.Columns))
	for _, file := range files {
		var problems []custom.Problem
		if err := json.Unmarshal(file.note, &problems); err != nil {
			return err
		}
		for i, problem := range problems {
			all[i] = custom.Problem{Count: all[i].Count + problem.Count, Example: cmp.Or(all[i].Example, problem.Example)}
		}
	}
	for i, column := range job.Columns {
		if all[i].Count > 0 {
			notices.Add(snapshot.Notice{
				Code: snapshot.UnreadableValues, Subject: table + "." + column.Name, Names: []string{column.Place.String()},
				Count: all[i].Count, Err: errors.New(all[i].Example),
			})
		}
	}
	return nil
}

// definition is a table that is computed from objects. Rules tell one way to compute its rows from another.
type definition struct {
	table *schema.Table
	rules string
}

// output takes the rows of a definition that the cache lacks, and a note to keep with them.
type output struct {
	*tablefile.Writer
	definition int
	note       []byte
}

// fromObjects returns each definition's file for each snapshot. It calls compute at most once for a snapshot.
func (d *Deriver) fromObjects(ctx context.Context, task string, definitions []definition, snapshots []*archive.Manifest,
	compute func(m *archive.Manifest, missing []*output) error,
) ([][]File, error) {
	files := make([][]File, len(definitions))
	for i, defined := range definitions {
		columns := lists.Map(defined.table.Columns, func(column schema.Column) string { return column.Name })
		files[i] = slices.Repeat([]File{{Columns: columns}}, len(snapshots))
	}
	// The cache lends a file only during a call. So the calls nest, and the innermost fills all that are missing.
	var provide func(at, next int, missing []*output) error
	provide = func(at, next int, missing []*output) (err error) {
		if next == len(definitions) {
			if len(missing) == 0 {
				return nil
			}
			d.progress(task, at, len(snapshots))
			return compute(snapshots[at], missing)
		}
		recipe, file, cached := Recipe{definitions[next].rules, snapshots[at : at+1]}, &files[next][at], true
		file.Path, file.note, err = d.file(recipe, snapshots[at].Ref().Partitions(), func(w io.Writer) ([]byte, error) {
			cached = false
			out := &output{Writer: tablefile.NewWriter(w, definitions[next].table), definition: next}
			err := provide(at, next+1, append(missing, out))
			return out.note, cmp.Or(err, out.Close())
		})
		if cached && err == nil {
			return provide(at, next+1, missing)
		}
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	defer d.progress(task, len(snapshots), len(snapshots))
	for at := 0; at < len(snapshots) && ctx.Err() == nil; at++ {
		workers.Go(func() error { return provide(at, 0, nil) })
	}
	interrupted := ctx.Err()
	return files, cmp.Or(workers.Wait(), interrupted)
}
