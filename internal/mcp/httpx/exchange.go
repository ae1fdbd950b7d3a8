package httpx

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// writeWithin bounds how long a client that does not read holds up its server.
const writeWithin = time.Minute

// An exchange is one HTTP request to a Listener, and its response. The server's
// goroutines write the response while the handler waits for done.
type exchange struct {
	w    http.ResponseWriter
	r    *http.Request
	body []byte
	msgs []wire.Message

	number uint64
	// asks marks a body with a request in it.
	asks, modern           bool
	takesJSON, takesStream bool
	// sessionID and endpoint are what the response announces, if anything.
	sessionID, endpoint string
	taken               atomic.Bool
	done                chan struct{}

	// waiting and listening are guarded by the session's mutex.
	waiting   []string
	listening bool

	mu                        sync.Mutex
	status                    int
	events                    eventWriter
	streaming, closed, broken bool
}

func newExchange(w http.ResponseWriter, r *http.Request, body []byte) *exchange {
	x := &exchange{w: w, r: r, body: body, done: make(chan struct{})}
	x.msgs, _ = wire.Parse(body)
	x.waiting = requestIDs(x.msgs)
	x.asks = len(x.waiting) > 0

	accept := strings.Join(r.Header.Values("Accept"), ",")
	anything := accept == "" || strings.Contains(accept, "*/*")
	x.takesStream = anything || strings.Contains(accept, eventStream)
	x.takesJSON = anything || strings.Contains(accept, "application/json") || !x.takesStream

	if version := modernVersion(x.message()); version != "" {
		x.modern = mcp.IsModernProtocol(version) || r.Header.Get(mcp.HeaderSessionID) == ""
	} else {
		x.modern = mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion)) && x.message().Method != initialize
	}
	return x
}

// message returns the body's first message, which is Invalid if it has none.
func (x *exchange) message() *wire.Message { return &x.msgs[0] }

// opens reports whether the request begins a legacy session.
func (x *exchange) opens() bool { return !x.modern && x.message().Method == initialize }

// wellFormed refuses a body that holds no message.
func (x *exchange) wellFormed() bool {
	switch {
	case x.asks || x.message().Type != wire.Invalid:
		if !x.modern || len(x.msgs) == 1 {
			return true
		}
		refuse(x.w, http.StatusBadRequest, "this revision of the protocol has no batches")
	case wire.Valid([]byte(x.message().Raw)):
		refuse(x.w, http.StatusBadRequest, "the body is not a JSON-RPC message")
	default:
		reject(x.w, http.StatusBadRequest, wire.NewError("null", mcp.PARSE_ERROR, "the body is not JSON", ""))
	}
	return false
}

func (x *exchange) frame() wire.Frame {
	f := wire.Frame{Data: x.body, Exchange: x.number, HTTP: &wire.HTTP{Method: x.r.Method, Header: x.r.Header}}
	if len(x.body) == 0 {
		f.Kind, f.Data = wire.Head, nil
	}
	return f
}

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
func (x *exchange) takeOver(head *wire.HTTP, transparent bool) {
	x.respond(func() {
		if x.status != 0 || head.Status < http.StatusOK || head.Status > 999 {
			return
		}
		x.taken.Store(true)
		h := x.w.Header()
		h["Content-Type"] = nil // or Go would guess one
		copyHeader(h, head.Header)
		if !transparent {
			h.Del(mcp.HeaderSessionID)
			h.Del("Date")
		}
		x.begin(head.Status)
	})
}

// pass writes a frame of a response that the server took over.
func (x *exchange) pass(f wire.Frame) {
	if _, ok := endpointOf(f); ok && x.endpoint != "" {
		f = x.announcement()
	}
	x.respond(func() { x.write(f) })
}

func (x *exchange) announcement() wire.Frame {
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
				x.write(x.announcement())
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
		case x.status == 0 && x.asks:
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

// The rest are called through respond.

func (x *exchange) beginStream() {
	h := x.w.Header()
	h.Set("Content-Type", eventStream)
	h.Set("Cache-Control", "no-cache")
	h.Set("X-Accel-Buffering", "no")
	x.begin(http.StatusOK)
}

func (x *exchange) begin(status int) {
	if x.status = status; x.sessionID != "" && x.succeeded() {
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
		_ = control.SetWriteDeadline(time.Now().Add(writeWithin))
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
