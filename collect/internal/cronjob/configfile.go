package cronjob

import (
	"fmt"
	"io/fs"

	"gopkg.in/yaml.v3"

	"kubesnap/internal/config"
)

// podConfig holds the settings that collect has no flag for.
type podConfig struct {
	Redaction  config.Redaction `yaml:",omitempty"`
	Retention  retention        `yaml:",omitempty"`
	S3         config.S3        `yaml:",omitempty"`
	Prometheus prometheus       `yaml:",omitempty"`
	FileMode   mode             `yaml:"file_mode,omitempty"`
	DirMode    mode             `yaml:"dir_mode,omitempty"`
}

// prometheus has no files, which the pod would not have.
type prometheus struct {
	URL, Selector, Tenant, User string `yaml:",omitempty"`
}

type retention struct {
	Last, Hourly, Daily, Weekly, Monthly, Yearly count  `yaml:",omitempty"`
	Within, Changes, Usage                       string `yaml:",omitempty"`
}

type count int

func (c count) MarshalYAML() (any, error) {
	if c == config.Unlimited {
		return "unlimited", nil
	}
	return int(c), nil
}

type mode fs.FileMode

func (m mode) MarshalYAML() (any, error) { return fmt.Sprintf("%04o", m), nil }

// configFile returns the pod's config file, or "" if it would be empty.
func configFile(c *config.Config) (string, error) {
	keep := c.Retention
	text, err := yaml.Marshal(podConfig{
		c.Redaction,
		retention{count(keep.Last), count(keep.Hourly), count(keep.Daily), count(keep.Weekly), count(keep.Monthly), count(keep.Yearly), keep.Within, keep.Changes, keep.Usage},
		c.S3, prometheus{c.Prometheus.URL, c.Prometheus.Selector, c.Prometheus.Tenant, c.Prometheus.User}, mode(c.FileMode), mode(c.DirMode),
	})
	if string(text) == "{}\n" {
		return "", nil
	}
	return string(text), err
}
