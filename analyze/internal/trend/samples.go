package trend

// Samples has one point for each of the report's Snapshots, whatever the step.
func (s *Series) Samples() []Point {
	points := make([]Point, len(s.report.Snapshots))
	s.each(func(snapshot int, point Point) { points[snapshot] = point })
	return points
}
