package html

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"html/template"
	"io"
	"io/fs"
	"path"
	"slices"
	"sync"

	"kubesnap/analyze/snapshot"
	"kubesnap/cmd/kubesnap/internal/words"
)

// View is what one page of the explorer says, without the frame around it. Readers share it, so nothing changes it once it is made.
type View struct {
	// Eyebrow says what kind of thing the Title names, and Facts are short phrases under it.
	Eyebrow, Title string
	Facts          []string
	// Trail leads down to the page, and Sections are the parts of it that its heading links to.
	Trail, Sections []Link
	// Caveats and Notices stand above the answer.
	Caveats []string
	Notices snapshot.Notices
	// Problem is why there is no answer. A form may still be shown.
	Problem error
	// Template names the file in explorer, without .html, that lays out Data. A script of the same name runs after it.
	Template string
	Data     any
	// Commands give the same answer in a terminal.
	Commands []string
	// Redirect is the address of a page to go to instead.
	Redirect string

	// links makes links of the names in its sentences.
	links *links
}

// Link is a text that leads somewhere.
type Link struct {
	Text, Address string
	// Current marks the link to the page that the reader is on.
	Current bool
}

// Chrome is the frame around a page. It is known before the answer is.
type Chrome struct {
	Place
	Version string
	// Clusters is empty unless the archive has several, and Bar is nil unless it has snapshots.
	Pages, Clusters []Link
	Bar             *TimeBar
}

// PageWriter sends one page of the explorer: Begin, Progress for as long as the answer takes, and End.
type PageWriter struct {
	out       io.Writer
	chrome    Chrome
	templates *template.Template
}

// placeFunctions lets templates make addresses, as Place's methods do.
func placeFunctions(p Place) template.FuncMap {
	return template.FuncMap{"link": p.Link, "here": p.With, "place": func() Place { return p }, "paged": pager{p, map[string]int{}}.page, "asset": p.assetAddress}
}

var explorerTemplates = sync.OnceValues(func() (*template.Template, error) {
	templates, err := components()
	if err != nil {
		return nil, err
	}
	return templates.Funcs(placeFunctions(Place{})).ParseFS(files, "explorer/*.html")
})

// idleTemplates are copies that no page is using. A new copy works out the escaping of each template again, which takes longer than most pages do.
var idleTemplates = make(chan *template.Template, 4)

// NewPageWriter writes nothing yet. The caller closes it.
func NewPageWriter(out io.Writer, chrome Chrome) (*PageWriter, error) {
	templates, err := explorerTemplates()
	if err != nil {
		return nil, err
	}
	select {
	case templates = <-idleTemplates:
	default:
		if templates, err = templates.Clone(); err != nil {
			return nil, err
		}
	}
	return &PageWriter{out, chrome, templates.Funcs(placeFunctions(chrome.Place))}, nil
}

// Close leaves the templates to the next page, without what this one has shown.
func (w *PageWriter) Close() {
	select {
	case idleTemplates <- w.templates.Funcs((*links)(nil).functions()):
	default:
	}
}

// Begin writes the navigation.
func (w *PageWriter) Begin() error { return w.templates.ExecuteTemplate(w.out, "begin", w.chrome) }

// Marks writes only those of a time bar.
func (w *PageWriter) Marks(bar *TimeBar) error {
	return w.templates.ExecuteTemplate(w.out, "time marks", bar)
}

// Progress is how far a slow answer has come. Total is 0 if that is unknown.
type Progress struct {
	Task                 string
	Done, Total, Seconds int
}

// Progress writes a line that hides the one before it, and that the answer hides.
func (w *PageWriter) Progress(p Progress) error {
	return w.templates.ExecuteTemplate(w.out, "progress", p)
}

// shownView is what the template "end" sees.
type shownView struct {
	View
	Chrome          Chrome
	Body            template.HTML
	Script          string
	Cause           string
	Advice, Remarks []string
}

// End writes the answer.
func (w *PageWriter) End(v *View) error {
	shown := shownView{View: *v, Chrome: w.chrome}
	if v.Template != "" {
		var body bytes.Buffer
		if err := w.templates.Funcs(v.links.functions()).ExecuteTemplate(&body, v.Template+".html", v.Data); err != nil {
			return w.End(&View{Title: v.Title, Problem: err})
		}
		shown.Body = template.HTML(body.String()) //nolint:gosec // A template has escaped it.
		if _, exists := assets()[v.Template+".js"]; exists {
			shown.Script = v.Template + ".js"
		}
	}
	warnings, remarks := words.NoticesOnPage(v.Notices)
	shown.Caveats, shown.Remarks = slices.Concat(v.Caveats, warnings), remarks
	if bar := w.chrome.Bar; bar != nil && bar.Caveat != "" && !slices.ContainsFunc(v.Notices, func(n snapshot.Notice) bool { return n.Code == snapshot.InGap }) {
		shown.Caveats = slices.Insert(shown.Caveats, 0, bar.Caveat)
	}
	if v.Problem != nil {
		lines := words.ExplainOnPage(v.Problem)
		shown.Cause, shown.Advice = lines[0], lines[1:]
	}
	return w.templates.ExecuteTemplate(w.out, "end", shown)
}

// assets has the explorer's scripts by name, and one style sheet made of the report's and every page's.
var assets = sync.OnceValue(func() map[string]string {
	all := map[string]string{"hover.js": asset("hover.js"), "style.css": asset("page.css", "charts.css", "print.css")}
	names, _ := fs.Glob(files, "explorer/*")
	// The frame's rules come first, so that a page's can override them.
	names = slices.Insert(slices.DeleteFunc(names, func(name string) bool { return name == "explorer/chrome.css" }), 0, "explorer/chrome.css")
	for _, name := range names {
		content, _ := files.ReadFile(name) // It is built in.
		switch path.Ext(name) {
		case ".css":
			all["style.css"] += string(content)
		case ".js", ".svg":
			all[path.Base(name)] = string(content)
		}
	}
	return all
})

// Asset returns a script, an image or the style sheet. None holds anything of an archive.
func Asset(name string) (content string, exists bool) {
	content, exists = assets()[name]
	return content, exists
}

// assetAddress changes with the content, so that a browser may keep it.
func (p Place) assetAddress(name string) string {
	return fmt.Sprintf("%s/static/%s?v=%x", p.Root, name, crc32.ChecksumIEEE([]byte(assets()[name])))
}
