package analyze

import (
	"cmp"
	"context"
	"math"
	"time"

	"kubesnap/internal/archive"
	"kubesnap/internal/config"
)

// Archive is a set of snapshots, for Open and for package collect. Close it after
// use. Its other methods are kubesnap's own, and may change.
type Archive = archive.Archive

// Config holds the settings of a config file. The zero value is the default.
type Config = config.Config

// LoadConfig reads a config file. For "" it reads the user's own, if there is one.
func LoadConfig(path string) (*Config, error) { return config.Load(path) }

// OpenArchive opens the archive in a folder or at s3://BUCKET/PREFIX. One that does
// not exist yet is empty. Settings may be nil.
func OpenArchive(ctx context.Context, location string, settings *Config) (*Archive, error) {
	settings = cmp.Or(settings, &Config{})
	return archive.Open(ctx, location, archive.Options{
		FileMode: settings.FileMode, DirMode: settings.DirMode, CacheBytes: settings.CacheBytes, S3: archive.S3Options(settings.S3),
	})
}

// Time is a time in a Selection. The zero value is one that was not given.
type Time = archive.Moment

// At returns the Time of an instant.
func At(instant time.Time) Time { return archive.At(instant.Unix()) }

// ParseTime reads a time as the command line takes it: 2026-03-03, '2026-03-03 02:00', 7d, latest or first.
func ParseTime(text string) (Time, error) { return archive.ParseMoment(text, time.Now()) }

// ParseAge reads an age such as 26h or 7d.
func ParseAge(text string) (time.Duration, error) {
	const longest = math.MaxInt64 / int64(time.Second)
	seconds, err := archive.ParseAge(text)
	return time.Duration(min(seconds, longest)) * time.Second, err
}
