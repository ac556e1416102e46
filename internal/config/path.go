package config

import (
	"errors"
	"fmt"
	"reflect"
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
	if _, err := ParseExpression(expression); err != nil {
		return v.place().Errorf("%s is not valid JMESPath: %v\n"+
			`A key with a dot, dash or slash goes in double quotes: metadata.labels."example.com/team".`, expression, err)
	}
	return nil
}

// Expression is a JMESPath expression, or a part of one, as a syntax tree.
type Expression struct {
	// Type is one of the library's constants, such as jmespath.ASTField.
	Type int
	// Name is that of a field or a function.
	Name     string
	Children []Expression
}

// ParseExpression also refuses an unknown function, which the library finds only when it calls it.
func ParseExpression(text string) (_ Expression, err error) {
	defer func() {
		if recover() != nil { // The lexer panics on some characters outside ASCII.
			err = errors.New("unexpected character")
		}
	}()
	tree, err := jmespath.NewParser().Parse(text)
	if syntax, ok := errors.AsType[jmespath.SyntaxError](err); ok {
		err = fmt.Errorf("unexpected text at character %d", syntax.Offset+1)
	}
	if err != nil {
		return Expression{}, err
	}
	return expressionOf(reflect.ValueOf(tree))
}

// expressionOf needs reflection because the library exports the type of its tree, but not the fields.
func expressionOf(node reflect.Value) (Expression, error) {
	e := Expression{Type: int(node.FieldByName("nodeType").Int()), Name: node.FieldByName("value").Elem().String()}
	if e.Type == int(jmespath.ASTFunctionExpression) {
		if _, err := jmespath.Search(e.Name+"(@)", nil); err != nil && strings.HasPrefix(err.Error(), "unknown function") {
			return e, err
		}
	}
	for _, childNode := range node.FieldByName("children").Seq2() {
		child, err := expressionOf(childNode)
		if err != nil {
			return e, err
		}
		e.Children = append(e.Children, child)
	}
	return e, nil
}
