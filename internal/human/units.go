package human

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Number prints a whole number exactly and any other to 12 significant digits,
// without an exponent, so that sums of binary fractions read as they were meant.
func Number(value float64) string {
	if value == math.Trunc(value) && math.Abs(value) < 1<<63 {
		return strconv.FormatInt(int64(value), 10)
	}
	if value != math.Trunc(value) && !math.IsNaN(value) {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 11, 64), 64)
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', 0, 64)
}

// Size prints bytes as the SQL function to_size does: 1023, 1Ki, 3.4Mi, -2Gi.
func Size(bytes float64) string {
	units := []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
	scaled, rounded, unit := bytes, math.Round(bytes), 0
	for math.Abs(rounded) >= 1024 && unit < len(units)-1 {
		scaled /= 1024
		rounded = math.Round(scaled*10) / 10
		unit++
	}
	return Number(rounded) + units[unit]
}

// Cores prints CPU as the SQL function to_cpu does: 75m, 1.5, 12.
func Cores(cores float64) string {
	milli := math.Round(cores * 1000)
	if milli != 0 && math.Abs(milli) < 1000 {
		return Number(milli) + "m"
	}
	return Number(milli / 1000)
}

// UTC prints epoch seconds as the SQL function to_utc does.
func UTC(seconds int64) string {
	return time.Unix(seconds, 0).UTC().Format(time.RFC3339)
}

// Count prints a number with its noun: "1 pod", "3 pods", "2 classes".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun = Plural(noun)
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// Plural returns the plural of a regular noun.
func Plural(noun string) string {
	switch {
	case strings.HasSuffix(noun, "s"):
		return noun + "es"
	case strings.HasSuffix(noun, "y") && !strings.HasSuffix(noun, "ay") && !strings.HasSuffix(noun, "ey"):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}
