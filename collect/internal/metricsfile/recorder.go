package metricsfile

import (
	"fmt"
	"strings"
	"time"

	"kubesnap/internal/atomicfile"
)

// Recorder is the state of record. Its times are in epoch seconds, or 0.
type Recorder struct {
	Cluster string
	// Complete is the last second that is in the archive and in no gap.
	Complete            int64
	Snapshot            int64
	Changes, SpoolBytes int64
	KindsInGap          int
	StandingBy          bool
}

// Write replaces the file. Until a second is complete, the lag counts from the recorder's start.
func (r Recorder) Write(path string, started, now time.Time) error {
	var text strings.Builder
	metric := func(name, kind, help string, value int64) {
		fmt.Fprintf(&text, "# HELP kubesnap_record_%[1]s %[3]s\n# TYPE kubesnap_record_%[1]s %[2]s\nkubesnap_record_%[1]s{%[4]s} %[5]d\n",
			name, kind, help, label("cluster", r.Cluster), value)
	}
	var standingBy int64
	if r.StandingBy {
		standingBy = 1
	}
	metric("complete_timestamp_seconds", "gauge", "The last second that is in the archive and in no gap, or 0.", r.Complete)
	metric("lag_seconds", "gauge", "How far that second was behind when this file was written.", now.Unix()-max(r.Complete, started.Unix()))
	metric("kinds_in_gap", "gauge", "Kinds whose watch is down or catching up.", int64(r.KindsInGap))
	metric("spool_bytes", "gauge", "What waits on disk for the archive.", r.SpoolBytes)
	metric("changes_total", "counter", "Changes that this process has put into the archive.", r.Changes)
	metric("snapshot_timestamp_seconds", "gauge", "Time of this process's last snapshot, or 0.", r.Snapshot)
	metric("standing_by", "gauge", "1 while another recorder has the cluster, else 0.", standingBy)
	return atomicfile.Write(path, []byte(text.String()), 0o644)
}
