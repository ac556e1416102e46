package html

import "kubesnap/cmd/kubesnap/internal/chart"

const (
	// poolsOpen is how many pools' charts show without being asked for.
	poolsOpen = 4
	// poolParts is the detail that all the pools' charts share, and leastDetail
	// what each gets at least: about a point for each month of a year.
	poolParts, leastDetail = 7000, 12
)

// poolCharts is one pool's row of charts.
type poolCharts struct {
	Name, Nodes string
	Gauges      []gauge
}

func (f figures) poolCharts(axis *chart.Axis) []poolCharts {
	if axis == nil {
		return nil
	}
	charts := 0
	for _, p := range f.Pools {
		charts += len(p.Series)
	}
	var rows []poolCharts
	for i, p := range f.Pools {
		detail := min(fullDetail, max(leastDetail, poolParts/charts))
		if i < poolsOpen {
			detail = fullDetail
		}
		row := poolCharts{Name: p.Name}
		if p.Nodes.Known() {
			row.Nodes = count(p.Nodes, "node")
		}
		for _, series := range p.Series {
			row.Gauges = append(row.Gauges, newGauge(series, "pool "+p.Name, capacityChart(series, axis, detail)))
		}
		rows = append(rows, row)
	}
	return rows
}
