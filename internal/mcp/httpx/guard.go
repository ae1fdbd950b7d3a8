package httpx

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// crossSiteProblem says why a request may be the work of a web page, or returns "".
// A page can reach a local port by its address, which shows in Origin, or by
// pointing a domain of its own there, which shows in Host.
func crossSiteProblem(r *http.Request) string {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !isLoopback(host) && !isUnspecified(host) && (local == nil || local.IP.IsLoopback() || isPublicName(host)) {
		return "the Host header does not name this machine; use its address"
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		u, err := url.Parse(origin)
		if err != nil || !isLoopback(strings.ToLower(u.Hostname())) && !strings.EqualFold(u.Host, r.Host) {
			return "requests from this Origin are not allowed"
		}
	}
	return ""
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
