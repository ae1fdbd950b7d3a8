package transport

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/wire"
)

// oldServer speaks HTTP+SSE alone, and welcomes whatever is posted.
func oldServer() http.HandlerFunc {
	posted := make(chan bool, 10)
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.RequestURI() == "/inbox?s=1":
			w.WriteHeader(http.StatusAccepted)
			posted <- true
		case r.Method != http.MethodGet:
			w.WriteHeader(http.StatusMethodNotAllowed)
		default:
			for stream(w, "event: endpoint\r\ndata: /inbox?s=1\r\n\r\n"); ; stream(w, event(welcome)) {
				select {
				case <-posted:
				case <-r.Context().Done():
					return
				}
			}
		}
	}
}

func TestRemoteSuppliesTheLegacySession(t *testing.T) {
	url, conns := listening(t)
	client := dialEnd(t, Remote{URL: url, Header: http.Header{"x-key": {"k"}}}.Dial)
	for i, line := range []string{hello, ready, request("1", "ping", "")} { // pipelined, as from a file
		client.say(uint64(i+1), line)
	}
	assert.JSONEq(t, welcome, client.line())
	server := next(t, conns)
	assert.JSONEq(t, ready, server.line())

	got := map[string]wire.Frame{}
	for range 2 {
		f := next(t, server.got)
		got[f.HTTP.Method] = f
		assert.Equal(t, []string{"2025-11-25", "k"}, []string{f.HTTP.Header.Get("Mcp-Protocol-Version"), f.HTTP.Header.Get("X-Key")})
	}
	changed := request("", "notifications/tools/list_changed", "")
	client.send(wire.Frame{Kind: wire.End}) // which waits for the answer
	server.say(got[http.MethodGet].Exchange, changed)
	assert.Equal(t, changed, client.line())
	server.say(got[http.MethodPost].Exchange, result("1", "{}"))
	assert.Equal(t, wire.Frame{Data: []byte(result("1", "{}")), Exchange: 3}, client.await(wire.Data))
	assert.Equal(t, &wire.Exit{}, client.await(wire.End).Exit)
	assert.Equal(t, http.MethodDelete, server.await(wire.Head).HTTP.Method)
}

func TestRemoteMirrorsModernHeadersAndCancelsByClosing(t *testing.T) {
	url, conns := listening(t)
	client := dialEnd(t, Remote{URL: url}.Dial)
	client.say(1, request("1", "tools/list", "{"+modernMeta+"}"))
	server := next(t, conns)
	server.say(server.await(wire.Data).Exchange, result("1",
		`{"tools":[{"name":"é","inputSchema":{"type":"object","properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}]}`))
	client.line()

	client.say(2, request("2", "tools/call", `{"name":"é","arguments":{"n":42},`+modernMeta+"}"))
	asked := server.await(wire.Data)
	assert.Equal(t, []string{"=?base64?w6k=?=", "42"}, []string{asked.HTTP.Header.Get("Mcp-Name"), asked.HTTP.Header.Get("Mcp-Param-N")})
	client.say(0, request("", "notifications/cancelled", `{"requestId":2}`))
	assert.Equal(t, wire.Frame{Kind: wire.Done, Exchange: asked.Exchange}, next(t, server.got))
	assert.Equal(t, wire.Exit{}, client.close())
}

func TestRemoteSpeaksOldSSEWhenToldOrRefused(t *testing.T) {
	t.Parallel()
	for _, told := range []bool{true, false} {
		client := dialEnd(t, Remote{URL: upstream(t, oldServer()), SSE: told}.Dial)
		client.say(1, hello)
		assert.JSONEq(t, welcome, client.line())
		assert.Equal(t, wire.Exit{}, client.close())
	}
}

func TestRemoteResumesAStreamThatClosedEarly(t *testing.T) {
	t.Parallel()
	client := dialEnd(t, Remote{URL: upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Last-Event-ID") == "e1" {
			stream(w, event(welcome))
		} else {
			stream(w, "id: e1\nretry: 10\ndata:\n\n")
		}
	})}.Dial)
	client.say(5, hello)
	assert.Equal(t, wire.Frame{Data: []byte(welcome), Exchange: 5}, client.await(wire.Data))
}

func TestCredentialsNeverFollowToAnotherOrigin(t *testing.T) {
	t.Parallel()
	var leaks atomic.Int64
	other := upstream(t, func(http.ResponseWriter, *http.Request) { leaks.Add(1) })
	url := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case "/sse":
			stream(w, endpointEvent+other+"\n\n")
			<-r.Context().Done()
		case "/mcp":
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
		default:
			reply(w, result("0", wire.Quote(r.Header.Get("X-Key"))))
		}
	})
	dial := func(path string) *end {
		client := dialEnd(t, Remote{URL: url + path, Header: http.Header{"X-Key": {"k"}}, SSE: path == "/sse"}.Dial)
		client.say(1, hello)
		return client
	}
	assert.Equal(t, result("0", `"k"`), dial("/mcp").line())
	for _, path := range []string{"/away", "/sse"} {
		assert.Contains(t, dial(path).await(wire.End).Exit.Reason, "credentials do not follow")
	}
	assert.Zero(t, leaks.Load())
}

func TestOAuthDemandNamesTheWaysRoundIt(t *testing.T) {
	t.Parallel()
	client := dialEnd(t, Remote{URL: upstream(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="/.well-known/oauth-protected-resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	})}.Dial)
	client.say(1, hello)
	assert.Regexp(t, "OAuth login.*Authorization header.*fixture", client.await(wire.End).Exit.Reason)
}

func TestUnreachableServerIsNamedWithoutItsURLsSecrets(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { reply(w, welcome) }))
	remote := Remote{URL: server.URL + "/mcp?key=CANARY"}
	established := dialEnd(t, remote.Dial)
	established.say(1, hello)
	established.await(wire.Done)
	server.Close()

	established.say(2, request("1", "ping", ""))
	assert.NotContains(t, string(established.await(wire.Stderr).Data), "CANARY")
	assert.Equal(t, http.StatusBadGateway, established.await(wire.Head).HTTP.Status)

	fresh := dialEnd(t, remote.Dial)
	fresh.say(1, hello)
	reason := fresh.await(wire.End).Exit.Reason
	assert.Contains(t, reason, "no answer from "+server.Listener.Addr().String())
	assert.NotContains(t, reason, "CANARY")

	require.Error(t, Remote{URL: "localhost:8080"}.Check())
}
