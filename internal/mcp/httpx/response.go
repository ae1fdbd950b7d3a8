package httpx

import (
	"net/http"
	"strconv"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// writeTimeout bounds how long a client that does not read holds up its server.
const writeTimeout = time.Minute

// respond runs f, which writes to the response, unless that is over.
func (x *exchange) respond(f func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed {
		return
	}
	f()
	if x.closed {
		close(x.done)
	}
}

// close ends the response, and reports whether it was still open.
func (x *exchange) close() (wasOpen bool) {
	x.respond(func() { x.closed, wasOpen = true, true })
	return wasOpen
}

// succeeded is for an exchange that is over.
func (x *exchange) succeeded() bool { return x.status != 0 && x.status < http.StatusMultipleChoices }

// takeOver starts the response as the server wants it, unless it has begun.
func (x *exchange) takeOver(head *wire.HTTP) {
	x.respond(func() {
		if x.status != 0 || head.Status < http.StatusOK || head.Status > 999 {
			return
		}
		x.takenOver.Store(true)
		h := x.w.Header()
		h["Content-Type"] = nil // or Go would guess one
		copyHeader(h, head.Header)
		x.begin(head.Status)
	})
}

// pass writes a frame of a response that the server took over.
func (x *exchange) pass(f wire.Frame) {
	if _, ok := endpointOf(f); ok && x.endpoint != "" {
		f = x.endpointFrame()
	}
	x.respond(func() { x.write(f) })
}

func (x *exchange) endpointFrame() wire.Frame {
	return wire.Frame{Kind: wire.Aside, Data: []byte(endpointEvent + x.endpoint + "\n\n")}
}

// deliver writes a frame whose first message is m: as the whole body if
// nothing comes before or after it, and otherwise as an event.
func (x *exchange) deliver(f wire.Frame, m *wire.Message, last bool) {
	x.respond(func() {
		status := http.StatusOK
		if last && x.modern {
			status = modernStatus(m)
		}
		switch {
		case x.status != 0:
		case last && (x.takesJSON || status != http.StatusOK):
			h := x.w.Header()
			h["Content-Type"], h["Content-Length"] = []string{"application/json"}, []string{strconv.Itoa(len(f.Data))}
			x.begin(status)
		case x.takesStream || m != nil && m.Type == wire.Response:
			x.beginStream()
		default:
			return
		}
		x.write(f)
		x.closed = last
	})
}

// openStream answers a GET, first with what was held back for it.
func (x *exchange) openStream(backlog func() []wire.Frame) {
	x.respond(func() {
		if x.status == 0 {
			x.beginStream()
			if x.endpoint != "" {
				x.write(x.endpointFrame())
			}
		}
		if x.streaming {
			for _, f := range backlog() {
				x.write(f)
			}
		}
	})
}

// acknowledge answers with a status alone, unless the response has begun.
func (x *exchange) acknowledge(status int) {
	x.respond(func() {
		if x.status == 0 {
			x.begin(status)
			x.closed = true
		}
	})
}

// finish ends the response, cutting the connection if it is broken.
func (x *exchange) finish(broken bool) {
	x.respond(func() {
		switch {
		case broken:
		case x.status == 0 && x.hasRequest:
			x.beginStream()
		case x.status == 0:
			x.begin(http.StatusAccepted)
		}
		x.closed, x.broken = true, broken
	})
}

func (x *exchange) serverEnded(exit *wire.Exit) {
	x.respond(func() {
		if x.status == 0 {
			x.status = http.StatusBadGateway
			http.Error(x.w, "the server ended: "+exit.String(), x.status)
		}
		x.closed = true
	})
}

// These three are called through respond.

func (x *exchange) beginStream() {
	h := x.w.Header()
	h.Set("Content-Type", eventStream)
	h.Set("Cache-Control", "no-cache")
	h.Set("X-Accel-Buffering", "no")
	x.begin(http.StatusOK)
}

func (x *exchange) begin(status int) {
	x.status = status
	if x.sessionID != "" && x.succeeded() {
		x.w.Header().Set(mcp.HeaderSessionID, x.sessionID)
	}
	x.streaming = isEventStream(x.w.Header())
	x.w.WriteHeader(status)
	if x.streaming {
		_ = http.NewResponseController(x.w).Flush()
	}
}

// write ignores failures: they end the request's context, which the handler watches.
func (x *exchange) write(f wire.Frame) {
	const alwaysFits = 4 << 10
	control := http.NewResponseController(x.w)
	if x.streaming || len(f.Data) > alwaysFits {
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
		defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // as above
	}
	if x.streaming {
		x.events.write(x.w, f)
	} else if f.Kind == wire.Data {
		_, _ = x.w.Write(f.Data)
	}
	if x.streaming || f.Partial {
		_ = control.Flush()
	}
}

// modernStatus returns the HTTP status that goes with a modern reply.
func modernStatus(reply *wire.Message) int {
	switch reply.Error.Get("code").Int() {
	case mcp.METHOD_NOT_FOUND:
		return http.StatusNotFound
	case mcp.PARSE_ERROR, mcp.INVALID_REQUEST, mcp.HEADER_MISMATCH,
		mcp.MISSING_REQUIRED_CLIENT_CAPABILITY, mcp.UNSUPPORTED_PROTOCOL_VERSION:
		return http.StatusBadRequest
	}
	return http.StatusOK
}
