package derive

import (
	"io"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"

	"kubesnap/internal/archive"
)

// A file of a rollup holds this many snapshots, on average and at most. Opening
// a file costs DuckDB more than reading a snapshot's rows does.
const usualRun, longestRun = 32, 96

// condensedRuns is how many times as long the runs of condensed snapshots are, for which planning a statement costs most.
const condensedRuns = 8

// mostPods ends a run of large snapshots early, since the joins that fill its file take memory for each pod.
const mostPods = 250_000

// Parts divides a history into stretches whose rollups are small enough to sort in memory.
// Each has whole runs, and so reads the same files as all of the history does.
func Parts(snapshots []*archive.Manifest, isCondensed func(*archive.Manifest) bool) (parts [][]*archive.Manifest) {
	const runsInPart = 24
	runs := runsInPart
	for _, run := range runsOf(snapshots, isCondensed) {
		if runs == runsInPart || len(parts[len(parts)-1]) >= runsInPart*usualRun {
			parts, runs = append(parts, nil), 0
		}
		parts[len(parts)-1], runs = append(parts[len(parts)-1], run...), runs+1
	}
	return parts
}

// summing has a process's sessions fill their files in turn. One file keeps every core busy, so two at once would only take twice the memory.
var summing sync.Mutex

// Rollup returns files that between them have the rows that write gives for the recipe's snapshots.
// A snapshot's rows must depend on that snapshot alone.
func (d *Deriver) Rollup(recipe Recipe, isCondensed func(*archive.Manifest) bool, write func(snapshots []*archive.Manifest, out io.Writer) error) (paths []string, err error) {
	const task = "Summing up the history"
	done, total := 0, len(recipe.Sources)
	defer d.progress(task, total, total)
	for _, run := range runsOf(recipe.Sources, isCondensed) {
		path, _, err := d.file(Recipe{recipe.Definition, run}, "", func(out io.Writer) ([]byte, error) {
			d.progress(task, done, total)
			summing.Lock()
			defer summing.Unlock()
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
func runsOf(snapshots []*archive.Manifest, isCondensed func(*archive.Manifest) bool) (runs [][]*archive.Manifest) {
	start, rows := 0, int64(0)
	for i, m := range snapshots {
		table, scale := "pods", 1
		if isCondensed(m) {
			table, scale = "condensed_pods", condensedRuns
		}
		file, _ := m.File(table)
		rows += file.Rows
		if xxh3.HashString(strconv.FormatInt(m.Time, 10))%uint64(scale*usualRun) == 0 || i+1-start >= scale*longestRun || rows >= mostPods || i+1 == len(snapshots) {
			runs, start, rows = append(runs, snapshots[start:i+1]), i+1, 0
		}
	}
	return runs
}
