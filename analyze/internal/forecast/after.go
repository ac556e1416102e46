package forecast

// After returns the line's value so many days after Time, within the range that
// Reaches uses. None is below zero.
func (l Line) After(days float64) (low, likely, high float64) {
	return max(0, l.Level-l.Scatter+l.Low*days), max(0, l.Level+l.Rate*days), max(0, l.Level+l.Scatter+l.High*days)
}
