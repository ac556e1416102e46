package forecast

import (
	"math"
	"math/rand/v2"
	"testing"
)

func daily(days int, value func(day int) float64) []Sample {
	samples := make([]Sample, days)
	for i := range samples {
		samples[i] = Sample{int64(20000+i)*day + 7200, value(i)}
	}
	return samples
}

func TestFit(t *testing.T) {
	for name, c := range map[string]struct {
		days        int
		value       func(int) float64
		rate, level float64
	}{
		"straight":                 {30, func(d int) float64 { return 10 + 2*float64(d) }, 2, 68},
		"a spike on the last day":  {30, func(d int) float64 { return 10 + 2*float64(d) + 500*float64(d/29) }, 2, 68},
		"a step five days ago":     {60, func(d int) float64 { return 10 + 40*float64(d/55) }, 0, 50},
		"growth that ended in May": {365, func(d int) float64 { return float64(min(d, 150)) }, 0, 150},
	} {
		line, ok := Fit(daily(c.days, c.value))
		if !ok || line.Rate != c.rate || line.Level != c.level || line.Grows() != (c.rate > 0) {
			t.Errorf("%s: %+v, want rate %v and level %v", name, line, c.rate, c.level)
		}
	}
}

func TestReaches(t *testing.T) {
	line, _ := Fit(daily(30, func(d int) float64 { return 10 + 2*float64(d) }))
	if earliest, likely, latest := line.Reaches(100); earliest != 16 || likely != 16 || latest != 16 {
		t.Errorf("68 grows by 2 a day to 100 in %v, %v, %v days, want 16", earliest, likely, latest)
	}
}

func TestHoursAreNotDays(t *testing.T) {
	var samples []Sample
	for hour := range 24 * MinDays {
		// Each noon is one higher than the last; the nights stay at zero.
		value := 0.0
		if hour%24 == 12 {
			value = float64(100 + hour/24)
		}
		samples = append(samples, Sample{int64(hour) * 3600, value})
	}
	if line, ok := Fit(samples[:24*(MinDays-1)]); ok || line.Days != MinDays-1 {
		t.Errorf("six days of hours gave %+v, %v", line, ok)
	}
	if line, ok := Fit(samples); !ok || line.Rate != 1 {
		t.Errorf("got %+v, want the peaks' rate of 1", line)
	}
}

func TestSparseSamplesReachPastTheWindow(t *testing.T) {
	var samples []Sample
	for month := range 12 {
		samples = append(samples, Sample{int64(month) * 30 * day, float64(60 * month)})
	}
	if line, ok := Fit(samples); !ok || line.Days != MinDays || line.Rate != 2 {
		t.Errorf("got %+v, want 7 days and a rate of 2", line)
	}
}

func TestIntervalHoldsTheTrueRateNineTimesInTen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const runs = 1000
	held := 0
	for range runs {
		line, _ := Fit(daily(30, func(d int) float64 { return 100 + float64(d) + 5*random.NormFloat64() }))
		if line.Low <= 1 && 1 <= line.High {
			held++
		}
	}
	if share := float64(held) / runs; math.Abs(share-0.9) > 0.03 {
		t.Errorf("the interval held the true rate in %v of the runs", share)
	}
}
