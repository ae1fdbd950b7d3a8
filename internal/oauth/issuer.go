package oauth

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// chooseIssuer picks among the authorization servers that the server names. A
// client belongs to one, so the server may not send its secret to another: not
// to one on another site, nor to one that has taken the place of the earlier login's.
func (s *Server) chooseIssuer(named []string, earlier login) (string, error) {
	suits, problem := func(string) bool { return true }, ""
	switch given := s.settings.Issuer; {
	case given != "":
		suits, problem = func(issuer string) bool { return sameIssuer(issuer, given) }, fmt.Sprintf("is not the issuer %q", given)
	case earlier.Issuer != "" && earlier.Client.ID == s.settings.ClientID && (s.hasSecret() || earlier.Client.Secret != ""):
		suits, problem = func(issuer string) bool { return sameIssuer(issuer, earlier.Issuer) }, fmt.Sprintf("has taken the place of %q", earlier.Issuer)
	case s.hasSecret():
		suits, problem = s.isOnSite, "is on another site"
	}
	if i := slices.IndexFunc(named, suits); i >= 0 {
		return named[i], nil
	}
	return "", unnamedIssuer(named[0], problem)
}

// checkTokenEndpoint stops an issuer that nobody has named from passing the secret to another site.
func (s *Server) checkTokenEndpoint(a *authority, earlier login) error {
	known := earlier.Client.ID == s.settings.ClientID && earlier.TokenURL == a.TokenEndpoint
	if !s.hasSecret() || s.settings.Issuer != "" || known || s.isOnSite(a.TokenEndpoint) {
		return nil
	}
	return unnamedIssuer(a.Issuer, fmt.Sprintf("takes secrets on another site, at %q", a.TokenEndpoint))
}

func (s *Server) hasSecret() bool { return s.settings.ClientSecret+s.settings.PrivateKey != "" }

// An issuerError says how to name an issuer, so it needs no other remedy.
type issuerError struct{ error }

func unnamedIssuer(issuer, problem string) error {
	line := issuer
	if strings.Trim(issuer, alphanumeric+":/._-") != "" { // the server wrote it, and the user will paste it
		line = strconv.Quote(issuer)
	}
	return issuerError{fmt.Errorf("the authorization server %q %s, so it was sent nothing; "+
		"if your client is registered there, give it to login as --issuer, or put this line under auth: issuer: %s", issuer, problem, line)}
}

func (s *Server) isOnSite(address string) bool {
	u, err := url.Parse(address)
	return err == nil && siteOf(u) == siteOf(s.url)
}

// siteOf returns the name that a host's owner registered, whatever the port.
func siteOf(u *url.URL) string {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if isLoopback(u) || strings.HasSuffix(host, ".localhost") {
		return "localhost"
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}
