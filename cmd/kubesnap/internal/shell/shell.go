// Package shell reads SQL and dot commands, from a terminal or from a script.
package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/internal/human"
	"kubesnap/internal/lists"
	"kubesnap/internal/sqltext"
)

// Shell runs what is typed.
type Shell struct {
	// Query runs one statement, or the shortcut of that name.
	Query    func(ctx context.Context, text string) error
	Commands []Command
	Names    Names
	// Prompt says which snapshot is being looked at.
	Prompt string
	// Say shows what is not a result, such as an error that the shell outlives.
	Say func(text string)
	Out io.Writer

	// pending holds the lines of a statement that has not ended yet.
	pending strings.Builder
	started bool
}

// Command is a line that starts with a dot.
type Command struct {
	Name, Args, Doc string
	Run             func(ctx context.Context, argument string) error
}

var errQuit = errors.New("quit")

// Script runs the input to its end. It stops at the first error, since what
// follows a failed .at would answer about the wrong time.
func (s *Shell) Script(ctx context.Context, input io.Reader) error {
	reader := bufio.NewReader(input)
	for number := 1; ; number++ {
		line, readErr := output.UntilInterrupted(ctx, func() (string, error) { return reader.ReadString('\n') })
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		err := s.run(ctx, s.take(strings.TrimSuffix(line, "\n")))
		if err == nil && readErr != nil { // The last statement needs no semicolon.
			err = s.run(ctx, s.drop())
		}
		switch {
		case errors.Is(err, errQuit), err == nil && readErr != nil:
			return nil
		case err != nil:
			return fmt.Errorf("%w\nThe script stopped at its line %d.", err, number)
		}
	}
}

// take adds a line, and returns what is now ready to run, if anything.
func (s *Shell) take(line string) string {
	word := strings.TrimSpace(line)
	if s.pending.Len() == 0 && (strings.HasPrefix(word, ".") || s.bareWord(word) != "") {
		return word
	}
	s.pending.WriteString(line + "\n")
	if s.started && !strings.Contains(line, ";") && !strings.Contains(line, "*/") {
		return ""
	}
	// The added semicolon is a token only if no quote or comment is open.
	tokens := sqltext.Tokens(s.pending.String() + ";")
	last := len(tokens) - 1
	if last >= 0 && tokens[last].Start == s.pending.Len() && (last == 0 || tokens[last-1].Is(";")) {
		return s.drop()
	}
	s.started = last >= 0
	return ""
}

func (s *Shell) drop() string {
	text := s.pending.String()
	s.pending.Reset()
	s.started = false
	return text
}

// bareWord returns what a line stands for that is a shortcut, or a word that
// people try when they are stuck.
func (s *Shell) bareWord(line string) string {
	word := strings.TrimSuffix(line, ";")
	switch {
	case slices.Contains(s.Names.Shortcuts, word):
		return word
	case word == "quit" || word == "exit" || word == `\q`:
		return ".quit"
	case word == "help":
		return ".help"
	}
	return ""
}

func (s *Shell) run(ctx context.Context, text string) error {
	if meant := s.bareWord(text); meant != "" {
		text = meant
	}
	if strings.HasPrefix(text, ".") {
		name, argument, _ := strings.Cut(strings.Join(strings.Fields(strings.TrimSuffix(text, ";")), " "), " ")
		return s.command(ctx, name, strings.Trim(argument, `'"`))
	}
	for _, statement := range sqltext.Statements(text) {
		if err := s.Query(ctx, statement.Text); err != nil {
			return err
		}
	}
	return nil
}

func (s *Shell) commands() []Command {
	return append(slices.Clone(s.Commands),
		Command{".help", "", "Show this list", s.help},
		Command{".quit", "", "Leave; so does Ctrl-D", func(context.Context, string) error { return errQuit }})
}

func (s *Shell) commandNames() []string {
	return lists.Map(s.commands(), func(command Command) string { return command.Name })
}

func (s *Shell) command(ctx context.Context, name, argument string) error {
	if name == ".exit" || name == ".q" {
		return errQuit
	}
	for _, command := range s.commands() {
		if command.Name != name {
			continue
		}
		if command.Args == "" && argument != "" {
			return fmt.Errorf("%s takes no argument", name)
		}
		return command.Run(ctx, argument)
	}
	return fmt.Errorf("unknown command %s%s\nType .help for the list.", name, human.DidYouMean(name, s.commandNames()))
}

func (s *Shell) help(context.Context, string) error {
	var text strings.Builder
	for _, command := range s.commands() {
		fmt.Fprintf(&text, "%-22s %s\n", command.Name+" "+command.Args, command.Doc)
	}
	text.WriteString("\nSQL ends with a semicolon, and may span lines. A shortcut's name runs it.\n" +
		"Tab completes names, Up and Ctrl-R recall statements, and Ctrl-C cancels a query.\n")
	_, err := io.WriteString(s.Out, text.String())
	return err
}
