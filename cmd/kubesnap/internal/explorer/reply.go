package explorer

import (
	"net/http"
	"slices"

	"kubesnap/cmd/kubesnap/internal/html"
)

const pageType = "text/html; charset=utf-8"

// reply sends a page. It ignores errors in writing, which only say that the reader has left.
type reply struct {
	w       http.ResponseWriter
	request *request
	// isFetched says that a script asked, to fill in a page that the reader already has.
	isFetched bool
	// page and bar are set once the frame has been sent.
	page *html.PageWriter
	bar  *html.TimeBar
}

func (o *reply) begin(status int) bool {
	if o.page != nil {
		return true
	}
	chrome := o.request.chrome()
	chrome.Bar = o.request.timeBar(chrome.Place)
	page, err := html.NewPageWriter(o.w, chrome)
	if err != nil {
		http.Error(o.w, err.Error(), http.StatusInternalServerError)
		return false
	}
	o.page, o.bar = page, chrome.Bar
	o.w.Header().Set("Content-Type", pageType)
	o.w.WriteHeader(status)
	return page.Begin() == nil
}

// progress sends the frame ahead of the answer, so the status is that of success whatever comes.
func (o *reply) progress(p html.Progress) {
	if o.begin(http.StatusOK) {
		_ = o.page.Progress(p)
		_ = http.NewResponseController(o.w).Flush()
	}
}

func (o *reply) end(view *html.View, status int) {
	if view.Redirect != "" && o.page == nil {
		o.w.Header().Set("Location", view.Redirect)
		o.w.WriteHeader(http.StatusSeeOther)
	} else if o.begin(status) {
		own := *view
		own.Notices = slices.Concat(o.request.notices, view.Notices)
		_ = o.page.End(&own)
	}
}

func (o *reply) close() {
	if o.page != nil {
		o.page.Close()
	}
}
