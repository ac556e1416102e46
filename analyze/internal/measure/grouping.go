package measure

import (
	"context"
	"slices"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// Grouping is a value of --by.
type Grouping struct {
	// Name is as --by spells it.
	Name string
	// OfPods is true if it sorts pods into groups, and false if nodes.
	OfPods bool
	// expression is SQL over the pod p or the node n.
	expression string
}

// The groupings that need no label.
var (
	ByCluster      = Grouping{"cluster", false, "cluster"}
	ByPool         = Grouping{"pool", false, "n.pool"}
	ByZone         = Grouping{"zone", false, "n.zone"}
	ByInstanceType = Grouping{"instance-type", false, "n.instance_type"}
	ByComputeClass = Grouping{"compute-class", false, "n.compute_class"}
	BySpot         = Grouping{"spot", false, "if(n.is_spot = 1, 'spot', 'on-demand')"}
	// ByClassAndSpot has groups such as batch/spot and (none)/on-demand.
	ByClassAndSpot = Grouping{"compute-class/spot", false, "coalesce(n.compute_class, '" + NoGroup + "') || '/' || " + BySpot.expression}
	ByNode         = Grouping{"node", false, "node_name"}
	ByNamespace    = Grouping{"namespace", true, "p.namespace"}
	ByWorkload     = Grouping{"workload", true, "concat_ws('/', p.namespace, p.workload_name)"}
	// AllPods is ByCluster, from the side of the pods.
	AllPods = Grouping{"cluster", true, "p.cluster"}
)

// Names of groups that no label value can clash with.
const (
	// NoGroup holds what lacks the label.
	NoGroup = "(none)"
	// UnknownNode holds pods that are bound to a node which the snapshot lacks.
	UnknownNode = "(unknown node)"
	// Pending holds pods that have no node yet.
	Pending = "(pending)"
)

var namedGroupings = []Grouping{ByCluster, ByPool, ByZone, ByInstanceType, ByComputeClass, BySpot, ByNode, ByNamespace, ByWorkload}

// ByLabel groups by a label of the pods, or of the nodes.
func ByLabel(key string, ofPods bool) Grouping {
	if ofPods {
		return Grouping{"pod-label:" + key, true, "p.labels[" + sqltext.Quote(key) + "]"}
	}
	return Grouping{"node-label:" + key, false, "n.labels[" + sqltext.Quote(key) + "]"}
}

// ParseGrouping reads --by. For label:KEY it looks at the snapshots, and note
// says whose label it took: the nodes' if any node has it, else the pods'.
func ParseGrouping(ctx context.Context, e *engine.Engine, text string, snapshots []*archive.Manifest) (by Grouping, note string, err error) {
	word, key, _ := strings.Cut(text, ":")
	word = strings.ReplaceAll(strings.ToLower(word), "_", "-")
	switch {
	case key == "":
	case word == "pod-label" || word == "node-label":
		return ByLabel(key, word == "pod-label"), "", nil
	case word == "label":
		return settleLabel(ctx, e, key, snapshots)
	}
	var names []string
	for _, known := range namedGroupings {
		if key == "" && strings.TrimSuffix(word, "s") == strings.TrimSuffix(known.Name, "s") {
			return known, "", nil
		}
		names = append(names, known.Name)
	}
	names = append(names, "label:KEY", "node-label:KEY", "pod-label:KEY")
	return by, "", human.Usagef("cannot group by %q%s\n--by takes %s.", text, human.DidYouMean(text, names), strings.Join(names, ", "))
}

func settleLabel(ctx context.Context, e *engine.Engine, key string, snapshots []*archive.Manifest) (Grouping, string, error) {
	var seen []string
	for _, some := range newestFirst(snapshots) {
		keys := map[string][]string{}
		err := Scope{History: some}.Statement("label_keys", nil).Each(ctx, e, func(row Row) {
			keys[row.Text("owner")] = append(keys[row.Text("owner")], row.Text("key"))
		})
		onNodes, onPods := slices.Contains(keys["node"], key), slices.Contains(keys["pod"], key)
		switch {
		case err != nil:
			return Grouping{}, "", err
		case onNodes && onPods:
			return ByLabel(key, false), "Grouped by the node label " + key + ". Pods have it too: for theirs, use --by pod-label:" + key + ".", nil
		case onNodes:
			return ByLabel(key, false), "Grouped by the node label " + key + ".", nil
		case onPods:
			return ByLabel(key, true), "Grouped by the pod label " + key + ".", nil
		}
		seen = slices.Concat(seen, keys["node"], keys["pod"])
	}
	return Grouping{}, "", human.Usagef("no node or pod has the label %q%s\nTo list the labels: kubesnap query 'SELECT key FROM node_labels UNION SELECT key FROM pod_labels'",
		key, human.DidYouMean(key, seen))
}

// Heading names the column of groups in a table.
func (g Grouping) Heading() string {
	name := g.Name[strings.IndexByte(g.Name, ':')+1:]
	return strings.ToUpper(name[strings.LastIndexByte(name, '/')+1:])
}

// SQL gives the name of a row's group, which is never NULL.
func (g Grouping) SQL() string {
	switch {
	case g == ByCluster || g == AllPods || g == ByNode:
		return g.expression
	case g.OfPods:
		return "coalesce(" + g.expression + ", '" + NoGroup + "')"
	}
	return "if(n.name IS NULL, '" + UnknownNode + "', coalesce(" + g.expression + ", '" + NoGroup + "'))"
}

// Spans returns the namespaces that a group's pods may be in, given those
// selected. None means all.
func (g Grouping) Spans(group string, selected []string) []string {
	switch {
	case g == ByNamespace || g == ByWorkload:
		namespace, _, _ := strings.Cut(group, "/")
		return []string{namespace}
	case g.OfPods:
		return selected
	}
	return nil
}

// Subject opens a sentence about a group: "Pool general".
func (g Grouping) Subject(group string) string {
	if _, key, isLabel := strings.Cut(g.Name, ":"); isLabel {
		return "The group " + key + "=" + group
	}
	noun := strings.ReplaceAll(g.Name, "-", " ")
	if group == NoGroup {
		return "The group of nodes with no " + noun
	}
	if g == BySpot || g == ByClassAndSpot {
		return "The " + group + " group"
	}
	return strings.ToUpper(noun[:1]) + noun[1:] + " " + group
}
