package derive

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/valyala/fastjson"

	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// podStateColumns are the columns of pods that say what a pod takes of its node.
var podStateColumns = []string{"uid", "namespace", "name", "node_name", "workload_kind", "workload_name", "holds_resources", "cpu_eff", "mem_eff", "gpu_eff"}

// podStates has a row for each time that a pod was seen on a node.
func podStates() (table *schema.Table, positions []int) {
	table = &schema.Table{Name: "pod_states", Columns: []schema.Column{
		{Name: "change_ts", Type: schema.BigInt}, {Name: "sequence", Type: schema.BigInt}, {Name: "change_type", Type: schema.Text}, {Name: "bound_ts", Type: schema.BigInt},
	}}
	all := schema.TableNamed("pods").Columns
	for _, name := range podStateColumns {
		at := slices.IndexFunc(all, func(c schema.Column) bool { return c.Name == name })
		table.Columns, positions = append(table.Columns, all[at]), append(positions, at)
	}
	return table, positions
}

// PodStates returns files that tell of the bound pods of a stretch: in its segments, and in the snapshot that it starts from.
func (d *Deriver) PodStates(ctx context.Context, stretch []*archive.Manifest) (paths []string, err error) {
	pods := snapshot.Search{Kinds: []schema.Kind{snapshot.PodKind}}
	add := func(source archive.File, read func(visit func(tablefile.Change) error) error) error {
		key := "pod states " + rulesOf(schema.TableNamed("pods")) + source.SHA256
		path, _, err := d.cache.File(key, fileName(key), func(out io.Writer) ([]byte, error) { return nil, writePodStates(out, read) })
		paths = append(paths, path)
		return err
	}
	base, err := d.archive.Manifest(ctx, archive.Ref{Cluster: stretch[0].Cluster, Time: stretch[0].Segment.Base})
	if err == nil {
		objects, _ := base.File("objects")
		err = add(objects, func(visit func(tablefile.Change) error) error {
			return snapshot.Objects(ctx, d.archive, base, pods, func(o snapshot.Object) error { return visit(tablefile.Change{Type: schema.Added, Object: o}) })
		})
	} else if errors.Is(err, archive.ErrGone) { // That is a gap, of which the caller tells.
		err = nil
	}
	for _, file := range filesOf(stretch, schema.Changes()) {
		if err != nil {
			break
		}
		err = add(file, func(visit func(tablefile.Change) error) error {
			fetched, err := d.archive.Journal().Fetch(ctx, []archive.File{file})
			if err != nil {
				return archive.InJournal(err)
			}
			return tablefile.ReadChanges(ctx, fetched[0], pods, nil, visit)
		})
	}
	return paths, err
}

func writePodStates(out io.Writer, read func(visit func(tablefile.Change) error) error) error {
	table, positions := podStates()
	writer, podsTable := tablefile.NewWriter(out, table), schema.TableNamed("pods")
	var extractor schema.Extractor
	var parser fastjson.Parser
	var encoded []byte
	err := read(func(c tablefile.Change) error {
		pod, err := parser.ParseBytes(c.JSON)
		if err != nil || len(pod.GetStringBytes("spec", "nodeName")) == 0 {
			return err
		}
		encoded = encoded[:0]
		o, err := extractor.Extract(c.JSON, func(of *schema.Table, row schema.Row) {
			if of == podsTable {
				encoded = tablefile.AppendRow(encoded, of, row)
			}
		})
		if err != nil {
			return err
		}
		// Its owners may be gone, so its workload is what the pod alone tells.
		var index schema.Index
		index.Add(&o)
		return tablefile.EachRow(encoded, func(_ *schema.Table, row schema.Row) (err error) {
			index.Settle(podsTable, row, func(_ *schema.Table, row schema.Row) {
				state := append(c.Row()[:3], schema.Value{Type: schema.BigInt, Int: cmp.Or(scheduledAt(pod), c.Created, c.Time)})
				for _, at := range positions {
					state = append(state, row[at])
				}
				err = writer.WriteRow(state)
			})
			return err
		})
	})
	return cmp.Or(err, writer.Close())
}

// scheduledAt is 0 for a pod that no scheduler has bound, which had its node from the start.
func scheduledAt(pod *fastjson.Value) int64 {
	for _, condition := range pod.GetArray("status", "conditions") {
		if string(condition.GetStringBytes("type")) == "PodScheduled" && string(condition.GetStringBytes("status")) == "True" {
			if at, err := time.Parse(time.RFC3339, string(condition.GetStringBytes("lastTransitionTime"))); err == nil {
				return at.Unix()
			}
		}
	}
	return 0
}
