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
	// Resumed is set for a program from a Pool that has had a client before.
	Resumed Resumed
}

// Live is a program, a URL or both, from a configuration, a command line or a trace.
type Live struct {
	// Name is empty for a server that goes by the name that it reports.
	Name string
	config.Launch
	// SSE marks a URL that is known to speak HTTP+SSE.
	SSE bool
	// Workspace, if set, gives ${MCPBENCH_TMP} and ${MCPBENCH_PORT} their values.
	// Otherwise each start of a program has its own.
	Workspace *Workspace
}

// Open returns the back end of a live server, and starts nothing. Every live
// server is opened here. After an error, only the back end's Conn is of use.
func Open(s Live) (b Backend, err error) {
	b = Backend{Conn: trace.Conn{Server: s.Name, Backend: trace.Live}}
	if s.URL == "" {
		b.Conn.Transport, b.Conn.Dir, b.Conn.Command = "stdio", s.Dir, commandOf(s.Launch)
		b.Dial = withoutProbeLog(s.Workspace.dialer(s.Launch, programOf(stdio.Process{Grace: s.Workspace.grace()})))
		b.Relay = s.Workspace.dialer(s.Launch, programOf(stdio.Process{Partial: true, Grace: s.Workspace.grace()}))
		return b, nil
	}
	b.Conn.Transport, b.Conn.URL = "http", s.URL
	if s.SSE {
		b.Conn.Transport = "sse"
	}
	if len(s.Argv) > 0 {
		server := &listeningServer{Live: s}
		b.Conn.Dir, b.Conn.Command = s.Dir, commandOf(s.Launch)
		b.Dial, b.Relay = withoutProbeLog(server.dialer(false)), server.dialer(true)
		return b, nil
	}
	if s.Workspace != nil { // its setup may have started it
		s.Launch, err = s.Workspace.fillLaunch(s.Launch)
	}
	if err == nil {
		b.Dial, b.Relay, err = remoteDialers(s)
	}
	return b, err
}

func remoteDialers(s Live) (dial, relay wire.Dialer, err error) {
	remote, login, err := openRemote(s)
	if err != nil {
		return nil, nil, err
	}
	return login.Mask(remote.Dial), login.Mask(remote.Relay), nil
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

// commandOf returns a local server's command, as the trace tells it.
func commandOf(l config.Launch) []string {
	command, _ := program(l, stdio.Process{})
	return command
}

// programOf returns what gives a launch its dialer, as a process of that kind.
func programOf(kind stdio.Process) func(config.Launch) wire.Dialer {
	return func(l config.Launch) wire.Dialer {
		_, dial := program(l, kind)
		return dial
	}
}

func program(l config.Launch, process stdio.Process) (command []string, dial wire.Dialer) {
	process.Argv, process.Dir, process.Env = l.Argv, l.Dir, l.Env
	switch {
	case l.Image != "":
		process.Env = l.Declared
		return l.Container.Command(l.Image, process), l.Container.Dialer(l.Image, process)
	case l.Confine != nil:
		return l.Confine.Command(process), l.Confine.Dialer(process)
	}
	return l.Argv, process.Dial
}
