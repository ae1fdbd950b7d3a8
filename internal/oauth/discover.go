package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// A challenge is what a response says about the token that it wants.
type challenge struct {
	// other marks a response that names schemes, and not Bearer.
	other       bool
	metadataURL string
	scopes      []string
	lacksScope  bool
}

func challengeOf(resp *http.Response) challenge {
	all, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate")) // discovery works without one
	for _, c := range all {
		if strings.EqualFold(c.Scheme, "bearer") {
			return challenge{
				metadataURL: c.Params["resource_metadata"], scopes: union([]string{c.Params["scope"]}),
				lacksScope: resp.StatusCode == http.StatusForbidden && c.Params["error"] == "insufficient_scope",
			}
		}
	}
	return challenge{other: len(all) > 0}
}

// An authority is the authorization server that issues a server's tokens.
type authority struct {
	*oauthex.AuthServerMeta
	// resource and resourceScopes are what the server calls itself, and offers.
	resource       string
	resourceScopes []string
}

var errNoOAuth = errors.New("the server asks for no login, and publishes no OAuth metadata")

// discover finds the authority. The challenge is nil if the server let us in without a token.
func (s *Server) discover(ctx context.Context, c *challenge, earlier login) (*authority, error) {
	if err := checkEncrypted(s.url, true); err != nil {
		return nil, err
	}
	protected, err := s.resourceMetadata(ctx, c)
	switch {
	case err != nil:
		return nil, err
	case protected == nil && c == nil:
		return nil, errNoOAuth
	}
	// Before 2025-06-18, a server was its own authority.
	a, issuers := &authority{resource: canonical(s.url)}, []string{origin(s.url)}
	if protected != nil {
		a.resource, a.resourceScopes, issuers = protected.Resource, protected.ScopesSupported, protected.AuthorizationServers
	}
	issuer, err := s.chooseIssuer(issuers, earlier)
	if err != nil {
		return nil, err
	}
	a.AuthServerMeta, err = auth.GetAuthServerMetadata(ctx, issuer, s.client)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot use the authorization server %q: %w", issuer, err)
	case a.AuthServerMeta == nil && protected != nil:
		return nil, fmt.Errorf("the authorization server %q publishes no metadata", issuer)
	case a.AuthServerMeta == nil:
		a.AuthServerMeta = &oauthex.AuthServerMeta{
			Issuer: issuer, AuthorizationEndpoint: issuer + "/authorize", TokenEndpoint: issuer + "/token",
			RegistrationEndpoint: issuer + "/register", CodeChallengeMethodsSupported: []string{"S256"},
		}
	}
	return a, s.checkTokenEndpoint(a, earlier)
}

// resourceMetadata returns nil for a server that has none. The SDK's reader
// cannot tell that from a document about another server, which must stop the login.
func (s *Server) resourceMetadata(ctx context.Context, c *challenge) (*oauthex.ProtectedResourceMetadata, error) {
	root := origin(s.url) + "/.well-known/oauth-protected-resource"
	places := []string{root + strings.TrimSuffix(s.url.EscapedPath(), "/"), root}
	if c != nil && c.metadataURL != "" {
		if named, err := s.url.Parse(c.metadataURL); err == nil {
			places = slices.Insert(places, 0, named.String())
		}
	}
	for _, place := range slices.Compact(places) {
		var m oauthex.ProtectedResourceMetadata
		found, err := s.getJSON(ctx, place, &m)
		switch {
		case err != nil:
			return nil, fmt.Errorf("cannot read the server's OAuth metadata: %w", err)
		case !found || m.Resource == "":
		case !within(s.url, m.Resource):
			return nil, fmt.Errorf("the server's OAuth metadata is about another server, %q", m.Resource)
		case len(m.AuthorizationServers) == 0:
			return nil, errors.New("the server's OAuth metadata names no authorization server")
		default:
			return &m, nil
		}
	}
	return nil, nil
}

// within reports whether a URL is the resource, or lies under it.
func within(u *url.URL, resource string) bool {
	parent, err := url.Parse(resource)
	return err == nil && strings.HasPrefix(canonical(u)+"/", canonical(parent)+"/")
}

func (s *Server) getJSON(ctx context.Context, address string, into any) (found bool, err error) {
	const largest = 1 << 20
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return false, withoutURL(err)
	}
	req.Header.Set("Accept", "application/json")
	resp, err := s.client.Do(req)
	if err != nil {
		return false, withoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode > http.StatusNotImplemented || resp.StatusCode == http.StatusTooManyRequests {
		return false, fmt.Errorf("HTTP %d", resp.StatusCode)
	}
	return resp.StatusCode == http.StatusOK && json.NewDecoder(io.LimitReader(resp.Body, largest)).Decode(into) == nil, nil
}

// scopesFor returns the scopes to ask for, with more that are known to be needed.
func (s *Server) scopesFor(a *authority, c *challenge, more []string) []string {
	scopes := s.settings.Scopes
	if len(scopes) == 0 && c != nil {
		scopes = c.scopes
	}
	if len(scopes) == 0 && len(more) == 0 {
		scopes = a.resourceScopes
	}
	return union(scopes, more)
}

// takesBasic reports whether a secret goes in a header, which is the standard's default.
func (a *authority) takesBasic() bool {
	methods := a.TokenEndpointAuthMethodsSupported
	return slices.Contains(methods, "client_secret_basic") || !slices.Contains(methods, "client_secret_post")
}

func (a *authority) givenClient(id, secret string) client {
	return client{ID: id, Secret: secret, Basic: secret != "" && a.takesBasic(), Given: true}
}
