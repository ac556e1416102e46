package trend

import (
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/render"
	"kubesnap/internal/human"
)

// SeriesName opens a record. It is exported so that it can be embedded in one.
type SeriesName struct {
	Cluster  string `json:"cluster"`
	By       string `json:"by"`
	Group    string `json:"group"`
	Resource string `json:"resource"`
}

// PointRecord is a point as programs get it.
type PointRecord struct {
	Period     string         `json:"period"`
	SnapshotTS *int64         `json:"snapshot_ts"`
	Demand     measure.Amount `json:"demand"`
	Eff        measure.Amount `json:"eff"`
	Pending    measure.Amount `json:"pending"`
	Nodes      measure.Amount `json:"nodes"`
	Alloc      measure.Amount `json:"alloc"`
	Free       measure.Amount `json:"free"`
}

type flatRecord struct {
	SeriesName
	PointRecord
}

type seriesRecord struct {
	SeriesName
	First      measure.Amount `json:"first"`
	Last       measure.Amount `json:"last"`
	Change     measure.Amount `json:"change"`
	Peak       measure.Amount `json:"peak"`
	PeakTS     *int64         `json:"peak_ts"`
	PeakChange measure.Amount `json:"peak_change"`
	Forecast   forecastRecord `json:"forecast"`
	Drivers    *Drivers       `json:"drivers,omitempty"`
	Points     []PointRecord  `json:"points"`
}

type forecastRecord struct {
	Outlook    Outlook        `json:"outlook"`
	DaysFitted int            `json:"days_fitted"`
	Rate       measure.Amount `json:"rate"`
	RateLow    measure.Amount `json:"rate_low"`
	RateHigh   measure.Amount `json:"rate_high"`
	Limit      measure.Amount `json:"limit"`
	DaysLeft   measure.Amount `json:"days_left"`
	RunsOutTS  *int64         `json:"runs_out_ts"`
	EarliestTS *int64         `json:"earliest_ts"`
	LatestTS   *int64         `json:"latest_ts"`
}

// Write prints reports, one for each cluster, by their first grouping. Formats
// that can nest get a record for each series, and the others a row for each point.
func Write(out render.Output, reports []*Report) error {
	if out.ForPeople() {
		page := &measure.Page{Out: out}
		for i, report := range reports {
			page.Cluster(report.Cluster(), i, len(reports))
			report.print(page)
		}
		return page.Err
	}
	var nested []seriesRecord
	var flat []flatRecord
	for _, r := range reports {
		for _, resource := range r.Resources {
			all, _ := measure.Top(r.Series(r.By[0], resource), out.Top)
			for _, s := range all {
				if out.Structured() {
					nested = append(nested, s.record())
					continue
				}
				for _, point := range s.pointRecords() {
					flat = append(flat, flatRecord{s.name(), point})
				}
			}
		}
	}
	if out.Structured() {
		return out.Records(nested)
	}
	return out.Records(flat)
}

func (s *Series) name() SeriesName {
	return SeriesName{s.report.Cluster(), s.By.Name, s.Group, s.Resource.Name}
}

func (s *Series) pointRecords() []PointRecord {
	var records []PointRecord
	for i, p := range s.Points() {
		records = append(records, PointRecord{human.UTC(s.report.Periods[i]), timeIf(p.Time, p.Time != 0), p.Demand, p.Eff, p.Pending, p.Nodes, p.Alloc, p.Free})
	}
	return records
}

func (s *Series) record() seriesRecord {
	f := s.Forecast()
	rate := func(perDay float64) measure.Amount { return measure.Amount(perDay).If(f.Outlook != TooFew) }
	record := seriesRecord{
		SeriesName: s.name(), First: s.First.Demand, Last: s.Last.Demand, Change: s.Change(),
		Peak: s.Peak.Demand, PeakTS: timeIf(s.Peak.Time, s.Peak.Demand.Known()), PeakChange: s.PeakChange(), Points: s.pointRecords(),
		Forecast: forecastRecord{
			Outlook: f.Outlook, DaysFitted: f.Line.Days, Rate: rate(f.Line.Rate), RateLow: rate(f.Line.Low), RateHigh: rate(f.Line.High),
			Limit: f.Limit, DaysLeft: measure.Amount(f.Days).If(f.Due()), RunsOutTS: timeIf(f.After(f.Days), f.Due()),
			EarliestTS: timeIf(f.After(f.Earliest), f.Due()), LatestTS: timeIf(f.After(f.Latest), f.Due() && f.Latest <= HorizonDays),
		},
	}
	if drivers, found := s.report.Drivers[s.Resource]; found && s.By == s.report.whole {
		record.Drivers = &drivers
	}
	return record
}

func timeIf(seconds int64, known bool) *int64 {
	if !known {
		return nil
	}
	return &seconds
}
