package confined

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"kubesnap/analyze"
	"kubesnap/analyze/snapshot"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/internal/value"
	"kubesnap/schema"
)

const exitOutOfMemory = 86

// Work runs one script for a Runner. It ends the process if that outgrows its limits.
func Work(ctx context.Context, in io.Reader, out io.Writer) error {
	var j job
	if err := gob.NewDecoder(in).Decode(&j); err != nil {
		return err
	}
	if err := os.Setenv("TMPDIR", j.Folder); err != nil {
		return err
	}
	go j.watchLimits()
	var answer Answer
	err := j.inSession(ctx, func(session *analyze.Session) error {
		script := analyze.Shortcut{BuiltIn: j.BuiltIn}.Script(j.Text)
		if j.CSV != "" {
			return writeCSV(ctx, session, script, j.CSV)
		}
		return answer.fill(ctx, session, script)
	})
	if errors.Is(err, analyze.ErrOutOfMemory) {
		err = outOfMemory(j.Memory)
	}
	if err != nil {
		answer.Results, answer.Problem = nil, strings.Join(words.ExplainOnPage(err), "\n")
	}
	return gob.NewEncoder(out).Encode(answer)
}

// watchLimits minds the time as well, in case the explorer has been killed.
func (j job) watchLimits() {
	time.AfterFunc(j.Time+5*time.Second, func() { os.Exit(1) })
	for range time.Tick(10 * time.Millisecond) {
		if residentBytes() > j.Memory {
			os.Exit(exitOutOfMemory)
		}
	}
}

func residentBytes() int64 {
	// On Linux, getrusage would start at the explorer's own peak.
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		var mapped, resident int64
		_, _ = fmt.Sscan(string(text), &mapped, &resident)
		return resident * int64(os.Getpagesize())
	}
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Maxrss // macOS gives bytes.
}

func (j job) inSession(ctx context.Context, work func(*analyze.Session) error) error {
	settings, err := analyze.LoadConfig(j.Config)
	moment := func(text string) analyze.Time {
		parsed, parseErr := analyze.ParseTime(text)
		err = cmp.Or(err, parseErr)
		return parsed
	}
	selection := analyze.Selection{
		Cluster: j.Cluster, AllClusters: j.Cluster == "", At: moment(j.At), Baseline: moment(j.Baseline), Since: moment(j.Since), Until: moment(j.Until),
	}
	if err != nil {
		return err
	}
	source, err := analyze.OpenArchive(ctx, j.Archive, settings)
	if err != nil {
		return err
	}
	defer source.Close()
	session, err := analyze.Open(ctx, source, selection, analyze.Options{
		Config: settings, Prices: j.Prices, Bill: j.Bill, FromDump: j.FromDump, MemoryLimit: j.Memory, Confined: true,
	})
	if err != nil {
		return err
	}
	defer session.Close()
	return work(session)
}

// fill keeps as many rows as a page may hold.
func (a *Answer) fill(ctx context.Context, session *analyze.Session, script analyze.Script) error {
	const cellOverhead = 112 // That is what a table's cell takes in the explorer, without its text.
	var notices snapshot.Notices
	script.Notify = func(more snapshot.Notices) { notices = append(notices, more...) }
	errFull, rowsLeft, bytesLeft, masked := errors.New("the page is full"), MostRows, mostBytes, false
	err := session.Query(ctx, script, func(rows *analyze.Rows) error {
		if len(a.Results) == mostResults {
			return fmt.Errorf("a page shows at most %d results\nRun fewer statements at a time.", mostResults)
		}
		result := Result{Columns: rows.Columns(), IsPlan: rows.IsPlan()}
		err := rows.Each(func(values []any) error {
			row := lists.Map(values, cellOf)
			rowsLeft--
			for _, cell := range row {
				bytesLeft -= len(cell.Text) + cellOverhead
			}
			if rowsLeft < 0 || bytesLeft < 0 {
				return errFull
			}
			masked = masked || slices.ContainsFunc(row, func(cell Cell) bool { return strings.Contains(cell.Text, schema.Redacted) })
			result.Rows = append(result.Rows, row)
			return nil
		})
		result.IsCut = errors.Is(err, errFull)
		if err != nil && !result.IsCut {
			return err
		}
		a.Results = append(a.Results, result)
		return nil
	})
	a.Warnings, a.Remarks = words.NoticesOnPage(notices)
	if masked {
		a.Remarks = append(a.Remarks, present.MaskNote)
	}
	return err
}

func cellOf(v any) Cell {
	cell := Cell{Text: value.Text(v), IsNull: v == nil}
	switch v.(type) {
	case int64, float64, json.Number:
		cell.IsNumber = true
	}
	return cell
}

func writeCSV(ctx context.Context, session *analyze.Session, script analyze.Script, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	err = present.Query(ctx, output.Output{Writer: &limitedWriter{file, mostCSVBytes}, Format: output.CSV}, session, script)
	return cmp.Or(err, file.Close())
}

type limitedWriter struct {
	io.Writer
	left int
}

func (w *limitedWriter) Write(text []byte) (int, error) {
	w.left -= len(text)
	if w.left < 0 {
		return 0, fmt.Errorf("the CSV would be larger than %s, which is the limit of a download\n%s", human.Size(mostCSVBytes), askForLess)
	}
	return w.Writer.Write(text)
}
