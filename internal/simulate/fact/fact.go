// Package fact holds what a simulation finds, as data. The presenters put it into words.
package fact

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Fact is one finding. Its Kind says which other fields are set.
type Fact struct {
	Kind        Kind
	Name, Other string
	Count       int
	// Amount and Limit are of Resource, in millicores, bytes or devices.
	Resource      corev1.ResourceName
	Amount, Limit int64
	Nodes         *corev1.NodeSelector
	// Refused names the object of a manifest that the API server would refuse for this reason.
	Refused string
}

// Kind is a kind of finding. The comment on each names its Name, Other and Count.
type Kind int

// Of returns a fact with a Name, and perhaps an Other.
func (k Kind) Of(names ...string) Fact {
	names = append(names, "", "")
	return Fact{Kind: k, Name: names[0], Other: names[1]}
}

// Counting returns the fact with a Count.
func (f Fact) Counting(count int) Fact {
	f.Count = count
	return f
}

// The kinds. A claim that is yet to be created has no name.
const (
	// Why a pod is refused.
	QuotaExceeded          Kind = iota + 1 // quota, its key; Amount would be in use
	BelowLimitRange                        // container or pod
	AboveLimitRange                        // container or pod
	AboveLimitRatio                        // container or pod, ratio
	LimitRangeNeeds                        // container or pod, request or limit; Resource
	QuotaNeeds                             // quota, its key
	RequestAboveLimit                      // container; Resource, Limit
	PriorityClassMissing                   // class
	DeviceClaimMissing                     // claim or template
	DevicesElsewhere                       // claim
	NoDevices                              //
	NoStorageSpace                         // class
	TooManyReplicas                        // the most that are simulated
	Gated                                  // gate
	ClaimMissing                           // claim
	ClaimDeleting                          // claim
	ClaimLost                              // claim
	ClaimUnbound                           // claim
	ClaimInUse                             // claim
	StorageClassMissing                    // claim, class
	VolumeMissing                          // claim, volume
	NoVolumeHere                           // claim, class
	VolumeElsewhere                        // claim; Nodes are those that it needs
	VolumeInOtherZone                      // claim
	DiskInUse                              // disk
	AttachLimit                            // driver, limit
	OnlyForNodes                           // nodes
	Cordoned                               //
	TaintNotTolerated                      // taint
	LabelMissing                           // key, value
	OutsideNodeAffinity                    // Nodes are those that it allows
	PortTaken                              // protocol, port
	HeldForNominee                         // pod
	NoSpreadLabel                          // topology key
	SkewExceeded                           // topology key, skew
	NoPodForAffinity                       // selector, topology key
	PodAgainstAntiAffinity                 // selector, topology key
	OthersAntiAffinity                     // topology key

	// What applies, but could not be evaluated.
	PodsUnknown
	NodesUnknown
	NamespaceLabelsUnknown
	ClaimsUnknown
	VolumePlacesUnknown
	FreeVolumesUnknown
	StorageClassesUnknown
	AttachLimitsUnknown
	ImmediateBinding
	ResourceClaims
	GroupScheduling
	RuntimeClassMissing // class
	DevicesUnknown      // resource
	AllocationFailed    // the allocator's error
	AttachmentsUnknown
	CapacityUnknown
	BudgetsUnknown
	UnknownReason    // workload
	UnknownWorkload  // kind, name
	RolloutUncertain // workload
	RolloutPaused    // workload
	SharedDisk       // claim, workload

	// What applying a manifest comes to. An object is given with its kind.
	FieldImmutable      // object, field
	FieldMayBeImmutable // object, field
	FieldConflict       // object, field with its manager
	OmittedFieldDecides // object, field
	CronJobMayChange    // workload
	MergeFailed         // object
	ClaimCannotGrow     // claim
	ClaimCannotShrink   // claim
	VersionRemoved      // object, apiVersion, the minor version that removed it
	VersionMayBeRemoved // the same
	HookExists          // object
	HookBlocks          // object
	LeavesRelease       // object, release
	ReleaseUnknown      // release

	// Notes, which leave an answer as it is.
	OtherScheduler // scheduler
	Nominated      // node
	StorageAssumed // class
	QuotasAssumed  //
	TemplateUsed   // workload
	NotCordoned    // node
	LossIsDeletion //
	AttachmentsAssumed
	CapacityAssumed
	BudgetsAssumed
	ReadinessAssumed  // budget
	PriorityAssumed   // class
	SidecarAssumed    // container, workload
	AddedNodeOutlives // zone or pool, its name
	NodesNeverLost    // zone or pool, nodes that have none

	// What controllers wait for, or give up on.
	AwaitsOrdinal       // pod that is not ready
	AwaitsOrdinals      //
	RolloutWaits        // workload
	PartitionHolds      // workload; its partition
	AwaitsReady         // pod that is not ready
	AwaitsEnd           // pod that does not end
	AwaitsDisk          // claim, the node that has it
	ScaleDownWaits      // workload, pod that is not ready
	JobFails            // workload; the failures that it allows
	JobFailsByPolicy    // workload
	JobIndexFails       // workload
	OldRevisionUnknown  // workload
	OrdinalAssumed      // pod
	StatefulSetsWait    //
	DriverMissing       // driver
	DeviceTaintsAssumed //
	SizeLabelUnknown    // DaemonSet, label
	NodeUnreachable     // pod
	NodeNotReady        // node
	PodStuck            // pod
	FinalizerPending    // pod

	// Admission and webhooks.
	PodSecurityForbids // level, the violations
	AccountMissing     // ServiceAccount
	SelectorConflict   // the namespace's label
	PodSecurityUnknown // workload
	QuotaUseUnknown    // quota, its key
	SidecarSizeUnknown // annotation, workload
	PodSecurityAssumed // namespace
	AccountAssumed     // ServiceAccount

	// The kinds of a manifest that are not workloads.
	KindAssumed     // kind, its objects
	ReplicasBounded // scaler, workload; the replicas that it leaves; Amount were asked for

	// What keeps a node from being drained or removed.
	BarePod           // pod
	OrphanedDaemon    // pod
	SeveralBudgets    // pod, budgets
	BudgetAllowsNone  // pod, budget
	BudgetNotRefilled // pod, budget
	LocalData         // pod
	PodAnnotated      // pod, annotation
	NodeAnnotated     // annotation

	// What the cluster autoscaler and GKE do. The reasons to add no node come first, and of those the nearest miss.
	GroupAtMax             // pool, its maximum
	GroupAtMaxInZone       // pool, zone, its maximum there
	GroupFixed             // pool
	GroupInOutage          // pool
	GroupTopology          // pool
	GroupTooSmall          // pool; Resource
	GroupOutOfVolumesReach // pool
	GroupPortTaken         // pool
	GroupLacksDevices      // pool
	GroupTainted           // pool, taint
	GroupLacksLabel        // pool, label
	GroupOutsideAffinity   // pool
	PodExpendable          // the lowest priority that gets a node
	GroupMaxUnknown        // pool
	GroupZoneUnknown       // pool
	GroupUnmatched         // group
	GroupShapeUnknown      // pool
	GroupTypeUnknown       // pool, type
	ClassUnsatisfiable     // class
	ClassHasNoPool         // class
	ClassTypesUnknown      // class
	ClassChoice            // class, machine, priority
	ClassChoiceAnyway      // class, machine
	ClassTypesAssumed      // class
	SpotFallback           // class, machine, priority
	SpotFallbackAnyway     // class, machine
	SpotFallbackUnknown    // class
	NoSpotFallback         // class

	// What Karpenter does.
	PoolAtLimit           // pool; Amount of Resource is in use
	PoolInOutage          // pool
	PoolTopology          // pool, topology key
	PoolTooFewValues      // pool, key, minValues
	PoolTypesTooSmall     // pool
	PoolOutOfVolumesReach // pool
	PoolPortTaken         // pool
	PoolHasNoType         // pool
	PoolUnready           // pool
	PoolStatic            // pool
	PoolTainted           // pool, taint
	PoolLacksLabel        // pool, what the pod requires, how many labels that is
	ResourceClaimsIgnored //
	NewNodeUnused         // pool
	NodePoolsUnknown      //
	TypesUnknown          // pool
	TypeSizeUnknown       // pool, types
	TypeLabelUnknown      // type, label
	TypeResourceUnknown   // type, resource
	OfferingUnknown       // pool, what is required
	NodePoolMalformed     // pool, the error
	NodeOverdue           // workload, pool
	NodePoolsAssumed
	TypesAssumed
	StockAssumed

	KindCount
)

