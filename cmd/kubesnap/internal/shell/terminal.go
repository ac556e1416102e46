package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/mattn/go-runewidth"
	"github.com/peterh/liner"

	"kubesnap/cmd/kubesnap/internal/output"
	"kubesnap/cmd/kubesnap/internal/words"
	"kubesnap/internal/sqltext"
)

// Interact edits lines on the process's terminal until the user leaves. It
// ignores the end of ctx, which the first Ctrl-C brings about.
func (s *Shell) Interact(ctx context.Context) error {
	historyFile := historyPath()
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Between queries too, Ctrl-C must not end the process.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	editor := liner.NewLiner()
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(s.complete)
	for _, entry := range loadHistory(historyFile) {
		editor.AppendHistory(entry)
	}
	s.Say("End SQL with a semicolon. Type .help for commands, Ctrl-D to leave.")
	for {
		prompt := s.prompt()
		line, err := output.UntilInterrupted(ctx, func() (string, error) { return editor.Prompt(prompt) })
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			s.drop()
			continue
		case errors.Is(err, io.EOF):
			s.Say("")
			return nil
		case err != nil:
			return err
		}
		text := s.take(line)
		if entry := oneLine(text); entry != "" {
			editor.AppendHistory(entry)
			saveHistory(historyFile, entry)
		}
		if err := s.runCancellably(ctx, text); errors.Is(err, errQuit) {
			return nil
		} else if err != nil {
			s.Say("error: " + words.Explain(err))
		}
	}
}

func (s *Shell) runCancellably(ctx context.Context, text string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	err := s.run(ctx, text)
	if err != nil && ctx.Err() != nil {
		return errors.New("cancelled")
	}
	return err
}

func (s *Shell) prompt() string {
	// The editor refuses a prompt with anything unprintable in it.
	prompt := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, s.Prompt)
	if s.pending.Len() > 0 {
		return runewidth.FillLeft("...", runewidth.StringWidth(prompt)) + "> "
	}
	return prompt + "> "
}

// historyPath returns where statements are remembered, or "" if there is no such place.
func historyPath() string {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "kubesnap", "history")
}

// loadHistory also keeps the file bounded. Like saveHistory it reports no
// failure: a shell without history is still a shell.
func loadHistory(path string) []string {
	text, _ := os.ReadFile(path)
	entries := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if len(entries) > 2*liner.HistoryLimit {
		entries = entries[len(entries)-liner.HistoryLimit:]
		_ = os.WriteFile(path, []byte(strings.Join(entries, "\n")+"\n"), 0o600)
	}
	return entries
}

// saveHistory appends at once, so that a second shell or a crash loses nothing.
func saveHistory(path, entry string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = file.WriteString(entry + "\n")
		_ = file.Close()
	}
}

// oneLine returns the same statement on one line, to be recalled whole, or ""
// if a string in it spans lines. Comments at line ends would swallow the rest, and go.
func oneLine(text string) string {
	var line strings.Builder
	end := 0
	for _, token := range sqltext.Tokens(text) {
		gap := text[end:token.Start]
		if strings.Contains(gap, "\n") {
			gap = " "
		}
		line.WriteString(gap + text[token.Start:token.End])
		end = token.End
	}
	if strings.Contains(line.String(), "\n") {
		return ""
	}
	return strings.TrimSpace(line.String())
}
