package httpx

import (
	"net/http"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A relayConn makes the requests of a client that speaks HTTP itself.
type relayConn struct{ *remoteConn }

func (c relayConn) run() {
	c.dispatchAll(c.dispatch)
	c.toClient(wire.Frame{Kind: wire.End, Exit: c.exit()})
}

func (c relayConn) dispatch(f wire.Frame) {
	switch {
	case f.Kind == wire.End:
		c.stop(nil)
	case f.Kind == wire.Done:
		c.hangUp(f.Exchange)
	case f.HTTP != nil:
		x := c.begin(f)
		c.work.Go(func() { c.relay(x) })
	}
}

func (c relayConn) relay(x *remoteExchange) {
	defer x.close()
	header := http.Header{"User-Agent": {""}} // an empty one keeps Go's out
	copyHeader(header, x.frame.HTTP.Header)
	resp, err := c.do(x.ctx, x.frame.HTTP.Method, header, x.frame.Data)
	if err != nil {
		x.emitUnreachable(err)
		return
	}
	defer resp.Body.Close()
	if err := c.explain(resp); err != nil {
		x.warn(err)
	}
	x.emitHead(resp.StatusCode, resp.Header)
	err = readResponse(resp, &eventReader{emit: func(f wire.Frame) {
		if endpoint, ok := endpointOf(f); ok {
			if err := c.setEndpoint(endpoint); err != nil {
				x.warn(err)
				c.fail(err)
				return
			}
		}
		x.emit(f)
	}})
	x.emitDone(err)
}
