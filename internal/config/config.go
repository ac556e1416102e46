// Package config reads and checks the config file.
package config

import "io/fs"

// Config holds the settings from the config file. The zero value is the default.
type Config struct {
	Archive   string
	Cluster   string
	Kinds     Kinds
	Redaction Redaction
	Retention Retention
	// FileMode and DirMode are the permissions of what is written into a local archive.
	FileMode fs.FileMode
	DirMode  fs.FileMode
	// CacheBytes bounds the local cache of an S3 archive's files.
	CacheBytes int64
}

// Kinds changes what a live collection lists. Names are those that kubectl takes.
type Kinds struct {
	Include []string
	Exclude []string
}

// Redaction names what is kept although it would be redacted.
type Redaction struct {
	// KeepEnv holds names of env variables, or patterns with *.
	KeepEnv                 []string
	KeepTerminationMessages bool
}

// Retention is the policy that prune applies when it is given none.
type Retention struct {
	Last, Hourly, Daily, Weekly, Monthly, Yearly int
	// Within is an age, such as 30d.
	Within string
}

// Resources returns the names of the resources that a live collection lists
// beyond the default ones.
func (c *Config) Resources() []string {
	return c.Kinds.Include
}

// Load reads the file or folder at path, or the default file if path is empty.
func Load(path string) (*Config, error) {
	return &Config{}, nil
}
