package kubectl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/internal/human"
	"kubesnap/internal/jsonfield"
	"kubesnap/schema"
)

// Selector chooses objects by their labels and fields.
type Selector struct {
	Labels labels.Selector
	Fields fields.Selector
}

// Check refuses, as the API server does, a field that would silently match nothing.
func (s Selector) Check(kind schema.Kind) error {
	known := strings.Fields("metadata.name metadata.namespace " + map[string]string{
		"Pod":       "spec.nodeName spec.restartPolicy spec.schedulerName spec.serviceAccountName spec.hostNetwork status.phase status.podIP status.nominatedNodeName",
		"Node":      "spec.unschedulable",
		"Namespace": "status.phase",
		"Service":   "spec.type spec.clusterIP",
		"Event": "type reason source reportingComponent involvedObject.kind involvedObject.namespace involvedObject.name involvedObject.uid " +
			"involvedObject.apiVersion involvedObject.resourceVersion involvedObject.fieldPath",
		"Job.batch":                     "status.successful",
		"ReplicaSet.apps":               "status.replicas",
		"ReplicationController":         "status.replicas",
		"ResourceSlice.resource.k8s.io": "spec.nodeName spec.driver",
	}[kind.String()])
	for _, requirement := range s.Fields.Requirements() {
		if !slices.Contains(known, requirement.Field) {
			return fmt.Errorf("a %s cannot be selected by %s%s\nIts fields are %s.",
				kind.Name, requirement.Field, human.DidYouMean(requirement.Field, known), strings.Join(known, ", "))
		}
	}
	return nil
}

// Matches applies the selector to an object.
func (s Selector) Matches(object jsonfield.Value) bool {
	values := fields.Set{}
	for _, requirement := range s.Fields.Requirements() {
		values[requirement.Field] = fieldOf(object, requirement.Field)
	}
	return s.Fields.Matches(values) && (s.Labels.Empty() || s.Labels.Matches(LabelsOf(object)))
}

// LabelsOf returns those of an object.
func LabelsOf(object jsonfield.Value) labels.Set { return object.At("metadata", "labels").Texts() }

func fieldOf(object jsonfield.Value, field string) string {
	path := strings.Split(field, ".")
	if path[0] == "involvedObject" && object.At("regarding") != nil {
		path[0] = "regarding"
	}
	text := func(path ...string) string { return object.At(path...).Text() }
	switch field {
	case "spec.unschedulable", "spec.hostNetwork":
		return cmp.Or(text(path...), "false")
	case "status.replicas":
		return cmp.Or(text(path...), "0")
	case "status.successful":
		return cmp.Or(text("status", "succeeded"), "0")
	case "source", "reportingComponent":
		return cmp.Or(text(field, "component"), text("reportingComponent"), text("reportingController"))
	}
	return text(path...)
}
