package oauth

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASecretGoesUnaskedOnlyToTheServersOwnSite(t *testing.T) {
	for pair, same := range map[string]bool{
		"https://mcp.example.com https://login.example.com:8443/realm": true,
		"https://mcp.example.co.uk https://EXAMPLE.co.uk.":             true,
		"http://127.0.0.1:1 http://localhost:2":                        true,
		"http://[::1]:1 https://auth.localhost":                        true,
		"https://tracker https://tracker:9":                            true,
		"https://mcp.example.com https://example.com.other.net":        false,
		"https://mcp.example.com https://example.com@other.net":        false,
		"https://a.co.uk https://b.co.uk":                              false,
		"https://a.vercel.app https://b.vercel.app":                    false,
		"https://192.0.2.1 https://198.51.2.1":                         false,
		"https://mcp.example.com http://localhost":                     false,
	} {
		address, issuer, _ := strings.Cut(pair, " ")
		u, _ := url.Parse(address)
		server := &Server{url: u, settings: Settings{ClientID: "ci", ClientSecret: "the-secret"}}
		_, err := server.chooseIssuer([]string{issuer}, login{})
		assert.Equal(t, same, err == nil, pair)

		server.settings.Issuer = issuer
		_, err = server.chooseIssuer([]string{issuer}, login{})
		assert.NoError(t, err, pair)
	}
}

// elsewhere is never dialled: the rig's transport refuses all but loopback.
const elsewhere = "https://login.elsewhere.example"

var asClient = Settings{ClientCredentials: true, ClientID: "ci", ClientSecret: "the-secret"}

func TestAnIssuerOnAnotherSiteIsSentNothing(t *testing.T) {
	s := newSite(t)
	s.resource["authorization_servers"] = []string{elsewhere}
	assert.Regexp(t, "on another site.*issuer: "+elsewhere+"$", s.post(s.open("/mcp", asClient), "a"))
	_, err := s.login(Settings{ClientID: "mine", ClientSecret: "the-secret"})
	require.ErrorContains(t, err, "issuer: "+elsewhere)

	s.change(func() { s.resource["authorization_servers"] = []string{elsewhere, s.url} })
	assert.Equal(t, "ok", s.post(s.open("/mcp", asClient), "a"))
	s.change(func() { s.metadata["token_endpoint"] = elsewhere + "/token" })
	assert.Regexp(t, "takes secrets on another site.*issuer: "+s.url+"$", s.post(s.open("/mcp", asClient), "a"))
}

func TestAnIssuerThatTakesThePlaceOfAnotherGetsNoSecretAndNoRefreshToken(t *testing.T) {
	for _, settings := range []Settings{asClient, {ClientID: "mine", ClientSecret: "the-secret"}} {
		other, s := newSite(t), newSite(t)
		_, err := s.login(settings)
		require.NoError(t, err)
		running := s.open("/mcp", settings)
		require.Equal(t, "ok", s.post(running, "a"))

		s.change(func() { s.access, s.resource["authorization_servers"] = "none", []string{other.url} })
		s.post(running, "a")
		s.post(s.open("/mcp", settings), "a")
		_, err = s.login(settings)
		require.ErrorContains(t, err, "has taken the place of")
		assert.Empty(t, other.grants)

		asked := len(s.grants)
		s.expire()
		settings.Issuer = other.url
		assert.NotEqual(t, "ok", s.post(s.open("/mcp", settings), "a"))
		assert.Len(t, s.grants, asked, "the login is from an issuer that may not be used")
		for _, grant := range other.grants {
			assert.False(t, grant.Has("refresh_token"))
		}
	}
}

func TestClientCredentialsKeepToTheirFirstIssuerForAWholeCommand(t *testing.T) {
	other, s := newSite(t), newSite(t)
	server := s.open("/mcp", asClient)
	require.Equal(t, "ok", s.post(server, "a"))
	s.change(func() { s.access, s.resource["authorization_servers"] = "none", []string{other.url} })
	assert.Contains(t, s.post(server, "a"), "has taken the place of")
	assert.Empty(t, other.grants)
}

// The sample is a login as version 1 writes it, and never changes.
func TestALoginOfVersion1StillReads(t *testing.T) {
	l, err := loginFile("testdata/login1.json").load()
	require.NoError(t, err)
	assert.Equal(t, client{ID: "mine", Secret: "sample-secret", Basic: true, Given: true, RedirectURI: "http://127.0.0.1:8765/callback"}, l.Client)
	assert.Equal(t, []string{"https://tracker.example/mcp", "https://login.tracker.example", "https://login.tracker.example/token", "sample-access", "sample-refresh"},
		[]string{l.Resource, l.Issuer, l.TokenURL, l.AccessToken, l.RefreshToken})
	assert.Equal(t, []string{"issues:read"}, l.Scopes)
	assert.True(t, l.due())

	large := filepath.Join(t.TempDir(), "login.json")
	require.NoError(t, os.WriteFile(large, []byte(`{"version":1}`+strings.Repeat(" ", largestLogin)), 0o600))
	_, err = loginFile(large).load()
	require.ErrorContains(t, err, "limit of 8 MiB")
}
