package schema

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// load is what pods request, or what a node has for them.
type load struct {
	pods, cpu, mem, gpu float64
	extended            map[string]float64
}

func (l *load) add(more load) {
	l.pods, l.cpu, l.mem, l.gpu = l.pods+more.pods, l.cpu+more.cpu, l.mem+more.mem, l.gpu+more.gpu
	for resource, amount := range more.extended {
		l.addExtended(resource, amount)
	}
}

func (l *load) addExtended(resource string, amount float64) {
	if l.extended == nil {
		l.extended = map[string]float64{}
	}
	l.extended[resource] += amount
}

// beyond names the resources of which it is more than there is room for.
func (l load) beyond(room load) (resources []string) {
	note := func(resource string, amount, room float64) {
		if thousandths(amount) > room {
			resources = append(resources, resource)
		}
	}
	note("pods", l.pods, room.pods)
	note("cpu", l.cpu, room.cpu)
	note("memory", l.mem, room.mem)
	note("gpu", l.gpu, room.gpu)
	for _, resource := range slices.Sorted(maps.Keys(l.extended)) {
		note(resource, l.extended[resource], room.extended[resource])
	}
	return resources
}

func (l load) extendedCell() Value {
	var pairs []string
	for _, resource := range slices.Sorted(maps.Keys(l.extended)) {
		pairs = append(pairs, resource, strconv.FormatFloat(thousandths(l.extended[resource]), 'f', -1, 64))
	}
	return textMap(pairs)
}

// thousandths takes the error out of a sum of amounts, which come in those. The order of the input then does not show in it.
func thousandths(sum float64) float64 {
	whole, fraction := math.Modf(sum)
	if whole > 1e12 {
		return whole + math.Round(fraction*1000)/1000
	}
	return math.Round(sum*1000) / 1000
}

// footprint is what the condensed tables need of the rows of one pod or node.
type footprint struct {
	load
	// heldOn is the node on which a pod takes up room.
	heldOn string
	// names are those of a pod's claims, or the keys of a node's taints.
	names []string
	// node has the first columns of its row in condensed_nodes.
	node                     Row
	cpuCapacity, memCapacity float64
}

// cellsOf returns the function that finds a column in a row of a table.
func cellsOf(table *Table) func(Row, string) *Value {
	positions := map[string]int{}
	for at, column := range table.Columns {
		positions[column.Name] = at
	}
	return func(row Row, name string) *Value { return &row[positions[name]] }
}

var podCell, nodeCell = cellsOf(podsTable), cellsOf(nodesTable)

func loadOfPod(row Row) load {
	return load{pods: 1, cpu: podCell(row, "cpu_eff").Double, mem: podCell(row, "mem_eff").Double, gpu: podCell(row, "gpu_eff").Double}
}

func (f *footprint) observe(table *Table, row Row) {
	cell := func(name string) Value { return row[table.position(name)] }
	switch table {
	case podsTable:
		f.add(loadOfPod(row))
		if podCell(row, "holds_resources").Int == 1 {
			f.heldOn = podCell(row, "node_name").Text
		}
	case podResourcesTable:
		if resource := cell("resource").Text; IsExtended(resource) && !cell("req").isNull() {
			f.addExtended(resource, cell("req").Double)
		}
	case podVolumesTable:
		if claim := cell("claim_name"); !claim.isNull() {
			f.names = append(f.names, claim.Text)
		}
	case nodesTable:
		f.observeNode(row)
	case nodeResourcesTable:
		if resource := cell("resource").Text; IsExtended(resource) && !cell("alloc").isNull() {
			f.addExtended(resource, cell("alloc").Double)
		}
	case nodeTaintsTable:
		f.names = append(f.names, cell("key").Text)
	}
}

func (f *footprint) observeNode(row Row) {
	f.add(load{pods: float64(nodeCell(row, "pods_alloc").Int), cpu: nodeCell(row, "cpu_alloc").Double, mem: nodeCell(row, "mem_alloc").Double, gpu: nodeCell(row, "gpu_alloc").Double})
	f.cpuCapacity, f.memCapacity = cmp.Or(nodeCell(row, "cpu_cap").Double, f.cpu), cmp.Or(nodeCell(row, "mem_cap").Double, f.mem)
	for _, name := range nodeKeyColumns {
		f.node = append(f.node, *nodeCell(row, name))
	}
	var labels []string
	for _, key := range BillingLabels {
		if value, has := lookup(nodeCell(row, "labels").List, key); has {
			labels = append(labels, key, value)
		}
	}
	f.node = append(f.node, textMap(labels))
}

// condenser makes the rows of the condensed tables.
type condenser struct {
	nodes map[string]footprint
	held  map[string]*load
	// unusual has, by uid, the pods with extended resources or claims.
	unusual   map[string]footprint
	hasClaims bool

	// groupOf has the name of each node's row. It is nil until the first pod is settled.
	groupOf                  map[string]string
	nodeRows, pods, replicas groups
}

// groups are keyed by the cells that their members share.
type groups map[string]*group

