package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"kubesnap/internal/archive"
)

func (b *bench) newestSnapshot() {
	d := b.generated(referencePods, 0)
	jq := []string{b.jq, "-r", jqMillicores + `[.items[] | [.metadata.namespace, millicores]] | group_by(.[0])[] | "\(.[0][0]),\(map(.[1]) | add)"`, d.podsFile()}
	want := b.once(jq...).stdout
	const sql = "SELECT namespace, round(1000 * sum(cpu_req)) FROM pods GROUP BY 1 ORDER BY 1"
	one := b.answering(want, b.query(b.repeated("one", []dump{d}, 1, time.Hour), sql)...)
	hourly := b.answering(want, b.query(b.repeated("hourly", []dump{d}, 8760, time.Hour), sql)...)
	results := race(5*b.runs, one, hourly)
	faster("A sum by namespace", results[0], "jq", race(b.runs, b.answering(want, jq...))[0], 30)
	within("The same with 8,760 snapshots", results[1], "One snapshot", results[0], 1.5, 0)
}

func (b *bench) history() {
	const nights = 365
	days := b.threeDays()
	year := b.repeated("year", days, nights, 24*time.Hour)
	var want strings.Builder
	for night := range nights {
		fmt.Fprintf(&want, "%d,%d\n", firstSnapshot.AddDate(0, 0, night).Unix(), days[night%len(days)].Millicores)
	}
	const sql = "SELECT snapshot_ts, round(1000 * sum(cpu_req))::BIGINT FROM %s GROUP BY 1 ORDER BY 1"
	// Both must show the last night's demand, which the query above does not give.
	demand := b.ask(year, "SELECT sum(cpu_eff) FROM pods WHERE phase = 'Running'")
	results := race(2*b.runs+1,
		b.answering(want.String(), b.duckdbShell(fmt.Sprintf(sql, "'"+year+"/pods/*/*/*.parquet'"))...),
		b.answering(want.String(), b.query(year, fmt.Sprintf(sql, "history.pods"))...),
		b.showing(demand, year, "trend", "--since", "first"), b.showing(demand, year, "report", "--since", "first", "--out", "-"),
		b.costOfYear(year, 24))
	const peer = "That sum in the DuckDB shell"
	within("A sum by snapshot over 365", results[1], peer, results[0], 1.65, 0)
	within("`trend` over those 365", results[2], peer, results[0], 1.65, 0)
	within("`report` over those 365", results[3], peer, results[0], 5, 0)
	within("`cost` by namespace over those 365", results[4], peer, results[0], 3, 0)
}

// costOfYear must come to each snapshot's nodes at the default rates, for so many hours.
func (b *bench) costOfYear(year string, hours float64) func() timing {
	const sql = "SELECT sum(cpu_cap * if(is_spot, 0.006655, 0.031611) + mem_cap / 2 ** 30 * if(is_spot, 0.000892, 0.004237) + coalesce(gpu_alloc, 0) * 0.95) FROM history.nodes"
	want := hours * must(strconv.ParseFloat(b.ask(year, sql), 64))
	return func() timing {
		t := b.once(b.kubesnap, "cost", "--archive", year, "--since", "first", "--until", fmt.Sprint(firstSnapshot.AddDate(1, 0, 0).Unix()-1), "-o", "json")
		var rows []struct {
			Total  float64 `json:"total_cost"`
			Volume float64 `json:"volume_cost"`
		}
		check(json.Unmarshal([]byte(t.stdout), &rows))
		var got float64
		for _, row := range rows {
			got += row.Total - row.Volume
		}
		wantAnswer("the cost of a year's nodes", fmt.Sprintf("%.0f", got), fmt.Sprintf("%.0f", want))
		return t
	}
}

func (b *bench) threeDays() []dump {
	return []dump{b.generated(referencePods, 0), b.generated(referencePods, 1), b.generated(referencePods, 2)}
}

var firstSnapshot = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// repeated builds a long archive quickly: it imports a few dumps, and links
// their files under other dates.
func (b *bench) repeated(name string, dumps []dump, snapshots int, step time.Duration) string {
	return b.linked(name, dumps, snapshots, func(i int) (string, time.Time) { return "default", firstSnapshot.Add(time.Duration(i) * step) })
}

// linked gives each snapshot the cluster and the time that place does.
func (b *bench) linked(name string, dumps []dump, snapshots int, place func(i int) (cluster string, at time.Time)) string {
	type original struct {
		dir      string
		manifest archive.Manifest
	}
	var originals []original
	for i, d := range dumps {
		source := fmt.Sprint(name, "-source", i)
		b.importing(source, d)()
		o := original{dir: filepath.Join(b.scratch, source)}
		check(json.Unmarshal(must(os.ReadFile(must(filepath.Glob(o.dir + "/snapshots/*/*.json"))[0])), &o.manifest))
		originals = append(originals, o)
	}
	dir := filepath.Join(b.scratch, name)
	inArchive := func(path string) string {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		return filepath.Join(dir, path)
	}
	for i := range snapshots {
		o := originals[i%len(originals)]
		cluster, at := place(i)
		m, stamp := o.manifest, at.Format("20060102T150405Z")
		m.Cluster, m.Time, m.Files = cluster, at.Unix(), nil
		for _, file := range o.manifest.Files {
			path := fmt.Sprintf("%s/cluster=%s/snapshot_ts=%d/%s-00000000.parquet", file.Table, m.Cluster, m.Time, stamp)
			check(os.Link(filepath.Join(o.dir, file.Path), inArchive(path)))
			file.Path = path
			m.Files = append(m.Files, file)
		}
		check(os.WriteFile(inArchive("snapshots/cluster="+m.Cluster+"/"+stamp+".json"), must(m.Encode()), 0o600))
	}
	return dir
}
