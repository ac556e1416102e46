package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jmespath/go-jmespath"
)

func (v value) climb() (Path, error) {
	text, err := v.text()
	rest := strings.TrimLeft(text, "^")
	return Path{Up: len(text) - len(rest), Text: rest}, err
}

func (v value) path() (*Path, error) {
	path, err := v.climb()
	if err != nil {
		return nil, err
	}
	return &path, v.checkExpression(path.Text)
}

func (v value) step() (Step, error) {
	text, err := v.text()
	if err != nil {
		return Step{}, err
	}
	step := Step{Path: strings.TrimSpace(text)}
	if at := strings.LastIndex(text, ";"); at >= 0 && strings.TrimSpace(text[at+1:]) == "kv" {
		step = Step{Path: strings.TrimSpace(text[:at]), Pairs: true}
	}
	return step, v.checkExpression(step.Path)
}

func (v value) checkExpression(expression string) error {
	if err := compile(expression); err != nil {
		return v.place().Errorf("%s is not valid JMESPath: %v\n"+
			`A key with a dot, dash or slash goes in double quotes: metadata.labels."example.com/team".`, expression, err)
	}
	return nil
}

func compile(expression string) (err error) {
	defer func() {
		if recover() != nil { // The lexer panics on some characters outside ASCII.
			err = errors.New("unexpected character")
		}
	}()
	if _, err := jmespath.Compile(expression); err != nil {
		if syntax, ok := errors.AsType[jmespath.SyntaxError](err); ok {
			return fmt.Errorf("unexpected text at character %d", syntax.Offset+1)
		}
		return err
	}
	if !strings.Contains(expression, "(") {
		return nil
	}
	// The library finds an unknown function only when it calls it.
	calls := regexp.MustCompile("\"(?:\\\\.|[^\"])*\"|'(?:\\\\.|[^'])*'|`(?:\\\\.|[^`])*`|(\\w+)\\s*\\(")
	for _, call := range calls.FindAllStringSubmatch(expression, -1) {
		if call[1] == "" {
			continue
		}
		if _, err := jmespath.Search(call[1]+"(@)", nil); err != nil && strings.HasPrefix(err.Error(), "unknown function") {
			return err
		}
	}
	return nil
}
