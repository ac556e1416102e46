package record

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"kubesnap/collect/internal/pipeline"
	"kubesnap/collect/internal/usage"
	"kubesnap/schema"
)

const (
	usageSource = "metrics-api"
	sampleEvery = time.Minute
)

// sampler reads the metrics API into a window for each hour.
type sampler struct {
	*recording
	mutex       sync.Mutex
	window      *usage.Window
	windowStart int64
	extractor   schema.Extractor
}

func newSampler(g *recording) *sampler {
	return &sampler{recording: g, window: usage.NewWindow(usageSource, g.began), windowStart: g.began}
}

func (s *sampler) run() {
	// The snapshot's summary has already spoken of metrics that are missing from the start.
	for worked := false; ; {
		next := time.Now().Add(sampleEvery)
		ctx, cancel := context.WithDeadline(s.active, next)
		var failure error
		for _, scope := range s.PodMetrics {
			if _, err := s.Client.ListPages(ctx, scope, s.add); err != nil {
				failure = err
			}
		}
		cancel()
		if failure != nil && worked && s.active.Err() == nil {
			s.Warn(fmt.Sprintf("usage is not measured until the metrics API answers again: %v", failure))
		}
		worked = failure == nil
		if !sleep(s.active, time.Until(next)) {
			return
		}
	}
}

func (s *sampler) add(item pipeline.Item) error {
	var pod struct {
		Metadata   struct{ Namespace, Name string }
		Containers []struct {
			Name  string
			Usage corev1.ResourceList
		}
	}
	if json.Unmarshal(item.JSON, &pod) != nil {
		return nil // One odd reading must not cost the others.
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, container := range pod.Containers {
		cpu, hasCPU := container.Usage[corev1.ResourceCPU]
		memory, hasMemory := container.Usage[corev1.ResourceMemory]
		if hasCPU && hasMemory {
			name := usage.Container{Namespace: pod.Metadata.Namespace, Pod: pod.Metadata.Name, Name: container.Name}
			s.window.Add(name, float64(cpu.ScaledValue(resource.Nano))/1e9, float64(memory.Value()), func() usage.Workload {
				return workloadOf(&s.extractor, s.known.pod(objectName{name.Namespace, name.Pod}))
			})
		}
	}
	return nil
}

// flush spools the window, with that end, if its hour is over or the recording is.
func (s *sampler) flush(end int64, isLast bool) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if end <= s.windowStart || !isLast && end/hour == s.windowStart/hour {
		return nil
	}
	window := s.window
	s.window, s.windowStart = usage.NewWindow(usageSource, end), end
	if window.Empty() || s.isPaused {
		return nil
	}
	m := s.manifest(end)
	return s.spool.add(m, func(dir string) error { return window.Write(dir, m) })
}

// workloadOf goes by the pod alone, as the table pods does in a snapshot without its owners.
func workloadOf(extractor *schema.Extractor, pod []byte) (workload usage.Workload) {
	if pod == nil {
		return workload
	}
	pods := schema.TableNamed("pods")
	var podRow schema.Row
	object, err := extractor.Extract(pod, func(table *schema.Table, row schema.Row) {
		if table == pods {
			podRow = slices.Clone(row)
		}
	})
	if err != nil {
		return workload
	}
	var index schema.Index
	index.Add(&object)
	index.Settle(pods, podRow, func(*schema.Table, schema.Row) {})
	cell := func(name string) string {
		return strings.Clone(podRow[slices.IndexFunc(pods.Columns, func(c schema.Column) bool { return c.Name == name })].Text)
	}
	return usage.Workload{Kind: cell("workload_kind"), Name: cell("workload_name")}
}
