package shell

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"

	"kubesnap/internal/sqltext"
)

// HistoryFile returns where statements are remembered, or "" if there is no such place.
func HistoryFile() string {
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
