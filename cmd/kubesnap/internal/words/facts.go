package words

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/analyze/measure"
	"kubesnap/cmd/kubesnap/internal/layout"
	"kubesnap/internal/human"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
)

var factWordings = [fact.KindCount]string{
	fact.QuotaExceeded:          "quota {name} allows {limit} of {other}, and {amount} would be in use",
	fact.BelowLimitRange:        "a limit range allows a {name} at least {limit of resource}",
	fact.AboveLimitRange:        "a limit range allows a {name} at most {limit of resource}",
	fact.AboveLimitRatio:        "a limit range allows a {name} a {resource} limit of at most {other} times its request",
	fact.LimitRangeNeeds:        "a limit range requires a {name} to have a {resource} {other}",
	fact.QuotaNeeds:             "quota {name} covers {other}, so every container must set that",
	fact.RequestAboveLimit:      "container {name} would request more than its limit of {limit of resource}",
	fact.PriorityClassMissing:   "priority class {name} does not exist",
	fact.DeviceClaimMissing:     "resource claim or template {name} does not exist",
	fact.DevicesElsewhere:       "the devices of resource claim {name} are on another node",
	fact.NoDevices:              "has too few free devices for its resource claims",
	fact.NoStorageSpace:         "class {name} has too little free space here",
	fact.TooManyReplicas:        "the simulation stops at {count} replicas",
	fact.Gated:                  "held back by scheduling gate {name}",
	fact.ClaimMissing:           "{claim} does not exist",
	fact.ClaimDeleting:          "{claim} is being deleted",
	fact.ClaimLost:              "{claim} has lost its volume",
	fact.ClaimUnbound:           "{claim} is unbound",
	fact.ClaimInUse:             "another pod uses the ReadWriteOncePod claim {name}",
	fact.StorageClassMissing:    "{claim} is unbound, and its storage class {other} does not exist",
	fact.VolumeMissing:          "{claim} is bound to volume {other}, which does not exist",
	fact.NoVolumeHere:           "class {other} has no volume here for {claim}",
	fact.VolumeElsewhere:        "the volume of claim {name} needs {selector}",
	fact.VolumeInOtherZone:      "the volume of claim {name} is in another zone",
	fact.DiskInUse:              "disk {name} is in use",
	fact.AttachLimit:            "takes at most {count} volumes of {name}",
	fact.OnlyForNodes:           "the pod is only for {name}",
	fact.Cordoned:               "cordoned",
	fact.TaintNotTolerated:      "taint {name} not tolerated",
	fact.LabelMissing:           "lacks label {name}={other}",
	fact.OutsideNodeAffinity:    "outside node affinity {selector}",
	fact.PortTaken:              "host port {count}/{name} is taken",
	fact.HeldForNominee:         "its room is held for nominated pod {name}",
	fact.NoSpreadLabel:          "lacks label {name}, which the pod spreads over",
	fact.SkewExceeded:           "spread over {name} would exceed its skew of {count}",
	fact.NoPodForAffinity:       "affinity: no pod with {name} in this {other}",
	fact.PodAgainstAntiAffinity: "anti-affinity: there is a pod with {name} in this {other}",
	fact.OthersAntiAffinity:     "a pod in this {name} has anti-affinity against it",

	fact.PodsUnknown:            "room on nodes: the snapshot does not hold every pod",
	fact.NodesUnknown:           "some nodes: the snapshot does not hold every node",
	fact.NamespaceLabelsUnknown: "pod affinity by namespace label: the snapshot lacks Namespace objects",
	fact.ClaimsUnknown:          "volumes: the snapshot lacks PersistentVolumeClaim objects",
	fact.VolumePlacesUnknown:    "where volumes are: the snapshot lacks PersistentVolume objects",
	fact.FreeVolumesUnknown:     "free volumes: the snapshot lacks PersistentVolume objects",
	fact.StorageClassesUnknown:  "unbound volume claims: the snapshot lacks StorageClass objects",
	fact.AttachLimitsUnknown:    "how many volumes a node takes: the snapshot lacks CSINode objects",
	fact.ImmediateBinding:       "where new volumes will be: their claims are bound before a node is chosen",
	fact.ResourceClaims:         "resource claims (dynamic resource allocation)",
	fact.GroupScheduling:        "scheduling as a group",
	fact.RuntimeClassMissing:    "RuntimeClass {name}, which is not in the snapshot",
	fact.DevicesUnknown:         "{name}, which pods hold on nodes that do not offer it: the snapshot is missing the objects of dynamic resource allocation",
	fact.AllocationFailed:       "resource claims: {name}",
	fact.AttachmentsUnknown:     "volumes left attached: the scheduler reported a volume limit, and the snapshot has no VolumeAttachment objects",
	fact.CapacityUnknown:        "free space for new volumes: the cluster tracks it, and the snapshot has no CSIStorageCapacity objects",
	fact.BudgetsUnknown:         "disruption budgets: they could not be collected",
	fact.UnknownReason:          "a reason that the scheduler gave for {name}, and that kubesnap does not know",
	fact.UnknownWorkload:        "{name} {other}, which has a pod template but is of a kind that kubesnap does not know",
	fact.RolloutUncertain:       "whether {name} changes at all, since the snapshot does not hold its secret values; if it does, its rollout stalls",
	fact.RolloutPaused:          "the rollout of {name}, which waits until someone resumes it or deletes its pods",
	fact.SharedDisk:             "attaching the ReadWriteOnce claim {name}, which all replicas of {other} share",

	fact.OtherScheduler:     "Pods for scheduler {name} were judged by the default scheduler's rules.",
	fact.Nominated:          "The scheduler has nominated {name}, where it is about to bind the pod or is preempting others.",
	fact.StorageAssumed:     "Storage class {name} is assumed to have the space for new volumes.",
	fact.QuotasAssumed:      "Quotas are not in the snapshot, and are assumed to allow the pods.",
	fact.TemplateUsed:       "No pod of {name} was there to copy, so its template was used, without what admission webhooks would add.",
	fact.RolloutStalls:      "The rollout of {name} would stall: it may stop no old pod before a new one runs, and no node has room for one beside them.",
	fact.NotCordoned:        "{name} was not cordoned.",
	fact.LossIsDeletion:     "Lost nodes are treated as deleted. While they are only NotReady, topology spread still counts them and can keep more pods pending.",
	fact.AttachmentsAssumed: "VolumeAttachments are not in the snapshot, so no volume is assumed to be left attached to a node.",
	fact.CapacityAssumed:    "CSIDrivers are not in the snapshot, so none is assumed to limit the space for new volumes.",
	fact.BudgetsAssumed:     "Disruption budgets are not in the snapshot, and are assumed to allow every eviction.",
	fact.ReadinessAssumed:   "Disruption budget {name} has a pod that is not ready, and allows the drain only if its replacement becomes ready.",
	fact.PriorityAssumed:    "Priority class {name} is not in the snapshot, and is assumed to be 0.",
	fact.SidecarAssumed:     "Pods of {other} are charged for the sidecar {name}, which is injected into other pods of their namespace.",
	fact.AddedNodeOutlives:  "Added nodes outlive the loss of {name} {other}, although some are in it. To lose them too, use --lose-each.",

	fact.BarePod:           "pod {name} has no controller",
	fact.OrphanedDaemon:    "the DaemonSet of pod {name} is gone",
	fact.SeveralBudgets:    "pod {name} is under several disruption budgets ({other}), so it can never be evicted",
	fact.BudgetAllowsNone:  "disruption budget {other} allows no eviction of pod {name}",
	fact.BudgetNotRefilled: "disruption budget {other} never refills for pod {name}, since an earlier replacement does not become ready",
	fact.LocalData:         "pod {name} has local data",
	fact.PodAnnotated:      "pod {name} has the annotation {other}",
	fact.NodeAnnotated:     "it has the annotation {name}",

	fact.NodesNeverLost: "No loss includes the {nodes} without a {name}.",
}

