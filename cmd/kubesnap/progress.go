package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/cheggaaa/pb/v3"

	"kubesnap/internal/human"
)

const eraseLine = "\r\x1b[K"

// canErase reports whether a line written to out can be erased.
func canErase(out io.Writer) bool { return isTerminal(out) && os.Getenv("TERM") != "dumb" }

// taskProgress counts a long task's snapshots on out, if it is a terminal, and erases the count at the end.
func taskProgress(out io.Writer) func(task string, done, total int) { return newStatusLine(out).count }

// showProgress draws a bar on out, if it is a terminal, until stop erases it. A total of 0 means unknown.
func showProgress(out io.Writer) (update func(done, total int64), stop func()) {
	if !canErase(out) {
		return nil, func() {}
	}
	// The bar must not wrap, since only its last line could be erased.
	bar := pb.ProgressBarTemplate(`Reading {{if .Total}}{{bar .}} {{percent . "%.0f%%"}} of {{end}}{{string . "size"}}`).New(0).
		Set(pb.CleanOnFinish, true).SetWriter(out).SetWidth(terminalWidth(out)).SetMaxWidth(60).Start()
	update = func(done, total int64) {
		bar.SetTotal(total).SetCurrent(done).Set("size", human.Size(float64(cmp.Or(total, done))))
	}
	return update, func() { bar.Finish() }
}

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

// erase takes the progress away, and prints the messages in its place.
func (s *liveStatus) erase(messages ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
	for _, message := range messages {
		fmt.Fprintln(s.out, human.Printable(message))
	}
}
