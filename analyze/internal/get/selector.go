package get

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/jsontext"

	"github.com/valyala/fastjson"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/internal/human"
	"kubesnap/schema"
)

// checkFields refuses, as the API server does, a field that would silently match nothing.
func (r *Request) checkFields(kind schema.Kind) error {
	known := strings.Fields("metadata.name metadata.namespace " + map[string]string{
		"Pod":       "spec.nodeName spec.restartPolicy spec.schedulerName spec.serviceAccountName status.phase status.podIP status.nominatedNodeName",
		"Node":      "spec.unschedulable",
		"Namespace": "status.phase",
		"Service":   "spec.type spec.clusterIP",
		"Event":     "type reason involvedObject.kind involvedObject.namespace involvedObject.name involvedObject.uid",
	}[kind.String()])
	for _, requirement := range r.fields.Requirements() {
		if !slices.Contains(known, requirement.Field) {
			return fmt.Errorf("a %s cannot be selected by %s%s\nIts fields are %s.",
				kind.Name, requirement.Field, human.DidYouMean(requirement.Field, known), strings.Join(known, ", "))
		}
	}
	return nil
}

// matches applies the selectors, and returns the labels for --show-labels.
func (r *Request) matches(parser *fastjson.Parser, json []byte) (labels.Set, bool, error) {
	if r.labels.Empty() && r.fields.Empty() && !r.options.ShowLabels {
		return nil, true, nil
	}
	object, err := parser.ParseBytes(json)
	if err != nil {
		return nil, false, err
	}
	has := labels.Set{}
	object.GetObject("metadata", "labels").Visit(func(key []byte, value *fastjson.Value) { has[string(key)] = jsontext.Of(value) })
	values := fields.Set{}
	for _, requirement := range r.fields.Requirements() {
		values[requirement.Field] = fieldOf(object, requirement.Field)
	}
	return has, r.labels.Matches(has) && r.fields.Matches(values), nil
}

func fieldOf(object *fastjson.Value, field string) string {
	path := strings.Split(field, ".")
	if path[0] == "involvedObject" && object.Exists("regarding") {
		path[0] = "regarding"
	}
	if field == "spec.unschedulable" {
		return cmp.Or(jsontext.Of(object.Get(path...)), "false")
	}
	return jsontext.Of(object.Get(path...))
}
