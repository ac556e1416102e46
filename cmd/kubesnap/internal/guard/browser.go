package guard

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const tokenParameter = "token"

// browserHeaders are on every reply, refusals included. A page may replace the policy and the cache header with its own.
var browserHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	// Under no-referrer, browsers would not name the origin of our own forms.
	"Referrer-Policy":        "same-origin",
	"X-Content-Type-Options": "nosniff",
	"X-Frame-Options":        "DENY",
}

// Browser admits web browsers, which other sites can steer and which cannot keep a token in a header.
type Browser struct {
	Token Token
	// Public is where the user's own proxy offers the pages. It may be nil.
	Public *url.URL
}

// Link is what the user opens to be admitted.
func (b Browser) Link(s *Server) string {
	link := url.URL{Scheme: "http", Host: s.Address(), Path: "/", RawQuery: url.Values{tokenParameter: {string(b.Token)}}.Encode()}
	if b.Public != nil {
		link.Scheme, link.Host = b.Public.Scheme, b.Public.Host
	}
	return link.String()
}

// Protect passes on only the requests that are admitted.
func (b Browser) Protect(pages http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range browserHeaders {
			w.Header().Set(name, value)
		}
		r = b.withoutRoot(r)
		switch {
		case !b.knowsHost(r):
			refuse(w, http.StatusForbidden, "kubesnap does not answer under this host name. To reach it through a proxy, give the proxy's address with <code>--public-url</code>.")
		case !b.knowsOrigin(r):
			refuse(w, http.StatusForbidden, "kubesnap does not answer requests from other sites.")
		case r.Method == http.MethodGet && sameSecret(r.URL.Query().Get(tokenParameter), string(b.Token)):
			b.exchange(w, r)
		// Another port of this machine counts as "same-site", and the browser sends the cookie along.
		case !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site")):
			refuse(w, http.StatusForbidden, `Another site sent you here. <a href="">Open this page in kubesnap</a> if that is what you want.`)
		case !b.Token.Admits(r) && !b.hasCookie(r):
			w.Header().Set("Content-Security-Policy", forwardPolicy)
			refuse(w, http.StatusUnauthorized, "This archive is private. Open the link that <code>kubesnap ui</code> printed, and then come back to this page."+
				"<script>"+forward+"</script>")
		default:
			pages.ServeHTTP(w, r)
		}
	})
}

// knowsHost stops a site that has pointed its own name at 127.0.0.1. Any port will do, since a tunnel may change it.
func (b Browser) knowsHost(r *http.Request) bool {
	name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	return name == "127.0.0.1" || name == "::1" || name == "localhost" || strings.HasSuffix(name, ".localhost") || b.isPublic(r)
}

func (b Browser) isPublic(r *http.Request) bool {
	return b.Public != nil && strings.EqualFold(r.Host, b.Public.Host)
}

func (b Browser) knowsOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if b.Public != nil && strings.EqualFold(origin, b.Public.Scheme+"://"+b.Public.Host) {
		return true
	}
	return origin == "" || origin == "http://"+r.Host && !b.isPublic(r)
}

// cookie is named after the port, because browsers keep one set of cookies for all the ports of a host.
// Its value is good for one host and port.
func (b Browser) cookie(r *http.Request) *http.Cookie {
	return &http.Cookie{
		Name: "kubesnap" + (&url.URL{Host: r.Host}).Port(), Value: b.Token.sign(r.Host),
		Path: b.Root() + "/", HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: b.isPublic(r) && b.Public.Scheme == "https",
	}
}

// hasCookie tries each of that name, since a program on another port can add one.
func (b Browser) hasCookie(r *http.Request) bool {
	wanted := b.cookie(r)
	return slices.ContainsFunc(r.CookiesNamed(wanted.Name), func(given *http.Cookie) bool { return sameSecret(given.Value, wanted.Value) })
}

// exchange redirects, so that no page ever has the token in its address.
func (b Browser) exchange(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	query.Del(tokenParameter)
	target := url.URL{Path: b.Root() + r.URL.Path, RawQuery: query.Encode()}
	http.SetCookie(w, b.cookie(r))
	w.Header().Set("Location", target.String())
	w.WriteHeader(http.StatusSeeOther)
}

// refuse takes markup, which must hold nothing from the request.
func refuse(w http.ResponseWriter, code int, markup string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Connection", "close")
	w.WriteHeader(code)
	fmt.Fprintf(w, `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">`+
		"<title>kubesnap</title><p>%s</p></html>\n", markup)
}
