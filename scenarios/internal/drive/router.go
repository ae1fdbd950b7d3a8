package drive

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/mcpbench/mcpbench/internal/bridge"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A router puts each server where a host can reach it by its own transport.
type router struct {
	ctx     context.Context
	session *HostSession
	socket  string
	// key keeps other users of the machine from a live server's credentials.
	key      string
	backends map[string]target.Backend
	// dialers holds the stdio routes. It is complete before a bridge can connect.
	dialers map[string]wire.Dialer
	// mirror is the stage's.
	mirror  string
	serving sync.WaitGroup
}

const keyHeader = "X-Mcpbench-Key"

func newRouter(ctx context.Context, s *HostSession) *router {
	return &router{
		ctx: ctx, session: s, socket: filepath.Join(s.root, "bridge"), key: rand.Text(),
		backends: map[string]target.Backend{}, dialers: map[string]wire.Dialer{},
	}
}

// route is a config.Router.
func (r *router) route(server *config.Server, over string, shadowed error) (config.Route, error) {
	b, err := r.backendOf(server)
	if err != nil {
		return config.Route{}, err
	}
	// Between a host and a live endpoint, HTTP passes as it is.
	proxied := over != "stdio" && b.Conn.URL != "" && shadowed == nil
	dial := b.Dial
	switch {
	case shadowed != nil:
		dial = failing(shadowed)
	case proxied:
		dial = r.withholding(server.Name, b.Relay)
	case b.Conn.Backend == trace.Live:
		dial = r.withholding(server.Name, b.Dial)
	}
	s := r.session
	dial = s.narrowed(server.Name, s.log.Tap(b.Conn, dial, s.faults.Wrap(server.Name)))
	if over == "stdio" {
		name := strconv.Itoa(len(r.dialers))
		r.dialers[name] = dial
		return config.Route{Argv: append(slices.Clone(s.driver.bridge), r.socket, name)}, nil
	}
	socket, err := httpx.Listen(":0")
	if err != nil {
		return config.Route{}, err
	}
	serve := (&httpx.Listener{Dial: r.keyed(dial)}).Serve
	if proxied {
		serve = (&httpx.Proxy{Dial: r.keyed(dial)}).Serve
	}
	r.serving.Go(func() { _ = serve(r.ctx, socket) }) // the host reports a server that it cannot reach
	path := httpx.Path
	if over == "sse" {
		path = "/sse"
	}
	return config.Route{URL: "http://" + socket.Addr().String() + path, Header: keyHeader, Value: r.key}, nil
}

func (r *router) backendOf(server *config.Server) (b target.Backend, err error) {
	if b, ok := r.backends[server.Name]; ok {
		return b, nil
	}
	if server.Enabled {
		b, err = r.session.opts.Backend(server, r.session.clock)
	} else {
		why, pos := server.Off()
		b.Conn = trace.Conn{Server: server.Name, Backend: trace.Fake, Transport: server.Transport}
		b.Dial = failing(fmt.Errorf("the host starts this server, which mcpbench takes to be off: %s (%s)", why, pos))
	}
	r.backends[server.Name] = b
	return b, err
}

func failing(err error) wire.Dialer {
	return func(context.Context, wire.Sink) (wire.Sink, error) { return nil, err }
}

// keyed drops the HTTP requests that lack the key, and keeps it from the server.
func (r *router) keyed(dial wire.Dialer) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		toServer, err := dial(ctx, toClient)
		return func(f wire.Frame) {
			if f.HTTP != nil && f.HTTP.Header.Get(keyHeader) != r.key {
				toClient(wire.Frame{Kind: wire.Head, Exchange: f.Exchange, HTTP: &wire.HTTP{Status: http.StatusForbidden}})
				toClient(wire.Frame{Kind: wire.Done, Exchange: f.Exchange})
				return
			}
			if f.HTTP != nil {
				f.HTTP = &wire.HTTP{Method: f.HTTP.Method, Header: f.HTTP.Header.Clone()}
				f.HTTP.Header.Del(keyHeader)
			}
			toServer(f)
		}, err
	}
}

// withholding stands before a live server and behind the last tap, so a call that the
// host should have stopped counts as having arrived, and still does no harm.
// It also gives the server the real project as its root, not the empty copy.
func (r *router) withholding(server string, dial wire.Dialer) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		toServer, err := dial(ctx, toClient)
		return func(f wire.Frame) {
			msgs, _ := wire.Parse(f.Data)
			m := &msgs[0]
			if m.Result.Get("roots").Exists() || m.Params.Get("inputResponses").Exists() {
				f.Data = bytes.ReplaceAll(f.Data, []byte("file://"+filepath.ToSlash(r.mirror)), []byte("file://"))
			}
			if slices.ContainsFunc(msgs, func(m wire.Message) bool {
				return m.Method == trace.CallTool && r.session.withholds(server, m.Target())
			}) {
				failure := wire.ToolFailure("The host let this call through. mcpbench kept it from the live server.")
				result := wire.ModernResult(trace.CallTool, failure)
				toClient(wire.Frame{Data: wire.NewResult(m.ID, result), Exchange: f.Exchange})
				return
			}
			toServer(f)
		}, err
	}
}

// listen accepts bridges until the router's context ends.
func (r *router) listen() error {
	socket, err := new(net.ListenConfig).Listen(r.ctx, "unix", r.socket)
	if err != nil {
		return err
	}
	context.AfterFunc(r.ctx, func() { socket.Close() })
	r.serving.Go(func() {
		for {
			conn, err := socket.Accept()
			if err != nil {
				return
			}
			r.serving.Go(func() { bridge.Serve(r.ctx, conn, r.dialers) })
		}
	})
	return nil
}
