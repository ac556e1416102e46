package trend

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// Step is a calendar period in UTC. Weeks start on Monday.
type Step string

// The steps.
const (
	Hour  Step = "hour"
	Day   Step = "day"
	Week  Step = "week"
	Month Step = "month"
)

// ParseStep reads a step.
func ParseStep(text string) (Step, error) {
	names := []string{"hour", "day", "week", "month"}
	if !slices.Contains(names, text) {
		return "", fmt.Errorf("not a step%s\nThe steps are %s.", human.DidYouMean(text, names), strings.Join(names, ", "))
	}
	return Step(text), nil
}

func (s Step) start(seconds int64) time.Time {
	t := time.Unix(seconds, 0).UTC()
	midnight := t.Truncate(24 * time.Hour)
	switch s {
	case Hour:
		return t.Truncate(time.Hour)
	case Week:
		return midnight.AddDate(0, 0, -(int(t.Weekday())+6)%7)
	case Month:
		return midnight.AddDate(0, 0, 1-t.Day())
	}
	return midnight
}

func (s Step) next(start time.Time) time.Time {
	switch s {
	case Hour:
		return start.Add(time.Hour)
	case Week:
		return start.AddDate(0, 0, 7)
	case Month:
		return start.AddDate(0, 1, 0)
	}
	return start.AddDate(0, 0, 1)
}

// mostPeriods is eleven years of hours. Far more come only from a snapshot with a wrong date, and would fill the memory.
const mostPeriods = 100_000

// divide returns the start of every period, empty ones too, and the period of each snapshot.
func (s Step) divide(snapshots []*archive.Manifest) (starts []int64, periodOf []int, err error) {
	next := s.start(snapshots[0].Time)
	for _, m := range snapshots {
		for ; next.Unix() <= m.Time; next = s.next(next) {
			starts = append(starts, next.Unix())
			if len(starts) > mostPeriods {
				return nil, nil, hint.ChooseShorterHistory.Add(fmt.Errorf("the history, from %s to %s, has more than %d %ss",
					human.UTC(snapshots[0].Time), human.UTC(snapshots[len(snapshots)-1].Time), mostPeriods, s))
			}
		}
		periodOf = append(periodOf, len(starts)-1)
	}
	return starts, periodOf, nil
}
