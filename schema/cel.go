package schema

import (
	"regexp"
	"strings"
)

var (
	celToken   = regexp.MustCompile(`//.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|&&|\|\||\S`)
	driverTest = regexp.MustCompile(`^(?:device\.driver==["']([^"']+)["']|["']([^"']+)["']==device\.driver)$`)
)

// requiredDriver returns the driver without which a device selector cannot hold: the
// one that a term of its conjunction compares device.driver to. Otherwise it returns "".
func requiredDriver(expression string) string {
	terms, depth := []string{""}, 0
	for _, token := range celToken.FindAllString(expression, -1) {
		switch {
		case strings.HasPrefix(token, "//"):
			continue
		case token == "(" || token == "[" || token == "{":
			depth++
		case token == ")" || token == "]" || token == "}":
			depth--
		case depth == 0 && (token == "||" || token == "?"):
			return ""
		case depth == 0 && token == "&&":
			terms = append(terms, "")
			continue
		}
		terms[len(terms)-1] += token
	}
	for _, term := range terms {
		if match := driverTest.FindStringSubmatch(term); match != nil {
			return match[1] + match[2]
		}
		if strings.HasPrefix(term, "(") && strings.HasSuffix(term, ")") {
			if driver := requiredDriver(term[1 : len(term)-1]); driver != "" {
				return driver
			}
		}
	}
	return ""
}
