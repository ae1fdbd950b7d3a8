package httpx

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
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
			for writeEvents(w, "event: endpoint\r\ndata: /inbox?s=1\r\n\r\n"); ; writeEvents(w, event(welcome)) {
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
		client.Say(uint64(i+1), line)
	}
	assert.JSONEq(t, welcome, client.Line())
	server := next(t, conns)
	assert.JSONEq(t, ready, server.Line())

	got := map[string]wire.Frame{}
	for range 2 {
		f := server.Next()
		got[f.HTTP.Method] = f
		assert.Equal(t, []string{"2025-11-25", "k"}, []string{f.HTTP.Header.Get("Mcp-Protocol-Version"), f.HTTP.Header.Get("X-Key")})
	}
	changed := request("", "notifications/tools/list_changed", "")
	client.Send(wire.Frame{Kind: wire.End}) // which waits for the answer
	server.Say(got[http.MethodGet].Exchange, changed)
	assert.Equal(t, changed, client.Line())
	server.Say(got[http.MethodPost].Exchange, result("1", "{}"))
	assert.Equal(t, wire.Frame{Data: []byte(result("1", "{}")), Exchange: 3}, client.Await(wire.Data))
	assert.Equal(t, &wire.Exit{}, client.Await(wire.End).Exit)
	assert.Equal(t, http.MethodDelete, server.Await(wire.Head).HTTP.Method)
}

func TestRemoteMirrorsModernHeadersAndCancelsByClosing(t *testing.T) {
	url, conns := listening(t)
	client := dialEnd(t, Remote{URL: url}.Dial)
	client.Say(1, request("1", "tools/list", "{"+modernMeta+"}"))
	server := next(t, conns)
	server.Say(server.Await(wire.Data).Exchange, result("1",
		`{"tools":[{"name":"é","inputSchema":{"type":"object","properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}]}`))
	client.Line()

	client.Say(2, request("2", "tools/call", `{"name":"é","arguments":{"n":42},`+modernMeta+"}"))
	asked := server.Await(wire.Data)
	assert.Equal(t, []string{"=?base64?w6k=?=", "42"}, []string{asked.HTTP.Header.Get("Mcp-Name"), asked.HTTP.Header.Get("Mcp-Param-N")})
	client.Say(0, request("", "notifications/cancelled", `{"requestId":2}`))
	assert.Equal(t, wire.Frame{Kind: wire.Done, Exchange: asked.Exchange}, server.Next())
	assert.Equal(t, wire.Exit{}, client.Close())
}

func TestRemoteSpeaksOldSSEWhenToldOrRefused(t *testing.T) {
	t.Parallel()
	for _, told := range []bool{true, false} {
		client := dialEnd(t, Remote{URL: upstream(t, oldServer()), SSE: told}.Dial)
		client.Say(1, hello)
		assert.JSONEq(t, welcome, client.Line())
		assert.Equal(t, wire.Exit{}, client.Close())
	}
}

func TestRemoteResumesAStreamThatClosedEarly(t *testing.T) {
	t.Parallel()
	client := dialEnd(t, Remote{URL: upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Last-Event-ID") == "e1" {
			writeEvents(w, event(welcome))
		} else {
			writeEvents(w, "id: e1\nretry: 10\ndata:\n\n")
		}
	})}.Dial)
	client.Say(5, hello)
	assert.Equal(t, wire.Frame{Data: []byte(welcome), Exchange: 5}, client.Await(wire.Data))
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
			writeEvents(w, endpointEvent+other+"\n\n")
			<-r.Context().Done()
		case "/mcp":
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
		default:
			reply(w, result("0", wire.Quote(r.Header.Get("X-Key"))))
		}
	})
	dial := func(path string) *mcptest.Peer {
		client := dialEnd(t, Remote{URL: url + path, Header: http.Header{"X-Key": {"k"}}, SSE: path == "/sse"}.Dial)
		client.Say(1, hello)
		return client
	}
	assert.Equal(t, result("0", `"k"`), dial("/mcp").Line())
	for _, path := range []string{"/away", "/sse"} {
		assert.Contains(t, dial(path).Await(wire.End).Exit.Reason, "credentials do not follow")
	}
	assert.Zero(t, leaks.Load())
}

func TestOAuthDemandNamesTheWaysRoundIt(t *testing.T) {
	t.Parallel()
	client := dialEnd(t, Remote{URL: upstream(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="/.well-known/oauth-protected-resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	})}.Dial)
	client.Say(1, hello)
	assert.Regexp(t, "OAuth login.*Authorization header.*fixture", client.Await(wire.End).Exit.Reason)
}

func TestUnreachableServerIsNamedWithoutItsURLsSecrets(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { reply(w, welcome) }))
	remote := Remote{URL: server.URL + "/mcp?key=CANARY"}
	established := dialEnd(t, remote.Dial)
	established.Say(1, hello)
	established.Await(wire.Done)
	server.Close()

	established.Say(2, request("1", "ping", ""))
	assert.NotContains(t, string(established.Await(wire.Stderr).Data), "CANARY")
	assert.Equal(t, http.StatusBadGateway, established.Await(wire.Head).HTTP.Status)

	fresh := dialEnd(t, remote.Dial)
	fresh.Say(1, hello)
	reason := fresh.Await(wire.End).Exit.Reason
	assert.Contains(t, reason, "no answer from "+server.Listener.Addr().String())
	assert.NotContains(t, reason, "CANARY")

	require.Error(t, Remote{URL: "localhost:8080"}.Check())
}
