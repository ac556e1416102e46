package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"kubesnap/internal/testenv"
)

const season = 120

// bareSum is the DuckDB shell summing CPU by snapshot, over an archive that repeats the three days.
func (b *bench) bareSum(archive string, snapshots int, step time.Duration) func() timing {
	return b.answering(b.sumsBySnapshot(snapshots, step), b.duckdbShell(fmt.Sprintf(sumBySnapshot, "'"+archive+"/pods/*/*/*.parquet'"))...)
}

const sumBySnapshot = "SELECT snapshot_ts, round(1000 * sum(cpu_req))::BIGINT FROM %s GROUP BY 1 ORDER BY 1"

func (b *bench) sumsBySnapshot(snapshots int, step time.Duration) string {
	var sums strings.Builder
	days := b.threeDays()
	for i := range snapshots {
		fmt.Fprintf(&sums, "%d,%d\n", firstSnapshot.Add(time.Duration(i)*step).Unix(), days[i%len(days)].Millicores)
	}
	return sums.String()
}

// firstRuns measures the answers over a history with an empty cache, as in CI or after an upgrade.
func (b *bench) firstRuns() {
	const night, peer = 24 * time.Hour, "The bare sum"
	folder := b.repeated("season", b.threeDays(), season, night)
	demand, cost := b.ask(folder, "SELECT sum(cpu_eff) FROM pods WHERE phase = 'Running'"), b.costOver(folder, season, night)
	names := []string{"`trend`", "`cost`", "`report`"}
	answers := func(b *bench, archive string) []func() timing {
		return []func() timing{
			b.cold(b.showing(demand, archive, "trend", "--since", "first")), b.cold(cost(b, archive)),
			b.cold(b.showing(demand, archive, "report", "--since", "first", "--out", "-")),
		}
	}
	results := race(b.runs, append(answers(b, folder), b.bareSum(folder, season, night))...)
	sum := results[len(names)]
	for i, times := range []float64{2, 2, 8} {
		within(names[i]+" over 120 nights, with an empty cache", results[i], peer, sum, times, mostMegabytes)
	}

	timeline := b.showing("based on 120 snapshots", folder, "timeline", "--since", "first")
	within("`timeline` over those", b.cold(timeline)(), peer, sum, 50, mostMegabytes)
	within("The same with a warm cache", race(b.runs, timeline)[0], peer, sum, 5, mostMegabytes)
	gone := b.ask(folder, `SELECT count(*) FROM history.nodes n ANTI JOIN history.nodes next ON next.uid = n.uid AND next.snapshot_ts = n.snapshot_ts + 86400
		WHERE n.snapshot_ts < (SELECT max(snapshot_ts) FROM history.nodes)`)
	b.reporting(must(strconv.ParseInt(gone, 10, 64)), "sum([?type == 'node-removed'].count)", folder, "timeline", "--since", "first")()

	remote, counted := *b, &traffic{}
	bucket := must(testenv.MakeBucket(context.Background()))
	proxy := httptest.NewServer(counted.through(httputil.NewSingleHostReverseProxy(must(url.Parse(bucket.Endpoint)))))
	defer proxy.Close()
	bucket.Endpoint = proxy.URL
	remote.env = bucket.Env()
	remote.once(b.command(folder, "copy", bucket.URL("season"))...)
	pods := sizeOf(filepath.Join(folder, "pods"))
	for i, answer := range answers(&remote, bucket.URL("season")) {
		counted.requests.Store(0)
		counted.bytes.Store(0)
		t, read := answer(), size(counted.bytes.Load())
		share := float64(read) / float64(pods)
		row(fmt.Sprintf("%s on S3: %d requests, %s", names[i], counted.requests.Load(), read), t, "The files of `pods` "+pods.String(),
			fmt.Sprintf("%.2f times the bytes", share), "at most 0.1", share <= 0.1)
	}
}

// traffic counts the requests to a server, and the bytes of its replies.
type traffic struct{ requests, bytes atomic.Int64 }

func (t *traffic) through(server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.requests.Add(1)
		server.ServeHTTP(countingWriter{w, &t.bytes}, r)
	})
}

type countingWriter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.bytes.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}

// recordedSecond asks for one recorded second after another, a minute apart and four hours after their snapshot.
func (b *bench) recordedSecond() {
	d := b.generated(referencePods, 0)
	archive := filepath.Join(b.scratch, "recorded")
	b.once(b.command(archive, "import", d.dir, "--at", fmt.Sprint(firstSnapshot.Unix()))...)
	b.once(b.command(archive, "import", "--audit", b.generatedLog(d, 1e9).path)...)
	query := b.query(archive, fmt.Sprint("SELECT round(1000 * sum(cpu_req)) FROM pods WHERE uid NOT LIKE '", loggedUID, "%'"))
	asked := firstSnapshot.Add(4 * time.Hour)
	later := func() timing {
		asked = asked.Add(time.Minute)
		return b.answering(fmt.Sprint(d.Millicores), slices.Concat(query, []string{"--at", fmt.Sprint(asked.Unix())})...)()
	}
	later()
	results := race(min(b.runs, 5), later, b.answering(fmt.Sprint(d.Millicores), query...))
	within("A query of a recorded second, a minute after the last", results[0], "That of its snapshot", results[1], 2, 0)
}
