package oauth

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/testhome"
)

func TestMain(m *testing.M) { testhome.Wrap(m).Run() }

// A site is a server at /mcp and its authorization server. A refresh token is good for one use.
type site struct {
	*testing.T
	url string
	// These are set before the first request.
	metadata, resource map[string]any
	answer             url.Values
	lifetime           int

	mu              sync.Mutex
	access, refresh string
	tokenStatus     int
	authorized      url.Values
	grants          []url.Values
	// served holds the body of each request that the server acted on.
	served []string
}

func newSite(t *testing.T) *site {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv(machine.TestRoot, t.TempDir())
	s := &site{T: t, answer: url.Values{"code": {"the-code"}}, lifetime: 3600}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	s.resource = map[string]any{"resource": s.url + "/mcp", "authorization_servers": []string{s.url}, "scopes_supported": []string{"read"}}
	s.metadata = map[string]any{
		"issuer": s.url, "authorization_endpoint": s.url + "/authorize", "token_endpoint": s.url + "/token",
		"registration_endpoint": s.url + "/register", "code_challenge_methods_supported": []string{"S256"},
	}
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch send := json.NewEncoder(w).Encode; r.URL.Path {
	case "/.well-known/oauth-protected-resource/mcp":
		_ = send(s.resource)
	case "/.well-known/oauth-authorization-server":
		_ = send(s.metadata)
	case "/register":
		_ = send(map[string]string{"client_id": "registered"})
	case "/authorize":
		s.authorized = r.URL.Query()
		http.Redirect(w, r, s.authorized.Get("redirect_uri")+"?"+s.answer.Encode()+"&state="+s.authorized.Get("state"), http.StatusFound)
	case "/token":
		_ = send(s.grant(w, r))
	default:
		s.serve(w, r)
	}
}

func (s *site) grant(w http.ResponseWriter, r *http.Request) map[string]any {
	_ = r.ParseForm()
	s.grants = append(s.grants, r.PostForm)
	_, secret, _ := r.BasicAuth()
	good := map[string]bool{
		"authorization_code": oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == s.authorized.Get("code_challenge"),
		"refresh_token":      r.FormValue("refresh_token") == s.refresh,
		"client_credentials": secret == "the-secret",
	}[r.FormValue("grant_type")]
	switch {
	case s.tokenStatus != 0:
		w.WriteHeader(s.tokenStatus)
		return nil
	case !good || r.FormValue("resource") != s.url+"/mcp":
		w.WriteHeader(http.StatusBadRequest)
		return map[string]any{"error": "invalid_grant", "error_description": "not " + r.FormValue("refresh_token") + secret}
	}
	s.access, s.refresh = rand.Text()+"+/"+rand.Text(), rand.Text()
	return map[string]any{"access_token": s.access, "refresh_token": s.refresh, "expires_in": s.lifetime}
}

func (s *site) serve(w http.ResponseWriter, r *http.Request) {
	switch body, _ := io.ReadAll(r.Body); {
	case r.Header.Get("Authorization") != "Bearer "+s.access:
		w.WriteHeader(http.StatusUnauthorized)
	case string(body) == "redirect" && r.URL.Path == "/mcp":
		http.Redirect(w, r, "/neighbour", http.StatusTemporaryRedirect)
	case string(body) == "write" && !strings.Contains(s.grants[len(s.grants)-1].Get("scope"), "write"):
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="write $(odd)"`)
		w.WriteHeader(http.StatusForbidden)
	default:
		s.served = append(s.served, string(body))
	}
}

func (s *site) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *site) expire() { s.change(func() { s.access = "none" }) }

type loopbackOnly struct{}

func (loopbackOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	if !isLoopback(req.URL) {
		return nil, fmt.Errorf("a request was made to %s", req.URL)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// open returns the server as a new process would see it.
func (s *site) open(path string, settings Settings) *Server {
	states.Clear()
	server, err := New(s.url+path, settings, loopbackOnly{})
	require.NoError(s, err)
	return server
}

func (s *site) login(settings Settings, scopes ...string) (Grant, error) {
	return s.open("/mcp", settings).Login(s.Context(), nil, scopes, func(page string) {
		resp, err := http.Get(page)
		require.NoError(s, err)
		require.NoError(s, resp.Body.Close())
	})
}

func loggedIn(t *testing.T) *site {
	s := newSite(t)
	_, err := s.login(Settings{})
	require.NoError(t, err)
	return s
}

// post returns "ok", or what to do about the response.
func (s *site) post(server *Server, body string) string {
	resp, err := (&http.Client{Transport: server}).Post(server.url.String(), "text/plain", strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return "ok"
	}
	return fmt.Sprint(server.Explain(resp))
}
