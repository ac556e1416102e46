package snapshot

import (
	"strings"
	"testing"
)

func TestEveryNoticeHasAText(t *testing.T) {
	for code := Code(1); code < codeCount; code++ {
		if text := (Notice{Code: code}).String(); noticeTexts[code] == "" || strings.ContainsAny(text, "{}") {
			t.Errorf("notice %d reads %q", code, text)
		}
	}
}
