// Package collect takes snapshots: Live from a running cluster, and Import from
// dumps that were saved earlier. Record also keeps the changes between them.
// All redact every object before it is stored.
package collect

import (
	"kubesnap/internal/archive"
)

// Summary says what became of one snapshot.
type Summary struct {
	Manifest *archive.Manifest
	Result   archive.CommitResult
	// DryRun is set if Result is only what would have happened.
	DryRun bool
	// TimeOrigin says in words where a dump's time came from.
	TimeOrigin string
	// LeftOut describes what was read and not stored, a phrase for each sort.
	LeftOut  []string
	Warnings []string
	// UsageWindows counts those that came from Prometheus.
	UsageWindows int
}
