package schema

import (
	"slices"
	"strings"
)

// The condensed tables have one row for nodes or pods that are alike, so that a long history reads little. They hold only
// counts, sums and copies of other tables' columns, and the same SQL runs on them as on those. A correction of
// such a column is one of these tables too.

var (
	needsPodsAndNodes = []Kind{podKind, nodeKind}

	nodeKeyColumns = []string{
		"cpu_alloc", "mem_alloc", "gpu_alloc", "pods_alloc", "cpu_cap", "mem_cap",
		"instance_type", "zone", "region", "pool", "is_spot", "capacity_type", "compute_class", "is_ready", "is_cordoned",
	}
	podSumColumns = []Column{
		{"members", BigInt, "How many pods the row stands for"},
		{"cpu_eff", Double, "What the scheduler reserves for them all, in cores"},
		{"mem_eff", Double, "What the scheduler reserves for them all, in bytes"},
		{"gpu_eff", Double, "What the scheduler reserves for them all, in GPUs"},
		{"extended_resources", TextMap, "What they all request of each extended resource"},
		{"uid", Text, "One of the pods, if they have extended resources or volume claims"},
	}
)

const mayBeSplit = " Beyond 50,000 rows, a group may have several."

// BillingLabels are those of a node that its price depends on, besides those that have columns.
var BillingLabels = []string{
	"cloud.google.com/gke-max-shared-clients-per-gpu", "eks.amazonaws.com/compute-type", "kubernetes.io/os", "nvidia.com/gpu.count", "type",
}

var condensedNodesTable = &Table{
	Name: "condensed_nodes", Needs: needsPodsAndNodes,
	Doc: "One row per group of nodes that are alike in these columns, with the amounts of one node. A node whose pods request more than its capacity stands alone.",
	Columns: slices.Concat(nodesTable.columnsNamed(nodeKeyColumns...), []Column{
		{"labels", TextMap, "Only the labels that a price depends on"},
		{"extended_resources", TextMap, "What pods may have of each extended resource"},
		{"taint_keys", TextList, "Keys of its taints"},
		{"name", Text, "The first of the nodes' names"},
		{"members", BigInt, "How many nodes the row stands for"},
	}),
}

var condensedPodsTable = &Table{
	Name: "condensed_pods", Needs: needsPodsAndNodes,
	Doc: "One row per namespace and row of condensed_nodes, for each state of pods. A pod with a volume claim stands alone, if the snapshot has claims." + mayBeSplit,
	Columns: slices.Concat(podsTable.columnsNamed("namespace", "holds_resources", "awaits_node", "capacity_provisioned"), []Column{
		{"node_name", Text, "The nodes, as in condensed_nodes.name; NULL if the pods have none"},
		{"claim_names", TextList, "Names of the volume claims of a pod that stands alone"},
	}, podSumColumns),
}

var condensedReplicasTable = &Table{
	Name: "condensed_replicas", Needs: needsPodsAndNodes,
	Doc:     "One row per workload, for each state of its pods." + mayBeSplit,
	Columns: slices.Concat(podsTable.columnsNamed(replicaKeyColumns...), podSumColumns),
}

var replicaKeyColumns = []string{"namespace", "workload_kind", "workload_name", "is_daemon", "holds_resources", "awaits_node", "deletion_ts"}

// IsCondensed reports whether it is one of the condensed tables.
func (t *Table) IsCondensed() bool {
	return t == condensedNodesTable || t == condensedPodsTable || t == condensedReplicasTable
}

func (t *Table) columnsNamed(names ...string) (columns []Column) {
	for _, name := range names {
		columns = append(columns, t.Columns[t.position(name)])
	}
	return columns
}

// IsExtended reports whether the condensed tables have a resource among their extended_resources.
func IsExtended(resource string) bool { return strings.ContainsAny(resource, "./") }
