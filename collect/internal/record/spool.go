package record

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"kubesnap/collect/internal/metricsfile"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// spool keeps segments and windows of usage in the temporary folder until they are committed, in order.
type spool struct {
	*recorder
	added chan struct{}
	// compactionDue carries the last second that is committed.
	compactionDue chan int64

	mutex   sync.Mutex
	entries []spooled
	bytes   int64
	closed  bool

	// Only commitAll uses these.
	lastSegment *archive.Manifest
	uncompacted int
}

type spooled struct {
	into     *archive.Archive
	manifest *archive.Manifest
	dir      string
}

// bytes counts the folder too, so that empty segments cannot pile up without bound.
func (s spooled) bytes() int64 { return s.manifest.Bytes() + 4<<10 }

func (s spooled) lastSecond() int64 {
	if s.manifest.Segment != nil {
		return s.manifest.Segment.End
	}
	return s.manifest.Time - 1
}

func newSpool(r *recorder) *spool {
	return &spool{recorder: r, added: make(chan struct{}, 1), compactionDue: make(chan int64, 1)}
}

// add calls write to make the manifest's files. It keeps them even if it then fails for being full.
func (s *spool) add(into *archive.Archive, m *archive.Manifest, write func(dir string) error) error {
	dir, err := os.MkdirTemp("", "kubesnap-spool-")
	if err == nil {
		err = write(dir)
	}
	if err != nil {
		_ = os.RemoveAll(dir)
		return fmt.Errorf("cannot spool changes: %w\nSet TMPDIR to a writable folder that has room.", err)
	}
	defer signal(s.added, struct{}{})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entry, isFull := spooled{into, m, dir}, s.bytes >= s.SpoolBytes
	s.entries = append(s.entries, entry)
	s.addBytes(entry.bytes())
	if isFull {
		s.Warn(fmt.Sprintf("the spool is full (%s), so nothing is recorded until the archive takes changes again", human.Size(float64(s.SpoolBytes))))
		err = fmt.Errorf("the recording ended at %s, when the spool was full", human.UTC(entry.lastSecond()))
	}
	return err
}

func (s *spool) addBytes(bytes int64) {
	s.bytes += bytes
	s.update(func(status *metricsfile.Recorder) { status.SpoolBytes = s.bytes })
}

// close lets commitAll end once the spool is empty.
func (s *spool) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closed = true
	signal(s.added, struct{}{})
}

// oldest waits for an entry. It is false once the spool is closed and empty.
func (s *spool) oldest() (spooled, bool) {
	for ; ; <-s.added {
		s.mutex.Lock()
		entries, closed := s.entries, s.closed
		s.mutex.Unlock()
		if len(entries) > 0 {
			return entries[0], true
		} else if closed {
			return spooled{}, false
		}
	}
}

func (s *spool) removeOldest() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_ = os.RemoveAll(s.entries[0].dir)
	s.addBytes(-s.entries[0].bytes())
	s.entries = s.entries[1:]
}

// commitAll fails only when the claim is lost or ctx ends. Then call discard.
func (s *spool) commitAll(ctx context.Context) error {
	for entry, ok := s.oldest(); ok; entry, ok = s.oldest() {
		if err := s.commitPatiently(ctx, entry); err != nil {
			return err
		}
		s.removeOldest()
		if entry.manifest.Segment != nil {
			s.noteCommitted(entry.manifest)
		}
	}
	return nil
}

// discard removes what is left in a closed spool.
func (s *spool) discard() {
	for _, ok := s.oldest(); ok; _, ok = s.oldest() {
		s.removeOldest()
	}
}

func (s *spool) commitPatiently(ctx context.Context, entry spooled) error {
	var firstFailure error
	for delay := firstDelay; ; delay = min(2*delay, longestDelay) {
		switch err := s.commit(ctx, entry); {
		case err == nil:
			if firstFailure != nil {
				s.Note("The archive takes changes again")
			}
			return nil
		case errors.Is(err, errClaimLost):
			return err
		case errors.Is(err, archive.ErrConflict):
			return fmt.Errorf("%w %s", errClaimLost, s.Cluster)
		case firstFailure == nil:
			firstFailure = err
			s.Warn(fmt.Sprintf("spooling changes in %s until the archive takes them: %v", os.TempDir(), err))
		}
		if !sleep(ctx, delay) {
			return fmt.Errorf("the changes from %s on are lost, and that time is a gap: %v", human.UTC(entry.manifest.Time), firstFailure) //nolint:errorlint // It must not pass for a mere interruption.
		}
	}
}

// commitTimeout keeps a store that hangs from holding up the spool for ever.
const commitTimeout = 5 * time.Minute

func (s *spool) commit(ctx context.Context, entry spooled) error {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	// Staging comes first: in a folder that is out of reach, the claim may look removed.
	staging, err := entry.into.Stage(ctx)
	if err != nil {
		return err
	}
	defer staging.Discard()
	if err := s.extendClaim(ctx, entry.lastSecond(), s.claimExpiry()); err != nil {
		return err
	}
	// A commit uses up its files even when it fails.
	if err := os.CopyFS(staging.Dir(), os.DirFS(entry.dir)); err != nil {
		return err
	}
	m := *entry.manifest
	if _, err = staging.Commit(ctx, &m, false); errors.Is(err, archive.ErrOldFilesRemain) {
		return nil
	}
	return err
}

func (s *spool) noteCommitted(m *archive.Manifest) {
	complete := m.Segment.End
	for slices.ContainsFunc(m.Segment.Gaps, func(gap archive.Gap) bool { return gap.Start <= complete && complete <= gap.End }) {
		complete--
	}
	s.update(func(status *metricsfile.Recorder) {
		if complete >= m.Time {
			status.Complete = complete
		}
		for _, file := range m.Files {
			status.Changes += file.Rows
		}
	})
	if s.uncompacted++; s.lastSegment == nil || !canMerge(s.lastSegment, m) || s.uncompacted >= mostSmallSegments {
		s.uncompacted = 0
		signal(s.compactionDue, m.Segment.End)
	}
	s.lastSegment = m
}
