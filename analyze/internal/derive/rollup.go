package derive

import (
	"io"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"kubesnap/internal/archive"
)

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

// Rollup returns files that between them have the rows that write gives for the recipe's snapshots.
// A snapshot's rows must depend on that snapshot alone.
func (d *Deriver) Rollup(recipe Recipe, write func(snapshots []*archive.Manifest, out io.Writer) error) (paths []string, err error) {
	const task = "Summing up the history"
	done, total := 0, len(recipe.Sources)
	defer d.progress(task, total, total)
	for _, run := range runsOf(recipe.Sources) {
		path, _, err := d.file(Recipe{recipe.Definition, run}, "", func(out io.Writer) ([]byte, error) {
			d.progress(task, done, total)
			return nil, write(run, out)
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
