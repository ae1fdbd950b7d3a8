package httpx

import (
	"errors"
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
			for writeEvents(w, "event: endpoint\r\ndata: /inbox?s=1\r\n\r\n"); ; writeEvents(w, event(mcptest.InitializeResult)) {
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
	client := mcptest.DialReal(t, Remote{URL: url, Header: http.Header{"x-key": {"k"}}}.Dial)
	for i, line := range []string{mcptest.Initialize, mcptest.Initialized, mcptest.Request("1", "ping", "")} { // pipelined, as from a file
		client.Say(uint64(i+1), line)
	}
	assert.JSONEq(t, mcptest.InitializeResult, client.Line())
	server := mcptest.Take(t, conns)
	assert.JSONEq(t, mcptest.Initialized, server.Line())

	got := map[string]wire.Frame{}
	for range 2 {
		f := server.Next()
		got[f.HTTP.Method] = f
		assert.Equal(t, []string{"2025-11-25", "k"}, []string{f.HTTP.Header.Get("Mcp-Protocol-Version"), f.HTTP.Header.Get("X-Key")})
	}
	changed := mcptest.Request("", "notifications/tools/list_changed", "")
	client.Send(wire.Frame{Kind: wire.End}) // which waits for the answer
	server.Say(got[http.MethodGet].Exchange, changed)
	assert.Equal(t, changed, client.Line())
	server.Say(got[http.MethodPost].Exchange, mcptest.Result("1", "{}"))
	assert.Equal(t, wire.Frame{Data: []byte(mcptest.Result("1", "{}")), Exchange: 3}, client.Await(wire.Data))
	assert.Equal(t, &wire.Exit{}, client.Await(wire.End).Exit)
	assert.Equal(t, http.MethodDelete, server.Await(wire.Head).HTTP.Method)
}

func TestRemoteMirrorsModernHeadersAndCancelsByClosing(t *testing.T) {
	url, conns := listening(t)
	client := mcptest.DialReal(t, Remote{URL: url}.Dial)
	client.Say(1, mcptest.Request("1", "tools/list", "{"+mcptest.ModernMeta+"}"))
	server := mcptest.Take(t, conns)
	server.Say(server.Await(wire.Data).Exchange, mcptest.Result("1",
		`{"tools":[{"name":"é","inputSchema":{"type":"object","properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}]}`))
	client.Line()

	client.Say(2, mcptest.Request("2", "tools/call", `{"name":"é","arguments":{"n":42},`+mcptest.ModernMeta+"}"))
	asked := server.Await(wire.Data)
	assert.Equal(t, []string{"=?base64?w6k=?=", "42"}, []string{asked.HTTP.Header.Get("Mcp-Name"), asked.HTTP.Header.Get("Mcp-Param-N")})
	client.Say(0, mcptest.Request("", "notifications/cancelled", `{"requestId":2}`))
	assert.Equal(t, wire.Frame{Kind: wire.Done, Exchange: asked.Exchange}, server.Next())
	assert.Equal(t, wire.Exit{}, client.Close())
}

func TestRemoteSpeaksOldSSEWhenToldOrRefused(t *testing.T) {
	t.Parallel()
	for _, told := range []bool{true, false} {
		client := mcptest.DialReal(t, Remote{URL: upstream(t, oldServer()), SSE: told}.Dial)
		client.Say(1, mcptest.Initialize)
		assert.JSONEq(t, mcptest.InitializeResult, client.Line())
		assert.Equal(t, wire.Exit{}, client.Close())
	}
}

func TestRemoteResumesAStreamThatClosedEarly(t *testing.T) {
	t.Parallel()
	client := mcptest.DialReal(t, Remote{URL: upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Last-Event-ID") == "e1" {
			writeEvents(w, event(mcptest.InitializeResult))
		} else {
			writeEvents(w, "id: e1\nretry: 10\ndata:\n\n")
		}
	})}.Dial)
	client.Say(5, mcptest.Initialize)
	assert.Equal(t, wire.Frame{Data: []byte(mcptest.InitializeResult), Exchange: 5}, client.Await(wire.Data))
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
			reply(w, mcptest.Result("0", wire.Quote(r.Header.Get("X-Key"))))
		}
	})
	dial := func(path string) *mcptest.Peer {
		client := mcptest.DialReal(t, Remote{URL: url + path, Header: http.Header{"X-Key": {"k"}}, SSE: path == "/sse"}.Dial)
		client.Say(1, mcptest.Initialize)
		return client
	}
	assert.Equal(t, mcptest.Result("0", `"k"`), dial("/mcp").Line())
	for _, path := range []string{"/away", "/sse"} {
		assert.Contains(t, dial(path).Await(wire.End).Exit.Reason, "credentials do not follow")
	}
	assert.Zero(t, leaks.Load())
}

