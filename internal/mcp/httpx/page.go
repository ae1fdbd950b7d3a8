package httpx

import (
	"fmt"
	"net"
	"net/http"
	"strings"
)

// ListenLoopback is Listen for what no other machine may reach.
func ListenLoopback(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil || host == "" || net.ParseIP(host).IsLoopback():
		return Listen(address)
	case strings.EqualFold(host, "localhost"): // whatever a resolver says of it
		return Listen(":" + port)
	}
	return nil, fmt.Errorf("cannot listen at %s, which is not a loopback address\n  hint: give only a port; from another machine, forward it with ssh -L", address)
}

// GuardPage passes on only the requests of a web page that is served on loopback,
// and that has the token. Unlike a listener's clients, no other local page is let in.
// The page itself, at /, takes the token from its URL.
func GuardPage(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		if r.URL.Path == "/" {
			r.Header.Set("Authorization", "Bearer "+r.URL.Query().Get("token"))
		}
		switch origin := r.Header.Get("Origin"); {
		case !namesThisMachine(r):
			http.Error(w, "The Host header does not name this machine.", http.StatusForbidden)
		case origin != "" && !strings.EqualFold(origin, "http://"+r.Host):
			http.Error(w, "Requests from this Origin are not allowed.", http.StatusForbidden)
		case !bears(r, token):
			http.Error(w, "Open the whole address that the command printed, with its token.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
