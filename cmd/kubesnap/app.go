package main

import (
	"context"
	"os"

	"github.com/urfave/cli/v2"
)

// The headings that commands stand under in the help.
const (
	groupCapture = "Capture"
	groupAsk     = "Ask"
	groupAnswer  = "Answer"
	groupKeep    = "Keep"
)

var commands []func() *cli.Command

func register(command func() *cli.Command) bool {
	commands = append(commands, command)
	return true
}

func programName(string) string { return "kubesnap" }

func newApp(name string) *cli.App {
	app := &cli.App{
		Name: name, Usage: "a time machine for Kubernetes capacity",
		Reader: os.Stdin, Writer: os.Stdout, ErrWriter: os.Stderr,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	for _, build := range commands {
		command := build()
		command.HideHelpCommand = true
		command.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return usagef("%v", err) }
		app.Commands = append(app.Commands, command)
	}
	return app
}

func run(ctx context.Context, app *cli.App, args []string) error {
	args, err := arrange(app, args)
	if err != nil {
		return err
	}
	return app.RunContext(ctx, append([]string{app.Name}, args...))
}
