package httpx

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// An exchange is one HTTP request to a Listener or a Proxy, and its response.
// The server's goroutines write the response while the handler waits for done.
type exchange struct {
	w    http.ResponseWriter
	r    *http.Request
	body []byte
	msgs []wire.Message

	isBatch, hasRequest, modern bool
	takesJSON, takesStream      bool

	// These are set before the server sees the request.
	number uint64
	// sessionID and endpoint are what the response announces, if anything.
	sessionID, endpoint string
	// onHead returns the Head to send for the server's, and onData sees each
	// piece of the response before the client does.
	onHead func(*wire.HTTP) *wire.HTTP
	onData func([]byte)

	// listening is guarded by the connection's mutex.
	listening bool
	takenOver atomic.Bool
	done      chan struct{}

	mu                        sync.Mutex
	status                    int
	events                    eventWriter
	streaming, closed, broken bool
}

func newExchange(w http.ResponseWriter, r *http.Request, body []byte) *exchange {
	x := &exchange{
		w: w, r: r, body: body, done: make(chan struct{}),
		onHead: func(head *wire.HTTP) *wire.HTTP { return head }, onData: func([]byte) {},
	}
	x.msgs, x.isBatch = wire.Parse(body)
	x.hasRequest = slices.ContainsFunc(x.msgs, func(m wire.Message) bool { return m.Type == wire.Request })

	accept := strings.Join(r.Header.Values("Accept"), ",")
	anything := accept == "" || strings.Contains(accept, "*/*")
	x.takesStream = anything || strings.Contains(accept, eventStream)
	x.takesJSON = anything || strings.Contains(accept, "application/json") || !x.takesStream

	x.modern = x.message().ModernWith(r.Header)
	return x
}

// message returns the body's first message, which is Invalid if it has none.
func (x *exchange) message() *wire.Message { return &x.msgs[0] }

func (x *exchange) opensSession() bool { return !x.modern && x.message().Method == methodInitialize }

// endedSession reports whether an exchange that is over was the last of its session.
func (x *exchange) endedSession() bool {
	if x.modern || x.r.Header.Get(mcp.HeaderSessionID) == "" {
		return false
	}
	return x.r.Method == http.MethodDelete && x.succeeded() || x.r.Method == http.MethodPost && x.status == http.StatusNotFound
}

// sseKey returns the key of the HTTP+SSE session that a message is posted to.
func (x *exchange) sseKey() string { return sseKeyPrefix + x.r.URL.Query().Get("sessionId") }

// bodyError returns the error with which to refuse the body of a POST, or nil.
func (x *exchange) bodyError() []byte {
	// Beside a request, what is no message gets its error in the reply.
	hasMessage := x.hasRequest || !slices.ContainsFunc(x.msgs, func(m wire.Message) bool { return m.Type == wire.Invalid })
	switch {
	case hasMessage && x.modern && x.isBatch:
		return invalidRequest("this revision of the protocol has no batches")
	case hasMessage:
		return nil
	case x.isBatch || wire.Valid([]byte(x.message().Raw)):
		return invalidRequest("the body is not a JSON-RPC message")
	}
	return wire.NewError("null", mcp.PARSE_ERROR, "the body is not JSON", "")
}

func (x *exchange) frame() wire.Frame {
	f := wire.Frame{Data: x.body, Exchange: x.number, HTTP: &wire.HTTP{Method: x.r.Method, Header: x.r.Header}}
	if len(x.body) == 0 {
		f.Kind, f.Data = wire.Head, nil
	}
	return f
}
