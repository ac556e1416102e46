// Package confined runs the SQL of the explorer's readers, each script in a process of its own. DuckDB cannot interrupt
// a single function, nor does it count the memory of one, so only a process can be held to a time and a size.
package confined

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/semaphore"

	"kubesnap/internal/human"
)

// The limits of one script.
const (
	DefaultTime   = 30 * time.Second
	DefaultMemory = 512 << 20
	// MostRows and mostBytes hold for all the results on a page together.
	MostRows     = 10_000
	mostBytes    = 16 << 20
	mostResults  = 20
	mostCSVBytes = 256 << 20
)

const (
	mostRunning = 2
	// mostDownloads bounds the temporary files that wait for their readers.
	mostDownloads = 4
)

// Setup is what every script of one explorer shares.
type Setup struct {
	// Archive is its location, and Config, Prices and Bill are paths, as their flags give them.
	Archive, Config, Prices string
	Bill                    []string
	FromDump                bool
	Time                    time.Duration
	// Memory is in bytes.
	Memory int64
}

// Query is a script, and the snapshots that it sees.
type Query struct {
	Text string
	// BuiltIn is set for a recipe of the cookbook.
	BuiltIn bool
	// Cluster is "" for all of them. The times are as the command line takes them, or empty.
	Cluster                    string
	At, Baseline, Since, Until string
}

// Answer is what a script gave.
type Answer struct {
	Results           []Result
	Warnings, Remarks []string
	// Problem is the script's error, in the words of a page.
	Problem string
}

// Result is the rows of one statement.
type Result struct {
	Columns []string
	Rows    [][]Cell
	// IsPlan is set for EXPLAIN, whose last column is a drawing.
	IsPlan bool
	// IsCut says that there were more rows than a page may hold.
	IsCut bool
}

// Cell is a value, spelled as query prints it.
type Cell struct {
	Text             string
	IsNull, IsNumber bool
}

// job is what a worker reads on its stdin.
type job struct {
	Setup
	Query
	// Folder is for temporary files.
	Folder string
	// CSV, if set, is the file that takes the rows in place of the Answer.
	CSV string
}

// Runner starts workers. It is safe for concurrent use.
type Runner struct {
	setup              Setup
	workers            *starter
	running, downloads *semaphore.Weighted
}

// NewRunner takes the arguments with which this program calls Work.
func NewRunner(setup Setup, arguments ...string) *Runner {
	r := &Runner{setup, &starter{arguments: arguments}, semaphore.NewWeighted(mostRunning), semaphore.NewWeighted(mostDownloads)}
	r.workers.prepare()
	return r
}

// Close waits until the scripts, whose contexts must have ended, have left nothing behind.
func (r *Runner) Close() {
	_ = r.running.Acquire(context.Background(), mostRunning)
	r.workers.close()
}

// Run returns an answer even with an error, since its warnings may explain that.
func (r *Runner) Run(ctx context.Context, query Query) (answer Answer, err error) {
	err = r.inFolder(ctx, func(folder string) error {
		answer, err = r.run(ctx, job{Setup: r.setup, Query: query, Folder: folder})
		return err
	})
	return answer, err
}

// CSV hands send the rows as `query -o csv` prints them, but only once they are complete.
func (r *Runner) CSV(ctx context.Context, query Query, send func(io.Reader)) error {
	if !r.downloads.TryAcquire(1) {
		return fmt.Errorf("%d downloads are under way already\nTry again when one has finished.", mostDownloads)
	}
	defer r.downloads.Release(1)
	var file *os.File
	err := r.inFolder(ctx, func(folder string) error {
		path := filepath.Join(folder, "rows.csv")
		_, err := r.run(ctx, job{r.setup, query, folder, path})
		if err == nil {
			file, err = os.Open(path)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer file.Close()
	send(file)
	return nil
}

// inFolder waits for its turn, and lends work a temporary folder, which a killed worker could not remove itself.
func (r *Runner) inFolder(ctx context.Context, work func(folder string) error) error {
	if err := r.running.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.running.Release(1)
	folder, err := os.MkdirTemp("", "kubesnap-sql-")
	if err != nil {
		return fmt.Errorf("cannot make a temporary folder: %w\nSet TMPDIR to a folder that can be written.", err)
	}
	defer os.RemoveAll(folder)
	return work(folder)
}

func (r *Runner) run(ctx context.Context, j job) (answer Answer, err error) {
	worker, err := r.workers.take()
	if err != nil {
		return answer, err
	}
	defer r.workers.prepare()
	limited, cancel := context.WithTimeout(ctx, j.Time)
	defer cancel()
	err = worker.do(limited, j)
	switch {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case limited.Err() != nil:
		return answer, fmt.Errorf("the query was stopped after %s, which is the time limit\n%s", j.Time, askForLess)
	case worker.ProcessState.ExitCode() == exitOutOfMemory:
		return answer, outOfMemory(j.Memory)
	case err != nil:
		firstLine, _, _ := bytes.Cut(worker.complaints.Bytes(), []byte("\n"))
		return answer, fmt.Errorf("the query ended without an answer: %w\n%s", err, firstLine)
	}
	if err := gob.NewDecoder(&worker.out).Decode(&answer); err != nil || answer.Problem == "" {
		return answer, err
	}
	return answer, errors.New(answer.Problem)
}

const askForLess = "Ask for fewer rows, columns or snapshots, or run the query in a terminal, where this limit does not apply."

func outOfMemory(limit int64) error {
	return fmt.Errorf("the query was stopped because it would not fit in %s, which is the memory limit\n%s", human.Size(float64(limit)), askForLess)
}
