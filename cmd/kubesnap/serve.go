package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/cmd/kubesnap/internal/serve"
	"kubesnap/internal/human"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:      "serve",
		Usage:     "Browse a snapshot with kubectl, k9s or another Kubernetes client",
		ArgsUsage: "[-- COMMAND...]",
		Description: `Serves a read-only Kubernetes API on this machine, with a context for each recent snapshot.
It runs the command with KUBECONFIG set, and stops when that ends. Without a command, it prints
a line to export and keeps running. Your own kubeconfig is left alone.

Examples:
  kubesnap serve --at 2026-03-03 -- kubectl describe node general-c
  kubesnap serve --from bundle.tgz -- k9s`,
		Flags:  snapshotFlags(atFlag(), &cli.StringSliceFlag{Name: "namespace", Aliases: []string{"n"}, Usage: "make `NS` the contexts' namespace"}),
		Action: runServe,
	}
}

func runServe(c *cli.Context) error {
	if len(c.StringSlice("namespace")) > 1 {
		return human.Usagef("a context has one namespace\nGive -n once, or leave it out.")
	}
	return withOutput(c, func(session *analyze.Session, out output.Output) error {
		current, err := session.Current(c.Context)
		if err != nil {
			return err
		}
		present.Notices(out, current.Notices)
		server, err := serve.Start(c.Context, session.Archive(), current.Snapshots[0])
		if err != nil {
			return err
		}
		defer server.Close()
		kubeconfig, err := server.Kubeconfig(cmp.Or(readNamespaces(c)...))
		if err != nil {
			return err
		}
		return offerKubeconfig(c, kubeconfig)
	})
}

// offerKubeconfig keeps it in a private file, for as long as the user's command or this process runs.
func offerKubeconfig(c *cli.Context, kubeconfig []byte) error {
	// No signal may end this process before it has removed the token.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	folder, err := os.MkdirTemp("", "kubesnap-serve-")
	if err != nil {
		return fmt.Errorf("cannot make a temporary folder: %w\nSet TMPDIR to a folder that can be written.", err)
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "kubeconfig")
	if err := os.WriteFile(path, kubeconfig, 0o600); err != nil {
		return err
	}
	if c.NArg() > 0 {
		// kubectl would otherwise keep a cache for every port that was ever served.
		return runClient(c, signals, "KUBECONFIG="+path, "KUBECACHEDIR="+filepath.Join(folder, "cache"))
	}
	fmt.Fprintln(c.App.Writer, "export KUBECONFIG="+shellescape.Quote(path))
	notify(c, "Run that line in another terminal. Ctrl-C stops serving.")
	select {
	case <-signals:
	case <-c.Done():
	}
	return &exitError{code: exitInterrupted}
}

// runClient gives the command's own exit code, or as shells do, 128 and the signal that ended it.
func runClient(c *cli.Context, signals <-chan os.Signal, env ...string) error {
	client := exec.Command(c.Args().First(), c.Args().Tail()...)
	client.Stdin, client.Stdout, client.Stderr, client.Env = os.Stdin, os.Stdout, os.Stderr, append(os.Environ(), env...)
	if err := client.Start(); err != nil {
		return fmt.Errorf("cannot run %s: %w\nGive the command after --, as in 'kubesnap serve -- kubectl get pods'.", c.Args().First(), errors.Unwrap(err))
	}
	go func() {
		for received := range signals {
			// A terminal sends these two to the command itself.
			if received != os.Interrupt && received != syscall.SIGQUIT || !isTerminal(os.Stdin) {
				_ = client.Process.Signal(received)
			}
		}
	}()
	err := client.Wait()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return &exitError{code: 128 + int(status.Signal())}
		}
		return &exitError{code: exit.ExitCode()}
	}
	return err
}