func TestARefusalOfTheFirstRequestEndsTheConnectionWithItsExplanation(t *testing.T) {
	t.Parallel()
	client := mcptest.DialReal(t, Remote{URL: upstream(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="/.well-known/oauth-protected-resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	}), Explain: func(resp *http.Response) error { return errors.New("log in: " + resp.Status) }}.Dial)
	client.Say(1, mcptest.Initialize)
	assert.Equal(t, "log in: 401 Unauthorized", client.Await(wire.End).Exit.Reason)
}

func TestUnreachableServerIsNamedWithoutItsURLsSecrets(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { reply(w, mcptest.InitializeResult) }))
	remote := Remote{URL: server.URL + "/mcp?key=CANARY"}
	established := mcptest.DialReal(t, remote.Dial)
	established.Say(1, mcptest.Initialize)
	established.Await(wire.Done)
	server.Close()

	established.Say(2, mcptest.Request("1", "ping", ""))
	assert.NotContains(t, string(established.Await(wire.Stderr).Data), "CANARY")
	assert.Equal(t, http.StatusBadGateway, established.Await(wire.Head).HTTP.Status)

	fresh := mcptest.DialReal(t, remote.Dial)
	fresh.Say(1, mcptest.Initialize)
	reason := fresh.Await(wire.End).Exit.Reason
	assert.Contains(t, reason, "no answer from "+server.Listener.Addr().String())
	assert.NotContains(t, reason, "CANARY")

	require.Error(t, Remote{URL: "localhost:8080"}.Check())
}

func TestCancellingOneRequestOfABatchKeepsTheOthers(t *testing.T) {
	url, conns := listening(t)
	client := mcptest.DialReal(t, Remote{URL: url}.Dial)
	client.Say(1, mcptest.Initialize)
	client.Line()
	server := mcptest.Take(t, conns)
	client.Say(2, "["+mcptest.Request("1", "ping", "")+","+mcptest.Request("2", "ping", "")+"]")
	batch := server.Await(wire.Data)
	client.Say(3, cancellation)
	assert.Equal(t, cancellation, server.Line())
	server.Say(batch.Exchange, mcptest.Result("2", "{}"))
	assert.Equal(t, mcptest.Result("2", "{}"), client.Line())
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestBothDialersMakeTheirRequestsThroughTheTransport(t *testing.T) {
	t.Parallel()
	remote := Remote{
		URL: upstream(t, func(w http.ResponseWriter, r *http.Request) {
			reply(w, mcptest.Result("0", wire.Quote(r.Header.Get("Authorization"))))
		}),
		Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
			r = r.Clone(r.Context())
			r.Header.Set("Authorization", "Bearer t")
			return http.DefaultTransport.RoundTrip(r)
		}),
	}
	client := mcptest.DialReal(t, remote.Dial)
	client.Say(1, mcptest.Initialize)
	assert.Equal(t, mcptest.Result("0", `"Bearer t"`), client.Line())
	assert.Equal(t, mcptest.Result("0", `"Bearer t"`), startPost(t, serve(t, &Proxy{Dial: remote.Relay})+Path, mcptest.Initialize).body())
}

func TestTheErrorForARedirectQuotesNoKeyInItsPath(t *testing.T) {
	const url = "http://127.0.0.1/s/Zq8Xk2Lm9Pw4Rt7vB3nH6d/mcp"
	err := checkRedirect(httptest.NewRequest(http.MethodGet, url+"/", nil), []*http.Request{httptest.NewRequest(http.MethodPost, url, nil)})
	require.ErrorContains(t, err, "http://127.0.0.1/s/…/mcp/ ")
}
