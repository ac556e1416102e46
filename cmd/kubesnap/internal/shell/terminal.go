package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"

	"github.com/mattn/go-runewidth"
	"github.com/peterh/liner"
)

// Interact edits lines on the process's terminal until the user leaves. It
// ignores the end of ctx, which the first Ctrl-C brings about.
func (s *Shell) Interact(ctx context.Context, historyFile string) error {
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
		line, err := await(ctx, func() (string, error) { return editor.Prompt(prompt) })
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
			text := err.Error()
			if s.Explain != nil {
				text = s.Explain(err)
			}
			s.Say("error: " + text)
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
	}, s.Prompt())
	if s.pending.Len() > 0 {
		return runewidth.FillLeft("...", runewidth.StringWidth(prompt)) + "> "
	}
	return prompt + "> "
}
