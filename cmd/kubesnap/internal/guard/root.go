package guard

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strings"
)

// Root is the path under which a browser is given the pages. Browsers send a host's cookies to all its ports, so the cookie
// is only for this path, which another local server cannot guess.
func (b Browser) Root() string { return "/" + b.Token.sign("/")[:16] }

// withoutRoot leaves a path as it is if it has none, as that of a script or of the link.
func (b Browser) withoutRoot(r *http.Request) *http.Request {
	path, hasRoot := strings.CutPrefix(r.URL.Path, b.Root()+"/")
	if hasRoot {
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = "/"+path, ""
	}
	return r
}

// forward leads a browser that has been admitted from an address without the root, or with that of an earlier start, to the same page.
// The pages leave the root in localStorage, which no other port can read.
const forward = `const root = localStorage.getItem("root"), page = location.pathname.replace(/^\/[0-9a-f]{16}(?=\/)/, "");
if (root && root + page !== location.pathname) location.replace(root + page + location.search + location.hash);`

var forwardPolicy = func() string {
	hash := sha256.Sum256([]byte(forward))
	return "default-src 'none'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'; base-uri 'none'; frame-ancestors 'none'"
}()
