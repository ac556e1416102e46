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

// showProgress draws a bar on out, if it is a terminal, until stop erases it.
func showProgress(out io.Writer) (update func(done, total int64), stop func()) {
	terminal, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(terminal.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil, func() {}
	}
	const eraseLine = "\r\x1b[K"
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
