package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
)

// eachPage visits the README and every page of the manual.
func eachPage(t *testing.T, visit func(t *testing.T, path, text string)) {
	pages, err := filepath.Glob(testenv.Root("docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range append(pages, testenv.Root("README.md")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			visit(t, path, string(text))
		})
	}
}

func codeBlocks(text, language string) []string {
	var blocks []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// cutCommand splits off a shell command, which may go on over several lines.
// Its words end where a pipe, a redirection or a comment starts.
func cutCommand(text string) (command string, words []string, rest string) {
	var word strings.Builder
	var quote byte
	ended := false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\' && quote != '\'' && i+1 < len(text):
			if i++; text[i] != '\n' {
				word.WriteByte(text[i])
			}
		case quote != 0 && b == quote:
			quote = 0
		case quote != 0:
			word.WriteByte(b)
		case b == '"' || b == '\'':
			quote = b
		case b == '#' && word.Len() == 0:
			line, _, _ := strings.Cut(text[i:], "\n")
			i += len(line) - 1
		case strings.IndexByte(" \n|<>;&)", b) >= 0:
			if word.Len() > 0 && !ended {
				words = append(words, word.String())
			}
			word.Reset()
			ended = ended || b != ' '
			if b == '\n' {
				return text[:i], words, text[i+1:]
			}
		default:
			word.WriteByte(b)
		}
	}
	return text, words, ""
}

// A console block is run where dumps/ holds the incident, already imported as
// cluster shop. Each line shown must be printed, in that order; "..." stands for what
// is left out. A command must succeed, unless it ends with a comment such as "# exits 4".
func TestDocsShowRealOutput(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		blocks := codeBlocks(text, "console")
		if len(blocks) == 0 {
			return
		}
		t.Parallel()
		u := newIncidentUser(t)
		if err := os.CopyFS(filepath.Join(u.home, "dumps"), os.DirFS(testenv.Fixture("incident/dumps"))); err != nil {
			t.Fatal(err)
		}
		for _, block := range blocks {
			for _, step := range strings.Split("\n"+block, "\n$ ")[1:] {
				command, _, shown := cutCommand(step + "\n")
				wantPrinted(t, u, command, shown)
			}
		}
	})
}

func wantPrinted(t *testing.T, u *user, command, shown string) {
	shell := exec.Command("sh", "-c", command)
	shell.Dir, shell.Env = u.home, u.command().Env
	printed, err := shell.CombinedOutput()
	_, code, _ := strings.Cut(command, "# exits ")
	if strconv.Itoa(shell.ProcessState.ExitCode()) != cmp.Or(code, "0") {
		t.Errorf("%s: %v\n%s", command, err, printed)
	}
	rest := printed
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), `\.\.\.`, ".*")
		if pattern == "" || pattern == ".*" {
			continue
		}
		match := regexp.MustCompile(`(?m)^ *` + pattern + ` *$`).FindIndex(rest)
		if match == nil {
			t.Errorf("%s\ndoes not print, in its place: %s\nIt prints:\n%s", command, strings.TrimSpace(line), printed)
			return
		}
		rest = rest[match[1]:]
	}
}

// The commands that need a cluster or a bucket cannot be run here, but must parse.
func TestDocsUseRealFlags(t *testing.T) {
	invocation := regexp.MustCompile(`(?m)^(?:[^#\n]*[ =(]|[^#\n]*bin/)?kubesnap +([a-z-]+(?: |$))`)
	eachPage(t, func(t *testing.T, _, text string) {
		for _, block := range codeBlocks(text, "sh") {
			for _, match := range invocation.FindAllStringSubmatchIndex(block, -1) {
				command, words, _ := cutCommand(block[match[2]:])
				if _, err := arrange(newApp("kubesnap"), words); err != nil {
					t.Errorf("kubesnap %s: %v", command, err)
				}
			}
		}
	})
}

func TestDocsLinkToFilesThatExist(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`)
	eachPage(t, func(t *testing.T, path, text string) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("broken link: %v", err)
			}
		}
	})
}