// Caveats qualify a result.
type Caveats struct {
	// NotEvaluated turns a yes into "cannot tell".
	NotEvaluated []Fact
	Notes        []Fact
}

// CannotEvaluate records what applies but could not be checked.
func (c *Caveats) CannotEvaluate(facts ...Fact) { c.NotEvaluated = appendNew(c.NotEvaluated, facts) }

// Note records what leaves the answer as it is.
func (c *Caveats) Note(facts ...Fact) { c.Notes = appendNew(c.Notes, facts) }

// MayLiftRefusals reports whether what was not evaluated could let in a pod that was refused.
func (c *Caveats) MayLiftRefusals() bool {
	return slices.ContainsFunc(c.NotEvaluated, func(f Fact) bool { return f.Kind == DevicesUnknown || f.Kind == AllocationFailed })
}

// Doubt counts the notes of some kinds among what was not evaluated.
func (c *Caveats) Doubt(kinds ...Kind) {
	c.Notes = slices.DeleteFunc(c.Notes, func(f Fact) bool {
		if slices.Contains(kinds, f.Kind) {
			c.CannotEvaluate(f)
		}
		return slices.Contains(kinds, f.Kind)
	})
}

// DoubtAssumptions is Doubt for all that a strict simulation does not take for granted.
func (c *Caveats) DoubtAssumptions() {
	c.Doubt(PodSecurityAssumed, AccountAssumed, KindAssumed, StockAssumed)
	c.Doubt(RolloutWaits, OrdinalAssumed, DeviceTaintsAssumed, AttachmentsAssumed, CapacityAssumed, BudgetsAssumed, ReadinessAssumed, OtherScheduler)
}

// Include adds those of another result.
func (c *Caveats) Include(other Caveats) {
	c.CannotEvaluate(other.NotEvaluated...)
	c.Note(other.Notes...)
}

// Clone returns caveats that do not change with c.
func (c *Caveats) Clone() Caveats {
	return Caveats{slices.Clone(c.NotEvaluated), slices.Clone(c.Notes)}
}

// Covers reports whether Include would add nothing.
func (c *Caveats) Covers(other Caveats) bool {
	covers := func(list, facts []Fact) bool {
		return slices.Equal(list, facts) || !slices.ContainsFunc(facts, func(f Fact) bool { return !slices.Contains(list, f) })
	}
	return covers(c.NotEvaluated, other.NotEvaluated) && covers(c.Notes, other.Notes)
}

func appendNew(list, facts []Fact) []Fact {
	for _, f := range facts {
		if !slices.Contains(list, f) {
			list = append(list, f)
		}
	}
	return list
}
