package custom

import (
	"errors"
	"reflect"
	"strings"

	"github.com/jmespath/go-jmespath"

	"kubesnap/internal/config"
)

// expression is compiled JMESPath.
type expression struct {
	text     string
	tree     config.Expression
	compiled *jmespath.JMESPath
}

func compile(text string) (expression, error) {
	tree, err := config.ParseExpression(text)
	if err != nil {
		return expression{}, err
	}
	return expression{strings.TrimSpace(text), tree, jmespath.MustCompile(text)}, nil
}

// search evaluates the expression. The library compares and adds only float64,
// so with big integers about, the exact result stands only if rounding them
// first makes no other difference.
func (e expression) search(value any, hasBig bool) (any, error) {
	exact, err := e.evaluate(value)
	if !hasBig {
		return exact, err
	}
	approximate, approximateErr := e.evaluate(clone(value, rounded))
	if err == nil && reflect.DeepEqual(clone(exact, rounded), approximate) {
		return exact, nil
	}
	return approximate, approximateErr
}

var errWrongArgument = errors.New("a function got an argument of the wrong type")

func (e expression) evaluate(value any) (result any, err error) {
	defer func() {
		if recover() != nil { // As contains does, given two maps to compare.
			result, err = nil, errWrongArgument
		}
	}()
	if strings.Contains(e.text, "sort_by") { // It sorts in place, under the other columns.
		value = clone(value, func(leaf any) any { return leaf })
	}
	result, err = e.compiled.Search(value)
	switch {
	case err == nil:
		return result, nil
	case strings.HasPrefix(err.Error(), "Invalid type for: <nil>,"):
		return nil, nil // length(spec.volumes) of a pod without any is a missing value.
	case strings.HasPrefix(err.Error(), "Invalid type for:"):
		return nil, errWrongArgument // The library's message holds the whole value.
	}
	return nil, err
}

// reach returns the path of members outside which an expression reads nothing, and whether its result is just that member.
func reach(e config.Expression) (path []string, isMember bool) {
	switch e.Type {
	case int(jmespath.ASTField):
		return []string{e.Name}, true
	case int(jmespath.ASTSubexpression), int(jmespath.ASTPipe):
		path, isMember = reach(e.Children[0])
		if isMember {
			rest, restIsMember := reach(e.Children[1])
			return append(path, rest...), restIsMember
		}
	case int(jmespath.ASTIndexExpression), int(jmespath.ASTProjection), int(jmespath.ASTValueProjection), int(jmespath.ASTFilterProjection), int(jmespath.ASTFlatten):
		path, _ = reach(e.Children[0])
	}
	return path, false
}

// isItemwise reports whether applying an expression to a list reply gives what
// applying it to each item's own reply does, so that items can be streamed.
func isItemwise(e config.Expression) bool {
	switch e.Type {
	case int(jmespath.ASTProjection), int(jmespath.ASTFilterProjection), int(jmespath.ASTFlatten):
		return isItemwise(e.Children[0])
	}
	return e.Type == int(jmespath.ASTField) && e.Name == "items"
}
