package redact

import (
	"regexp"
	"strings"
	"sync"
)

// Compiled on first use, since most runs are queries and never need it.
var mysqlDSN = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w:)\S+(@(?:tcp|unix)\()`) })

func maskURLPasswords(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	pieces := strings.Split(text, "://")
	for i := 1; i < len(pieces); i++ {
		if from, to := passwordIn(pieces[i][:indexOrEnd(pieces[i], 0, " \t\r\n\"")]); to > from {
			pieces[i] = pieces[i][:from] + Mask + pieces[i][to:]
		}
	}
	for i, piece := range pieces {
		if strings.Contains(piece, "@tcp(") || strings.Contains(piece, "@unix(") {
			pieces[i] = mysqlDSN().ReplaceAllString(piece, "${1}"+Mask+"${2}")
		}
	}
	return strings.Join(pieces, "://")
}

// passwordIn takes a URL without its scheme. People leave @ and / unescaped in
// passwords, which net/url refuses or misreads.
func passwordIn(url string) (from, to int) {
	slash := indexOrEnd(url, 0, "/")
	at := strings.LastIndexByte(url[:slash], '@')
	colon := strings.IndexByte(url[:slash], ':')
	isPort := skipAny(url, colon+1, "0123456789") == slash
	if at < 0 && colon >= 0 && !isPort && url[0] != '[' {
		at = strings.LastIndexByte(url, '@')
	}
	switch {
	case at < 0 || strings.HasPrefix(url[at:], "@sha256:"):
		return 0, 0
	case colon >= 0 && colon < at:
		return colon + 1, at
	case at >= minTokenLength:
		return 0, at
	}
	return 0, 0
}