// Fact words a finding of a simulation.
func Fact(f fact.Fact) string {
	limit := cluster.Amount{Name: f.Resource, Value: f.Limit}
	return fill(factWordings[f.Kind], "{name}", f.Name, "{other}", f.Other, "{count}", strconv.Itoa(f.Count), "{nodes}", human.Count(f.Count, "node"),
		"{claim}", either(f.Name == "", "its new volume claim", "volume claim "+f.Name), "{selector}", nodeSelector(f.Nodes), "{resource}", resourceName(f.Resource),
		"{limit}", quantity(limit), "{limit of resource}", request(limit), "{amount}", quantity(cluster.Amount{Name: f.Resource, Value: f.Amount}))
}

// Facts words each of several.
func Facts(facts []fact.Fact) []string { return each(facts, Fact) }

// Caveats returns a sentence for each thing that was not evaluated, and then for each note.
func Caveats(c fact.Caveats) (notEvaluated, notes []string) {
	return each(c.NotEvaluated, func(f fact.Fact) string { return "Not evaluated: " + strings.TrimSuffix(Fact(f), ".") + "." }), Facts(c.Notes)
}

func each[T any](items []T, word func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = word(item)
	}
	return texts
}

func nodeSelector(selector *corev1.NodeSelector) string {
	return strings.Join(each(cmp.Or(selector, &corev1.NodeSelector{}).NodeSelectorTerms, func(term corev1.NodeSelectorTerm) string {
		return strings.Join(each(slices.Concat(term.MatchExpressions, term.MatchFields), func(r corev1.NodeSelectorRequirement) string {
			values := strings.Join(r.Values, ",")
			return either(r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1, r.Key+"="+values, strings.TrimSpace(fmt.Sprint(r.Key, " ", r.Operator, " ", values)))
		}), " and ")
	}), ", or ")
}

