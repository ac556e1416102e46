package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/internal/human"
)

// The headings that commands stand under in the help.
const (
	groupCapture = "Capture"
	groupAsk     = "Ask"
	groupAnswer  = "Answer"
	groupKeep    = "Keep"
)

// commands returns every command, in the order of the help.
func commands() []*cli.Command {
	return []*cli.Command{
		collectCommand(), recordCommand(), importCommand(),
		queryCommand(), shellCommand(), schemaCommand(), snapshotsCommand(), getCommand(), serveCommand(),
		capacityCommand(), trendCommand(), diffCommand(), timelineCommand(), whyPendingCommand(), whatIfCommand(), planCommand(), rightsizeCommand(), costCommand(), checkCommand(), reportCommand(),
		pruneCommand(), verifyCommand(), copyCommand(), rebuildCommand(), viewsCommand(), cronjobCommand(),
		demoCommand(), completionCommand(), manCommand(), versionCommand(), helpCommand(),
	}
}

// programName is what the user types: kubectl runs kubectl-snap for `kubectl snap`.
func programName(path string) string {
	if filepath.Base(path) == "kubectl-snap" {
		return "kubectl snap"
	}
	return "kubesnap"
}

// asTyped rewrites the commands in a text for the name that the program has.
func asTyped(app *cli.App, text string) string {
	for _, command := range app.Commands {
		text = strings.ReplaceAll(text, "kubesnap "+command.Name, app.Name+" "+command.Name)
	}
	return text
}

func newApp(name string) *cli.App {
	app := &cli.App{
		Name: name, Usage: "a time machine for Kubernetes capacity",
		Reader: os.Stdin, Writer: os.Stdout, ErrWriter: os.Stderr,
		DisableSliceFlagSeparator: true,
		HideHelp:                  true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	for _, command := range commands() {
		command.HideHelp = true
		command.Before = limitHeap
		command.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return human.Usagef("%v", err) }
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
