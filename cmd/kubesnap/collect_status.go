package main

import (
	"fmt"
	"io"
	"sync"

	"kubesnap/internal/human"
)

// liveStatus shows progress only once a reply has come, as it would draw over
// a credential plugin's prompt.
type liveStatus struct {
	out    io.Writer
	mutex  sync.Mutex
	update func(done, total int64)
	stop   func()
}

func (s *liveStatus) progress(bytes int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stop == nil {
		s.update, s.stop = showProgress(s.out)
	}
	if s.update != nil {
		s.update(bytes, 0)
	}
}

func (s *liveStatus) note(message string) {
	s.erase()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	fmt.Fprintln(s.out, human.Printable(message))
}

func (s *liveStatus) erase() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}
