// Package httpx carries frames over HTTP: to a remote server (Remote), and
// from clients (Listener and Proxy).
package httpx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// The paths of a Listener and a Proxy.
const (
	Path        = "/mcp"
	ssePath     = "/sse"
	messagePath = "/message"
)

// Listen opens a socket at host:port. Without a host it is loopback.
func Listen(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") && strings.Trim(address, "0123456789") == "" {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen at %q: give a port, or host:port", address)
	}
	socket, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = fmt.Errorf("cannot listen at %s: %w", address, op.Err)
	}
	return socket, err
}

// endpoints answer the requests to each path, and return when the response is
// over. They are a Listener or a Proxy.
type endpoints interface {
	streamable(*exchange)
	openSSE(*exchange)
	postSSE(*exchange)
}

// serveSocket answers requests until the pool's context ends, and then closes the pool.
func serveSocket(socket net.Listener, e endpoints, conns *connPool) error {
	protected, _ := socket.(tokenSocket)
	server := &http.Server{Handler: handlerOf(e, protected.token), ReadHeaderTimeout: time.Minute, IdleTimeout: 10 * time.Minute}
	context.AfterFunc(conns.ctx, func() { _ = socket.Close() })
	err := server.Serve(socket)
	if conns.ctx.Err() != nil {
		err = nil
	}
	conns.close()
	_ = server.Close() // it fails only in closing the socket again
	return err
}

func handlerOf(e endpoints, token string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		admitted := admit(w, r, token)
		if !admitted {
			return
		}
		body, err := readBody(r.Body, r.ContentLength)
		x := newExchange(w, r, body)
		switch path := r.URL.Path; {
		case errors.Is(err, stream.ErrTooLarge):
			refuse(w, http.StatusRequestEntityTooLarge, err.Error())
		case err != nil:
			refuse(w, http.StatusBadRequest, "the body broke off")
		case path == messagePath:
			e.postSSE(x)
		case path == ssePath && r.Method == http.MethodGet:
			e.openSSE(x)
		case path == Path || path == Path+"/":
			e.streamable(x)
		default:
			refuse(w, http.StatusNotFound, "MCP is served at "+Path+", and as HTTP+SSE at "+ssePath)
		}
		if x.broken {
			panic(http.ErrAbortHandler) // how a handler cuts the connection
		}
	}
}

// refuse answers a request that the server is not to see.
func refuse(w http.ResponseWriter, status int, why string) { writeJSON(w, status, invalidRequest(why)) }

func invalidRequest(why string) []byte { return wire.NewError("null", mcp.INVALID_REQUEST, why, "") }

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
