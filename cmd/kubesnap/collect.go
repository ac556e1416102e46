package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"kubesnap/collect"
	"kubesnap/internal/human"
)

func collectCommand() *cli.Command {
	return &cli.Command{
		Name:      "collect",
		Category:  groupCapture,
		Usage:     "Snapshot a live cluster",
		UsageText: "kubesnap collect [flags]",
		Description: `Lists the cluster of kubectl's current context, redacts it and adds it to the archive.
It needs only the right to list. A kind that is forbidden or keeps failing is recorded,
the rest is saved, and the exit code is 3. Secrets and ConfigMaps are never listed.

Examples:
  kubesnap collect
  kubesnap collect --context prod --archive s3://snapshots/k8s --quiet
  kubesnap collect -n shop -n payments --include ingresses --exclude events`,
		Flags: slices.Concat(liveFlags(), []cli.Flag{
			&cli.BoolFlag{Name: "new-identity", Usage: "accept a cluster other than the one last filed under this name", DisableDefaultText: true},
			&cli.StringFlag{Name: "metrics-file", Usage: "report the run in `FILE`, for Prometheus' textfile collector"},
			quietFlag(),
		}, archiveFlags()),
		Action: runCollect,
	}
}

// liveFlags say which cluster to list, and what of it.
func liveFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "kubeconfig", Usage: "the kubeconfig `FILE` (or $KUBECONFIG)"},
		&cli.StringFlag{Name: "context", Usage: "the kubeconfig's context `NAME`"},
		clusterFlag(),
		&cli.StringSliceFlag{Name: "namespace", Aliases: []string{"n"}, Usage: "collect only this `NAMESPACE` (repeatable)"},
		&cli.StringSliceFlag{Name: "include", Usage: "also collect this `RESOURCE`, as kubectl names it (repeatable)"},
		&cli.StringSliceFlag{Name: "exclude", Usage: "do not collect this `RESOURCE` (repeatable)"},
		&cli.DurationFlag{Name: "timeout", Value: 15 * time.Minute, Usage: "save what is listed within this `DURATION`"},
	}
}

func liveOptions(c *cli.Context) (collect.LiveOptions, error) {
	options := collect.LiveOptions{
		Kubeconfig: c.String("kubeconfig"), Context: c.String("context"), Cluster: c.String("cluster"),
		Namespaces: c.StringSlice("namespace"), Include: c.StringSlice("include"), Exclude: c.StringSlice("exclude"),
		Timeout: c.Duration("timeout"), Version: version,
	}
	if c.Args().Present() {
		return options, human.Usagef("%s takes no arguments, but was given %q\nChoose the cluster with --context, and kinds with --include and --exclude.",
			c.Command.Name, c.Args().First())
	}
	// An unset shell variable must not select whichever cluster is current.
	for _, flag := range []string{"kubeconfig", "context", "cluster"} {
		if c.IsSet(flag) && c.String(flag) == "" {
			return options, human.Usagef("--%s is empty", flag)
		}
	}
	return options, nil
}

func runCollect(c *cli.Context) error {
	options, err := liveOptions(c)
	options.NewIdentity, options.MetricsFile = c.Bool("new-identity"), c.String("metrics-file")
	if err != nil {
		return errors.Join(err, collect.RecordFailure(options))
	}
	a, settings, err := openArchive(c)
	if err != nil {
		return errors.Join(err, collect.RecordFailure(options))
	}
	defer a.Close()
	options.Config = settings
	quiet := c.Bool("quiet")
	status := &liveStatus{out: c.App.ErrWriter}
	if !quiet {
		options.OnRetry, options.OnProgress = status.note, status.progress
	}
	summary, err := collect.Live(c.Context, a, options)
	status.erase()
	if summary == nil {
		return err
	}
	if err != nil {
		// Exit code 1 would say that the archive is unchanged.
		summary.Warnings = append(summary.Warnings, err.Error())
	}
	if !quiet || err != nil || summary.Manifest.Partial() {
		printSummary(c, a, summary)
	}
	return partialExit(summary)
}

// liveStatus shows progress only once a reply has come, as it would draw over
// a credential plugin's prompt.
type liveStatus struct {
	out    io.Writer
	mutex  sync.Mutex
	update func(done, total int64)
	stop   func()
}

func (s *liveStatus) progress(bytes int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stop == nil {
		s.update, s.stop = showProgress(s.out)
	}
	if s.update != nil {
		s.update(bytes, 0)
	}
}

func (s *liveStatus) note(message string) {
	s.erase()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	fmt.Fprintln(s.out, human.Printable(message))
}

func (s *liveStatus) erase() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}
