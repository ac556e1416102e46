package get

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"kubesnap/internal/human"
)

// write expects a buffer that remembers its errors.
func (s *search) write(out io.Writer) error {
	var objects [][]byte
	tables := 0
	for _, found := range s.sections {
		if s.tabular() && len(found.items) > 0 {
			if tables++; tables > 1 && !s.options.NoHeader {
				fmt.Fprintln(out)
			}
			if err := s.writeTable(out, found); err != nil {
				return err
			}
		}
		for _, i := range found.items {
			if objects = append(objects, i.json); s.options.Format == "name" {
				fmt.Fprintln(out, human.Printable(found.prefix()+i.name))
			}
		}
	}
	bare := len(objects) == 1 && len(s.targets) == 1 && len(s.targets[0].names) == 1
	switch s.options.Format {
	case "json":
		return writeJSON(out, objects, bare)
	case "yaml":
		return writeYAML(out, objects, bare)
	}
	return nil
}

func (s *section) prefix() string { return strings.ToLower(s.kind.String()) + "/" }

func isNameTitle(title string) bool { return title == "NAME" || title == "+NAME" }

func (s *search) writeTable(out io.Writer, found *section) error {
	table := tabwriter.NewWriter(out, 6, 4, 3, ' ', 0) // kubectl's own measures
	withNamespace := len(s.namespaces) != 1 && slices.ContainsFunc(found.items, func(i item) bool { return i.namespace != "" })
	titles := found.printer.titles
	line := func(namespace string, cell func(int) string, labels string) {
		var cells []string
		if withNamespace {
			cells = append(cells, namespace)
		}
		for i, title := range titles {
			if s.options.Format == "wide" || !strings.HasPrefix(title, "+") {
				cells = append(cells, cell(i))
			}
		}
		if s.options.ShowLabels {
			cells = append(cells, labels)
		}
		for i := range cells {
			cells[i] = human.Printable(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if !s.options.NoHeader {
		line("NAMESPACE", func(i int) string { return strings.TrimPrefix(titles[i], "+") }, "LABELS")
	}
	prefixed := -1
	if len(s.sections) > 1 {
		prefixed = slices.IndexFunc(titles, isNameTitle)
	}
	for _, row := range found.items {
		line(row.namespace, func(i int) string {
			if i == prefixed {
				return found.prefix() + fmt.Sprint(row.cells[i])
			}
			return fmt.Sprint(row.cells[i])
		}, labels.FormatLabels(row.labels))
	}
	return table.Flush()
}

// asShown decodes an object with exact numbers, and without the managedFields that kubectl hides.
func asShown(stored []byte) (map[string]any, error) {
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.UseNumber()
	var object map[string]any
	err := decoder.Decode(&object)
	if metadata, ok := object["metadata"].(map[string]any); ok {
		delete(metadata, "managedFields")
	}
	return object, err
}

// writeJSON and writeYAML spell the list around the items themselves, so that
// only one item at a time is decoded.
func writeJSON(out io.Writer, objects [][]byte, bare bool) error {
	margin, separator, end := "", "", "\n"
	if !bare {
		fmt.Fprint(out, "{\n    \"apiVersion\": \"v1\",\n    \"items\": [")
		margin, separator = "        ", "\n"
		end = "],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n"
		if len(objects) > 0 {
			end = "\n    " + end
		}
	}
	for _, stored := range objects {
		object, err := asShown(stored)
		if err != nil {
			return err
		}
		text, err := json.MarshalIndent(object, margin, "    ")
		if err != nil {
			return err
		}
		if _, err := fmt.Fprint(out, separator, margin, string(text)); err != nil {
			return err
		}
		separator = ",\n"
	}
	fmt.Fprint(out, end)
	return nil
}

func writeYAML(out io.Writer, objects [][]byte, bare bool) error {
	switch {
	case len(objects) == 0:
		fmt.Fprint(out, "apiVersion: v1\nitems: []\n")
	case !bare:
		fmt.Fprint(out, "apiVersion: v1\nitems:\n")
	}
	for _, stored := range objects {
		object, err := asShown(stored)
		if err != nil {
			return err
		}
		var document any = []any{object}
		if bare {
			document = object
		}
		text, err := yaml.Marshal(document)
		if err != nil {
			return err
		}
		if _, err := out.Write(text); err != nil {
			return err
		}
	}
	if !bare {
		fmt.Fprint(out, "kind: List\nmetadata:\n  resourceVersion: \"\"\n")
	}
	return nil
}
