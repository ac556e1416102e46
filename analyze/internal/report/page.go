package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"slices"
	"strings"

	"kubesnap/analyze/internal/measure"
	"kubesnap/schema"
)

// mostBytes is a size that any mail server passes.
const mostBytes = 4_800_000

//go:embed page
var files embed.FS

// page is what the templates see.
type page struct {
	Cluster, Time, Version string
	// Facts are the short phrases under the title, and Caveats what the snapshot lacks.
	Facts, Caveats []string
	Findings       []finding

	Gauges []gauge
	Legend []key
	Gaps   string

	PoolTable *table
	PoolNote  string
	Pools     folding[poolCharts]

	Namespaces      []gauge
	NamespaceLegend []key
	NamespaceTable  *table

	Classes       []gauge
	HiddenClasses int
	Map           *nodeMap

	Changes, Onset    *changeList
	Pending, Incident *pendingList
	Workloads         *table

	Style      template.CSS
	Script     template.JS
	ScriptHash string
}

// HTML writes the page. If the charts of many pools would make it too large to
// mail, the last of them are left out, and it says so.
func (f *Figures) HTML(version string) ([]byte, error) {
	templates, err := template.New("").Funcs(template.FuncMap{
		"show": show, "prose": func(text string) string { return prose(show(text)) },
		"svg": func(marks string) template.HTML { return template.HTML(marks) },
	}).ParseFS(files, "page/*.html")
	if err != nil {
		return nil, err
	}
	p := f.page(version)
	for {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, "page.html", p); err != nil {
			return nil, err
		}
		folded := len(p.Pools.Folded)
		if text.Len() <= mostBytes || folded == 0 {
			return text.Bytes(), nil
		}
		// As if those charts were half of the page: a round or two settles it.
		drop := min(folded, 1+2*folded*(text.Len()-mostBytes)/text.Len())
		p.Pools.Folded, p.Pools.Hidden = p.Pools.Folded[:folded-drop], p.Pools.Hidden+drop
	}
}

func asset(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, err := files.ReadFile("page/" + name)
		if err != nil {
			panic(err)
		}
		text.Write(content)
	}
	return text.String()
}

func (f *Figures) page(version string) *page {
	script := asset("hover.js", "tables.js")
	hash := sha256.Sum256([]byte(script))
	past, ahead := f.timeAxis(nil), f.timeAxis(f.forecastSeries())
	p := &page{
		Cluster: f.current.Cluster, Time: moment(f.current.Time), Version: version,
		Facts: f.facts(), Caveats: f.caveats(), Findings: f.findings(),
		Gauges: f.clusterGauges(ahead), Gaps: f.gapNote(past),
		PoolTable: f.poolTable(), Pools: fold(f.poolCharts(ahead), poolsOpen, 0),
		NamespaceTable: demandTable(f.byNamespace, textColumn("Namespace", group)),
		Map:            f.nodeMap(), Changes: f.changeList(f.changes),
		Pending: newPendingList(f.pendingHeadline(), f.current.Time, f.pending), Workloads: f.workloadTable(),
		Style: template.CSS(asset("page.css", "charts.css", "print.css")), Script: template.JS(script),
		ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	p.Namespaces, p.NamespaceLegend = f.namespaceStacks(past)
	p.Classes, p.HiddenClasses = f.spotGauges(past)
	p.Legend = legendOf(p.Gauges)
	if f.byPool.Unassigned > 0 {
		p.PoolNote = f.byPool.UnassignedNote()
	}
	if f.incident != nil {
		p.Incident, p.Onset = newPendingList(f.incidentHeadline(), f.worst.Time, f.incident.pending), f.changeList(f.incident.onset)
	}
	return p
}

// legendOf explains only the marks that some chart has.
func legendOf(gauges []gauge) []key {
	all := []key{
		{"allocatable", "Allocatable"}, {"requested", "Requested"}, {"pending", "Pending"},
		{"forecast", "Forecast"}, {"limit", "Usable today"}, {"gap", "No snapshots"},
	}
	return slices.DeleteFunc(all, func(k key) bool {
		return !slices.ContainsFunc(gauges, func(g gauge) bool { return g.Chart != nil && strings.Contains(g.Chart.SVG, `"`+k.Class+" ") })
	})
}

func (f *Figures) facts() []string {
	var facts []string
	if nodes := f.byPool.Total.Nodes; nodes.Known() {
		facts = append(facts, count(nodes, "node"))
	}
	if pods := f.byPool.Total.Of[measure.Pods].Eff; pods.Known() {
		facts = append(facts, count(pods, "scheduled pod"))
	}
	snapshots := f.history.Snapshots
	if len(snapshots) == 1 {
		return append(facts, "a single snapshot, so no history")
	}
	return append(facts, count(len(snapshots), "snapshot")+" since "+measure.Date(snapshots[0].Time, measure.Day))
}

func (f *Figures) caveats() []string {
	var caveats []string
	for _, kind := range []schema.Kind{measure.NodeKind, measure.PodKind} {
		if lack := measure.Lack(f.current, kind); lack != "" {
			caveats = append(caveats, "This snapshot is incomplete: "+lack+". Figures that need every "+strings.ToLower(kind.Name)+" are left out, or marked “?”.")
		}
	}
	if len(f.namespaces) > 0 {
		caveats = append(caveats, "Pods and workloads are those of "+measure.List(f.namespaces, 5)+" only. The cluster, its pools and its nodes count every namespace.")
	}
	return caveats
}
