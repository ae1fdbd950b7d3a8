package httpx

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1}}`

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// standIn returns a server that knows nothing of HTTP. It answers initialize
// and End, and leaves the rest to the test, which gets an end for each connection.
func standIn(t *testing.T) (wire.Dialer, <-chan *mcptest.Peer) {
	conns := make(chan *mcptest.Peer, 100)
	return func(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
		e := mcptest.NewPeer(t, clock.Real())
		e.Send = toClient
		conns <- e
		return func(f wire.Frame) {
			switch {
			case string(f.Data) == mcptest.Initialize:
				e.Say(f.Exchange, mcptest.InitializeResult)
			case f.Kind == wire.End:
				toClient(wire.Frame{Kind: wire.End, Exit: &wire.Exit{}})
				fallthrough
			default:
				e.Receive(f)
			}
		}, nil
	}, conns
}

// serve runs a listener for the length of a test, and returns its root URL.
func serve(t *testing.T, l interface {
	Serve(context.Context, net.Listener) error
}) string {
	t.Helper()
	socket, err := Listen(":0")
	require.NoError(t, err)
	var serving sync.WaitGroup
	serving.Go(func() { assert.NoError(t, l.Serve(t.Context(), socket)) })
	t.Cleanup(serving.Wait)
	return "http://" + socket.Addr().String()
}

func upstream(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func bodyOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	return string(body)
}

// writeEvents writes a piece of an event stream at once.
func writeEvents(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", eventStream)
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

func reply(w http.ResponseWriter, text string) { writeJSON(w, http.StatusOK, []byte(text)) }

// A call is an HTTP request under way.
type call struct {
	t       *testing.T
	cancel  func()
	arrived chan struct{}
	resp    *http.Response
	err     error
}

// start makes a request, with headers as name and value in turn.
func start(t *testing.T, method, url, body string, headers ...string) *call {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), mcptest.Patience)
	t.Cleanup(cancel)
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	require.NoError(t, err)
	req.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	c := &call{t: t, cancel: cancel, arrived: make(chan struct{})}
	go func() {
		defer close(c.arrived)
		c.resp, c.err = http.DefaultClient.Do(req) //nolint:bodyclose // the context's end closes it
	}()
	return c
}

func startPost(t *testing.T, url, body string, headers ...string) *call {
	t.Helper()
	return start(t, http.MethodPost, url, body, headers...)
}

// startModern posts a modern request with the headers that it needs, then those given.
func startModern(t *testing.T, url, id, method string, headers ...string) *call {
	t.Helper()
	headers = append([]string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method}, headers...)
	return startPost(t, url, mcptest.Request(id, method, "{"+mcptest.ModernMeta+"}"), headers...)
}

func (c *call) status() int {
	c.t.Helper()
	<-c.arrived
	require.NoError(c.t, c.err)
	return c.resp.StatusCode
}

func (c *call) header(name string) string {
	c.t.Helper()
	c.status()
	return c.resp.Header.Get(name)
}

func (c *call) body() string {
	c.t.Helper()
	c.status()
	body, err := io.ReadAll(c.resp.Body)
	require.NoError(c.t, err)
	return string(body)
}

// event reads up to the next blank line of a stream that stays open.
func (c *call) event() string {
	c.t.Helper()
	c.status()
	var text []byte
	for one := []byte{0}; !bytes.HasSuffix(text, []byte("\n\n")); text = append(text, one...) {
		_, err := io.ReadFull(c.resp.Body, one)
		require.NoError(c.t, err, "after %q", text)
	}
	return string(text)
}

func event(data string) string { return "data: " + data + "\n\n" }

// openSession initializes, and returns the header that names the session.
func openSession(t *testing.T, url string) []string {
	t.Helper()
	c := startPost(t, url, mcptest.Initialize)
	require.JSONEq(t, mcptest.InitializeResult, c.body())
	return []string{"Mcp-Session-Id", c.header("Mcp-Session-Id")}
}
