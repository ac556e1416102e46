package analyze

import (
	"cmp"
	"context"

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
