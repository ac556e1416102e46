package store

import "sync"

type warningKind int

const ignoredConditions warningKind = iota

// warnings holds the first message of each kind, until it is taken.
type warnings struct {
	mutex   sync.Mutex
	added   map[warningKind]bool
	pending []string
}

func (w *warnings) add(kind warningKind, message string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.added == nil {
		w.added = map[warningKind]bool{}
	}
	if !w.added[kind] {
		w.added[kind], w.pending = true, append(w.pending, message)
	}
}

// TakeWarnings returns what writes have shown to be wrong with the server, each thing once.
func (s *S3) TakeWarnings() []string {
	s.warnings.mutex.Lock()
	defer s.warnings.mutex.Unlock()
	taken := s.warnings.pending
	s.warnings.pending = nil
	return taken
}
