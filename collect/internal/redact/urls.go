package redact

import (
	"regexp"
	"strings"
)

var (
	mysqlDSN = regexp.MustCompile(`[\w.-]+:\S+(@(?:tcp|unix)\()`)
	// userBeforeHost needs no scheme, as in an image's name. A digest also follows an @.
	userBeforeHost = regexp.MustCompile(`(^|[\s"'=,(])[\w.%+~$-]*:[^\s"'@:][^\s"']*?(@[\w.-]+(?:[/\s"',)]|:\d+\b|$))`)
)

// maskUserParts masks all that comes before the @ of a URL, since a token may stand in the place of the user's name.
func maskUserParts(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	pieces := strings.Split(text, "://")
	for i, piece := range pieces {
		if end := userPartEnd(piece[:indexOrEnd(piece, 0, " \t\r\n\"")]); i > 0 && end > 0 {
			piece = Mask + piece[end:]
		}
		if strings.Contains(piece, "@tcp(") || strings.Contains(piece, "@unix(") {
			piece = mysqlDSN.ReplaceAllString(piece, Mask+"${1}")
		}
		if strings.Contains(strings.TrimPrefix(piece, Mask+"@"), "@") {
			piece = userBeforeHost.ReplaceAllStringFunc(piece, func(match string) string {
				parts := userBeforeHost.FindStringSubmatch(match)
				if isDigest(parts[2]) || i > 0 && parts[1] == "" || strings.Contains(match, "jdbc:oracle:") {
					return match
				}
				return parts[1] + Mask + parts[2]
			})
		}
		pieces[i] = piece
	}
	return strings.Join(pieces, "://")
}

// userPartEnd takes a URL without its scheme. People leave @ and / unescaped in
// passwords, which net/url refuses or misreads.
func userPartEnd(url string) int {
	if at := strings.LastIndexByte(url, '@'); at >= 0 && isDigest(url[at:]) {
		url = url[:at]
	}
	slash := indexOrEnd(url, 0, "/")
	at := strings.LastIndexByte(url[:slash], '@')
	colon := strings.IndexByte(url[:slash], ':')
	isPort := skipAny(url, colon+1, digits) == slash
	if at < 0 && colon >= 0 && !isPort && url[0] != '[' {
		return strings.LastIndexByte(url, '@')
	}
	return at
}

func isDigest(fromAt string) bool { return hasAnyPrefix(fromAt, "@sha256:", "@sha384:", "@sha512:") }

// maskImageUser also takes a user part without a password, which elsewhere would be an email address.
func maskImageUser(image string) string {
	if end := userPartEnd(image); end > 0 && !strings.Contains(image, "://") && strings.ContainsAny(image[end:], "/.") {
		return Mask + image[end:]
	}
	return image
}
