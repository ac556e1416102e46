// Package cost divides the prices of a cluster's nodes and volumes among those who use them.
package cost

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/measure"
	"kubesnap/analyze/price"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/hint"
	"kubesnap/internal/lists"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Groups that no label value can clash with.
const (
	// Idle is what no pod requests.
	Idle = "(idle)"
	// Unclaimed holds the volumes that have no claim.
	Unclaimed = "(unclaimed)"
	// Unmounted holds, among groups of nodes, the volumes that no pod uses.
	Unmounted = "(unmounted)"
	// Total adds up all the others, in tables for people.
	Total = "(total)"
)

// Request says what to add up.
type Request struct {
	By measure.Grouping
	// Prices may be nil.
	Prices *price.List
	// ShareIdle spreads each resource's idle cost over the groups of pods, by what they pay for that resource.
	ShareIdle bool
	// Namespaces narrows the rows. It does not change what those namespaces pay.
	Namespaces []string
	// Group narrows run rates to one group, which is followed through many snapshots.
	Group string
}

// Costs are amounts of money.
type Costs struct {
	CPU, Memory, GPU, Volume float64
	// Idle is the part of the total that no pod requests, and Estimated the part that uses the default rates.
	Idle, Estimated float64
	// Billed is the part that the bill gives.
	Billed float64
}

// Total adds up the four kinds.
func (c Costs) Total() float64 { return c.CPU + c.Memory + c.GPU + c.Volume }

// Add adds others to these.
func (c *Costs) Add(o Costs) {
	*c = Costs{c.CPU + o.CPU, c.Memory + o.Memory, c.GPU + o.GPU, c.Volume + o.Volume, c.Idle + o.Idle, c.Estimated + o.Estimated, c.Billed + o.Billed}
}

// Row is one group. A group of nodes pays for their idle room too.
type Row struct {
	Group string
	Costs
}

// Report is what one cluster costs: in a month at the rate of one snapshot, or in a period.
type Report struct {
	Request
	Cluster string
	// Snapshot is set for a run rate, and else Period.
	Snapshot *archive.Manifest
	Period   *Period
	// Rows come most expensive first, and add up to Total.
	Rows  []Row
	Total Costs
	// Unpriced names the instance types and storage classes that have no price.
	Unpriced []string
	// LeftOut names the devices and shares for which there is not even an estimate.
	LeftOut []string
	// VolumesMissing is set if a snapshot cannot tell which volumes there are.
	VolumesMissing bool
	// Match is set if there is a bill.
	Match Match
	// LacksEstimates is set if something is LeftOut only because the prices are not in dollars.
	LacksEstimates bool
	// Change compares a Period with the one before. It is nil if the period has no start of its own.
	Change *Change
	// Clusters is set in a fleet's report, which adds them up.
	Clusters []*Report

	charges []charge
}

// Usable reports whether a snapshot has all that is needed to say what each group pays.
func (o Request) Usable(m *archive.Manifest) bool { return o.omissions(m) == nil }

func (o Request) omissions(m *archive.Manifest) snapshot.Omissions {
	if omissions := measure.ByCluster.Omissions(m, nil); omissions != nil {
		return omissions
	}
	return o.By.Omissions(m, nil)
}

// RunRate returns what a cluster would cost in a month if it stayed as in the snapshot.
func RunRate(ctx context.Context, e *engine.Engine, m *archive.Manifest, request Request) (*Report, error) {
	reports, err := RunRates(ctx, e, []*archive.Manifest{m}, request)
	if err != nil {
		return nil, err
	}
	return reports[0], nil
}

