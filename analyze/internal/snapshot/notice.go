package snapshot

import "kubesnap/internal/archive"

// Notice is something that a reader should know about the data behind an answer.
// Its Code says which other fields are set.
type Notice struct {
	Code  Code
	Scope Scope
	// Subject is a table, unless the code says otherwise.
	Subject string
	Names   []string
	// Snapshots are those that it holds for, and Gaps are those of the first.
	Snapshots []archive.Ref
	Gaps      Gaps
	Count     int
	Time      int64
	Err       error
}

// Code is the kind of a notice.
type Code int

// These codes only inform.
const (
	Chosen               Code = iota + 1 // one cluster's snapshots; the one at Time is nearer to the time asked for
	ChosenMoment                         // a recorded one, which grows from the snapshot at Time
	ChosenOfManyClusters                 // those of Count clusters
	EmptyArchive                         // Subject is the archive
	PeriodUnused
	TimeUnused
	BaselineUnused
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
	OutdatedColumns                                // the snapshots predate Names, or hold them by an older rule
	RedactedColumns                                // strict redaction dropped all or part of Names
	KindLeftOut                                    // Subject is a kind that a list of several cannot show
	FiguresMissing                                 // the snapshots lack pods or nodes, and leave gaps in a trend
	NothingToCompare                               // Subject is a cluster whose baseline is its current snapshot
	SearchFailed                                   // Err stopped the search for a snapshot with more to show
	InGap                                          // Subject is not known at Time, for the reason in Names, so an earlier time was chosen
	GapsInPeriod                                   // Subject misses rows of the cluster in Names, first at Time
	NotRecorded                                    // Subject has no rows of the cluster in Names
	ClusterCannotAnswer                            // Subject is a cluster that is left out, for Err
	CodeCount
)

// IsWarning reports whether the notice does more than inform.
func (n Notice) IsWarning() bool { return n.Code >= firstWarning }

// Include counts one more snapshot in.
func (n *Notice) Include(m *archive.Manifest, gaps Gaps) {
	if n.Snapshots = append(n.Snapshots, m.Ref()); len(n.Snapshots) == 1 {
		n.Gaps = gaps
	}
}

// Notices are in the order in which they came up.
type Notices []Notice

// Add appends notices.
func (list *Notices) Add(notices ...Notice) { *list = append(*list, notices...) }

// AddIfAny appends a notice if it holds for some snapshot.
func (list *Notices) AddIfAny(notice Notice) {
	if len(notice.Snapshots) > 0 {
		list.Add(notice)
	}
}
