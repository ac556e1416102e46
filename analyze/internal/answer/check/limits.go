package check

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/answer/trend"
	"kubesnap/analyze/internal/simulate/scenario"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/hint"
)

// Limits are unknown where they were not set.
type Limits struct {
	// MaxRequested is a share, and MaxAge is in seconds.
	MaxRequested, MaxPending, MinDaysLeft, MaxAge measure.Amount
	Survive                                       []scenario.GroupBy
}

// None reports whether there is nothing to check.
func (l Limits) None() bool {
	return l.Survive == nil && !slices.ContainsFunc([]measure.Amount{l.MaxRequested, l.MaxPending, l.MinDaysLeft, l.MaxAge}, measure.Amount.Known)
}

// ParseLimits reads them as users write them.
func ParseLimits(given config.Checks) (l Limits, err error) {
	read := func(field, text string, parse func(string) (float64, error)) measure.Amount {
		if text == "" || err != nil {
			return unknown
		}
		value, fault := parse(text)
		if fault != nil {
			err = hint.BadOption(field, text, fault)
		}
		return measure.Amount(value)
	}
	l.MaxRequested = read("MaxRequested", given.MaxRequested, func(text string) (float64, error) {
		number, isPercent := strings.CutSuffix(text, "%")
		if percent, err := strconv.ParseFloat(number, 64); err == nil && isPercent && percent >= 0 && !math.IsInf(percent, 0) {
			return percent / 100, nil
		}
		return 0, errors.New("not a percentage such as 85%")
	})
	l.MaxPending = read("MaxPending", given.MaxPending, countUpTo(math.MaxInt32, "not a number of pods"))
	l.MinDaysLeft = read("MinDaysLeft", given.MinDaysLeft, countUpTo(trend.HorizonDays, "not a number of days up to "+strconv.Itoa(trend.HorizonDays)))
	l.MaxAge = read("MaxAge", given.MaxAge, func(text string) (float64, error) {
		seconds, err := archive.ParseAge(text)
		return float64(seconds), err
	})
	for _, text := range given.Survive {
		loss := scenario.GroupBy(text)
		if !slices.Contains([]scenario.GroupBy{scenario.ByZone, scenario.ByNode, scenario.BySpot}, loss) {
			return l, hint.BadOption("Survive", text, errors.New("not a loss that can be checked\nUse zone, node or spot."))
		}
		if !slices.Contains(l.Survive, loss) {
			l.Survive = append(l.Survive, loss)
		}
	}
	return l, err
}

func countUpTo(most int, fault string) func(string) (float64, error) {
	return func(text string) (float64, error) {
		if count, err := strconv.Atoi(text); err == nil && count >= 0 && count <= most {
			return float64(count), nil
		}
		return 0, errors.New(fault)
	}
}