// RunRates is RunRate for each of several snapshots.
func RunRates(ctx context.Context, e *engine.Engine, snapshots []*archive.Manifest, request Request) (reports []*Report, err error) {
	const month = price.HoursAMonth * 3600
	var spans []span
	for _, m := range snapshots {
		if omissions := request.omissions(m); omissions != nil {
			return nil, hint.ChooseSnapshotWithPods.Add(fmt.Errorf("cannot tell what %s costs: %s", snapshot.Name(m.Ref()), omissions))
		}
		reports = append(reports, &Report{Request: request, Cluster: m.Cluster, Snapshot: m, VolumesMissing: lacksVolumes(m)})
		spans = append(spans, span{m.Cluster, m.Time, m.Time, month, month})
	}
	batches, bySnapshot := engine.Batches(snapshots), map[archive.Ref][]charge{}
	if request.Group != "" && len(snapshots) > 0 {
		batches = [][]*archive.Manifest{snapshots}
	}
	for _, batch := range batches {
		charges, err := request.read(ctx, e, engine.Inputs{History: batch}, query{Spans: spans, Group: request.Group, Cached: request.Group != ""})
		if err != nil {
			return nil, err
		}
		for _, c := range charges {
			ref := archive.Ref{Cluster: c.Cluster, Time: c.PricedAt}
			bySnapshot[ref] = append(bySnapshot[ref], c)
		}
	}
	for _, r := range reports {
		if err := request.rateSnapshot(bySnapshot[r.Snapshot.Ref()], r.Snapshot.Time); err != nil {
			return nil, err
		}
		r.fill(bySnapshot[r.Snapshot.Ref()])
	}
	return reports, nil
}

func lacksVolumes(m *archive.Manifest) bool {
	return !snapshot.Listed(m, schema.Kind{Name: "PersistentVolumeClaim"}) && !snapshot.Listed(m, schema.Kind{Name: "PersistentVolume"})
}

// query is what cost_groups.sql sees.
type query struct {
	measure.Params
	Spans    []span
	Recorded *interval
	Cached   bool
	Group    string
	// Billed and Fargate are explained in costs.sql.
	Billed, Fargate bool
}

// span is some time that a snapshot covers, and in which no price changes.
type span struct {
	Cluster       string `json:"cluster"`
	Snapshot      int64  `json:"snapshot_ts"`
	PricedAt      int64  `json:"priced_at"`
	NodeSeconds   int64  `json:"node_seconds"`
	VolumeSeconds int64  `json:"volume_seconds"`
}

// SpansJSON takes DuckDB far less memory than a year of VALUES.
func (q query) SpansJSON() (string, error) {
	text, err := json.Marshal(q.Spans)
	return string(text), err
}

// Columns names each line's group.
func (q query) Columns() string {
	switch {
	case q.By == measure.ByCluster:
		return `p.cluster AS "group"`
	case q.By.OfPods:
		return fmt.Sprintf(`CASE WHEN p.charge = 'idle' THEN '%s' WHEN p.namespace IS NULL THEN '%s' ELSE %s END AS "group"`, Idle, Unclaimed, q.By.SQL())
	}
	return fmt.Sprintf(`CASE WHEN n.name IS NOT NULL THEN %s WHEN p.namespace IS NULL THEN '%s' ELSE '%s' END AS "group"`, q.By.SQL(), Unclaimed, Unmounted)
}

// sum is a row of cost_groups.sql: for how many hours a group uses a whole item, or one GiB of it.
type sum struct {
	Cluster, Group, Item                 string
	IsIdle, IsSelected                   bool
	PricedAt                             int64
	CPUPart, MemPart, GPUPart, VolumeGiB float64
}

// charge is a sum with its price.
type charge struct {
	sum
	Costs
	item price.Item
	rate price.Rate
}

// at prices a sum.
func (s sum) at(rate price.Rate) Costs {
	costs := Costs{CPU: s.CPUPart * rate.CPU, Memory: s.MemPart * rate.Memory, GPU: s.GPUPart * rate.GPU, Volume: s.VolumeGiB * rate.Volume}
	if rate.IsEstimated {
		costs.Estimated = costs.Total()
	} else if rate.IsBilled {
		costs.Billed = costs.Total()
	}
	if s.IsIdle {
		costs.Idle = costs.Total()
	}
	return costs
}

// mayHaveFargate looks only if some snapshot would have to derive the sizes of Fargate's pods.
func mayHaveFargate(ctx context.Context, e *engine.Engine, history []*archive.Manifest) (bool, error) {
	if !slices.ContainsFunc(history, func(m *archive.Manifest) bool {
		return slices.Contains(tablefile.OutdatedColumns(m, schema.TableNamed("pods")), "capacity_provisioned")
	}) {
		return true, nil
	}
	found, err := engine.Select[bool](ctx, e, engine.Inputs{History: history}.Statement("cost_fargate", nil))
	return slices.Contains(found, true), err
}

