package measure

import (
	"fmt"
	"strings"
	"time"
)

// List joins the first few names: "a, b and 3 more".
func List(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Layouts for Date.
const (
	Day    = time.DateOnly
	Minute = "2006-01-02 15:04"
	Clock  = "01-02 15:04"
)

// Date writes epoch seconds in UTC.
func Date(seconds int64, layout string) string { return time.Unix(seconds, 0).UTC().Format(layout) }

// Fitting is List with as many names as fit a width, and at least one.
func Fitting(names []string, width int) string {
	most := 1
	for most < len(names) && len(List(names, most+1)) <= width {
		most++
	}
	return List(names, most)
}
