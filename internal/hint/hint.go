// Package hint lets code that knows no flag attach a next step to an error.
// The command line spells each hint with its own flags.
package hint

import (
	"fmt"
	"strings"

	"kubesnap/internal/human"
)

// Hint is a next step.
type Hint int

// The hints. A comment names the argument of one that takes any.
const (
	FillArchive Hint = iota + 1
	ChooseCluster
	ChooseClusterOrAll
	ChooseSnapshot
	ChooseSnapshotOrHistory // the table
	ChooseSnapshotWithPods
	ChooseUndamaged
	ChooseBaseline
	ChooseEarlierBaseline
	ChooseEarlierStart
	ChoosePeriod
	ChooseShorterHistory
	ChooseNamespace
	TryNamespace // the namespace
	GiveNamespaceApart
	SaveRows
	NameLostNodes
	ChangeDaemonSet
	GiveReplicas // the workload
	GiveChange
	GiveCheck
	CombineOtherwise
	LinkArchive
	LimitHistory
	GroupByPodLabel // the label
	GroupByWorkload
	ChooseRealLatest
	Count // how many there are, and one
)

// Error is an error with a next step.
type Error struct {
	Err      error
	Hint     Hint
	Argument string
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Add attaches the hint to an error.
func (h Hint) Add(err error, argument ...string) error {
	return &Error{err, h, strings.Join(argument, "")}
}

// OptionError says that a field of some options has a value that makes no sense.
type OptionError struct {
	// Field is its name in Go, such as LoseEach.
	Field, Value string
	Err          error
}

func (e *OptionError) Error() string { return fmt.Sprintf("%s %q: %v", e.Field, e.Value, e.Err) }

func (e *OptionError) Unwrap() error { return e.Err }

// BadOption marks err, unless it is nil, as the fault of an option.
func BadOption(field, value string, err error) error {
	if err == nil {
		return nil
	}
	return &OptionError{field, value, human.Usagef("%w", err)}
}
