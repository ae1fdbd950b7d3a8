// Package httpx carries frames over HTTP: to a remote server (Remote), and
// from clients (Listener).
package httpx

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// The listener's paths.
const (
	Path        = "/mcp"
	ssePath     = "/sse"
	messagePath = "/message"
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
	// Transparent leaves sessions, validation and every response to the
	// server, which is a Remote. Host and Origin are still checked.
	Transparent bool
	// MaxSessions bounds the connections; the default is 1,000. A new one
	// replaces the one that has been idle for longest.
	MaxSessions int

	ctx    context.Context
	stderr *stream.StderrQueue

	mu    sync.Mutex
	byKey map[string]*session
	all   map[*session]bool
}

// Serve answers requests until ctx ends, and then ends every connection.
func (l *Listener) Serve(ctx context.Context, socket net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	l.prepare(ctx)
	defer l.stderr.Close()

	server := &http.Server{Handler: http.HandlerFunc(l.handle), ReadHeaderTimeout: time.Minute, IdleTimeout: 10 * time.Minute}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err := server.Serve(socket)
	if !stop() {
		err = nil
	}
	cancel()
	l.endAll()
	return errors.Join(err, ignoreClosed(server.Close()))
}

func (l *Listener) prepare(ctx context.Context) {
	l.ctx, l.stderr = ctx, stream.NewStderrQueue(cmp.Or(l.Stderr, io.Discard))
	l.byKey, l.all = map[string]*session{}, map[*session]bool{}
}

func ignoreClosed(err error) error {
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

func (l *Listener) handle(w http.ResponseWriter, r *http.Request) {
	if problem := foreign(r); problem != "" {
		refuse(w, http.StatusForbidden, problem)
		return
	}
	body, err := readBody(r.Body, r.ContentLength)
	switch path := r.URL.Path; {
	case errors.Is(err, stream.ErrTooLarge):
		refuse(w, http.StatusRequestEntityTooLarge, err.Error())
	case err != nil:
		refuse(w, http.StatusBadRequest, "the body broke off")
	case path == messagePath:
		l.postSSE(newExchange(w, r, body))
	case path == ssePath && r.Method == http.MethodGet:
		l.openSSE(newExchange(w, r, body))
	case path != Path && path != Path+"/":
		refuse(w, http.StatusNotFound, "MCP is served at "+Path+", and as HTTP+SSE at "+ssePath)
	case l.Transparent:
		l.relay(newExchange(w, r, body))
	default:
		l.answer(newExchange(w, r, body))
	}
}

// refuse answers a request that the server is not to see.
func refuse(w http.ResponseWriter, status int, why string) {
	reject(w, status, wire.NewError("null", mcp.INVALID_REQUEST, why, ""))
}

func reject(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// relay finds the connection of a request whose sessions the server keeps.
func (l *Listener) relay(x *exchange) {
	id := x.r.Header.Get(mcp.HeaderSessionID)
	switch {
	case x.modern:
		l.serve(x, modernKey)
	case x.opens():
		l.serve(x, "")
	case id == "" && x.r.Method == http.MethodGet && x.r.Header.Get(mcp.HeaderProtocolVersion) == "":
		l.openSSE(x)
	default:
		l.serve(x, cmp.Or(id, statelessKey))
	}
}

// answer does for a server all that Streamable HTTP asks beyond the messages.
func (l *Listener) answer(x *exchange) {
	id, version := x.r.Header.Get(mcp.HeaderSessionID), x.r.Header.Get(mcp.HeaderProtocolVersion)
	isPost := x.r.Method == http.MethodPost
	switch {
	case !isPost && (id == "" || x.modern || x.r.Method != http.MethodGet && x.r.Method != http.MethodDelete):
		x.w.Header().Set("Allow", http.MethodPost)
		refuse(x.w, http.StatusMethodNotAllowed, "POST a message here; HTTP+SSE is served at "+ssePath)
	case isPost && !x.wellFormed():
	case x.modern:
		l.serve(x, modernKey)
	case x.opens():
		x.sessionID = rand.Text()
		l.serve(x, x.sessionID)
	case version != "" && !mcp.IsValidProtocolVersion(version):
		refuse(x.w, http.StatusBadRequest, "unknown "+mcp.HeaderProtocolVersion)
	case id == "":
		refuse(x.w, http.StatusBadRequest, "no "+mcp.HeaderSessionID+": send initialize first, and the id from its response after that")
	default:
		if s := l.known(x, id); s != nil {
			s.serve(x)
		}
	}
}

// serve runs an exchange on the connection that has the key, or on a new one.
func (l *Listener) serve(x *exchange, key string) {
	s := l.connect(x, key)
	if s == nil {
		return
	}
	// A connection that nobody can name is of no more use.
	defer func() {
		if x.opens() && !x.succeeded() {
			s.retire()
		}
	}()
	s.serve(x)
}

// openSSE serves the stream of an HTTP+SSE session, which lasts as long.
func (l *Listener) openSSE(x *exchange) {
	id := rand.Text()
	x.endpoint = messagePath + "?sessionId=" + id
	if s := l.connect(x, sseKey+id); s != nil {
		defer s.retire()
		s.serve(x)
	}
}

func (l *Listener) postSSE(x *exchange) {
	s := l.known(x, sseKey+x.r.URL.Query().Get("sessionId"))
	switch {
	case s == nil:
	case l.Transparent:
		s.serve(x)
	case x.wellFormed():
		s.send(wire.Frame{Data: x.body})
		x.w.WriteHeader(http.StatusAccepted)
	}
}
