// Package explorer serves an archive to a browser. A file for each page turns
// the URL into a question, and hands the answer to a presenter in package html.
package explorer

import (
	"context"
	"net/http"
	"strings"
	"time"

	"kubesnap/analyze"
	"kubesnap/analyze/landmark"
	"kubesnap/cmd/kubesnap/internal/confined"
	"kubesnap/cmd/kubesnap/internal/html"
	"kubesnap/internal/human"
)

// policy lets a page load nothing but our own files. Charts are placed with style attributes, which can load nothing else either.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// MostPosted is the size of the largest form.
const MostPosted = 4 << 20

// progressEvery is also how long the browser keeps the page before, so that a quick step in time does not flicker.
const progressEvery = 700 * time.Millisecond

// Options says what to serve.
type Options struct {
	// Session gives the archive, the options of every session, and the cluster to show when the URL names none.
	Session *analyze.Session
	// SQL runs what readers write, which no session of this process may.
	SQL *confined.Runner
	// Root is the path that the guard takes off each address, and that each link must have.
	Root string
	// Flags are those that the commands on the pages need, and Version is that of kubesnap.
	Flags   html.Flags
	Version string
}

// Server answers whoever reaches it, so it belongs behind a guard.
type Server struct {
	Options
	ctx      context.Context
	stop     context.CancelFunc
	sessions *sessions
	views    answers[*html.View]
	extents  answers[*landmark.Extent]
	marks    answers[*landmark.Result]
	ahead    lookahead
	pasted   pasteboard
}

// A page weighs as much as its cluster has pods. So 40 pages of a small cluster are kept, 8 of 15,000 pods, and 3 of the largest.
const (
	keptWeight  = 120_000
	leastWeight = keptWeight / 40
	mostWeight  = keptWeight / 3
	keptBars    = 16
)

// New returns a server, which the caller closes.
func New(ctx context.Context, options Options) (*Server, error) {
	if err := options.Session.CheckPrices(); err != nil {
		return nil, err
	}
	s := &Server{Options: options}
	s.ctx, s.stop = context.WithCancel(ctx)
	s.sessions = newSessions(s.ctx, options.Session)
	s.views.budget, s.extents.budget, s.marks.budget = keptWeight, keptBars, keptBars
	return s, nil
}

// Close waits for the questions that are being answered.
func (s *Server) Close() {
	s.stop()
	s.sessions.close()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	if name, isAsset := strings.CutPrefix(in.URL.Path, "/static/"); isAsset {
		serveAsset(w, in, name)
		return
	}
	formErr := in.ParseForm()
	r := s.newRequest(in.Context(), in.URL.Path, in.Form)
	p, exists := pages[r.Path]
	err := r.locate(p.ofFleet || !exists)
	switch {
	case !exists:
		err = errNoPage
	case formErr != nil:
		err = human.Usagef("the address or the form cannot be read: %w", formErr)
	case err == nil && p.download != nil:
		if err = p.download(w, r); err == nil {
			return
		}
	}
	out := &reply{w: w, request: r, isFetched: p.isPart || in.Header.Get("Sec-Fetch-Dest") == "empty"}
	defer out.close()
	if err != nil {
		r.Query = in.URL.Query() // What was posted may be secret, so it stays out of the page's links.
		out.end(r.explain(err))
		return
	}
	if cacheControl := in.Header.Get("Cache-Control"); in.Method == http.MethodGet && (cacheControl == "max-age=0" || cacheControl == "no-cache") {
		s.views.forget(r.key()) // The reader has pressed Reload.
	}
	isVisit := in.Method == http.MethodGet && !out.isFetched // Nobody steps on from what a script fetches.
	if view := s.answer(out, p); view != nil && view.Problem == nil && out.bar != nil && isVisit {
		s.lookAhead(p, r.Time, out.bar.Earlier, out.bar.Later)
	}
}

// answer sends the page, with progress if it is slow. It returns nil unless the reader got an answer.
func (s *Server) answer(out *reply, p page) *html.View {
	r := out.request
	a, leave := s.views.join(r.key(), r.weight, r.compute(p))
	defer leave()
	if !a.isDone() && !out.isFetched {
		defer s.ahead.giveWay(s.ctx)()
	}
	began, tick := time.Now(), time.NewTicker(progressEvery)
	defer tick.Stop()
	for {
		select {
		case <-r.Done():
			return nil
		case <-tick.C:
			told := *a.progress.Load()
			told.Seconds = int(time.Since(began).Seconds())
			out.progress(told)
		case <-a.done:
			if a.err != nil {
				out.end(r.explain(a.err))
				return nil
			}
			if a.value.Problem != nil { // It may pass, as a time limit does on a busy machine.
				s.views.forget(r.key())
			}
			out.end(a.value, http.StatusOK)
			return a.value
		}
	}
}

func serveAsset(w http.ResponseWriter, in *http.Request, name string) {
	content, exists := html.Asset(name)
	if !exists {
		http.NotFound(w, in)
		return
	}
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	http.ServeContent(w, in, name, time.Time{}, strings.NewReader(content))
}
