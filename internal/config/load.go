package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Load reads the file or folder at path. If path is empty it reads
// $KUBESNAP_CONFIG, else the default file, which need not exist.
func Load(path string) (*Config, error) {
	config := &Config{}
	path = cmp.Or(path, os.Getenv("KUBESNAP_CONFIG"))
	if path == "" {
		path = defaultPath()
		if _, err := os.Lstat(path); err != nil {
			return config, nil
		}
	}
	files, err := filesAt(expandHome(path))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := config.read(file); err != nil {
			return nil, err
		}
	}
	if err := config.addInitPath(files); err != nil {
		return nil, err
	}
	if err := config.link(); err != nil {
		return nil, err
	}
	config.keepWhatColumnsRead()
	return config, nil
}

func defaultPath() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandHome("~/.config")), "kubesnap", "config.yaml")
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// filesAt returns path itself, or the YAML files of that folder by name.
func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		if ext := filepath.Ext(name); (ext == ".yaml" || ext == ".yml") && name[0] != '.' && !entry.IsDir() {
			files = append(files, filepath.Join(path, name))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("config folder %s holds no .yaml file\nName a config file, or a folder of them such as ~/.kugl.", path)
	}
	return files, nil
}

func unreadable(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot read config %s: %w\nCheck the path in --config or $KUBESNAP_CONFIG.", path, err)
}

func (c *Config) read(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return unreadable(file, err)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return syntaxError(file, err)
		}
		root := value{file: file, name: "the file"}.at(document.Content[0])
		if err := readFields(root, c.fields()); err != nil {
			return err
		}
	}
}

func syntaxError(file string, err error) error {
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`).FindStringSubmatch(err.Error())
	if line, err := strconv.Atoi(parts[1]); err == nil {
		return Place{file, line}.Errorf("not valid YAML: %s", parts[2])
	}
	return fmt.Errorf("%s: not valid YAML: %s", file, parts[2])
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

// link checks what only all the files together can show.
func (c *Config) link() error {
	for i := range c.Create {
		table := &c.Create[i]
		// Kugl gives each file of a folder resources of its own, so the table's file comes first.
		for _, resource := range c.Declared {
			if resource.Name == table.Resource {
				table.ClusterWide, table.Foreign = resource.ClusterWide, resource.Foreign
				if resource.Place.File == table.Place.File {
					break
				}
			}
		}
	}
	usable := slices.DeleteFunc(slices.Clone(c.Create), func(t Table) bool { return t.Foreign != "" })
	if err := unique("table", usable, func(t Table) (string, Place) { return t.Name, t.Place }); err != nil {
		return err
	}
	var columns []Column
	for _, table := range slices.Concat(usable, c.Extend) {
		for _, column := range table.Columns {
			columns = append(columns, Column{Name: table.Name + "." + column.Name, Place: column.Place})
		}
	}
	if err := unique("column", columns, func(c Column) (string, Place) { return c.Name, c.Place }); err != nil {
		return err
	}
	return unique("shortcut", c.Shortcuts, func(s Shortcut) (string, Place) { return s.Name, s.Place })
}

// unique ignores letter case, as SQL does.
func unique[T any](noun string, items []T, identify func(T) (string, Place)) error {
	seen := map[string]Place{}
	for _, item := range items {
		name, place := identify(item)
		if first, twice := seen[strings.ToLower(name)]; twice {
			return place.Errorf("%s %s is already defined at %s\nRename or remove one of them.", noun, name, first)
		}
		seen[strings.ToLower(name)] = place
	}
	return nil
}
