package usage

import (
	"slices"
	"testing"
)

func TestWindowSumsUpReadings(t *testing.T) {
	window, app := NewWindow("test", 100), Container{"shop", "web-1", "app"}
	// Cores go from 60 down to 1. The workload is known only at the second reading.
	for i := range 60 {
		window.Add(app, float64(60-i), float64(i%50), func() Workload {
			if i == 1 {
				return Workload{"Deployment", "web"}
			}
			return Workload{}
		})
	}
	row := window.row(app, 3700)
	if row[3].Text != "Deployment" || row[4].Text != "web" || row[5].Int != 100 || row[6].Int != 3700 || row[7].Int != 60 {
		t.Errorf("the row is %+v", row)
	}
	// The mean of 1 to 60; the 57th of them, as 57 is 95% of 60; the highest; the most memory.
	if got, want := []float64{row[8].Double, row[9].Double, row[10].Double, row[11].Double}, []float64{30.5, 57, 60, 49}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
