package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"kubesnap/collect/internal/metricsfile"
	"kubesnap/collect/internal/redact"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

const (
	spoolPrefix = "kubesnap-spool-"
	ownerFile   = "owner.json"
	// manifestFile is written last in an entry's folder.
	manifestFile = "manifest.json"
)

// spool keeps segments and windows of usage in the temporary folder until they are committed, in order.
// Its folder is locked while its recorder lives, and has a numbered folder for each entry.
type spool struct {
	recorder *recorder
	dir      string
	lock     *os.File
	// count is how many entries there have been, and bytes the size of those that wait.
	count   int
	bytes   atomic.Int64
	entries chan spooled
}

// mostSpooled is three weeks of segments at the default flush.
const mostSpooled = 1 << 16

// spoolOwner tells a later process whose spool it has found.
type spoolOwner struct {
	Archive   string            `json:"archive"`
	Cluster   string            `json:"cluster"`
	Recorder  string            `json:"recorder"`
	Redaction archive.Redaction `json:"redaction"`
}

type spooled struct {
	manifest *archive.Manifest
	dir      string
}

// bytes counts the folder too, so that empty segments cannot pile up without bound.
func (s spooled) bytes() int64 { return s.manifest.Bytes() + 4<<10 }

func newSpool(r *recorder) (*spool, error) {
	s := &spool{recorder: r, entries: make(chan spooled, mostSpooled)}
	if err := s.create(); err != nil {
		s.remove()
		return nil, cannotSpool(err)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.spoolDir = s.dir
	return s, nil
}

func (s *spool) create() (err error) {
	s.dir, err = os.MkdirTemp(absolute(os.TempDir()), spoolPrefix)
	if err != nil {
		return err
	}
	s.lock, err = lockSpool(s.dir)
	if err != nil {
		return err
	}
	r := s.recorder
	return writeJSON(filepath.Join(s.dir, ownerFile), spoolOwner{placeOf(r.Archive), r.Cluster, r.name, redact.Describe(r.Redaction)})
}

// lockSpool fails with EWOULDBLOCK while another process has the folder. The lock ends with its process.
func lockSpool(dir string) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = folder.Close()
		return nil, &os.PathError{Op: "lock", Path: dir, Err: err}
	}
	return folder, nil
}

func writeJSON[T spoolOwner | archive.Manifest](path string, value T) error {
	text, err := json.Marshal(value)
	return cmp.Or(err, os.WriteFile(path, text, 0o600))
}

func cannotSpool(err error) error {
	return fmt.Errorf("cannot spool changes: %w\nSet TMPDIR to a writable folder that has room.", err)
}

// add calls write to make the manifest's files. It keeps them even if it then fails for being full.
func (s *spool) add(m *archive.Manifest, write func(dir string) error) error {
	s.count++
	entry := spooled{m, filepath.Join(s.dir, fmt.Sprintf("%010d", s.count))}
	if err := entry.write(write); err != nil {
		_ = os.RemoveAll(entry.dir)
		return cannotSpool(err)
	}
	wasFull := s.bytes.Load() >= s.recorder.SpoolBytes || len(s.entries) == mostSpooled-1
	s.addBytes(entry.bytes())
	s.entries <- entry
	if !wasFull {
		return nil
	}
	s.recorder.Warn(fmt.Sprintf("the spool is full (%s), so nothing is recorded until the archive takes changes again", human.Size(float64(s.recorder.SpoolBytes))))
	return errSpoolFull
}

var errSpoolFull = errors.New("the recording ended because the spool was full")

func (s spooled) write(writeFiles func(dir string) error) error {
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return err
	}
	if err := writeFiles(s.dir); err != nil {
		return err
	}
	return writeJSON(filepath.Join(s.dir, manifestFile), *s.manifest)
}

func (s *spool) addBytes(bytes int64) {
	s.recorder.update(func(status *metricsfile.Recorder) { status.SpoolBytes = s.bytes.Add(bytes) })
}

func (s *spool) removeEntry(entry spooled) {
	_ = os.RemoveAll(entry.dir)
	s.addBytes(-entry.bytes())
}

// unlock leaves the spool to the next recorder.
func (s *spool) unlock() { _ = s.lock.Close() }

func (s *spool) remove() {
	_ = os.RemoveAll(s.dir)
	s.addBytes(-s.bytes.Load())
	s.unlock()
}
