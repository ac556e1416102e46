package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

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

// showProgress draws a bar on out, if it is a terminal, until stop erases it.
func showProgress(out io.Writer) (update func(done, total int64), stop func()) {
	terminal := asTerminal(out)
	if terminal == nil {
		return nil, func() {}
	}
	var done, total atomic.Int64
	var drawing sync.WaitGroup
	stopped := make(chan struct{})
	drawing.Go(func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				fmt.Fprint(out, eraseLine)
				return
			case <-ticker.C:
				columns, _, _ := term.GetSize(int(terminal.Fd()))
				fmt.Fprint(out, eraseLine+progressLine(done.Load(), total.Load(), columns))
			}
		}
	})
	update = func(read, size int64) {
		done.Store(read)
		total.Store(size)
	}
	return update, func() {
		close(stopped)
		drawing.Wait()
	}
}

// progressLine stays within the terminal's columns, since a wrapped line cannot be erased.
func progressLine(done, total int64, columns int) string {
	if total == 0 {
		return "Reading " + human.Size(float64(done))
	}
	const widest, besideBar = 30, len("Reading [] 100% of 1023.9Mi ")
	width := widest
	if columns > 0 {
		width = max(min(widest, columns-besideBar), 0)
	}
	share := min(float64(done)/float64(total), 1)
	filled := int(share * float64(width))
	return fmt.Sprintf("Reading [%s%s] %3.0f%% of %s", strings.Repeat("=", filled), strings.Repeat(" ", width-filled), 100*share, human.Size(float64(total)))
}
