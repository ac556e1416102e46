package guard

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestBrowsersAreAdmittedOnlyByTheLink(t *testing.T) {
	browser := Browser{Token: NewToken(), Public: &url.URL{Scheme: "https", Host: "kubesnap.example.com"}}
	ask := func(b Browser, address string, headers ...string) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequest(http.MethodGet, address, nil), httptest.NewRecorder()
		for i := 0; i < len(headers); i += 2 {
			request.Header.Add(headers[i], headers[i+1])
		}
		b.Protect(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the data") })).ServeHTTP(reply, request)
		return reply
	}
	const local, public = "http://127.0.0.1:8001", "https://kubesnap.example.com"
	token := string(browser.Token)
	cookieFor := func(b Browser, origin string) *http.Cookie {
		cookie, err := http.ParseSetCookie(ask(b, origin+"/?token="+string(b.Token)).Header().Get("Set-Cookie"))
		if err != nil {
			t.Fatal(err)
		}
		return cookie
	}
	sent := func(cookie *http.Cookie) string { return cookie.Name + "=" + cookie.Value }
	own, proxied, others := cookieFor(browser, local), cookieFor(browser, public), cookieFor(Browser{Token: NewToken()}, "http://127.0.0.1:8002")
	if !own.HttpOnly || own.SameSite != http.SameSiteStrictMode || own.Secure || !proxied.Secure || strings.Contains(own.Value, token) || own.Name == others.Name {
		t.Errorf("the cookies are %v, %v and %v", own, proxied, others)
	}
	for path, want := range map[string]string{"/sql?q=1&": "/sql?q=1", browser.Root() + "/sql?": "/sql", "//example.com/?": "//example.com/", `/\example.com?`: "/%5Cexample.com"} {
		if reply := ask(browser, local+path+"token="+token); reply.Code != http.StatusSeeOther || reply.Header().Get("Location") != browser.Root()+want {
			t.Errorf("%s gave %d %v", path, reply.Code, reply.Header())
		}
	}
	for _, c := range []struct {
		want    int
		address string
		headers []string
	}{
		{200, local, []string{"Cookie", sent(own), "Origin", local, "Sec-Fetch-Site", "same-origin"}},
		{200, local, []string{"Cookie", sent(others) + "; " + own.Name + "=planted; " + sent(own)}},
		{200, "http://localhost:9000", []string{"Authorization", "Bearer " + token}},
		{200, public, []string{"Cookie", sent(proxied), "Origin", public}},
		{401, local, nil},
		{401, public, nil},
		{401, local + "/?token=guess", nil},
		{401, local, []string{"Cookie", own.Name + "=" + others.Value}},
		{401, local, []string{"Authorization", "Bearer " + own.Value}},
		{403, "http://rebound.example.com:8001/?token=" + token, nil},
		{403, "http://localhost.example.com:8001", []string{"Authorization", "Bearer " + token}},
		{403, local, []string{"Cookie", sent(own), "Origin", "http://127.0.0.1:8002"}},
		{403, local, []string{"Cookie", sent(own), "Origin", "null"}},
		{403, local, []string{"Cookie", sent(own), "Sec-Fetch-Site", "same-site"}},
		{403, public, []string{"Cookie", sent(proxied), "Origin", "http://kubesnap.example.com"}},
	} {
		reply := ask(browser, c.address, c.headers...)
		if reply.Code != c.want || strings.Contains(reply.Body.String(), "the data") != (c.want == 200) || reply.Header().Get("Referrer-Policy") != "same-origin" {
			t.Errorf("%s with %q gave %d: %s", c.address, c.headers, reply.Code, reply.Body)
		}
	}
	if reply := ask(Browser{Token: browser.Token}, public+"/?token="+token); reply.Code != http.StatusForbidden {
		t.Errorf("without a public URL, its host gave %d", reply.Code)
	}
}

func start(t *testing.T, patience time.Duration, handler http.HandlerFunc) *Server {
	server, err := Start(t.Context(), handler, Options{MostBodyBytes: 10, Patience: patience})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// dial sends some text, and reads nothing.
func dial(t *testing.T, server *Server, text string) {
	conn, err := net.Dial("tcp", server.Address())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_, _ = io.WriteString(conn, text)
}

func get(t *testing.T, server *Server, path string) (int, string) {
	reply, err := (&http.Client{Timeout: 20 * time.Second}).Get("http://" + server.Address() + path)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(body)
}

func TestAStalledReaderIsDroppedAndAQuietReplyIsNot(t *testing.T) {
	const patience = 600 * time.Millisecond
	dropped := make(chan struct{})
	server := start(t, patience, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/quiet" {
			_ = http.NewResponseController(w).Flush()
			select {
			case <-time.After(2 * patience):
				_, _ = io.WriteString(w, "at last")
			case <-r.Context().Done():
			}
			return
		}
		defer close(dropped)
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	})
	dial(t, server, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
	if _, body := get(t, server, "/quiet"); body != "at last" {
		t.Errorf("the quiet reply was %q", body)
	}
	select {
	case <-dropped:
	case <-time.After(20 * time.Second):
		t.Error("the stalled reader is still being served")
	}
}

func TestNoCrowdMakesAClientWait(t *testing.T) {
	began := make(chan struct{})
	server := start(t, time.Hour, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/endless" {
			began <- struct{}{}
			<-r.Context().Done()
		}
	})
	for range mostConnections + 10 {
		dial(t, server, "")
	}
	if code, _ := get(t, server, "/"); code != http.StatusOK {
		t.Errorf("beside silent connections, a request gave %d", code)
	}
	if code, _ := get(t, server, "/?"+strings.Repeat("a", 2*mostHeaderBytes)); code != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("a long address gave %d", code)
	}
	for range MostRequests {
		dial(t, server, "GET /endless HTTP/1.1\r\nHost: localhost\r\n\r\n")
		<-began
	}
	if code, _ := get(t, server, "/"); code != http.StatusTooManyRequests {
		t.Errorf("a request too many gave %d", code)
	}
}
