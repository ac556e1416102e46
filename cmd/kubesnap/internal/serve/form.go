package serve

import (
	"encoding/json"
	"mime"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"kubesnap/internal/jsonfield"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubesnap/analyze/kubectl"
	"kubesnap/analyze/snapshot"
)

const (
	metaVersion  = "meta.k8s.io/v1"
	metadataKind = "PartialObjectMetadata"
)

// form writes objects as a client has asked for them: whole, as their metadata, or as the rows of a Table.
type form struct {
	resource
	// printer is set for a Table, whose rows hold what include says of their objects.
	printer *kubectl.Printer
	include metav1.IncludeObjectPolicy
	// now is the time of the capture.
	now int64
}

func (c *call) formFor(r resource) (*form, error) {
	f := &form{resource: r, include: metav1.IncludeObject, now: c.manifest.Time}
	for accepted := range strings.SplitSeq(c.r.Header.Get("Accept"), ",") {
		mediaType, parameters, _ := mime.ParseMediaType(accepted)
		switch as := parameters["as"]; {
		case mediaType != "application/json" || as != "" && parameters["v"] != "v1":
		case as == "Table":
			printer, err := kubectl.PrinterFor(c.r.Context(), c.archive, c.manifest, r.Kind)
			f.printer, f.include = &printer, metav1.IncludeObjectPolicy(c.r.URL.Query().Get("includeObject"))
			if !slices.Contains([]metav1.IncludeObjectPolicy{"", metav1.IncludeNone, metav1.IncludeMetadata, metav1.IncludeObject}, f.include) {
				return nil, failure(http.StatusBadRequest, "includeObject must be None, Metadata or Object")
			}
			return f, err
		case strings.HasPrefix(as, metadataKind):
			f.include = metav1.IncludeMetadata
			return f, nil
		default:
			return f, nil
		}
	}
	return f, nil
}

// encode takes only what always encodes.
func encode(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}

func (f *form) itemType() metav1.TypeMeta {
	switch {
	case f.printer != nil:
		return typeOf(metaVersion, "Table")
	case f.include == metav1.IncludeMetadata:
		return typeOf(metaVersion, metadataKind)
	}
	return typeOf(f.APIVersion(), f.Kind.Name)
}

// listStart is all of a list before its first item.
func (f *form) listStart(meta metav1.ListMeta) []byte {
	head, items := struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta                `json:"metadata"`
		Columns  []metav1.TableColumnDefinition `json:"columnDefinitions,omitempty"`
	}{TypeMeta: f.itemType(), Metadata: meta}, "rows"
	if f.printer == nil {
		head.Kind, items = head.Kind+"List", "items"
	} else {
		for _, title := range f.printer.Titles {
			name, isWide := strings.CutPrefix(title, "+")
			head.Columns = append(head.Columns, metav1.TableColumnDefinition{Name: cases.Title(language.Und).String(name), Type: "string"})
			if isWide {
				head.Columns[len(head.Columns)-1].Priority = 1
			}
		}
		head.Columns[f.printer.NameColumn()].Format = "name"
	}
	text := encode(head)
	return append(text[:len(text)-1], `,"`+items+`":[`...)
}

// item is one of a list.
func (f *form) item(o snapshot.Object) []byte {
	if f.printer == nil {
		return f.object(o)
	}
	cells, _ := f.printer.Cells(o, f.now) // What cannot be read shows as <unknown>.
	return slices.Concat([]byte(`{"cells":`), encode(cells), []byte(`,"object":`), f.object(o), []byte("}"))
}

// single is an object on its own, which for a Table is one of one row.
func (f *form) single(o snapshot.Object) []byte {
	if f.printer == nil {
		return f.object(o)
	}
	return slices.Concat(f.listStart(metav1.ListMeta{ResourceVersion: jsonfield.Value(o.JSON).At("metadata", "resourceVersion").Text()}), f.item(o), []byte("]}"))
}

func (f *form) bookmark(meta metav1.ObjectMeta) []byte {
	return encode(metav1.PartialObjectMetadata{TypeMeta: f.itemType(), ObjectMeta: meta})
}

func (f *form) object(o snapshot.Object) []byte {
	switch f.include {
	case metav1.IncludeNone:
		return []byte("null")
	case metav1.IncludeObject:
		return kubectl.InVersion(o, f.APIVersion())
	}
	text := []byte(`{"kind":"` + metadataKind + `","apiVersion":"` + metaVersion + `","metadata":`)
	metadata := jsonfield.Value(o.JSON).At("metadata")
	if f.printer != nil || metadata == nil { // They are most of a row, and no table shows them.
		metadata = metadata.Replace(nil, "managedFields")
	}
	return append(append(text, metadata...), '}')
}
