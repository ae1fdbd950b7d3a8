package oauth

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func TestALoginServesUntilLogoutAndStepsUpWithTheUnion(t *testing.T) {
	s := newSite(t)
	server := s.open("/mcp", Settings{})
	assert.Regexp(t, "; run: mcpbench login --url "+s.url+"/mcp$", s.post(server, "a"))
	_, err := s.login(Settings{ClientID: "mine"})
	require.NoError(t, err)
	assert.Equal(t, "ok", s.post(server, "a"), "a running process sees the login")
	assert.Contains(t, s.post(server, "write"), "/mcp --scope write --scope '$(odd)'")

	grant, err := s.login(Settings{}, "write")
	require.NoError(t, err)
	assert.Equal(t, Grant{Issuer: s.url, Scopes: []string{"read", "write"}, Renews: true, Stored: true}, grant)
	assert.Equal(t, []string{"mine", "read write"}, []string{s.authorized.Get("client_id"), s.authorized.Get("scope")})

	had, err := server.Logout(t.Context())
	require.NoError(t, err)
	assert.True(t, had)
	assert.Contains(t, s.post(server, "a"), "wants an OAuth login")
}

func TestAnUnsafeLoginStopsAndStoresNothing(t *testing.T) {
	for want, spoil := range map[string]func(*site){
		"about another server":     func(s *site) { s.resource["resource"] = s.url + "/mc" },
		"does not match issuer":    func(s *site) { s.metadata["issuer"] = s.url + "/other" },
		"PKCE":                     func(s *site) { s.metadata["code_challenge_methods_supported"] = []string{"plain"} },
		"needs https":              func(s *site) { s.metadata["authorization_endpoint"] = "file://localhost/page" },
		"does not name its issuer": func(s *site) { s.metadata["authorization_response_iss_parameter_supported"] = true },
		"came from the issuer":     func(s *site) { s.answer = url.Values{"error": {"access_denied"}, "iss": {s.url + "/"}} },
		"state of another login":   func(s *site) { s.answer.Set("state", "other") },
		"access_denied":            func(s *site) { s.answer = url.Values{"error": {"access_denied"}} },
		"--client-id":              func(s *site) { delete(s.metadata, "registration_endpoint") },
	} {
		s := newSite(t)
		spoil(s)
		_, err := s.login(Settings{})
		require.ErrorContains(t, err, want)
		assert.Empty(t, s.grants, want)
		assert.False(t, s.open("/mcp", Settings{}).file.exists(), want)
	}
}

func TestManyProcessesRefreshOnceAndEachRequestRunsOnce(t *testing.T) {
	s := loggedIn(t)
	s.expire()
	var requests sync.WaitGroup
	for range 4 {
		server := s.open("/mcp", Settings{})
		for range 4 {
			requests.Go(func() { assert.Equal(t, "ok", s.post(server, "a")) })
		}
	}
	requests.Wait()
	assert.Len(t, s.grants, 2)
	assert.Equal(t, strings.Repeat("a", 16), strings.Join(s.served, ""))
}

func TestATokenThatIsDueIsRefreshedBeforeItIsRefused(t *testing.T) {
	s := newSite(t)
	s.lifetime = -1
	_, err := s.login(Settings{})
	require.NoError(t, err)
	assert.Equal(t, "ok", s.post(s.open("/mcp", Settings{}), "a"))
	assert.Len(t, s.grants, 2)
}

func TestAnOutageKeepsTheLoginAndARefusalEndsIt(t *testing.T) {
	s := loggedIn(t)
	server := s.open("/mcp", Settings{})
	s.change(func() { s.access, s.tokenStatus = "none", http.StatusServiceUnavailable })
	assert.Contains(t, s.post(server, "a"), "HTTP 503")
	s.change(func() { s.tokenStatus = 0 })
	assert.Equal(t, "ok", s.post(server, "a"))

	s.change(func() { s.access, s.refresh = "none", "revoked" })
	assert.Regexp(t, `invalid_grant: not \[REDACTED\].*run: mcpbench login`, s.post(server, "a"))
	asked := len(s.grants)
	assert.Contains(t, s.post(server, "a"), "run: mcpbench login")
	assert.Len(t, s.grants, asked)

	require.NoError(t, os.WriteFile(string(server.file), []byte("{"), 0o600))
	assert.Regexp(t, "is damaged.*run: mcpbench login", s.post(server, "a"))
}

