package diff

import (
	"maps"
	"slices"

	"kubesnap/analyze/change"
	"kubesnap/analyze/measure"
)

// Detail is one thing that changed. Its Kind says which other fields are set.
type Detail struct {
	Kind DetailKind
	Name string
	// Was and Now are counts, or amounts of Resource. WasOf and NowOf are what they are part of.
	Resource               measure.Resource
	Was, Now, WasOf, NowOf measure.Amount
	Field                  change.Field
	Step                   change.Step
}

// DetailKind is a kind of detail. The comment on each names the fields that it sets.
type DetailKind int

// The kinds.
const (
	InPool        DetailKind = iota + 1 // Name
	Spot                                //
	ClassChoice                         // Name of a compute class; Was and Now index its priorities; Field is spot or on-demand
	NotReady                            //
	ReadyAgain                          //
	Cordoned                            //
	Uncordoned                          //
	Replaced                            //
	Tainted                             // Name
	Untainted                           // Name
	Allocatable                         // Resource, Was, Now
	Kubelet                             // Field
	Label                               // Field
	JobFailed                           // Name is the reason
	JobStatus                           // Field
	Recreated                           //
	PodsRemain                          // Now
	PodGone                             //
	NoPodsLeft                          //
	Arrived                             // Now of NowOf pods are pending
	Requests                            // Resource, Now
	ContainerStep                       // Step
	OtherField                          // Field
	MoreFields                          // Now
	PodCount                            // Was, Now
	Scaled                              // Was, Now
	ReadyCount                          // Was of WasOf, Now of NowOf
	PendingCount                        // Was, Now
	NewlyPending                        // Now
	Resized                             // Resource, Was, Now
	DetailKindCount
)

func (c *Change) add(detail Detail) { c.Details = append(c.Details, detail) }

func (c *Change) addIf(applies bool, kind DetailKind) {
	if applies {
		c.add(Detail{Kind: kind})
	}
}

func (c *Change) compareCounts(kind DetailKind, was, now int64) {
	if was != now {
		c.add(Detail{Kind: kind, Was: measure.Amount(was), Now: measure.Amount(now)})
	}
}

func (c *Change) compareAmounts(kind DetailKind, resource measure.Resource, was, now measure.Amount) {
	if resource.Differs(was, now) {
		c.add(Detail{Kind: kind, Resource: resource, Was: was, Now: now})
	}
}

func (c *Change) compareTexts(kind DetailKind, was, now string) {
	if was != now {
		c.add(Detail{Kind: kind, Field: change.Field{Before: &was, After: &now}})
	}
}

// devices has an amount for each accelerator, by name.
type devices = map[string]measure.Amount

// deviceDeltas leaves out what has not changed.
func deviceDeltas(was, now devices) devices {
	deltas := devices{}
	for _, side := range []devices{was, now} {
		for name := range side {
			if was[name] != now[name] {
				deltas[name] = now[name] - was[name]
			}
		}
	}
	return deltas
}

func (c *Change) compareDevices(kind DetailKind, was, now devices) {
	for _, name := range slices.Sorted(maps.Keys(deviceDeltas(was, now))) {
		c.compareAmounts(kind, measure.ParseResource(name), was[name], now[name])
	}
}
