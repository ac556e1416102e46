package snapshot

import (
	"slices"

	"kubesnap/internal/archive"
)

// Notice is something that a reader should know about the data behind an answer.
// Its Code says which other fields are set.
type Notice struct {
	Code  Code
	Scope Scope
	// Subject is a table, unless the code says otherwise.
	Subject string
	Names   []string
	// Snapshots are those that it holds for, and Omissions are those of the first.
	Snapshots []archive.Ref
	Omissions Omissions
	Count     int
	Time      int64
	Err       error
}

// Code is the kind of a notice.
type Code int

// These codes only inform.
const (
	Chosen               Code = iota + 1 // one cluster's snapshots; the one at Time is nearer to the time asked for
	ChosenMoment                         // a recorded moment, which is replayed from the snapshot at Time
	ChosenOfManyClusters                 // the snapshots of Count clusters
	OnlyInSnapshots                      // the recorder does not follow Subject, so a snapshot was read
	EmptyArchive                         // Subject is the archive
	PeriodUnused
	TimeUnused
	BaselineUnused
	GroupedWithoutNodes
	GroupedByLabel       // Subject is the label, and Names[0] is node or pod
	GroupedByCommonLabel // Subject is a label that nodes and pods both have
	NodesNotNarrowed
	firstWarning
)

// These codes warn that an answer may not be what it seems.
const (
	ClusterLeftOut      Code = firstWarning + iota // Subject is a cluster that has no snapshot for Scope
	Partial                                        // some kinds were refused or lost
	InTheFuture                                    // the snapshots are dated after now
	Unreadable                                     // Err says why a manifest or an object cannot be read
	NotCollected                                   // Subject has no rows for these snapshots
	PartlyCollected                                // Subject may miss rows
	NotServed                                      // Subject is empty, since the cluster did not serve Names
	NodeTotalsUnknown                              // pods are missing, so sums by node are NULL
	NamespaceMistyped                              // Subject has no rows in Names[0], but has in Names[1]
	UnreadableValues                               // a user's column, Subject, is NULL for Count values; Err is an example
	RedactedColumns                                // strict redaction dropped all or part of Names
	KindLeftOut                                    // Subject is a kind that a list of several cannot show
	FiguresMissing                                 // the snapshots lack pods or nodes, and leave gaps in a trend
	NothingToCompare                               // Subject is a cluster whose baseline is its current snapshot
	SearchFailed                                   // Err stopped the search for a snapshot with more to show
	InGap                                          // Subject is not known at Time, for the reason in Names, so an earlier time was chosen
	GapsInPeriod                                   // Subject misses rows of the cluster in Names, first at Time
	NotRecorded                                    // Subject has no rows of the cluster in Names
	ClusterCannotAnswer                            // Subject is a cluster that is left out, for Err
	codeCount
)

// IsWarning reports whether the notice does more than inform.
func (n Notice) IsWarning() bool { return n.Code >= firstWarning }

// Include adds a snapshot to those that the notice holds for.
func (n *Notice) Include(m *archive.Manifest, omissions Omissions) {
	if len(n.Snapshots) == 0 {
		n.Omissions = omissions
	}
	n.Snapshots = append(n.Snapshots, m.Ref())
}

// Notices are in the order in which they came up.
type Notices []Notice

// Add appends notices. Those about the redacted columns of several tables become one.
func (list *Notices) Add(notices ...Notice) {
	for _, notice := range notices {
		at := -1
		if notice.Code == RedactedColumns {
			at = slices.IndexFunc(*list, func(earlier Notice) bool { return earlier.Code == RedactedColumns })
		}
		if at < 0 {
			*list = append(*list, notice)
			continue
		}
		merged := &(*list)[at]
		merged.Names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged.Names, notice.Names))))
		if len(notice.Snapshots) > len(merged.Snapshots) {
			merged.Snapshots = notice.Snapshots
		}
	}
}

// AddIfAny appends a notice if it holds for some snapshot.
func (list *Notices) AddIfAny(notice Notice) {
	if len(notice.Snapshots) > 0 {
		list.Add(notice)
	}
}
