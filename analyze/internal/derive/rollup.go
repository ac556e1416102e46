package derive

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Rollup sums up stored tables, snapshot by snapshot.
type Rollup struct {
	// Definition covers all that the rows depend on, but for the tables in Reads.
	Definition string
	Reads      []*schema.Table
	// Write writes the rows of some snapshots as one Parquet file.
	Write func(snapshots []*archive.Manifest, out io.Writer) error
}

// A file of a rollup holds this many snapshots, on average and at most. Opening
// a file costs DuckDB more than reading a snapshot's rows does.
const usualRun, longestRun = 32, 96

// mostPods ends a run of large snapshots early, since the joins that fill its file take memory for each pod.
const mostPods = 500_000

// Parts divides a history into stretches whose rollups are small enough to sort in memory.
// Each has whole runs, and so reads the same files as all of the history does.
func Parts(snapshots []*archive.Manifest) (parts [][]*archive.Manifest) {
	const runsInPart = 24
	for runs := range slices.Chunk(runsOf(snapshots), runsInPart) {
		parts = append(parts, slices.Concat(runs...))
	}
	return parts
}

// Rollup returns files that between them have the rollup's rows for the snapshots.
func (d *Deriver) Rollup(rollup Rollup, snapshots []*archive.Manifest) (paths []string, err error) {
	const task = "Summing up the history"
	defer d.progress(task, len(snapshots), len(snapshots))
	done := 0
	for _, run := range runsOf(snapshots) {
		key := rollup.key(run)
		path, _, err := d.cache.File(key, fileName(key), func(out io.Writer) ([]byte, error) {
			d.progress(task, done, len(snapshots))
			return nil, rollup.Write(run, out)
		})
		if err != nil {
			return nil, err
		}
		paths, done = append(paths, path), done+len(run)
	}
	return paths, nil
}

// runsOf ends a run at snapshots that are chosen by their own time alone. So a new
// night, a prune or another start of the history changes only the runs that it touches.
func runsOf(snapshots []*archive.Manifest) (runs [][]*archive.Manifest) {
	start, pods := 0, int64(0)
	for i, m := range snapshots {
		file, _ := m.File("pods")
		pods += file.Rows
		if xxh3.HashString(strconv.FormatInt(m.Time, 10))%usualRun == 0 || i+1-start == longestRun || pods >= mostPods || i+1 == len(snapshots) {
			runs, start, pods = append(runs, snapshots[start:i+1]), i+1, 0
		}
	}
	return runs
}

func (r Rollup) key(snapshots []*archive.Manifest) string {
	var key strings.Builder
	key.WriteString(r.Definition)
	for _, m := range snapshots {
		objects, _ := m.File("objects")
		fmt.Fprintf(&key, "\n%q %d %s", m.Cluster, m.Time, objects.SHA256)
		for _, table := range r.Reads {
			if file, stored := m.File(table.Name); stored {
				key.WriteString(" " + file.SHA256)
			} else if tablefile.Collected(table, m) {
				key.WriteString(" " + rulesOf(table))
			}
		}
	}
	return key.String()
}
