package httpx

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// proxy returns the root URL of a transparent listener, and what passes it.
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
	dial := log.Tap(trace.Conn{}, Remote{URL: upstream(t, handler) + "/up"}.Dial, nil)
	return serve(t, &Listener{Dial: dial, Transparent: true}), calls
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
	next(t, closed)
}

func TestProxyPassesSessionsCredentialsAndExpiryThrough(t *testing.T) {
	const expired = `{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Session not found"}}`
	seen := make(chan http.Header, 10)
	root, calls := proxy(t, func(w http.ResponseWriter, r *http.Request) {
		if seen <- r.Header; bodyOf(r) != hello {
			reject(w, http.StatusNotFound, []byte(expired))
			return
		}
		w.Header().Set("Mcp-Session-Id", "s1")
		reply(w, welcome)
	})
	session := openSession(t, root+Path)
	assert.Equal(t, "s1", session[1])
	opening := next(t, calls)
	next(t, seen)

	c := startPost(t, root+Path, request("2", "tools/call", ""), append(session, "Authorization", "Bearer t", "Mcp-Param-X", "1")...)
	assert.Equal(t, []any{http.StatusNotFound, expired}, []any{c.status(), c.body()})
	h := next(t, seen)
	assert.Equal(t, []string{"s1", "Bearer t", "1"}, []string{h.Get("Mcp-Session-Id"), h.Get("Authorization"), h.Get("Mcp-Param-X")})
	failed := next(t, calls)
	assert.Equal(t, []any{"2", trace.Error, opening.Conn}, []any{failed.RequestID, failed.Outcome, failed.Conn})
}

func TestProxyKeepsAStatelessClientOnOneConnection(t *testing.T) {
	root, calls := proxy(t, func(w http.ResponseWriter, r *http.Request) {
		reply(w, result(wire.JSON([]byte(bodyOf(r))).Get("id").Raw, "{}"))
	})
	startPost(t, root+Path, hello).body()
	startPost(t, root+Path, request("1", "ping", "")).body()
	first, second := next(t, calls), next(t, calls)
	assert.Equal(t, first.Conn, second.Conn)
}

func TestProxyNamesASessionWhoseHandshakeItNeverSaw(t *testing.T) {
	root, calls := proxy(t, func(w http.ResponseWriter, _ *http.Request) { reply(w, result("0", `{"serverInfo":{"name":"docs"}}`)) })
	startPost(t, root+Path, hello).body()
	startPost(t, root+Path, request("0", "ping", ""), "Mcp-Session-Id", "older").body()
	next(t, calls)
	assert.Equal(t, "docs", next(t, calls).Server)
}

func TestProxyLeavesBadRequestsToTheServer(t *testing.T) {
	root, _ := proxy(t, func(w http.ResponseWriter, r *http.Request) { reject(w, http.StatusTeapot, []byte(bodyOf(r))) })
	for _, body := range []string{"{", request("1", "x", "{"+modernMeta+"}"), strings.Repeat("x", 5<<20)} {
		c := startPost(t, root+Path, body)
		assert.Equal(t, http.StatusTeapot, c.status())
		assert.Len(t, c.body(), len(body))
	}
	assert.Equal(t, http.StatusForbidden, startPost(t, root+Path, hello, "Host", "evil.example").status())
}

func TestProxyPointsTheOldEndpointAtItself(t *testing.T) {
	root, calls := proxy(t, oldServer())
	get := start(t, http.MethodGet, root+"/sse", "")
	endpoint := strings.TrimSpace(strings.TrimPrefix(get.event(), endpointEvent))
	require.True(t, strings.HasPrefix(endpoint, "/message?"), endpoint)
	assert.Equal(t, http.StatusAccepted, startPost(t, root+endpoint, hello).status())
	assert.Equal(t, event(welcome), get.event())
	assert.Equal(t, trace.OK, next(t, calls).Outcome)
}
