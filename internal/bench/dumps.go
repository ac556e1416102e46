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

	"sigs.k8s.io/yaml"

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
