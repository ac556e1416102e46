package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/cheggaaa/pb/v3"
	"golang.org/x/term"

	"kubesnap/internal/human"
)

const eraseLine = "\r\x1b[K"

// asTerminal returns nil unless a line written to out can be erased.
func asTerminal(out io.Writer) *os.File {
	if terminal, ok := out.(*os.File); ok && term.IsTerminal(int(terminal.Fd())) && os.Getenv("TERM") != "dumb" {
		return terminal
	}
	return nil
}

// taskProgress counts a long task's snapshots on out, if it is a terminal, and erases the count at the end.
func taskProgress(out io.Writer) func(task string, done, total int) {
	if asTerminal(out) == nil {
		return nil
	}
	var shown atomic.Bool
	return func(task string, done, total int) {
		if done < total {
			shown.Store(true)
			fmt.Fprintf(out, "%s%s: %d of %s", eraseLine, task, done, human.Count(total, "snapshot"))
		} else if shown.Swap(false) {
			fmt.Fprint(out, eraseLine)
		}
	}
}

// showProgress draws a bar on out, if it is a terminal, until stop erases it. A total of 0 means unknown.
func showProgress(out io.Writer) (update func(done, total int64), stop func()) {
	terminal := asTerminal(out)
	if terminal == nil {
		return nil, func() {}
	}
	// The bar must not wrap, since only its last line could be erased.
	columns, _, _ := term.GetSize(int(terminal.Fd()))
	bar := pb.ProgressBarTemplate(`Reading {{if .Total}}{{bar .}} {{percent . "%.0f%%"}} of {{end}}{{string . "size"}}`).New(0).
		Set(pb.CleanOnFinish, true).SetWriter(terminal).SetWidth(columns).SetMaxWidth(60).Start()
	update = func(done, total int64) {
		bar.SetTotal(total).SetCurrent(done).Set("size", human.Size(float64(cmp.Or(total, done))))
	}
	return update, func() { bar.Finish() }
}