func TestATokenGoesOnlyToItsOwnURL(t *testing.T) {
	s := loggedIn(t)
	for _, path := range []string{"/mcp2", "/mcp/below", "/MCP", "/mcp/../other", "/", "/mcp?account=other"} {
		assert.Contains(t, s.post(s.open(path, Settings{}), "a"), "wants an OAuth login", path)
	}
	assert.Contains(t, s.post(s.open("/mcp", Settings{}), "redirect"), "does not follow its redirect")
	assert.Contains(t, s.post(s.open("/mcp", Settings{Withheld: "pin it", Args: []string{"a"}}), "a"), "pin it")
	assert.Empty(t, s.served)
	assert.Equal(t, "ok", s.post(s.open("/mcp/", Settings{}), "a"))

	file := func(address string) loginFile {
		u, _ := url.Parse(address)
		return fileFor(u)
	}
	assert.Equal(t, file("https://a.example/mcp"), file("HTTPS://A.example:443/mcp"))
	for _, other := range []string{"http://a.example/mcp", "https://a.example:4443/mcp", "https://a.example.b/mcp", "https://a.example@b.example/mcp"} {
		assert.NotEqual(t, file("https://a.example/mcp"), file(other))
	}
}

func TestClientCredentialsNeedNoLoginAndStoreNothing(t *testing.T) {
	s := newSite(t)
	settings := Settings{ClientCredentials: true, ClientID: "ci", ClientSecret: "the-secret"}
	server := s.open("/mcp", settings)
	assert.Equal(t, "ok", s.post(server, "a"))
	s.expire()
	assert.Equal(t, "ok", s.post(server, "b"))
	assert.Equal(t, "ok", s.post(server, "write"))
	assert.Equal(t, []string{"a", "b", "write"}, s.served)
	assert.False(t, server.file.exists())

	settings.Scopes = []string{"read"}
	assert.Regexp(t, "needs the scope write.*under auth", s.post(s.open("/mcp", settings), "write"))
	settings.ClientSecret = "wrong-secret"
	assert.Contains(t, s.post(s.open("/mcp", settings), "a"), "not [REDACTED]")
	settings.Issuer, s.grants = "https://elsewhere.example", nil
	assert.Contains(t, s.post(s.open("/mcp", settings), "a"), "not the issuer")
	assert.Empty(t, s.grants)
}

func TestAServerCannotRepeatATokenInAnyForm(t *testing.T) {
	s := loggedIn(t)
	server, old := s.open("/mcp", Settings{}), s.access
	s.expire()
	require.Equal(t, "ok", s.post(server, "a"))
	echo := old + " " + strings.ReplaceAll(s.access, "/", `\/`) + " " + url.QueryEscape(s.access) + " " + base64.StdEncoding.EncodeToString([]byte(old))
	const want = `[REDACTED] [REDACTED]+\/[REDACTED] [REDACTED]%2B%2F[REDACTED] [REDACTED]`
	frame := func(text string) wire.Frame {
		return wire.Frame{Data: []byte(text), Exit: &wire.Exit{Reason: text}, HTTP: &wire.HTTP{Status: 200, Header: http.Header{"Echo": {text}}}}
	}
	var got wire.Frame
	_, err := server.Mask(func(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
		toClient(frame(echo))
		return nil, nil
	})(t.Context(), func(f wire.Frame) { got = f })
	require.NoError(t, err)
	assert.Equal(t, frame(want), got)
}
