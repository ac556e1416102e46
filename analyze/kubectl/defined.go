package kubectl

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/jsonpath"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// definition is the part of a CustomResourceDefinition that lays out its table.
type definition struct {
	Spec struct {
		Group    string
		Names    struct{ Kind string }
		Versions []struct {
			Name                     string
			AdditionalPrinterColumns []definedColumn
		}
	}
}

type definedColumn struct {
	Name, Type, JSONPath string
	Priority             int
}

// definedPrinter has the columns of the kind's definition, if the snapshot holds one that has any.
func definedPrinter(ctx context.Context, a *archive.Archive, m *archive.Manifest, kind schema.Kind) (Printer, error) {
	byVersion := map[string][]definedColumn{}
	definitions := snapshot.Search{Kinds: []schema.Kind{{Group: "apiextensions.k8s.io", Name: "CustomResourceDefinition"}}}
	err := snapshot.Objects(ctx, a, m, definitions, func(o snapshot.Object) error {
		var d definition
		if strings.HasSuffix(o.Name, "."+kind.Group) && json.Unmarshal(o.JSON, &d) == nil && d.Spec.Group == kind.Group && d.Spec.Names.Kind == kind.Name {
			for _, version := range d.Spec.Versions {
				byVersion[kind.Group+"/"+version.Name] = version.AdditionalPrinterColumns
			}
		}
		return nil
	})
	if err != nil {
		return agePrinter, err
	}
	var stored string
	err = snapshot.Objects(ctx, a, m, snapshot.Search{Kinds: []schema.Kind{kind}, Keep: func(o snapshot.Object) bool {
		stored = o.APIVersion
		return false
	}}, nil)
	columns := byVersion[stored]
	if err != nil || len(columns) == 0 {
		return agePrinter, err
	}
	titles := []string{"NAME"}
	for _, column := range columns {
		titles = append(titles, strings.Repeat("+", min(max(column.Priority, 0), 1))+strings.ToUpper(column.Name))
	}
	return Printer{titles, func(o snapshot.Object, at clock) ([]any, error) {
		object, err := decodeAs[map[string]any](o.JSON)
		cells := []any{o.Name}
		for _, column := range columns {
			cells = append(cells, column.cell(*object, at))
		}
		return cells, err
	}}, nil
}

// cell is empty for a value that is missing or of another type, as the API server leaves it.
func (c definedColumn) cell(object map[string]any, at clock) any {
	path := jsonpath.New(c.Name).AllowMissingKeys(true)
	if path.Parse("{"+c.JSONPath+"}") != nil {
		return ""
	}
	results, err := path.FindResults(object)
	if err != nil || len(results) == 0 || len(results[0]) == 0 || results[0][0].Interface() == nil {
		return ""
	}
	var text strings.Builder
	if c.Type == "string" && path.PrintResults(&text, results[0][:1]) == nil {
		return text.String()
	}
	switch value := results[0][0].Interface().(type) {
	case string:
		var when metav1.Time
		if c.Type == "date" && when.UnmarshalQueryParameter(value) == nil {
			return at.age(when)
		}
	case bool:
		if c.Type == "boolean" {
			return value
		}
	case int64, float64:
		if slices.Contains([]string{"integer", "number"}, c.Type) {
			return value
		}
	}
	return ""
}
