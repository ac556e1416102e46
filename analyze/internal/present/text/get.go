package text

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/valyala/fastjson"

	"kubesnap/analyze/internal/answer/get"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/human"
)

// Get prints objects as kubectl does.
func Get(out io.Writer, r *get.Report) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	return errors.Join(printObjects(buffered, r), buffered.Flush())
}

// printObjects expects a buffer that remembers its errors.
func printObjects(out io.Writer, r *get.Report) error {
	each := func(visit func(*get.Section, snapshot.Object) error) (err error) {
		for _, found := range r.Sections {
			if err == nil {
				err = found.Each(func(o snapshot.Object) error { return visit(found, o) })
			}
		}
		return err
	}
	var parser fastjson.Parser
	objects := objectList{r.Found(), r.Found() == 1 && r.Single, func(visit func(*fastjson.Value) error) error {
		return each(func(_ *get.Section, o snapshot.Object) error {
			object, err := parser.ParseBytes(o.JSON)
			if err != nil {
				return err
			}
			object.Get("metadata").Del("managedFields") // kubectl hides them.
			return visit(object)
		})
	}}
	switch r.Options.Format {
	case "json":
		return writeJSON(out, objects)
	case "yaml":
		return writeYAML(out, objects)
	case "name":
		return each(func(found *get.Section, o snapshot.Object) error {
			_, err := fmt.Fprintln(out, human.Printable(kindPrefix(found)+o.Name))
			return err
		})
	}
	for i, found := range slices.DeleteFunc(slices.Clone(r.Sections), func(found *get.Section) bool { return len(found.Rows) == 0 }) {
		if i > 0 && !r.Options.NoHeader {
			fmt.Fprintln(out)
		}
		if err := printSection(out, r, found); err != nil {
			return err
		}
	}
	return nil
}

// objectList is streamed. A bare object has no list around it.
type objectList struct {
	count int
	bare  bool
	each  func(visit func(*fastjson.Value) error) error
}

func kindPrefix(s *get.Section) string { return strings.ToLower(s.Kind.String()) + "/" }

func printSection(out io.Writer, r *get.Report, found *get.Section) error {
	table := tabwriter.NewWriter(out, 6, 4, 3, ' ', 0) // kubectl's own measures
	withNamespace := len(r.Namespaces) != 1 && slices.ContainsFunc(found.Rows, func(i get.Row) bool { return i.Namespace != "" })
	titles := found.Printer.Titles
	line := func(namespace string, cell func(int) string, labels string) {
		var cells []string
		if withNamespace {
			cells = append(cells, namespace)
		}
		for i, title := range titles {
			if r.Options.Format == "wide" || !strings.HasPrefix(title, "+") {
				cells = append(cells, cell(i))
			}
		}
		if r.Options.ShowLabels {
			cells = append(cells, labels)
		}
		for i := range cells {
			cells[i] = human.Printable(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if !r.Options.NoHeader {
		line("NAMESPACE", func(i int) string { return strings.TrimPrefix(titles[i], "+") }, "LABELS")
	}
	prefixed := -1
	if len(r.Sections) > 1 {
		prefixed = found.Printer.NameColumn()
	}
	for _, row := range found.Rows {
		line(row.Namespace, func(i int) string {
			if i == prefixed {
				return kindPrefix(found) + fmt.Sprint(row.Cells[i])
			}
			return fmt.Sprint(row.Cells[i])
		}, row.Labels)
	}
	return table.Flush()
}

// writeJSON and writeYAML spell the list around the items themselves, so that
// only one item at a time is decoded.
func writeJSON(out io.Writer, objects objectList) error {
	depth, separator, end := 0, "", "\n"
	if !objects.bare {
		fmt.Fprint(out, "{\n    \"apiVersion\": \"v1\",\n    \"items\": [")
		depth, separator = 2, "\n        "
		end = "],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n"
		if objects.count > 0 {
			end = "\n    " + end
		}
	}
	var text []byte
	err := objects.each(func(object *fastjson.Value) error {
		text, separator = appendIndented(append(text[:0], separator...), object, depth), ",\n        "
		_, err := out.Write(text)
		return err
	})
	if err == nil {
		fmt.Fprint(out, end)
	}
	return err
}

func writeYAML(out io.Writer, objects objectList) error {
	switch {
	case objects.count == 0:
		fmt.Fprint(out, "apiVersion: v1\nitems: []\n")
	case !objects.bare:
		fmt.Fprint(out, "apiVersion: v1\nitems:\n")
	}
	var w yamlWriter
	err := objects.each(func(object *fastjson.Value) error {
		if w.out = w.out[:0]; objects.bare {
			w.node(object, 0)
		} else {
			w.item(object, 0)
		}
		if w.err != nil {
			return w.err
		}
		_, err := out.Write(w.out)
		return err
	})
	if err == nil && !objects.bare {
		fmt.Fprint(out, "kind: List\nmetadata:\n  resourceVersion: \"\"\n")
	}
	return err
}
