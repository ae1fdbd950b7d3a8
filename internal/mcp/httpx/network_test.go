package httpx

import (
	"compress/gzip"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// inSession returns a client that has opened a session with a server, which leaves the rest to handler.
func inSession(t *testing.T, handler http.HandlerFunc) *mcptest.Peer {
	client := mcptest.DialReal(t, Remote{URL: upstream(t, func(w http.ResponseWriter, r *http.Request) {
		switch body := bodyOf(r); {
		case body == mcptest.Initialize:
			w.Header().Set("Mcp-Session-Id", "s1")
			w.Header().Set("Set-Cookie", "node=7")
			reply(w, mcptest.InitializeResult)
		case body == mcptest.Initialized || r.Method == http.MethodDelete:
			w.WriteHeader(http.StatusAccepted)
		default:
			handler(w, r)
		}
	})}.Dial)
	client.Say(1, mcptest.Initialize)
	client.Line()
	return client
}

func TestAStreamResumesFromItsLastWholeEventAndIsPostedOnce(t *testing.T) {
	t.Parallel()
	answer := mcptest.Result("1", "{}")
	for _, cut := range []string{"id: 2\ndata: " + answer[:9], "id: 2\n", "id: 2\ndata: " + answer + "\n"} {
		var posts, gets atomic.Int64
		client := inSession(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodPost:
				posts.Add(1)
				writeEvents(w, "id: 1\nretry: 10\ndata:\n\n"+cut)
			case gets.Add(1) == 1:
				w.WriteHeader(http.StatusBadGateway)
			case r.Header.Get("Last-Event-ID") == "1":
				writeEvents(w, "id: 2\n"+event(answer))
			}
		})
		client.Say(2, mcptest.Request("1", "tools/call", ""))
		assert.Equal(t, answer, client.Line())
		assert.EqualValues(t, 1, posts.Load())
	}
}

func TestTheListeningStreamOutlivesRefusalsThatMayPass(t *testing.T) {
	t.Parallel()
	var gets atomic.Int64
	client := inSession(t, func(w http.ResponseWriter, r *http.Request) {
		switch n := gets.Add(1); {
		case n == 1:
			writeEvents(w, "id: forgotten\nretry: 10\n\n")
		case n == 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Header.Get("Last-Event-ID") != "":
			w.WriteHeader(http.StatusBadRequest)
		default:
			writeEvents(w, event(progress))
		}
	})
	client.Say(2, mcptest.Initialized)
	assert.JSONEq(t, progress, client.Line())
}

func TestReconnectingBacksOffAndHeedsRetryAfter(t *testing.T) {
	var events eventReader
	for failures, want := range map[int]time.Duration{0: time.Second, 1: time.Second, 3: 4 * time.Second, 1000: longestBackoff} {
		assert.Equal(t, want, events.reconnectDelay(failures, io.EOF))
	}
	for value, want := range map[string]time.Duration{
		"90": 90 * time.Second, "soon": time.Second, "-1": time.Second, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): time.Hour,
	} {
		refusal := streamRefusal{errNoStream, http.StatusTooManyRequests, retryAfter(http.Header{"Retry-After": {value}})}
		assert.Equal(t, want, events.reconnectDelay(1, refusal).Round(map[bool]time.Duration{true: time.Minute}[want == time.Hour]), value)
	}
	assert.False(t, mayPass(streamRefusal{error: errNoStream, status: http.StatusMethodNotAllowed}))
}

func TestCookiesGoBackAndCompressionIsUndone(t *testing.T) {
	t.Parallel()
	client := inSession(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", eventStream)
		w.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(w)
		_, _ = io.WriteString(compressed, event(mcptest.Result("1", wire.Quote(r.Header.Get("Cookie")+" "+r.Header.Get("Accept-Encoding")))))
		_ = compressed.Flush()
		writeEvents(w, "")
		<-r.Context().Done()
	})
	client.Say(2, mcptest.Request("1", "ping", ""))
	assert.Equal(t, mcptest.Result("1", `"node=7 identity"`), client.Line())
}

func TestOnlyAnExpiredSessionEndsTheConnection(t *testing.T) {
	t.Parallel()
	for message, refusal := range map[string]struct{ status, code, exit int }{
		"unknown method":      {http.StatusNotFound, -32601, 0},
		"too long":            {http.StatusBadRequest, -32600, 0},
		"gone":                {http.StatusNotFound, -32001, 1},
		"No valid session ID": {http.StatusBadRequest, -32000, 1},
	} {
		body := wire.NewError("null", refusal.code, message, "")
		client := inSession(t, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, refusal.status, body) })
		client.Say(2, mcptest.Request("1", "odd", ""))
		assert.Equal(t, string(body), client.Line())
		assert.Equal(t, refusal.exit, client.Close().Code, message)
	}
}

func TestAnOldServerThatGuardsOnlyItsStreamIsSeenToWantALogin(t *testing.T) {
	t.Parallel()
	client := mcptest.DialReal(t, Remote{URL: upstream(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(map[string]int{http.MethodGet: http.StatusUnauthorized, http.MethodPost: http.StatusMethodNotAllowed}[r.Method])
	})}.Dial)
	client.Say(1, mcptest.Initialize)
	assert.Contains(t, client.Await(wire.End).Exit.Reason, "HTTP 401")
}

type protectedProxy struct{ *Proxy }

func (p protectedProxy) Serve(ctx context.Context, socket net.Listener) error {
	return p.Proxy.Serve(ctx, RequireToken(socket, "door-token"))
}

func TestAListenersTokenIsRequiredOnEveryPathAndGoesNoFurther(t *testing.T) {
	t.Parallel()
	root := serve(t, protectedProxy{&Proxy{Dial: Remote{URL: upstream(t, func(w http.ResponseWriter, r *http.Request) {
		reply(w, mcptest.Result("0", wire.Quote(r.Header.Get("Authorization"))))
	})}.Relay}})
	for _, path := range []string{Path, ssePath, messagePath} {
		for _, given := range []string{"", "Bearer ", "Bearer door-toke", "Basic door-token"} {
			assert.Equal(t, http.StatusUnauthorized, start(t, http.MethodGet, root+path, "", "Authorization", given).status())
		}
	}
	admitted := startPost(t, root+Path, mcptest.Initialize, "Authorization", "bearer door-token", "Host", "balancer.example")
	assert.Equal(t, mcptest.Result("0", `""`), admitted.body())
	assert.Equal(t, http.StatusNoContent, start(t, http.MethodOptions, root+Path, "", "Origin", "http://localhost:6274").status())
}

func TestOnlyALocalPageGetsThroughCORS(t *testing.T) {
	const page = "http://localhost:6274"
	url, _ := listening(t)
	preflight := start(t, http.MethodOptions, url, "", "Origin", page, "Access-Control-Request-Headers", "mcp-param-x")
	assert.Equal(t, []string{page, "mcp-param-x"},
		[]string{preflight.header("Access-Control-Allow-Origin"), preflight.header("Access-Control-Allow-Headers")})
	opened := startPost(t, url, mcptest.Initialize, "Origin", page)
	assert.Equal(t, page, opened.header("Access-Control-Allow-Origin"))
	assert.Contains(t, strings.ToLower(opened.header("Access-Control-Expose-Headers")), "mcp-session-id")
	assert.Empty(t, start(t, http.MethodOptions, url, "", "Origin", "https://evil.example").header("Access-Control-Allow-Origin"))
}