func resourceName(name corev1.ResourceName) string {
	return Supply(measure.ParseResource(string(name)))
}

// quantity writes one of the scheduler's amounts without its resource.
func quantity(a cluster.Amount) string {
	return Amount(measure.ParseResource(string(a.Name)), measure.Amount(a.Float()))
}

// request writes 1.75 CPU, 12.25Gi memory or 1 GPU. Requests are round numbers
// that people chose, so a quarter of a Gi is not rounded away.
func request(a cluster.Amount) string {
	const gi = 1 << 30
	inQuarters := measure.ParseResource(string(a.Name)).InBytes() && a.Value >= gi && a.Value < 1023*gi && a.Value%(gi/4) == 0
	return either(inQuarters, human.Number(a.Float()/gi)+"Gi", quantity(a)) + " " + resourceName(a.Name)
}

var reasonWords = map[cluster.Reason]string{
	cluster.OverQuota: "quota", cluster.OutsideLimitRange: "limit range", cluster.Gated: "scheduling gate", cluster.ClaimUnusable: "volume claim",
	cluster.ClaimUnbound: "unbound volume claim", cluster.VolumeGone: "volume claim", cluster.NotNamed: "node affinity", cluster.Cordoned: "cordon",
	cluster.Tainted: "taint", cluster.WrongNode: "node affinity", cluster.PortTaken: "host port", cluster.DiskConflict: "disk in use",
	cluster.ClaimInUse: "volume claim in use", cluster.TooManyVolumes: "volume limit", cluster.VolumeElsewhere: "volume's location",
	cluster.NoVolume: "volume binding", cluster.VolumeElsewhereAndNoVolume: "volume's location", cluster.WrongVolumeZone: "volume's zone",
	cluster.NoSpreadLabel: "topology spread", cluster.Skewed: "topology spread", cluster.NoAffinity: "pod affinity", cluster.AntiAffinity: "pod anti-affinity",
	cluster.OthersAntiAffinity: "other pods' anti-affinity", cluster.NoNodes: "no nodes",
	cluster.Invalid: "invalid pod", cluster.DeviceClaimUnusable: "resource claim", cluster.NoStorageSpace: "storage space", cluster.NoDevices: "devices",
	cluster.HeldForNominees: "nominated pods",
}

// Cause names what holds pods up: memory, GPU, taint. It is "" for pods that fit.
func Cause(c cluster.Cause) string {
	names := each(c.Resources, resourceName)
	if word := reasonWords[c.Reason]; word != "" {
		names = append(names, word)
	}
	return human.And(names)
}

// Where names an obstacle's nodes: general-a, or 12 nodes.
func Where(o cluster.Obstacle) string {
	return either(o.Node == "", "every node", either(o.Count == 1, o.Node, human.Count(o.Count, "node")))
}

// Obstacle says why some nodes refuse a pod.
func Obstacle(o cluster.Obstacle) string {
	wouldFit := "; " + either(o.Count > 1, "they", "it") + " would fit "
	switch {
	case o.Shortages != nil:
		return shortages(o)
	case o.RuledOutAnyway:
		return Fact(o.Fact) + ", and ruled out anyway"
	case o.WouldFit == 0:
		return Fact(o.Fact)
	case o.Replicas == 1:
		return Fact(o.Fact) + wouldFit + "the pod"
	}
	return Fact(o.Fact) + wouldFit + either(o.WouldFit == o.Replicas, "all", fmt.Sprint(o.WouldFit, " of the")) + fmt.Sprint(" ", o.Replicas)
}

func shortages(o cluster.Obstacle) string {
	var short, none []string
	holders := ""
	for _, s := range o.Shortages {
		of := func(value int64) string { return quantity(cluster.Amount{Name: s.Name, Value: value}) }
		switch name := resourceName(s.Name); {
		case !o.Measured:
			short = append(short, name)
		case s.Allocatable == 0:
			none = append(none, name)
		case s.Name == corev1.ResourcePods:
			short = append(short, "pod slots (all "+of(s.Allocatable)+" taken)")
		case s.Allocatable < s.Requested:
			short = append(short, fmt.Sprintf("%s by %s (only %s in all)", name, of(s.Value), of(s.Allocatable)))
		default:
			short = append(short, fmt.Sprintf("%s by %s (%s free)", name, of(s.Value), of(s.Free)))
			if largest, others := layout.Top(s.Holders, 3); len(largest) > 0 {
				holders = "; " + strings.Join(each(largest, func(h cluster.Holder) string {
					return fmt.Sprintf("%s holds %s of %s", h, of(h.Held), of(s.Allocatable))
				}), ", ") +
					either(others > 0, fmt.Sprintf(", %d more hold the rest", others), "")
			}
		}
	}
	return either(len(none) > 0, "has no "+strings.Join(none, " or "), "short of "+human.And(short)+holders)
}
