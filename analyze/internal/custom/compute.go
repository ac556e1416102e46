package custom

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// job is the rows of one definition.
type job struct {
	table   string
	steps   []config.Step
	columns []config.Column
	// keys is how many of the first columns identify a row, for joining.
	keys       int
	namespaces []string
}

// input is one snapshot's objects of some kinds, or of all if none is given.
type input struct {
	snapshot *archive.Manifest
	kinds    []schema.Kind
}

// cacheFormat must change whenever a definition would give other rows than before.
const cacheFormat = 1

// problemsKey holds a file's problems in its footer, so that they are told on every use.
const problemsKey = "kubesnap.problems"

// manySnapshots is from how many on the wait deserves a word.
const manySnapshots = 10

// cachedName names a file's columns by place: the user's names stay out of it.
// Parquet's groups are sorted by name, which the padding keeps in order.
func cachedName(i int) string { return fmt.Sprintf("c%05d", i) }

// rows returns a table expression for the job's rows, computing what is not cached.
func (x *Extension) rows(ctx context.Context, e *engine.Engine, work job, inputs []input) (string, error) {
	recipe, err := newRecipe(work.steps, work.columns)
	if err != nil {
		return "", err
	}
	started, dir := time.Now(), x.cache.open(e)
	paths, problems := make([]string, len(inputs)), make([][]problem, len(inputs))
	var missing []int
	for i, in := range inputs {
		paths[i] = dir + work.fileName(in)
		if problems[i], err = readProblems(paths[i]); err != nil {
			missing = append(missing, i)
		}
		_ = os.Chtimes(paths[i], started, started) // Trimming goes by the last use.
	}
	if len(missing) >= manySnapshots {
		e.Note("Computing your columns of %s for %s.", work.table, human.Count(len(missing), "snapshot"))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for _, i := range missing {
		group.Go(func() error {
			return writeWhole(paths[i], func(file io.Writer) (err error) {
				problems[i], err = work.write(file, recipe, inputs[i].snapshot, work.objects(ctx, e, inputs[i]))
				return err
			})
		})
	}
	err = group.Wait()
	if len(missing) > 0 {
		x.cache.trim(started)
	}
	if err != nil {
		return "", err
	}
	work.warn(e, problems)
	for i, path := range paths {
		paths[i] = e.PathFor(path)
	}
	return "read_parquet([" + sqltext.QuoteAll(paths) + "], hive_partitioning = false)", nil
}

// fileName covers all that the rows depend on. A replaced snapshot has other objects, and so another name.
func (j job) fileName(in input) string {
	objects, _ := in.snapshot.File("objects")
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %q %d %q %#v %#v %d %q", cacheFormat, in.snapshot.Cluster, in.snapshot.Time, objects.SHA256, in.kinds, j.steps, j.keys, j.namespaces)
	for _, column := range j.columns {
		fmt.Fprintf(hash, " %s %t %#v", column.Type, column.Path != nil, pathsOf(column))
	}
	return fmt.Sprintf("%x.parquet", hash.Sum(nil)[:16])
}

func (j job) objects(ctx context.Context, e *engine.Engine, in input) objectStream {
	return func(visit func(engine.Object) error) error {
		return e.Objects(ctx, in.snapshot, in.kinds, func(o engine.Object) error {
			if len(j.namespaces) > 0 && o.Namespace != "" && !slices.Contains(j.namespaces, o.Namespace) {
				return nil
			}
			return visit(o)
		})
	}
}

func (j job) fileSchema() *parquet.Schema {
	fields := parquet.Group{"cluster": parquet.Optional(parquet.String()), "snapshot_ts": parquet.Optional(parquet.Int(64))}
	nodes := map[schema.Type]parquet.Node{schema.Text: parquet.String(), schema.BigInt: parquet.Int(64), schema.Double: parquet.Leaf(parquet.DoubleType)}
	for i, column := range j.columns {
		fields[cachedName(i)] = parquet.Optional(nodes[sqlType(column.Type)])
	}
	return parquet.NewSchema("rows", fields)
}

func (j job) write(file io.Writer, recipe *recipe, m *archive.Manifest, objects objectStream) ([]problem, error) {
	writer := parquet.NewWriter(file, j.fileSchema(), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(100_000))
	partition := []parquet.Value{parquet.ByteArrayValue([]byte(m.Cluster)), parquet.Int64Value(m.Time)}
	seen := map[string]bool{}
	problems, err := recipe.run(objects, func(cells []parquet.Value) error {
		row := slices.Concat(cells, partition)
		if j.keys > 0 {
			key := ""
			for i := range j.keys {
				row[i] = parquet.ByteArrayValue(row[i].ByteArray()) // NULL would match nothing.
				key += strconv.Quote(row[i].String())
			}
			// A key that came twice would double the stored row, and every sum over it.
			if seen[key] {
				return nil
			}
			seen[key] = true
		}
		for i, cell := range row {
			if row[i] = cell.Level(0, 1, i); cell.IsNull() {
				row[i] = cell.Level(0, 0, i)
			}
		}
		_, err := writer.WriteRows([]parquet.Row{row})
		return err
	})
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(problems)
	writer.SetKeyValueMetadata(problemsKey, string(text))
	return problems, cmp.Or(err, writer.Close())
}

// readProblems fails for a file that is not there, or not whole.
func readProblems(path string) (problems []problem, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	footer, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	text, _ := footer.Lookup(problemsKey)
	err = json.Unmarshal([]byte(text), &problems)
	return problems, err
}

func (j job) warn(e *engine.Engine, bySnapshot [][]problem) {
	for i, column := range j.columns {
		var all problem
		for _, problems := range bySnapshot {
			all = problem{all.Count + problems[i].Count, cmp.Or(all.Example, problems[i].Example)}
		}
		if all.Count > 0 {
			e.Warn("%s.%s (%s) is NULL for %s that could not be read: %s", j.table, column.Name, column.Place, human.Count(all.Count, "value"), all.Example)
		}
	}
}
