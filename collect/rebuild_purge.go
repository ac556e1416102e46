package collect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kubesnap/collect/internal/record"
	"kubesnap/collect/internal/redact"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
)

// PurgeRecorders removes the spools of killed recorders that redacted less than these settings do,
// for one cluster or with "" for all. It fails for each such recorder that is running, or whose spool is out of reach.
func PurgeRecorders(ctx context.Context, a *archive.Archive, cluster string, settings config.Redaction) (removedSpools []string, err error) {
	redactsLess := func(theirs archive.Redaction) bool {
		_, needed := redact.DescribeAgain(theirs, settings)
		return needed
	}
	if removedSpools, err = record.PurgeSpools(ctx, a, cluster, redactsLess); err != nil {
		return nil, err
	}
	recorders, err := a.Recorders(ctx, cluster)
	for _, recorder := range recorders {
		switch {
		case !redactsLess(recorder.Redaction):
		case recorder.IsLive(time.Now().Unix()):
			err = errors.Join(err, fmt.Errorf("the recorder of %s (%s) redacts less than this config does, so it goes on writing what was redacted\n"+
				"Stop it, run this command again, and then start it with this config and this release of kubesnap.", recorder.Cluster, recorder.Name))
		default:
			err = errors.Join(err, fmt.Errorf("the recorder of %s (%s) did not stop cleanly, and its spool may hold what was redacted\n"+
				"Delete the folders named kubesnap-spool-* in its temporary folder, start a recorder with this config, and run this command again.", recorder.Cluster, recorder.Name))
		}
	}
	return removedSpools, err
}

// writerPatience is longer than a recorder takes to commit what it has gathered.
const writerPatience = 5 * time.Second

// PurgeUnfinishedWrites removes the files of writers that were killed, and waits a little for the writes that are under way.
// It fails if files remain that no snapshot lists, since a rebuild would not redact those.
func PurgeUnfinishedWrites(ctx context.Context, a *archive.Archive, cluster string) error {
	remaining, err := a.Purge(ctx, cluster)
	for deadline := time.Now().Add(writerPatience); err == nil && len(remaining) > 0 && time.Now().Before(deadline); {
		time.Sleep(writerPatience / 10)
		var still []archive.UnlistedFile
		still, err = a.Purge(ctx, cluster)
		remaining = slices.DeleteFunc(remaining, func(file archive.UnlistedFile) bool {
			return !slices.ContainsFunc(still, func(other archive.UnlistedFile) bool { return other.Path == file.Path })
		})
	}
	// The caller purges again after rebuilding, and reports then that deletes fail.
	if err != nil && !errors.Is(err, archive.ErrOldFilesRemain) {
		return err
	}
	if len(remaining) == 0 {
		return nil
	}
	return fmt.Errorf("what was redacted may remain in %s that no snapshot lists, such as %s\n"+
		"If a collect or an import is running, run this command again once it has finished.\n"+
		"Otherwise 'kubesnap verify -o csv' lists the files, and 'kubesnap prune --sweep --include-orphans' removes them once they are a day old.",
		human.Count(len(remaining), "file"), remaining[0].Path)
}
