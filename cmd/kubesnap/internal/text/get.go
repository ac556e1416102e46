package text

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"kubesnap/analyze/get"
	"kubesnap/analyze/kubectl"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/human"
	"kubesnap/internal/jsonfield"
)

// GetStyle says how to print objects.
type GetStyle struct {
	// Format is table, wide, name, json or yaml.
	Format   string
	NoHeader bool
}

// Get prints objects as kubectl does.
func Get(to io.Writer, r *get.Result, style GetStyle) (err error) {
	out := bufio.NewWriterSize(to, 64<<10) // It remembers the errors of the writes below.
	defer func() { err = errors.Join(err, out.Flush()) }()
	bare := r.Found() == 1 && r.Single // It has no list around it.
	switch style.Format {
	case "json":
		return writeJSON(out, r, bare)
	case "yaml":
		return writeYAML(out, r, bare)
	case "name":
		return writeNames(out, r)
	}
	for i, found := range slices.DeleteFunc(slices.Clone(r.Sections), func(found *get.Section) bool { return len(found.Rows) == 0 }) {
		if i > 0 && !style.NoHeader {
			fmt.Fprintln(out)
		}
		printSection(out, r, found, style)
	}
	return nil
}

func writeNames(out io.Writer, r *get.Result) (err error) {
	for _, found := range r.Sections {
		for _, listing := range found.Listings {
			err = cmp.Or(err, listing.Each(0, func(_ int, o snapshot.Object) (bool, error) {
				_, err := fmt.Fprintln(out, human.Printable(kindPrefix(found)+o.Name))
				return true, err
			}))
		}
	}
	return err
}

func kindPrefix(s *get.Section) string { return strings.ToLower(s.Kind.String()) + "/" }

// printSection goes over the rows twice, first to measure them: a tabwriter would hold a copy of the whole table.
func printSection(out io.Writer, r *get.Result, found *get.Section, style GetStyle) {
	const leastWidth, gap = 6, 3 // kubectl's own measures
	widths := make([]int, len(found.Printer.Titles)+len([]string{"NAMESPACE", "LABELS"}))
	eachLine(r, found, style, func(cells []string) {
		for i, cell := range cells {
			widths[i] = max(widths[i], leastWidth, utf8.RuneCountInString(cell)+gap)
		}
	})
	var line []byte
	eachLine(r, found, style, func(cells []string) {
		line = line[:0]
		for i, cell := range cells[:len(cells)-1] {
			line = append(append(line, cell...), strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))...)
		}
		fmt.Fprintf(out, "%s%s\n", line, cells[len(cells)-1])
	})
}

func eachLine(r *get.Result, found *get.Section, style GetStyle, visit func(cells []string)) {
	withNamespace := len(r.Namespaces) != 1 && slices.ContainsFunc(found.Rows, func(i get.Row) bool { return i.Namespace != "" })
	titles := found.Printer.Titles
	var cells []string
	line := func(namespace string, cell func(int) string, labels string) {
		cells = cells[:0]
		if withNamespace {
			cells = append(cells, namespace)
		}
		for i, title := range titles {
			if style.Format == "wide" || !strings.HasPrefix(title, "+") {
				cells = append(cells, cell(i))
			}
		}
		if r.Options.Labels {
			cells = append(cells, labels)
		}
		for i, cell := range cells {
			cells[i] = human.Printable(cell)
		}
		visit(cells)
	}
	if !style.NoHeader {
		line("NAMESPACE", func(i int) string { return strings.TrimPrefix(titles[i], "+") }, "LABELS")
	}
	prefixed := -1
	if len(r.Sections) > 1 {
		prefixed = found.Printer.NameColumn()
	}
	for _, row := range found.Rows {
		line(row.Namespace, func(i int) string {
			text, isText := row.Cells[i].(string)
			if !isText {
				text = fmt.Sprint(row.Cells[i])
			}
			if i == prefixed {
				return kindPrefix(found) + text
			}
			return text
		}, row.Labels)
	}
}

// objectFormat appends an object to text.
type objectFormat func(text []byte, object jsonfield.Value, first bool) ([]byte, error)

// writeObjects streams the objects in order. Each core has a format of its own.
func writeObjects(out io.Writer, r *get.Result, newFormat func() objectFormat) error {
	before := 0
	for _, found := range r.Sections {
		for _, listing := range found.Listings {
			err := listing.Write(out, func() kubectl.Format {
				format := newFormat()
				return func(text []byte, i int, o snapshot.Object) ([]byte, error) {
					object := jsonfield.Value(kubectl.InVersion(o, o.APIVersion)).Replace(nil, "metadata", "managedFields") // kubectl hides them.
					return format(text, object, before+i == 0)
				}
			})
			if err != nil {
				return err
			}
			before += listing.Len()
		}
	}
	return nil
}

// asKubectl spells JSON as encoding/json does once it has decoded it.
var asKubectl = json.JoinOptions(jsontext.WithIndent("    "), jsontext.ReorderRawObjects(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true),
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// writeJSON and writeYAML spell the list around the items themselves, so that
// only a few items at a time are in memory.
func writeJSON(out io.Writer, r *get.Result, bare bool) error {
	indent, end := "", "\n"
	if !bare {
		fmt.Fprint(out, "{\n    \"apiVersion\": \"v1\",\n    \"items\": [")
		indent = "\n        "
		end = "],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n"
		if r.Found() > 0 {
			end = "\n    " + end
		}
	}
	err := writeObjects(out, r, func() objectFormat {
		return func(text []byte, object jsonfield.Value, first bool) ([]byte, error) {
			if !first {
				text = append(text, ',')
			}
			return jsontext.AppendFormat(append(text, indent...), object, asKubectl, jsontext.WithIndentPrefix(strings.TrimPrefix(indent, "\n")))
		}
	})
	if err == nil {
		fmt.Fprint(out, end)
	}
	return err
}

func writeYAML(out io.Writer, r *get.Result, bare bool) error {
	switch {
	case r.Found() == 0:
		fmt.Fprint(out, "apiVersion: v1\nitems: []\n")
	case !bare:
		fmt.Fprint(out, "apiVersion: v1\nitems:\n")
	}
	err := writeObjects(out, r, func() objectFormat {
		var w yamlWriter
		return func(text []byte, object jsonfield.Value, _ bool) ([]byte, error) {
			w.out = text
			if bare {
				w.node(object, 0)
			} else {
				w.item(object, 0)
			}
			return w.out, w.err
		}
	})
	if err == nil && !bare {
		fmt.Fprint(out, "kind: List\nmetadata:\n  resourceVersion: \"\"\n")
	}
	return err
}
