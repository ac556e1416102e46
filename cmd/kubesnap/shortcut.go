package main

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"kubesnap/analyze"
	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/present"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
)

// namesShortcut reports whether query's argument is one word, which SQL never is.
func namesShortcut(c *cli.Context) bool {
	word := c.Args().First()
	return c.NArg() == 1 && !c.IsSet("file") && word != "" && word != "-" && !strings.ContainsAny(word, " \t\r\n(;*'\"")
}

func readShortcut(c *cli.Context) (analyze.Script, error) {
	settings, err := loadConfig(c)
	if err != nil {
		return analyze.Script{}, err
	}
	name, shortcuts := c.Args().First(), analyze.Shortcuts(settings)
	names := lists.Map(shortcuts, func(s analyze.Shortcut) string { return s.Name })
	at := slices.Index(names, name)
	if at < 0 {
		return analyze.Script{}, human.Usagef("%s is neither SQL nor a shortcut%s\n'kubesnap query --list' lists the shortcuts, and -f reads SQL from a file.", name, human.DidYouMean(name, names))
	}
	text, err := applyShortcut(c, shortcuts[at])
	return shortcuts[at].Script(text), err
}

func listShortcuts(c *cli.Context) error {
	if c.NArg() > 0 {
		return human.Usagef("--list takes no argument")
	}
	settings, settingsErr := loadConfig(c)
	out, outputErr := readOutput(c)
	if err := cmp.Or(settingsErr, outputErr); err != nil {
		return err
	}
	return present.Shortcuts(out, analyze.Shortcuts(settings))
}

// applyShortcut sets those of the shortcut's flags that the command line leaves open, and returns its SQL.
func applyShortcut(c *cli.Context, shortcut analyze.Shortcut) (string, error) {
	fault := func(err error) (string, error) {
		return "", shortcut.Place.Errorf("shortcut %s: %s", shortcut.Name, err.Error()) // Not wrapped: the command line is not at fault.
	}
	flags, operands, err := splitFlags(c.App, queryCommand(), withoutKuglFlags(shortcut.Args))
	if err != nil {
		return fault(err)
	}
	if len(operands) != 1 {
		return fault(fmt.Errorf("its args must be flags and one piece of SQL, not %d pieces\nPut the SQL in quotes.", len(operands)))
	}
	rivals := map[string]string{"namespace": "all-namespaces", "all-namespaces": "namespace", "cluster": "all-clusters", "all-clusters": "cluster"}
	typed := c.LocalFlagNames()
	for _, word := range flags {
		name, value, hasValue := strings.Cut(strings.TrimPrefix(word, "--"), "=")
		if name == "config" || name == "file" || name == "list" {
			return fault(fmt.Errorf("--%s cannot be among its args", name))
		}
		if !hasValue {
			value = "true"
		}
		if slices.Contains(typed, name) || slices.Contains(typed, rivals[name]) {
			continue
		}
		if err := c.Set(name, value); err != nil {
			return fault(fmt.Errorf("%s: %w", word, err))
		}
	}
	return operands[0], nil
}

// withoutKuglFlags drops the flags that steer Kugl's cache and logging, which mean nothing here.
func withoutKuglFlags(args []string) []string {
	var kept []string
	for i := 0; i < len(args); i++ {
		switch name, _, hasValue := strings.Cut(args[i], "="); name {
		case "-c", "--cache", "-u", "--update", "-r", "--reckless", "-q", "--quiet":
		case "-t", "--timeout", "-D", "--debug":
			if !hasValue {
				i++
			}
		case "--no-header":
			kept = append(kept, "-H")
		default:
			kept = append(kept, args[i])
		}
	}
	return kept
}

// expandInShell lays a shortcut's flags over the shell's own state.
func expandInShell(app *cli.App, shortcut analyze.Shortcut, selection *analyze.Selection, out *output.Output) (string, error) {
	set := flag.NewFlagSet("", flag.ContinueOnError)
	for _, declared := range queryCommand().Flags {
		if err := declared.Apply(set); err != nil {
			return "", err
		}
	}
	c := cli.NewContext(app, set, nil)
	script, err := applyShortcut(c, shortcut)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc([]string{"archive", "from", "cluster", "all-clusters", "attach"}, c.IsSet) {
		return "", fmt.Errorf("shortcut %s chooses its own archive or cluster, or attaches a file\nRun it with 'kubesnap query %[1]s'.", shortcut.Name)
	}
	flags := &flagReader{Context: c}
	own := readSelection(flags)
	format, formatErr := readOutput(c)
	selection.At, selection.Baseline = cmp.Or(own.At, selection.At), cmp.Or(own.Baseline, selection.Baseline)
	selection.Since, selection.Until = cmp.Or(own.Since, selection.Since), cmp.Or(own.Until, selection.Until)
	if len(own.Namespaces) > 0 {
		selection.Namespaces = own.Namespaces
	}
	out.Format, out.NoHeader, out.Raw = cmp.Or(format.Format, out.Format), out.NoHeader || format.NoHeader, out.Raw || format.Raw
	return script, cmp.Or(flags.err, formatErr)
}
