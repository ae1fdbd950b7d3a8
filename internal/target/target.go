// Package target turns a server, however it was named, into something to dial:
// a live program or endpoint, a replay or a fake.
package target

import (
	"net/http"
	"sync"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/oauth"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Backend is a server that can be dialled any number of times. A stand-in
// keeps its state from one connection to the next.
type Backend struct {
	// Conn describes its connections for the trace.
	Conn trace.Conn
	Dial wire.Dialer
	// Relay dials a live server for a client of its own transport, whose bytes
	// pass unchanged: stdio.Relay's or httpx.Proxy's. A stand-in has none.
	Relay wire.Dialer
}

// Live is a program or a URL, from a configuration, a command line or a trace.
type Live struct {
	// Name is empty for a server that goes by the name that it reports.
	Name string
	config.Launch
	// SSE marks a URL that is known to speak HTTP+SSE.
	SSE bool
}

// Open returns the back end of a live server, and starts nothing. Every live
// server is opened here. After an error, only the back end's Conn is of use.
func Open(s Live) (Backend, error) {
	b := Backend{Conn: trace.Conn{Server: s.Name, Backend: trace.Live}}
	if s.URL == "" {
		b.Conn.Transport, b.Conn.Dir = "stdio", s.Dir
		b.Conn.Command, b.Dial = program(s.Launch, false)
		_, b.Relay = program(s.Launch, true)
		return b, nil
	}
	b.Conn.Transport, b.Conn.URL = "http", s.URL
	if s.SSE {
		b.Conn.Transport = "sse"
	}
	remote, login, err := openRemote(s)
	if err != nil {
		return b, err
	}
	b.Dial, b.Relay = login.Mask(remote.Dial), login.Mask(remote.Relay)
	return b, nil
}

// openRemote returns a remote server, and what gives its requests their token.
func openRemote(s Live) (httpx.Remote, *oauth.Server, error) {
	remote := httpx.Remote{URL: s.URL, Header: s.Header, SSE: s.SSE}
	if err := remote.Check(); err != nil {
		return remote, nil, err
	}
	login, err := oauth.New(s.URL, s.Auth, httpTransport())
	remote.Transport, remote.Explain = login, login.Explain
	return remote, login, err
}

// httpTransport makes the requests to every remote server, which share its sockets.
var httpTransport = sync.OnceValue(func() http.RoundTripper { return httpx.NewTransport() })

// program returns a local server's command, as the trace tells it, and its dialer.
func program(l config.Launch, partial bool) (command []string, dial wire.Dialer) {
	process := stdio.Process{Argv: l.Argv, Dir: l.Dir, Env: l.Env, Partial: partial}
	switch {
	case l.Image != "":
		process.Env = l.Declared
		return l.Container.Command(l.Image, process), l.Container.Dialer(l.Image, process)
	case l.Confine != nil:
		return l.Confine.Command(process), l.Confine.Dialer(process)
	}
	return l.Argv, process.Dial
}
