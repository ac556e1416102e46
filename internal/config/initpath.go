package config

import (
	"os"
	"path/filepath"
	"slices"

	"gopkg.in/yaml.v3"
)

// kuglSettingsKey takes anything, as Kugl's releases differ in what they put there.
func kuglSettingsKey() field[Config] {
	initPath := list(Key{"settings.init_path", "list", "", "Folders whose init.yaml and kubernetes.yaml add columns, tables and shortcuts."},
		value.text, func(c *Config) *[]string { return &c.InitPath })
	return field[Config]{
		Key:    Key{"settings", "anything", "", "Kugl's settings. Only init_path is used."},
		inside: []Key{initPath.Key},
		read: func(c *Config, v value) error {
			if v.node.Kind != yaml.MappingNode {
				return nil
			}
			entries, err := v.entries(map[*yaml.Node]bool{})
			if at := slices.IndexFunc(entries, func(e entry) bool { return e.value.name == "init_path" && !e.value.isNull() }); at >= 0 {
				return initPath.read(c, entries[at].value)
			}
			return err
		},
	}
}

// addInitPath puts the definitions of the folders in settings.init_path before
// those of the files that were read. As in Kugl, a folder need not exist.
func (c *Config) addInitPath(read []string) error {
	var shared Config
	for _, folder := range c.InitPath {
		for _, name := range []string{"init.yaml", "kubernetes.yaml"} {
			file := filepath.Join(expandHome(os.ExpandEnv(folder)), name)
			info, err := os.Stat(file)
			if os.IsNotExist(err) || slices.ContainsFunc(read, func(other string) bool {
				otherInfo, _ := os.Stat(other)
				return os.SameFile(info, otherInfo)
			}) {
				continue
			}
			if err := shared.read(file); err != nil {
				return err
			}
			read = append(read, file)
		}
	}
	// Someone else's folder adds definitions, and changes no setting.
	c.Declared, c.Shortcuts = append(shared.Declared, c.Declared...), append(shared.Shortcuts, c.Shortcuts...)
	c.Extend, c.Create = append(shared.Extend, c.Extend...), append(shared.Create, c.Create...)
	return nil
}
