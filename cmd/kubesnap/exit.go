package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/human"
)

// The exit codes are part of the public interface.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitPartial     = 3
	exitDoesNotFit  = 4
	exitInterrupted = 130
)

// exitError ends the process with a code other than 1. Without a message it
// prints nothing, for a command that has already said what happened.
type exitError struct {
	code    int
	message string
}

func (e *exitError) Error() string { return e.message }

// reportFailure prints err, once, and returns the exit code for it. An error's
// first line is the cause; any further lines say what to do next.
func reportFailure(ctx context.Context, app *cli.App, err error) int {
	if err == nil {
		return exitOK
	}
	code, message := exitFailed, words.Explain(err)
	if exit, ok := errors.AsType[*exitError](err); ok {
		code = exit.code
	} else if human.IsUsage(err) {
		code = exitUsage
	} else if ctx.Err() != nil {
		code, message = exitInterrupted, "interrupted"
	}
	if message != "" {
		lines := strings.Split(asTyped(app, message), "\n")
		for i, line := range lines {
			lines[i] = human.Printable(line)
		}
		fmt.Fprintf(app.ErrWriter, "%s: %s\n", app.Name, strings.Join(lines, "\n"))
	}
	return code
}
