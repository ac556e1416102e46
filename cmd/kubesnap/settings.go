package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/internal/archive"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
)

func archiveFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "archive", Usage: "the archive: a `DIR` or s3://BUCKET/PREFIX (or $KUBESNAP_ARCHIVE)"},
		&cli.StringFlag{Name: "config", Usage: "the config `FILE` (or $KUBESNAP_CONFIG)"},
		&cli.StringFlag{Name: "memory-limit", Usage: "try to stay under `SIZE` of memory (default: the container's limit)"},
	}
}

func clusterFlag() cli.Flag {
	return &cli.StringFlag{Name: "cluster", Usage: "the cluster's `NAME` in the archive"}
}

// loadConfig reads the config once, since it may come from a pipe.
func loadConfig(c *cli.Context) (*config.Config, error) {
	if settings, loaded := c.App.Metadata["config"].(*config.Config); loaded {
		return settings, nil
	}
	settings, err := config.Load(c.String("config"))
	if err == nil {
		c.App.Metadata["config"] = settings
	}
	return settings, err
}

// openArchive opens the archive that the flags, the environment or the config
// file name. The caller closes it.
func openArchive(c *cli.Context) (*archive.Archive, *config.Config, error) {
	settings, err := loadConfig(c)
	if err != nil {
		return nil, nil, err
	}
	// An unset shell variable must not send a command to the default archive.
	if c.IsSet("archive") && c.String("archive") == "" {
		return nil, nil, human.Usagef("--archive is empty\nGive a folder, or s3://BUCKET/PREFIX.")
	}
	location := namedArchive(c, settings)
	if location == "" {
		if location, err = defaultArchive(); err != nil {
			return nil, nil, err
		}
	}
	opened, err := openArchiveAt(c, location, settings)
	return opened, settings, err
}

// namedArchive is empty if nothing names one.
func namedArchive(c *cli.Context, settings *config.Config) string {
	return cmp.Or(c.String("archive"), os.Getenv("KUBESNAP_ARCHIVE"), settings.Archive)
}

func openArchiveAt(c *cli.Context, location string, settings *config.Config) (*archive.Archive, error) {
	// Neither a shell, after --archive=, nor systemd expands a tilde.
	if rest, ok := strings.CutPrefix(location, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("cannot find the archive %s: %w", location, err)
		}
		location = filepath.Join(home, rest)
	}
	return analyze.OpenArchive(c.Context, location, settings)
}

func defaultArchive() (string, error) {
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "kubesnap"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", human.Usagef("there is no default archive: %v\nGive --archive, or set KUBESNAP_ARCHIVE.", err)
	}
	return filepath.Join(home, ".local", "share", "kubesnap"), nil
}

// momentFlag reads a flag that takes a TIME. One that was not given is the zero Moment.
func momentFlag(c *cli.Context, name string) (archive.Moment, error) {
	if !c.IsSet(name) {
		return archive.Moment{}, nil
	}
	return readMoment("--"+name, c.String(name))
}

func readMoment(name, text string) (archive.Moment, error) {
	moment, err := archive.ParseMoment(text, time.Now())
	if err != nil {
		return moment, human.Usagef("%s: %v", name, err)
	}
	if !moment.Given() {
		return moment, human.Usagef("%s is empty\nGive a time, such as 2026-03-03 or 7d.", name)
	}
	return moment, nil
}
