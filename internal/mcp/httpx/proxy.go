package httpx

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Proxy stands in front of a server that speaks HTTP itself, at the paths of
// a Listener. It leaves sessions, validation and every response to the server,
// and checks only Host and Origin. It dials once for each session that it sees.
type Proxy struct {
	// Dial leads to Remote.Relay.
	Dial wire.Dialer
	// Stderr, if set, gets the server's Stderr frames.
	Stderr io.Writer

	conns *connPool
}

// Serve answers requests until ctx ends, and then ends every connection.
func (p *Proxy) Serve(ctx context.Context, socket net.Listener) error {
	p.conns = newConnPool(ctx, p.Dial, p.Stderr, 0)
	return serveSocket(socket, p, p.conns)
}

func (p *Proxy) streamable(x *exchange) {
	id := x.r.Header.Get(mcp.HeaderSessionID)
	switch {
	case x.modern:
		p.conns.serve(x, modernKey, p.run)
	case x.opensSession():
		p.conns.serve(x, "", p.runOpening)
	case id == "" && x.r.Method == http.MethodGet && x.r.Header.Get(mcp.HeaderProtocolVersion) == "":
		p.openSSE(x)
	default:
		p.conns.serve(x, cmp.Or(id, statelessKey), p.run)
	}
}

func (p *Proxy) openSSE(x *exchange) { p.conns.serveSSE(x, p.run) }

func (p *Proxy) postSSE(x *exchange) { p.conns.serveKnown(x, x.sseKey(), p.run) }

// runOpening gives a connection the key that the response to its initialize names.
func (p *Proxy) runOpening(c *serverConn, x *exchange) {
	x.onHead = func(head *wire.HTTP) *wire.HTTP {
		if head.Status < http.StatusMultipleChoices {
			p.conns.rename(c, cmp.Or(head.Header.Get(mcp.HeaderSessionID), statelessKey))
		}
		return head
	}
	p.run(c, x)
}

func (p *Proxy) run(c *serverConn, x *exchange) {
	c.add(x)
	defer c.remove(x)
	c.wait(x)
	if x.endedSession() {
		p.conns.retire(c)
		for _, other := range c.exchanges() {
			if other.r.Method == http.MethodGet { // the server will end the others
				other.close()
			}
		}
	}
}
