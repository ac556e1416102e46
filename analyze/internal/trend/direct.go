package trend

import (
	"context"
	"slices"

	"kubesnap/analyze/internal/columnar"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
)

// grouper names the group of each row of the nodes, or of the pods.
type grouper func(*columnar.Table) columnar.Texts

var groupers = map[measure.Grouping]grouper{
	measure.ByPool: byColumn("pool"), measure.ByZone: byColumn("zone"), measure.ByInstanceType: byColumn("instance_type"),
	measure.ByComputeClass: byColumn("compute_class"), measure.BySpot: bySpot, measure.ByClassAndSpot: joined(byColumn("compute_class"), bySpot),
	measure.ByNode: byColumn("name"), measure.ByNamespace: byColumn("namespace"),
}

func byColumn(name string) grouper {
	return func(table *columnar.Table) columnar.Texts {
		groups := table.Texts(name)
		groups.Values[0] = measure.NoGroup
		return groups
	}
}

func bySpot(nodes *columnar.Table) columnar.Texts {
	groups := columnar.Texts{Values: []string{"on-demand", "spot"}}
	for _, isSpot := range nodes.Numbers("is_spot") {
		groups.Codes = append(groups.Codes, int32(isSpot))
	}
	return groups
}

func joined(left, right grouper) grouper {
	return func(table *columnar.Table) (groups columnar.Texts) {
		lefts, rights := left(table), right(table)
		for row := range table.Rows {
			groups.Codes, groups.Values = append(groups.Codes, int32(row)), append(groups.Values, lefts.At(row)+"/"+rights.At(row))
		}
		return groups
	}
}

// part is what one snapshot adds to a group.
type part struct {
	by    measure.Grouping
	group string
	cell
}

// readDirectly gives the sums of trend_nodes.sql or trend_pods.sql in about half
// their time. It reports false, and adds nothing, for what it leaves to them:
// labels, workloads, other resources, users' columns, and saying what is wrong with a file.
func (r *Report) readDirectly(ctx context.Context, e *engine.Engine, groupings []measure.Grouping) bool {
	if r.Resources.OtherName() != "" || e.Redefines("nodes") || e.Redefines("pods") ||
		slices.ContainsFunc(groupings, func(by measure.Grouping) bool { return groupers[by] == nil }) {
		return false
	}
	names, sum := []string{"pods", "nodes"}, r.sumByNodes
	if r.whole.OfPods {
		names, sum = names[:1], r.sumByPods
	}
	parts := make([][]part, len(r.Snapshots))
	if columnar.Each(ctx, e.Archive(), r.Snapshots, names, func(i int, tables []*columnar.Table) { parts[i] = sum(tables, groupings) }) != nil {
		return false
	}
	for snapshot := range parts {
		for _, p := range parts[snapshot] {
			p.snapshot = snapshot
			r.add(p.by, p.group, p.cell)
		}
	}
	return true
}

func (r *Report) newCells(count int) []cell {
	cells, all := make([]cell, count), make([]sums, count*len(r.Resources))
	for i := range cells {
		cells[i].of = all[i*len(r.Resources) : (i+1)*len(r.Resources)]
	}
	return cells
}

// demand sums the pods for each code of keys, whose codes it overwrites. Those
// whose namespace is not wanted are left out.
func (r *Report) demand(pods *columnar.Table, keys columnar.Texts, wanted []string) []cell {
	bound, waiting := pods.Numbers("holds_resources"), pods.Numbers("awaits_node")
	if len(wanted) > 0 {
		namespaces := pods.Texts("namespace")
		for row := range pods.Rows {
			if !slices.Contains(wanted, namespaces.At(row)) {
				bound[row], waiting[row] = 0, 0
			}
		}
	}
	// Each code gets three sums: of finished, bound and waiting pods.
	slots := keys.Codes
	for row := range slots {
		slots[row] = 3*slots[row] + int32(bound[row]+2*waiting[row])
	}
	cells, totals := r.newCells(len(keys.Values)), make([]float64, 3*len(keys.Values))
	for i, resource := range r.Resources {
		clear(totals)
		counted := resource == measure.Pods
		for row, request := range pods.Numbers(resource.Key + "_eff") {
			if counted {
				request = 1
			}
			totals[slots[row]] += request
		}
		for code := range cells {
			cells[code].of[i] = sums{eff: measure.Amount(totals[3*code+1]), pending: measure.Amount(totals[3*code+2])}
		}
	}
	return cells
}

func (r *Report) sumByPods(tables []*columnar.Table, groupings []measure.Grouping) (parts []part) {
	pods := tables[0]
	// The only plain grouping of pods is by namespace.
	namespaces, whole := groupers[measure.ByNamespace](pods), r.newCells(1)[0]
	for code, sum := range r.demand(pods, namespaces, r.Namespaces) {
		whole.add(sum)
		if len(groupings) > 0 {
			parts = append(parts, part{measure.ByNamespace, namespaces.Values[code], sum})
		}
	}
	return append(parts, part{r.whole, r.Cluster(), whole})
}

func (r *Report) sumByNodes(tables []*columnar.Table, groupings []measure.Grouping) (parts []part) {
	pods, nodes := tables[0], tables[1]
	homes, names := pods.Texts("node_name"), nodes.Texts("name")
	rowOf := make(map[string]int, nodes.Rows)
	for row := range nodes.Rows {
		rowOf[names.At(row)] = row
	}
	cells, whole := r.newCells(nodes.Rows), r.newCells(1)[0]
	for code, sum := range r.demand(pods, homes, nil) {
		if row, found := rowOf[homes.Values[code]]; found && code > 0 {
			cells[row].add(sum)
			continue
		}
		whole.add(sum)
		for _, by := range groupings {
			group := measure.UnknownNode
			if code == 0 {
				group = measure.Pending
			} else if by == measure.ByNode {
				group = homes.Values[code]
			}
			parts = append(parts, part{by, group, sum})
		}
	}
	ready, cordoned := nodes.Numbers("is_ready"), nodes.Numbers("is_cordoned")
	for i, resource := range r.Resources {
		for row, alloc := range nodes.Numbers(resource.Key + "_alloc") {
			sum := &cells[row].of[i]
			if sum.alloc, cells[row].nodes = measure.Amount(alloc), 1; ready[row] == 1 && cordoned[row] == 0 {
				sum.free = max(0, sum.alloc-sum.eff)
			}
		}
	}
	for _, node := range cells {
		whole.add(node)
	}
	for _, by := range groupings {
		groups, places := groupers[by](nodes), map[string]int{}
		for row, node := range cells {
			place, found := places[groups.At(row)]
			if !found {
				place, places[groups.At(row)] = len(parts), len(parts)
				parts = append(parts, part{by, groups.At(row), r.newCells(1)[0]})
			}
			parts[place].add(node)
		}
	}
	return append(parts, part{r.whole, r.Cluster(), whole})
}
