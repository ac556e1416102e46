package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/internal/human"
)

// statusLine says on a terminal what a slow answer is doing. Elsewhere it says nothing.
type statusLine struct {
	mutex sync.Mutex
	// out is nil if nothing is to be shown.
	out                 io.Writer
	isShown, isCounting bool
}

func newStatusLine(out io.Writer) *statusLine {
	if !canErase(out) {
		return &statusLine{}
	}
	return &statusLine{out: out}
}

// show erases the line for "". The caller holds the mutex.
func (s *statusLine) show(text string) {
	if s.out != nil && (text != "" || s.isShown) {
		fmt.Fprint(s.out, eraseLine+text)
		s.isShown = text != ""
	}
}

func (s *statusLine) count(task string, done, total int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.isCounting = done < total
	if s.isCounting {
		s.show(fmt.Sprintf("%s: %d of %s", task, done, human.Count(total, "snapshot")))
	} else {
		s.show("")
	}
}

// countSeconds shows them, from the first on, while no snapshots are being counted. It returns the output
// through which the answer must go, since that erases the line for good.
func (s *statusLine) countSeconds(out output.Output) (_ output.Output, stop func()) {
	began, ticker, stopped := time.Now(), time.NewTicker(time.Second), make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				s.tick(time.Since(began))
			}
		}
	}()
	stop = sync.OnceFunc(func() {
		ticker.Stop()
		close(stopped)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.show("")
		s.out = nil
	})
	notify := out.Stderr
	out.Stderr = func(line string) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.show("")
		notify(line)
	}
	if !isRegularFile(out.Writer) { // What goes into a pipe may come out on the same terminal.
		out.Writer = writerAfter{stop, out.Writer}
	}
	return out, stop
}

func (s *statusLine) tick(elapsed time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.isCounting {
		s.show(fmt.Sprintf("Working out the answer: %.0f s", elapsed.Seconds()))
	}
}

func isRegularFile(out io.Writer) bool {
	file, isFile := out.(*os.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// writerAfter calls first before each write.
type writerAfter struct {
	first func()
	io.Writer
}

func (w writerAfter) Write(text []byte) (int, error) {
	w.first()
	return w.Writer.Write(text)
}
