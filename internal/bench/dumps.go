package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"kubesnap/internal/archive"
	"kubesnap/internal/testenv"
)

const referencePods = 15000

// dump is a folder from gen-dump, with the totals that it printed.
type dump struct {
	dir         string
	Pods        int64 `json:"pods"`
	Nodes       int64 `json:"nodes"`
	Labels      int64 `json:"pod_labels"`
	Millicores  int64 `json:"cpu_req_milli"`
	Memory      int64 `json:"mem_req"`
	Allocatable int64 `json:"cpu_alloc_milli"`

	Running        int64 `json:"running"`
	RunningInZoneA int64 `json:"running_in_zone_a"`
	Pending        int64 `json:"pending"`
}

const totalsQuery = `SELECT count(1), (SELECT count(1) FROM nodes), (SELECT count(1) FROM pod_labels), round(1000 * sum(cpu_req)),
	sum(mem_req), (SELECT round(1000 * sum(cpu_alloc)) FROM nodes) FROM pods`

func (d dump) totals() string {
	return fmt.Sprintf("%d,%d,%d,%d,%d,%d", d.Pods, d.Nodes, d.Labels, d.Millicores, d.Memory, d.Allocatable)
}

func (d dump) podsFile() string { return filepath.Join(d.dir, "pods.json") }

// generated makes a dump, or finds the one that an earlier run made.
func (b *bench) generated(pods, day int, flags ...string) dump {
	d := dump{dir: filepath.Join(b.data, fmt.Sprintf("%d-pods-day%d%s", pods, day, strings.Join(flags, "")))}
	totals, err := os.ReadFile(d.dir + ".totals")
	if err != nil {
		log.Printf("generating %s", d.dir)
		args := []string{testenv.Fixture("tools/gen-dump"), d.dir, "--pods", fmt.Sprint(pods), "--day", fmt.Sprint(day)}
		totals = must(exec.Command("python3", append(args, flags...)...).Output())
		check(os.WriteFile(d.dir+".totals", totals, 0o600))
	}
	check(json.Unmarshal(totals, &d))
	return d
}

// savedAs returns the same dump with each file converted.
func (d dump) savedAs(extension string, convert func(to io.Writer, list []byte)) dump {
	from := d.dir
	d.dir += "-" + extension
	if _, err := os.Stat(d.dir); err == nil {
		return d
	}
	log.Printf("generating %s", d.dir)
	unfinished := d.dir + ".part"
	check(os.MkdirAll(unfinished, 0o700))
	for _, kind := range []string{"jobs", "nodes", "pods"} {
		var converted bytes.Buffer
		convert(&converted, must(os.ReadFile(filepath.Join(from, kind+".json"))))
		check(os.WriteFile(filepath.Join(unfinished, kind+"."+extension), converted.Bytes(), 0o600))
	}
	check(os.Rename(unfinished, d.dir))
	return d
}

func toGzip(to io.Writer, list []byte) {
	compressor := gzip.NewWriter(to)
	must(compressor.Write(list))
	check(compressor.Close())
}

// toYAML writes with kubectl's own library, an item at a time.
func toYAML(to io.Writer, list []byte) {
	var parsed struct{ Items []json.RawMessage }
	check(json.Unmarshal(list, &parsed))
	fmt.Fprint(to, "apiVersion: v1\nitems:\n")
	for _, item := range parsed.Items {
		must(to.Write(must(yaml.JSONToYAML(fmt.Appendf(nil, "[%s]", item)))))
	}
	fmt.Fprint(to, "kind: List\nmetadata:\n  resourceVersion: \"\"\n")
}

// size is that of files.
type size int64

func (s size) String() string { return fmt.Sprintf("%.1f MB", float64(s)/1e6) }

func sizeOf(dir string) (total size) {
	check(filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += size(info.Size())
		}
		return err
	}))
	return total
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
