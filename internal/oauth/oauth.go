// Package oauth logs in to remote servers, keeps the tokens, and puts them on
// requests. The official SDK reads the metadata and registers clients, and
// x/oauth2 speaks to the token endpoint.
package oauth

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Settings are what is given about a server's login. The zero value uses the
// stored login, and registers a client where one is needed.
type Settings struct {
	// ClientID names a registered client, or is the URL of a client's metadata document.
	ClientID, ClientSecret string
	// PrivateKey, in PEM, takes the place of a secret with ClientCredentials.
	PrivateKey string
	// Issuer, if set, is the only authorization server that may be used.
	Issuer      string
	RedirectURI string
	// Scopes, if set, take the place of those that the server asks for.
	Scopes []string
	// ClientCredentials gets a token with no person and no stored login.
	ClientCredentials bool

	// Args name the server to the login command. The default is its --url.
	Args []string
	// Withheld, if set, keeps the stored login from the server, and says how to change that.
	Withheld string
}

// A Server is a remote server that may want a token. It is safe for concurrent use.
type Server struct {
	url      *url.URL
	settings Settings
	base     http.RoundTripper
	// client makes the requests of discovery and to the authorization server.
	client *http.Client
	file   loginFile
	state  *tokenState
}

// requestTimeout bounds each request of the client's.
const requestTimeout = 20 * time.Second

// New returns the server at an http or https URL, all of whose requests base makes.
func New(address string, settings Settings, base http.RoundTripper) (*Server, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the server's URL is malformed") // it may hold a secret
	}
	s := &Server{url: u, settings: settings, base: base, file: fileFor(u), state: stateFor(u, settings)}
	s.client = &http.Client{Transport: encryptedOnly{base, isLoopback(u)}, Timeout: requestTimeout, CheckRedirect: checkRedirect}
	return s, nil
}

// checkRedirect keeps a POST, which holds a secret, at its origin.
func checkRedirect(next *http.Request, via []*http.Request) error {
	const most = 10
	if len(via) >= most || via[0].Method != http.MethodGet && origin(next.URL) != origin(via[0].URL) {
		return fmt.Errorf("the redirect to %s is not followed", origin(next.URL))
	}
	return nil
}

// encryptedOnly refuses plain HTTP, but to this machine on behalf of a server on it.
type encryptedOnly struct {
	base        http.RoundTripper
	localServer bool
}

func (t encryptedOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := checkEncrypted(req.URL, t.localServer); err != nil {
		return nil, err
	}
	return t.base.RoundTrip(req)
}

func checkEncrypted(u *url.URL, allowLoopback bool) error {
	if u.Scheme == "https" || u.Scheme == "http" && allowLoopback && isLoopback(u) {
		return nil
	}
	return fmt.Errorf("a login needs https, which %s is not", origin(u))
}

func isLoopback(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return ip.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}

func origin(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// canonical returns a server's name as a resource, which leaves out the query.
func canonical(u *url.URL) string { return origin(u) + strings.TrimSuffix(u.EscapedPath(), "/") }

// union returns each scope once, in order, but none that the standard's syntax rules out.
func union(lists ...[]string) (scopes []string) {
	illegal := func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }
	seen := map[string]bool{}
	for scope := range strings.FieldsSeq(strings.Join(slices.Concat(lists...), " ")) {
		if !seen[scope] && !strings.ContainsFunc(scope, illegal) {
			seen[scope], scopes = true, append(scopes, scope)
		}
	}
	return scopes
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// withoutURL drops the URL from a request's error.
func withoutURL(err error) error {
	withURL, _ := errors.AsType[*url.Error](err)
	return cmp.Or(withURL, &url.Error{Err: err}).Err
}
