// Package usage sums up readings of containers by window of time, as the table container_usage_windows.
package usage

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"kubesnap/internal/archive"
	"kubesnap/internal/tablefile"
	"kubesnap/schema"
)

// Container names a container of a pod.
type Container struct{ Namespace, Pod, Name string }

// Workload is a pod's top-level owner. The zero value is unknown.
type Workload struct{ Kind, Name string }

// Window gathers the readings of one stretch of time.
type Window map[Container]*readings

type readings struct {
	workload   Workload
	cores      []float64
	peakMemory float64
}

// Add takes one reading: cores in use, and the working set in bytes. It asks for the workload until that is known.
func (w Window) Add(container Container, cores, memory float64, workload func() Workload) {
	r := w[container]
	if r == nil {
		r = new(readings)
		w[container] = r
	}
	if r.workload == (Workload{}) {
		r.workload = workload()
	}
	r.cores, r.peakMemory = append(r.cores, cores), max(r.peakMemory, memory)
}

// Summaries sums up each container's readings.
func (w Window) Summaries() map[Container]*Summary {
	summaries := make(map[Container]*Summary, len(w))
	for container, r := range w {
		summaries[container] = r.summary()
	}
	return summaries
}

func (r *readings) summary() *Summary {
	slices.Sort(r.cores)
	var sum float64
	for _, cores := range r.cores {
		sum += cores
	}
	count := len(r.cores)
	// By nearest rank, the percentile is always one of the readings.
	p95 := r.cores[int(math.Ceil(float64(95*count)/100))-1]
	return &Summary{r.workload, int64(count), sum / float64(count), p95, r.cores[count-1], r.peakMemory, false}
}

// Summary is what a container used in a window. A figure that was not measured is NaN.
type Summary struct {
	Workload                             Workload
	Samples                              int64
	CPUMean, CPUP95, CPUPeak, MemoryPeak float64
	// OOMKilled is false where it is not known.
	OOMKilled bool
}

// Write writes a window's file into dir. It completes a manifest for Archive.Usage that
// names the cluster, the source and, as its Time, the window's end.
func Write(dir string, m *archive.Manifest, start int64, summaries map[Container]*Summary) error {
	containers := slices.SortedFunc(maps.Keys(summaries), func(a, b Container) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Name, b.Name))
	})
	text, bigInt := tablefile.OptionalText, tablefile.BigInt
	file, err := tablefile.Write(dir, schema.UsageWindows(), func(out *tablefile.Writer) error {
		for _, c := range containers {
			s := summaries[c]
			if err := out.WriteRow(schema.Row{
				text(c.Namespace), text(c.Pod), text(c.Name), text(s.Workload.Kind), text(s.Workload.Name),
				bigInt(start), bigInt(m.Time), bigInt(s.Samples),
				double(s.CPUMean), double(s.CPUP95), double(s.CPUPeak), double(s.MemoryPeak), text(string(m.Source)), oneIf(s.OOMKilled),
			}); err != nil {
				return err
			}
		}
		return nil
	})
	m.Digest, m.Files = "sha256:"+file.SHA256, []archive.File{file}
	return err
}

func oneIf(holds bool) schema.Value {
	if !holds {
		return schema.Value{}
	}
	return schema.Value{Type: schema.Integer, Int: 1}
}

func double(value float64) schema.Value {
	if math.IsNaN(value) {
		return schema.Value{}
	}
	return schema.Value{Type: schema.Double, Double: value}
}
