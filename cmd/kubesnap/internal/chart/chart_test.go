package chart

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"kubesnap/internal/human"
)

func hours(at ...int64) []int64 {
	for i := range at {
		at[i] *= 3600
	}
	return at
}

func TestGapsAreWhatIsUnusualNearby(t *testing.T) {
	for name, c := range map[string]struct{ times, gaps []int64 }{
		"two samples":         {hours(0, 720), nil},
		"late, but there":     {hours(0, 24, 53, 72, 96), nil},
		"a missed night":      {hours(0, 24, 72, 96), hours(24, 72)},
		"at the end":          {hours(0, 24, 240), hours(24, 240)},
		"two close together":  {hours(0, 24, 48, 96, 168, 192, 216), hours(48, 96, 96, 168)},
		"thinned by pruning":  {hours(0, 168, 336, 504, 528, 552, 576, 600, 601, 602, 603), nil},
		"a burst in a crisis": {hours(0, 24, 48, 72, 80, 81, 82, 96, 120, 144, 168), nil},
	} {
		var gaps []int64
		for _, gap := range NewAxis(c.times, 0).Gaps {
			gaps = append(gaps, gap.From, gap.To)
		}
		if !slices.Equal(gaps, c.gaps) {
			t.Errorf("%s: gaps %v, want %v", name, gaps, c.gaps)
		}
	}
}

func TestThinningKeepsWhatMatters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var times []int64
		var values []float64
		outage := 100 + random.IntN(8000)
		for hour := range 8760 {
			if hour < outage || hour >= outage+48 {
				times, values = append(times, int64(hour)*3600), append(values, random.Float64())
			}
		}
		spike, dip, unknown := random.IntN(2000), 2000+random.IntN(2000), 4000+random.IntN(2000)
		values[spike], values[dip], values[unknown] = 2, -1, math.NaN()
		parts := 12 + random.IntN(400)
		kept := NewAxis(times, 0).Thin(parts, func(i int) float64 { return values[i] }, func(i int) float64 { return -values[i] })
		for _, sample := range []int{0, spike, dip, unknown, outage - 1, outage, len(times) - 1} {
			if !slices.Contains(kept, sample) {
				t.Fatalf("sample %d was dropped from %d parts", sample, parts)
			}
		}
		if len(kept) > 2*parts+5 {
			t.Fatalf("%d samples for %d parts", len(kept), parts)
		}
	}
}

func TestLevelsAreRound(t *testing.T) {
	cores, bytes, devices := Unit{Format: human.Cores}, Unit{Bytes: true, Format: human.Size}, Unit{Whole: true, Format: human.Number}
	for _, c := range []struct {
		unit    Unit
		highest float64
		want    string
	}{
		{cores, 71.37, "0 20 40 60 80"},
		{cores, 0.7, "0 200m 400m 600m 800m"},
		{cores, 0, "0 1"},
		{devices, 1, "0 1"},
		{devices, 3, "0 1 2 3"},
		{bytes, 274 << 30, "0 100Gi 200Gi 300Gi"},
		{bytes, 3 << 40, "0 1Ti 2Ti 3Ti"},
		{bytes, 1900 << 30, "0 512Gi 1Ti 1.5Ti 2Ti"},
		{bytes, 1100 << 30, "0 512Gi 1Ti 1.5Ti"},
		{bytes, 900 << 30, "0 256Gi 512Gi 768Gi 1Ti"},
		{bytes, 49 << 40, "0 20Ti 40Ti 60Ti"},
	} {
		var got []string
		for _, level := range c.unit.levels(c.highest) {
			got = append(got, c.unit.Format(level))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("up to %v: %v, want %s", c.highest, got, c.want)
		}
	}
}

func TestDatesFollowTheCalendar(t *testing.T) {
	start := time.Date(2025, 11, 28, 20, 0, 0, 0, time.UTC).Unix()
	for span, want := range map[int64]string{
		10:        "[{10 21:00} {40 Nov 29} {70 03:00} {100 06:00}]",
		365 * 24:  "[{9.1 Jan 2026} {33.7 Apr} {58.7 Jul} {83.9 Oct}]",
		1000 * 24: "[{3.3 2026} {39.8 2027} {76.3 2028}]",
	} {
		var got []string
		for _, label := range NewAxis([]int64{start, start + 60}, start+span*3600).dates() {
			got = append(got, fmt.Sprint("{", label.X, " ", label.Text, "}"))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%d hours: %v, want %s", span, got, want)
		}
	}
}

func TestAStackIsUnknownWhereAnyLayerIs(t *testing.T) {
	layers := Stack([]Reading{{Values: Values{1, 2, 3}}, {Values: Values{10, math.NaN(), 30}}})
	if got := fmt.Sprint(layers[0].High, layers[1].Low, layers[1].High); got != "[1 NaN 3] [1 NaN 3] [11 NaN 33]" {
		t.Error(got)
	}
}
