package httpx

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// RequireToken returns a socket on which a Listener or a Proxy serves only
// requests that bear the token. The server behind never sees it.
func RequireToken(socket net.Listener, token string) net.Listener { return tokenSocket{socket, token} }

type tokenSocket struct {
	net.Listener
	token string
}

// admit reports whether a request may go on to the server, and otherwise answers it.
//
// A web page can reach a local port by its address, which shows in Origin, or by
// pointing a domain of its own there, which shows in Host. It has no token, so a
// listener that wants one may go by any name.
func admit(w http.ResponseWriter, r *http.Request, token string) bool {
	origin := r.Header.Get("Origin")
	switch {
	case token == "" && !namesThisMachine(r):
		refuse(w, http.StatusForbidden, "the Host header does not name this machine; use its address")
		return false
	case origin != "" && !isLocalOrigin(origin, r.Host):
		refuse(w, http.StatusForbidden, "requests from this Origin are not allowed")
		return false
	}
	h := w.Header()
	if origin != "" {
		h.Set("Access-Control-Allow-Origin", origin)
		h.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, Mcp-Protocol-Version, WWW-Authenticate, Retry-After")
		h.Set("Vary", "Origin")
	}
	switch {
	case origin != "" && r.Method == http.MethodOptions: // a browser's preflight bears no token
		h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
		h["Access-Control-Allow-Headers"] = r.Header.Values("Access-Control-Request-Headers")
		w.WriteHeader(http.StatusNoContent)
		return false
	case token == "":
	case !bears(r, token):
		h.Set("WWW-Authenticate", `Bearer realm="mcpbench"`)
		refuse(w, http.StatusUnauthorized, "send this listener's token in an Authorization header")
		return false
	default:
		r.Header.Del("Authorization")
	}
	return true
}

func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(token)) == 1
}

func namesThisMachine(r *http.Request) bool {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return isLoopback(host) || isUnspecified(host) || local != nil && !local.IP.IsLoopback() && !isPublicName(host)
}

func isLocalOrigin(origin, host string) bool {
	u, err := url.Parse(origin)
	return err == nil && (isLoopback(strings.ToLower(u.Hostname())) || strings.EqualFold(u.Host, host))
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

func isUnspecified(host string) bool { return host == "0.0.0.0" || host == "::" }

// isPublicName reports whether anyone could register a host name, as against
// an address or the name of a container or a machine on the local network.
func isPublicName(host string) bool {
	_, err := netip.ParseAddr(host)
	dot := strings.LastIndexByte(host, '.')
	return err != nil && dot >= 0 && !slices.Contains([]string{".internal", ".local", ".svc"}, host[dot:])
}
