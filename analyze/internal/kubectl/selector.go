package kubectl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/analyze/internal/jsonfield"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Selector chooses objects by their labels and fields.
type Selector struct {
	Labels labels.Selector
	Fields fields.Selector
}

var parsers fastjson.ParserPool

// Check refuses, as the API server does, a field that would silently match nothing.
func (s Selector) Check(kind schema.Kind) error {
	known := strings.Fields("metadata.name metadata.namespace " + map[string]string{
		"Pod":       "spec.nodeName spec.restartPolicy spec.schedulerName spec.serviceAccountName status.phase status.podIP status.nominatedNodeName",
		"Node":      "spec.unschedulable",
		"Namespace": "status.phase",
		"Service":   "spec.type spec.clusterIP",
		"Event":     "type reason involvedObject.kind involvedObject.namespace involvedObject.name involvedObject.uid",
	}[kind.String()])
	for _, requirement := range s.Fields.Requirements() {
		if !slices.Contains(known, requirement.Field) {
			return fmt.Errorf("a %s cannot be selected by %s%s\nIts fields are %s.",
				kind.Name, requirement.Field, human.DidYouMean(requirement.Field, known), strings.Join(known, ", "))
		}
	}
	return nil
}

// Matches applies the selector. It returns the labels too, if they are wanted.
func (s Selector) Matches(json []byte, withLabels bool) (labels.Set, bool, error) {
	if s.Labels.Empty() && s.Fields.Empty() && !withLabels {
		return nil, true, nil
	}
	parser := parsers.Get()
	defer parsers.Put(parser)
	object, err := parser.ParseBytes(json)
	if err != nil {
		return nil, false, err
	}
	has := labels.Set{}
	object.GetObject("metadata", "labels").Visit(func(key []byte, value *fastjson.Value) { has[string(key)] = jsonfield.Text(value) })
	values := fields.Set{}
	for _, requirement := range s.Fields.Requirements() {
		values[requirement.Field] = fieldOf(object, requirement.Field)
	}
	return has, s.Labels.Matches(has) && s.Fields.Matches(values), nil
}

func fieldOf(object *fastjson.Value, field string) string {
	path := strings.Split(field, ".")
	if path[0] == "involvedObject" && object.Exists("regarding") {
		path[0] = "regarding"
	}
	if field == "spec.unschedulable" {
		return cmp.Or(jsonfield.Text(object.Get(path...)), "false")
	}
	return jsonfield.Text(object.Get(path...))
}
