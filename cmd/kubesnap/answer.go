package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
)

// inSession is the body of the commands that read snapshots. A reader that has seen enough (| head) is no failure.
func inSession(c *cli.Context, out output.Output, work func(*analyze.Session, output.Output) error) error {
	status := newStatusLine(c.App.ErrWriter)
	session, done, err := openSession(c, status.count)
	if err != nil {
		return err
	}
	defer done()
	if c.Command.Name != "serve" { // That has no answer to wait for.
		var stop func()
		out, stop = status.countSeconds(out)
		defer stop()
	}
	out.Writer = output.Interruptible(c.Context, out.Writer)
	err = work(session, out)
	if failure, ok := errors.AsType[*analyze.Failure](err); ok {
		present.Notices(out.WithoutRepeats(), failure.Notices)
	}
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// withOutput is inSession with the output that the command's flags ask for.
func withOutput(c *cli.Context, work func(*analyze.Session, output.Output) error) error {
	out, err := readOutput(c)
	if err != nil {
		return err
	}
	return inSession(c, out.WithoutRepeats(), work)
}

type question[O, R any] func(context.Context, *analyze.Session, O) (R, error)

// answer computes one question's result and shows it, unless its flags were wrong.
func answer[O, R any](flags *flagReader, options O, compute question[O, R], show func(output.Output, R) error) error {
	if flags.err != nil {
		return flags.err
	}
	c := flags.Context
	return withOutput(c, func(session *analyze.Session, out output.Output) error {
		result, err := compute(c.Context, session, options)
		if err != nil {
			return err
		}
		return show(out, result)
	})
}

// answerOrSQL is answer for a command that has --show-sql.
func answerOrSQL[O, R any](flags *flagReader, options O, sql question[O, *analyze.SQL], compute question[O, R], show func(output.Output, R) error) error {
	if flags.Bool("show-sql") {
		return answer(flags, options, sql, present.SQL)
	}
	return answer(flags, options, compute, show)
}

// flagReader turns flags into typed options, and keeps the first error.
type flagReader struct {
	*cli.Context
	err error
}

func (f *flagReader) keep(err error) { f.err = cmp.Or(f.err, err) }

func (f *flagReader) refuseIf(isWrong bool, format string, args ...any) {
	if isWrong {
		f.keep(human.Usagef(format, args...))
	}
}

// refuseEmpty is for flags whose absence has a meaning, since an empty value is likely an unset shell variable.
func (f *flagReader) refuseEmpty(advice string, names ...string) {
	for _, name := range names {
		f.refuseIf(f.IsSet(name) && f.String(name) == "", "--%s %s", name, strings.TrimSpace("is empty\n"+advice))
	}
}

func (f *flagReader) moment(name string) archive.Moment {
	moment, err := momentFlag(f.Context, name)
	f.keep(err)
	return moment
}

// each hands every value that a flag was given to add.
func (f *flagReader) each(name string, add func(value string) error) {
	values := f.StringSlice(name)
	if values == nil && f.IsSet(name) {
		values = []string{f.String(name)}
	}
	spelling := "--" + name
	if name == "file" { // People know it by its letter.
		spelling = "-f"
	}
	for _, value := range values {
		if f.err != nil {
			return
		}
		if err := add(value); err != nil {
			f.err = human.Usagef("%s: %w", strings.TrimSpace(spelling+" "+value), err)
		}
	}
}

// parsed returns the zero value for a flag that was not given.
func parsed[T any](f *flagReader, name string, parse func(string) (T, error)) (value T) {
	f.each(name, func(text string) (err error) {
		value, err = parse(text)
		return err
	})
	return value
}
