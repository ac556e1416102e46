package snapshot

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryNoticeHasAText(t *testing.T) {
	source, err := os.ReadFile("notice.go")
	codes := regexp.MustCompile(`Code = .*?"(.*)"`).FindAllStringSubmatch(string(source), -1)
	if err != nil || len(codes) == 0 {
		t.Fatalf("found no codes: %v", err)
	}
	for _, code := range codes {
		if text := (Notice{Code: Code(code[1])}).String(); text == "" || strings.ContainsAny(text, "{}") {
			t.Errorf("the notice %q reads %q", code[1], text)
		}
	}
}