// read returns charges that have no price yet.
func (o Request) read(ctx context.Context, e *engine.Engine, inputs engine.Inputs, q query) ([]charge, error) {
	fargate, err := mayHaveFargate(ctx, e, inputs.History)
	if err != nil {
		return nil, err
	}
	q.Params = measure.Params{By: o.By, Namespaces: o.Namespaces, Prefix: "history."}
	q.Billed, q.Fargate = o.Prices.Bill() != nil, q.Recorded != nil || fargate
	statement := inputs.Statement("cost_groups", q)
	if q.Condensed() == engine.ByNodes && !q.Billed && q.Recorded == nil { // A bill prices single nodes, and a recording follows single pods.
		statement = statement.Condense(engine.ByNodes)
	}
	sums, err := engine.Select[sum](ctx, e, statement)
	if err != nil {
		return nil, err
	}
	items, err := price.ParseItems(lists.Map(sums, func(s sum) string { return s.Item }))
	charges := make([]charge, len(items))
	for i := range items {
		charges[i] = charge{sum: sums[i], item: items[i]}
	}
	return charges, err
}

// noteUnpriced names a charge's item if it has no price.
func (r *Report) noteUnpriced(c charge) {
	switch {
	case !c.rate.IsEstimated:
		return
	case c.rate.IsLeftOut && c.weight() > 0:
		r.LeftOut, r.LacksEstimates = append(r.LeftOut, c.item.Unpriced()), true
		return
	case c.Estimated > 0 && c.item.IsVolume:
		r.Unpriced = append(r.Unpriced, "the storage class "+cmp.Or(c.item.Name, `""`))
	case c.Estimated > 0 && c.item.IsVirtual:
		r.Unpriced = append(r.Unpriced, c.item.Unpriced())
	case c.Estimated > 0:
		r.Unpriced = append(r.Unpriced, cmp.Or(c.item.Name, "nodes without an instance type"))
	}
	r.LeftOut = append(r.LeftOut, c.item.LeftOut()...)
}

func (r *Report) fill(charges []charge) {
	r.charges = charges
	var idle, used Costs
	for i := range charges {
		c := &charges[i]
		c.Costs = c.at(c.rate)
		if c.IsIdle {
			idle.Add(c.Costs)
		} else {
			used.Add(c.Costs)
		}
	}
	share := r.ShareIdle && r.By.OfPods && used.Total() > used.Volume
	for _, c := range charges {
		if c.IsSelected || share && c.IsIdle {
			r.noteUnpriced(c)
		}
		if !c.IsSelected || share && c.IsIdle {
			continue
		}
		if share {
			c.Add(shareOf(idle, c.Costs, used))
		}
		r.Rows = append(r.Rows, Row{c.Group, c.Costs})
	}
	if r.Prices.Bill() != nil {
		r.countMatches()
	}
	r.mergeRows()
}

// mergeRows leaves one row for each group, and sets the total.
func (r *Report) mergeRows() {
	groups := map[string]Row{}
	for _, row := range r.Rows {
		r.Total.Add(row.Costs)
		row.Add(groups[row.Group].Costs)
		groups[row.Group] = row
	}
	r.Rows = slices.SortedFunc(maps.Values(groups), func(a, b Row) int { return cmp.Or(cmp.Compare(b.Total(), a.Total()), cmp.Compare(a.Group, b.Group)) })
	r.Unpriced = slices.Compact(slices.Sorted(slices.Values(r.Unpriced)))
	r.LeftOut = slices.Compact(slices.Sorted(slices.Values(r.LeftOut)))
}

// shareOf is a group's part of the idle costs. A resource that nobody requests goes by what each pays for the nodes.
func shareOf(idle, own, all Costs) Costs {
	part := func(ofOwn, ofAll float64) float64 {
		if ofAll > 0 {
			return ofOwn / ofAll
		}
		return (own.CPU + own.Memory + own.GPU) / (all.CPU + all.Memory + all.GPU)
	}
	share := Costs{CPU: idle.CPU * part(own.CPU, all.CPU), Memory: idle.Memory * part(own.Memory, all.Memory), GPU: idle.GPU * part(own.GPU, all.GPU)}
	share.Idle = share.Total()
	if share.Idle > 0 {
		share.Estimated, share.Billed = idle.Estimated*share.Idle/idle.Total(), idle.Billed*share.Idle/idle.Total()
	}
	return share
}
