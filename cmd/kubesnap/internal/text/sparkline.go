package text

import (
	"math"
	"strings"

	"kubesnap/analyze/trend"
	"kubesnap/cmd/kubesnap/internal/words"
)

const sparkWidth = 24

// sparkline gives each character the peak of its periods, so that no incident
// is averaged away.
func sparkline(points []trend.Point) string {
	if len(points) < 2 {
		return ""
	}
	peaks := make([]float64, min(len(points), sparkWidth))
	low, high := math.Inf(1), 0.0
	for i := range peaks {
		peaks[i] = -1
		for _, point := range points[i*len(points)/len(peaks) : (i+1)*len(points)/len(peaks)] {
			if point.Demand.Known() {
				peaks[i] = max(peaks[i], float64(point.Demand))
			}
		}
		if peaks[i] >= 0 {
			low, high = min(low, peaks[i]), max(high, peaks[i])
		}
	}
	// A wobble of a few percent must not fill the whole height.
	span := max(high-low, high/5, math.SmallestNonzeroFloat64)
	bars := []rune("▁▂▃▄▅▆▇█")
	var line strings.Builder
	for _, peak := range peaks {
		if peak < 0 {
			line.WriteString(words.GapMark)
		} else {
			line.WriteRune(bars[int(math.Round((peak-low)/span*float64(len(bars)-1)))])
		}
	}
	return line.String()
}
