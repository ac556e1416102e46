package main

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"kubesnap/cmd/kubesnap/internal/confined"
	"kubesnap/cmd/kubesnap/internal/explorer"
	"kubesnap/cmd/kubesnap/internal/guard"
	"kubesnap/internal/human"
)

func uiCommand() *cli.Command {
	return &cli.Command{
		Name:  "ui",
		Usage: "Explore the archive in a browser: any cluster, any moment, any object",
		Description: `Prints a link, and serves the pages on this machine until you stop it. Only a browser that has
opened the link is let in. Each page shows the command that gives the same answer.

Examples:
  kubesnap ui
  kubesnap ui --prices prices.csv --port 8080
  kubesnap ui --from bundle.tgz`,
		Flags: slices.Concat([]cli.Flag{
			&cli.IntFlag{Name: "port", Usage: "listen on `PORT` of 127.0.0.1 (default: any free one)"},
			noAutoscalingFlag(), pricesFlag(), billFlag(),
		}, accessFlags(), sqlFlags(), snapshotFlags()),
		Action: runUI,
	}
}

func runUI(c *cli.Context) error {
	if c.Bool(sqlWorkerFlag) {
		return confined.Work(c.Context, c.App.Reader, c.App.Writer)
	}
	if c.NArg() > 0 {
		return human.Usagef("ui takes no arguments\nTo explore a dump, write --from %s.", c.Args().First())
	}
	browser, err := readAccess(c)
	if err != nil {
		return err
	}
	session, done, err := openSession(c, taskProgress(c.App.ErrWriter))
	if err != nil {
		return err
	}
	defer done()
	scripts, err := newSQLRunner(c, session)
	if err != nil {
		return err
	}
	defer scripts.Close()
	pages, err := explorer.New(c.Context, explorer.Options{Session: session, SQL: scripts, Root: browser.Root(), Flags: readPageFlags(c), Version: version})
	if err != nil {
		return err
	}
	defer pages.Close()
	server, err := guard.Start(c.Context, browser.Protect(pages), guard.Options{Port: c.Int("port"), MostBodyBytes: explorer.MostPosted})
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Fprintln(c.App.Writer, browser.Link(server))
	if browser.Public != nil {
		notify(c, "Have your proxy pass requests to http://"+server.Address()+".")
	}
	notify(c, "Open that link in a browser. Ctrl-C stops serving.")
	<-c.Done()
	return &exitError{code: exitInterrupted}
}
