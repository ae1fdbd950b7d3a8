package httpx

import (
	"context"
	"crypto/rand"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Listener serves a server over HTTP: Streamable HTTP in both eras at /mcp,
// and HTTP+SSE at /sse. It dials once for each legacy session, and once for all
// modern requests.
//
// The server need only copy each request's Exchange to what it sends about it.
// By sending a Head it takes over the response until its Done. Where no answer
// is due (a notification, GET or DELETE) it must do so before its sink returns.
type Listener struct {
	Dial wire.Dialer
	// Stderr, if set, gets the server's Stderr frames.
	Stderr io.Writer
	// MaxSessions bounds the connections; the default is 1,000. A new one
	// replaces the one that has been idle for longest.
	MaxSessions int

	conns  *connPool
	mirror headerMirror
}

// Serve answers requests until ctx ends, and then ends every connection.
func (l *Listener) Serve(ctx context.Context, socket net.Listener) error {
	l.conns = newConnPool(ctx, l.Dial, l.Stderr, l.MaxSessions)
	return serveSocket(socket, l, l.conns)
}

// Handler returns a Listener as a handler, whose connections end with ctx.
func Handler(ctx context.Context, dial wire.Dialer) http.Handler {
	l := &Listener{conns: newConnPool(ctx, dial, nil, 0)}
	context.AfterFunc(ctx, l.conns.close)
	return handlerOf(l, "")
}

// streamable does for a server all that Streamable HTTP asks beyond the messages.
func (l *Listener) streamable(x *exchange) {
	id, version := x.r.Header.Get(mcp.HeaderSessionID), x.r.Header.Get(mcp.HeaderProtocolVersion)
	isPost, ofSession := x.r.Method == http.MethodPost, id != "" && !x.modern
	switch {
	case !isPost && (!ofSession || x.r.Method != http.MethodGet && x.r.Method != http.MethodDelete):
		x.w.Header().Set("Allow", http.MethodPost)
		refuse(x.w, http.StatusMethodNotAllowed, "POST a message here; HTTP+SSE is served at "+ssePath)
	case isPost && x.bodyError() != nil:
		writeJSON(x.w, http.StatusBadRequest, x.bodyError())
	case x.modern && x.message().Method == methodCancelled:
		// Nothing says whose request it names. A modern client cancels by closing its stream.
		x.w.WriteHeader(http.StatusAccepted)
	case x.modern:
		l.conns.serve(x, modernKey, l.runModern)
	case x.opensSession():
		x.sessionID = rand.Text()
		l.conns.serve(x, x.sessionID, l.runLegacy)
	case version != "" && !mcp.IsValidProtocolVersion(version):
		refuse(x.w, http.StatusBadRequest, "unknown "+mcp.HeaderProtocolVersion)
	case id == "":
		refuse(x.w, http.StatusBadRequest, "no "+mcp.HeaderSessionID+": send initialize first, and the id from its response after that")
	default:
		l.conns.serveKnown(x, id, l.runLegacy)
	}
}

func (l *Listener) openSSE(x *exchange) { l.conns.serveSSE(x, l.runLegacy) }

func (l *Listener) postSSE(x *exchange) {
	l.conns.serveKnown(x, x.sseKey(), func(c *serverConn, x *exchange) {
		if body := x.bodyError(); body != nil {
			writeJSON(x.w, http.StatusBadRequest, body)
			return
		}
		c.send(wire.Frame{Data: x.body})
		x.w.WriteHeader(http.StatusAccepted)
	})
}

// runModern serves a message on the connection that all modern clients share.
func (l *Listener) runModern(c *serverConn, x *exchange) {
	m := x.message()
	if refusal := l.mirror.check(x.r.Header, m); refusal != nil {
		writeJSON(x.w, http.StatusBadRequest, refusal)
		return
	}
	x.onHead = withoutOwnHeaders
	if m.Method == string(mcp.MethodToolsList) {
		x.onData = func(data []byte) { l.mirror.learn(wire.JSON(data).Get("result")) }
	}
	c.add(x)
	defer c.remove(x)
	if !x.hasRequest {
		x.acknowledge(http.StatusAccepted)
	}
	hungUp := c.wait(x)
	if hungUp && x.hasRequest {
		// The exchange tells it from another client's request with the same id.
		params := wire.Object("requestId", m.ID, "reason", wire.Quote("the client closed the stream"))
		c.send(wire.Frame{Data: wire.NewRequest("", methodCancelled, params), Exchange: x.number})
	}
}

// runLegacy serves an exchange of a session.
func (*Listener) runLegacy(c *serverConn, x *exchange) {
	x.onHead = withoutOwnHeaders
	c.add(x)
	defer c.remove(x)
	switch {
	case x.hasRequest:
	case x.r.Method == http.MethodGet:
		x.openStream(func() []wire.Frame { return c.listenOn(x) })
	case x.r.Method == http.MethodDelete:
		x.acknowledge(http.StatusOK)
	default:
		x.acknowledge(http.StatusAccepted)
	}
	for _, emptied := range c.dropCancelled(x) {
		emptied.finish(false)
	}
	c.wait(x)
	if x.endedSession() {
		c.pool.retire(c)
		for _, other := range c.exchanges() {
			other.close()
		}
	}
}

// withoutOwnHeaders drops the headers of a server's Head that are the listener's to give.
func withoutOwnHeaders(head *wire.HTTP) *wire.HTTP {
	h := http.Header{}
	copyHeader(h, head.Header)
	h.Del(mcp.HeaderSessionID)
	h.Del("Date")
	maps.DeleteFunc(h, func(name string, _ []string) bool { return strings.HasPrefix(name, "Access-Control-") })
	return &wire.HTTP{Status: head.Status, Header: h}
}