type group struct {
	shared Row
	load
	// first is the least of the members' names or uids.
	first string
}

func newCondenser() *condenser {
	return &condenser{nodes: map[string]footprint{}, held: map[string]*load{}, unusual: map[string]footprint{}, nodeRows: groups{}, pods: groups{}, replicas: groups{}}
}

func (c *condenser) add(o *Object) {
	switch f := o.footprint; o.Kind {
	case volumeClaimKind:
		c.hasClaims = true
	case nodeKind:
		c.nodes[o.Name] = f
	case podKind:
		if c.held[f.heldOn] == nil {
			c.held[f.heldOn] = new(load)
		}
		c.held[f.heldOn].add(f.load)
		if f.extended != nil || f.names != nil {
			c.unusual[o.UID] = f
		}
	}
}

// join adds a member to the group of those with the same cells and the same text in apart.
func (g groups) join(shared Row, apart, name string, more load) *group {
	key := append(make([]byte, 0, 256), apart...)
	for _, cell := range shared {
		key = binary.AppendVarint(append(key, 0, byte(len(cell.Type)), byte(len(cell.List))), cell.Int)
		key = append(binary.AppendUvarint(key, math.Float64bits(cell.Double)), cell.Text...)
		for _, item := range cell.List {
			key = append(append(key, 0), item...)
		}
	}
	found := g[string(key)]
	if found == nil {
		found = &group{shared: slices.Clone(shared)}
		for i := range found.shared {
			found.shared[i].Text = strings.Clone(shared[i].Text) // It may be part of a whole row's text.
		}
		g[string(key)] = found
	}
	if name != "" && (found.first == "" || name < found.first) {
		found.first = strings.Clone(name)
	}
	found.add(more)
	return found
}

// groupNodes joins only nodes that are short of the same resources, so that what is left on a group is the sum of what is left on each.
// A node stands alone if its pods request more than its capacity, since their shares of its cost are then scaled down.
func (c *condenser) groupNodes() {
	c.groupOf = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.nodes)) {
		node, held := c.nodes[name], cmp.Or(c.held[name], &load{})
		apart := strings.Join(held.beyond(node.load), " ")
		if held.beyond(load{held.pods, node.cpuCapacity, node.memCapacity, node.gpu, node.extended}) != nil {
			apart = "node " + name
		}
		taints := Value{Type: TextList, List: slices.Compact(slices.Sorted(slices.Values(node.names)))}
		c.groupOf[name] = c.nodeRows.join(append(node.node, node.extendedCell(), taints), apart, name, load{pods: 1}).first
	}
}

// mostGroups bounds the memory where few pods are alike. Beyond it the groups start anew, which changes no sum.
const mostGroups = 50_000

func (c *condenser) settlePod(row Row, emit Emit) {
	if c.groupOf == nil {
		c.groupNodes()
	}
	own, uid, alone, claims := loadOfPod(row), "", "", null
	if unusual, has := c.unusual[podCell(row, "uid").Text]; has {
		own.extended = unusual.extended
		if unusual.names != nil && c.hasClaims {
			alone, claims = podCell(row, "uid").Text, Value{Type: TextList, List: unusual.names}
		}
		if own.extended != nil || alone != "" {
			uid = podCell(row, "uid").Text
		}
	}
	node := podCell(row, "node_name").Text
	c.pods.join(Row{
		*podCell(row, "namespace"), *podCell(row, "holds_resources"), *podCell(row, "awaits_node"), *podCell(row, "capacity_provisioned"),
		optionalText(cmp.Or(c.groupOf[node], node)), claims,
	}, alone, uid, own)
	if len(c.pods) >= mostGroups {
		c.pods.emitPods(condensedPodsTable, emit)
	}

	replica := make(Row, 0, 8)
	for _, name := range replicaKeyColumns {
		replica = append(replica, *podCell(row, name))
	}
	c.replicas.join(replica, "", uid, own)
	if len(c.replicas) >= mostGroups {
		c.replicas.emitPods(condensedReplicasTable, emit)
	}
}

func (c *condenser) emit(emit Emit) {
	if c.groupOf == nil {
		c.groupNodes()
	}
	for _, g := range c.nodeRows.inOrder() {
		emit(condensedNodesTable, append(g.shared, text(g.first), bigInt(int64(g.pods))))
	}
	c.pods.emitPods(condensedPodsTable, emit)
	c.replicas.emitPods(condensedReplicasTable, emit)
}

// emitPods leaves no group.
func (g groups) emitPods(table *Table, emit Emit) {
	for _, pods := range g.inOrder() {
		emit(table, append(pods.shared,
			bigInt(int64(pods.pods)), double(thousandths(pods.cpu)), double(thousandths(pods.mem)), double(thousandths(pods.gpu)), pods.extendedCell(), optionalText(pods.first)))
	}
	clear(g)
}

func (g groups) inOrder() (ordered []*group) {
	for _, key := range slices.Sorted(maps.Keys(g)) {
		ordered = append(ordered, g[key])
	}
	return ordered
}
