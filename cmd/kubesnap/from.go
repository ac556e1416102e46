package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"kubesnap/collect"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
)

// openSource opens the archive, or imports the dump given with --from into a
// private one that done removes.
func openSource(c *cli.Context) (source *archive.Archive, settings *config.Config, done func(), err error) {
	if !c.IsSet("from") {
		if source, settings, err = openArchive(c); err != nil {
			return nil, nil, nil, err
		}
		return source, settings, source.Close, nil
	}
	if settings, err = loadConfig(c); err != nil {
		return nil, nil, nil, err
	}
	scratch, err := os.MkdirTemp("", "kubesnap-from-")
	if err != nil {
		return nil, nil, nil, fmt.Errorf("cannot make a temporary folder: %w\nSet TMPDIR to a folder that can be written.", err)
	}
	remove := func() { os.RemoveAll(scratch) }
	if source, err = archive.Open(c.Context, scratch, archive.Options{}); err != nil {
		remove()
		return nil, nil, nil, err
	}
	done = func() { source.Close(); remove() }
	if err := importFrom(c, source, settings); err != nil {
		done()
		return nil, nil, nil, err
	}
	return source, settings, done, nil
}

// importFrom makes one snapshot of all the paths, or one of each if their names
// carry different times.
func importFrom(c *cli.Context, into *archive.Archive, settings *config.Config) error {
	load := func(paths ...string) error {
		progress, stop := showProgress(c.App.ErrWriter)
		summary, err := collect.Import(c.Context, into, collect.ImportOptions{
			Paths: paths, Stdin: c.App.Reader, Cluster: c.String("cluster"),
			Redaction: settings.Redaction, Version: version, Progress: progress,
		})
		stop()
		if err != nil {
			return err
		}
		warn(c, summary.Warnings...)
		return nil
	}
	paths := c.StringSlice("from")
	err := load(paths...)
	if isSeveralDumps(err) && len(paths) > 1 {
		for _, dump := range collect.EachDump(paths) {
			if err = load(dump...); err != nil {
				break
			}
		}
	}
	if isSeveralDumps(err) {
		return fmt.Errorf("%w\nGive each dump a --from of its own, or keep them all with 'kubesnap import --each'.", err)
	}
	if errors.Is(err, collect.ErrSalvageAdvised) {
		return fmt.Errorf("%w\nFor that, load it with 'kubesnap import --salvage' in place of --from.", err)
	}
	return err
}

func isSeveralDumps(err error) bool {
	_, several := errors.AsType[*collect.SeveralDumpsError](err)
	return several
}
