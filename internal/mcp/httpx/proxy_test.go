package httpx

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// proxy returns the root URL of a proxy, and what passes it.
func proxy(t *testing.T, handler http.HandlerFunc) (string, <-chan *trace.Call) {
	t.Helper()
	t.Parallel()
	events, calls := make(chan trace.Event, 1000), make(chan *trace.Call, 1000)
	go func() {
		pairer := trace.NewPairer(trace.ClientSide, func(c *trace.Call) { calls <- c })
		for {
			select {
			case e := <-events:
				pairer.Add(&e)
			case <-t.Context().Done():
				return
			}
		}
	}()
	log := trace.NewLog(clock.Real(), func(e trace.Event) { events <- e })
	dial := log.Tap(trace.Conn{}, Remote{URL: upstream(t, handler) + "/up"}.Relay, nil)
	return serve(t, &Proxy{Dial: dial}), calls
}

func TestProxyFlushesHeadersCommentsAndEventsAtOnce(t *testing.T) {
	more, closed := make(chan string), make(chan bool)
	root, _ := proxy(t, func(w http.ResponseWriter, r *http.Request) {
		bodyOf(r)
		w.Header().Set("X-Accel-Buffering", "no")
		for text := ""; ; {
			writeEvents(w, text)
			select {
			case text = <-more:
			case <-r.Context().Done():
				close(closed)
				return
			}
		}
	})
	c := startModern(t, root+Path, "1", "tools/list")
	assert.Equal(t, "no", c.header("X-Accel-Buffering"))
	for _, text := range []string{": hi\n\n", "id: 4\nevent: message\n" + event(progress)} {
		more <- text
		assert.Equal(t, text, c.event())
	}
	c.cancel()
	mcptest.Take(t, closed)
}

func TestProxyPassesSessionsCredentialsAndExpiryThrough(t *testing.T) {
	const expired = `{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Session not found"}}`
	seen := make(chan http.Header, 10)
	root, calls := proxy(t, func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header
		if bodyOf(r) != mcptest.Initialize {
			writeJSON(w, http.StatusNotFound, []byte(expired))
			return
		}
		w.Header().Set("Mcp-Session-Id", "s1")
		reply(w, mcptest.InitializeResult)
	})
	session := openSession(t, root+Path)
	assert.Equal(t, "s1", session[1])
	opening := mcptest.Take(t, calls)
	mcptest.Take(t, seen)

	c := startPost(t, root+Path, mcptest.Request("2", "tools/call", ""), append(session, "Authorization", "Bearer t", "Mcp-Param-X", "1")...)
	assert.Equal(t, []any{http.StatusNotFound, expired}, []any{c.status(), c.body()})
	h := mcptest.Take(t, seen)
	assert.Equal(t, []string{"s1", "Bearer t", "1"}, []string{h.Get("Mcp-Session-Id"), h.Get("Authorization"), h.Get("Mcp-Param-X")})
	failed := mcptest.Take(t, calls)
	assert.Equal(t, []any{"2", trace.Error, opening.Conn}, []any{failed.RequestID, failed.Outcome, failed.Conn})
}

func TestProxyKeepsAStatelessClientOnOneConnection(t *testing.T) {
	root, calls := proxy(t, func(w http.ResponseWriter, r *http.Request) {
		reply(w, mcptest.Result(wire.JSON([]byte(bodyOf(r))).Get("id").Raw, "{}"))
	})
	startPost(t, root+Path, mcptest.Initialize).body()
	startPost(t, root+Path, mcptest.Request("1", "ping", "")).body()
	first, second := mcptest.Take(t, calls), mcptest.Take(t, calls)
	assert.Equal(t, first.Conn, second.Conn)
}

func TestProxyNamesASessionWhoseHandshakeItNeverSaw(t *testing.T) {
	root, calls := proxy(t, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, mcptest.Result("0", `{"serverInfo":{"name":"docs"}}`))
	})
	startPost(t, root+Path, mcptest.Initialize).body()
	startPost(t, root+Path, mcptest.Request("0", "ping", ""), "Mcp-Session-Id", "older").body()
	mcptest.Take(t, calls)
	assert.Equal(t, "docs", mcptest.Take(t, calls).Server)
}

func TestProxyLeavesBadRequestsToTheServer(t *testing.T) {
	root, _ := proxy(t, func(w http.ResponseWriter, r *http.Request) { writeJSON(w, http.StatusTeapot, []byte(bodyOf(r))) })
	for _, body := range []string{"{", mcptest.Request("1", "x", "{"+mcptest.ModernMeta+"}"), strings.Repeat("x", 5<<20)} {
		c := startPost(t, root+Path, body)
		assert.Equal(t, http.StatusTeapot, c.status())
		assert.Len(t, c.body(), len(body))
	}
	assert.Equal(t, http.StatusForbidden, startPost(t, root+Path, mcptest.Initialize, "Host", "evil.example").status())
}

func TestProxyPointsTheOldEndpointAtItself(t *testing.T) {
	root, calls := proxy(t, oldServer())
	get := start(t, http.MethodGet, root+"/sse", "")
	endpoint := strings.TrimSpace(strings.TrimPrefix(get.event(), endpointEvent))
	require.True(t, strings.HasPrefix(endpoint, "/message?"), endpoint)
	assert.Equal(t, http.StatusAccepted, startPost(t, root+endpoint, mcptest.Initialize).status())
	assert.Equal(t, event(mcptest.InitializeResult), get.event())
	assert.Equal(t, trace.OK, mcptest.Take(t, calls).Outcome)
}
