package main

import (
	"fmt"
	"io"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v2"

	"kubesnap/internal/human"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "Print the completions for bash, zsh or fish",
		ArgsUsage: "bash|zsh|fish",
		Description: `Examples:
  kubesnap completion bash > ~/.local/share/bash-completion/completions/kubesnap
  kubesnap completion fish > ~/.config/fish/completions/kubesnap.fish`,
		Action: func(c *cli.Context) error {
			write, known := completionWriters[c.Args().First()]
			if !known || c.NArg() != 1 {
				return human.Usagef("name one shell: bash, zsh or fish")
			}
			var script strings.Builder
			write(&script, c.App)
			_, err := io.WriteString(c.App.Writer, script.String())
			return err
		},
	}
}

// The scripts are static. The library's own call the program at every Tab, and
// would run a command whose flags stand after its arguments.
var completionWriters = map[string]func(io.Writer, *cli.App){"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}

func bashCompletion(script io.Writer, app *cli.App) {
	fmt.Fprintf(script, `_kubesnap() {
  local typed=${COMP_WORDS[COMP_CWORD]} choices=%q word
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $word in
`, strings.Join(commandNames(app), " "))
	for _, command := range app.VisibleCommands() {
		fmt.Fprintf(script, "      %s) choices=%q ;;\n", command.Name, strings.Join(longFlags(command), " "))
	}
	fmt.Fprint(script, `      *) continue ;;
    esac
    [[ $typed == -* ]] || choices=
    break
  done
  COMPREPLY=($(compgen -W "$choices" -- "$typed"))
}
complete -o default -F _kubesnap kubesnap
`)
}

func zshCompletion(script io.Writer, app *cli.App) {
	fmt.Fprint(script, "#compdef kubesnap\n\nlocal -a subcommands=(\n")
	for _, command := range app.VisibleCommands() {
		fmt.Fprintf(script, "  %s\n", shellescape.Quote(command.Name+":"+command.Usage))
	}
	fmt.Fprint(script, ")\nif (( CURRENT == 2 )); then\n  _describe command subcommands\n  return\nfi\ncase $words[2] in\n")
	escape := strings.NewReplacer("[", `\[`, "]", `\]`, ":", `\:`)
	for _, command := range app.VisibleCommands() {
		fmt.Fprintf(script, "  %s) _arguments \\\n", command.Name)
		for _, flag := range describeFlags(command) {
			spec := "*--" + flag.long + "[" + escape.Replace(flag.usage) + "]"
			if flag.placeholder != "" {
				spec += ":" + escape.Replace(flag.placeholder) + ":_files"
			}
			fmt.Fprintf(script, "    %s \\\n", shellescape.Quote(spec))
		}
		fmt.Fprint(script, "    '*:file:_files' ;;\n")
	}
	fmt.Fprint(script, "esac\n")
}

func fishCompletion(script io.Writer, app *cli.App) {
	for _, command := range app.VisibleCommands() {
		fmt.Fprintf(script, "complete -c kubesnap -f -n __fish_use_subcommand -a %s -d %s\n", command.Name, shellescape.Quote(command.Usage))
		for _, flag := range describeFlags(command) {
			options := "-l " + flag.long
			if flag.short != "" {
				options += " -s " + flag.short
			}
			if flag.placeholder != "" {
				options += " -r"
			}
			fmt.Fprintf(script, "complete -c kubesnap -n '__fish_seen_subcommand_from %s' %s -d %s\n", command.Name, options, shellescape.Quote(flag.usage))
		}
	}
}
