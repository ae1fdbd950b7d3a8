// Package trace is the record of what happened in a session. It is all that
// scoring reads, and all that the store keeps.
package trace

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Origin is the command that made a session.
type Origin string

// The origins of a session.
const (
	// Recorded sessions hold frames alone; their calls are paired from those.
	Recorded Origin = "record"
	// Run and Served sessions passed through the harness, which adds each
	// call as its caller saw it, even one that never left the harness.
	Run    Origin = "run"
	Served Origin = "serve"
	// Driven sessions hold each call as a real host's model saw it.
	Driven Origin = "drive"
)

// A Session describes a trace as a whole.
type Session struct {
	// ID is the store's; it is zero for a trace that was never stored.
	ID     int64
	Origin Origin
	// Name is the server of a recording, or the scenario or profile that ran.
	Name      string
	Started   time.Time
	Duration  time.Duration
	Simulated bool
	// Incomplete says why events may be missing. It is empty if none are.
	Incomplete string
	// Redacted marks a trace in which some value was replaced by a placeholder.
	Redacted bool
	// Summary marks a trace that keeps digests and sizes in place of payloads.
	Summary bool
}

// A Trace is a session with its events in order.
type Trace struct {
	Session
	Events []Event

	mu     sync.Mutex
	closed bool
}

// Write appends an event. It is safe for concurrent use.
func (t *Trace) Write(e Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.Events = append(t.Events, e)
	}
}

// Close ends the writing, so that a stray timer cannot race with readers.
func (t *Trace) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
}

// An Event is one thing that happened: a connection opened, a call ended, a
// note was made or, when those three are nil, a frame passed a tap.
type Event struct {
	// At is the time since the session started.
	At time.Duration
	// Conn numbers the session's connections from 1. It is zero for a call or
	// note that belongs to none.
	Conn int

	Open *Conn
	Call *Call
	Note *Note

	From  Peer
	Side  Side
	Frame wire.Frame
}

// IsFrame reports whether the event is a frame.
func (e *Event) IsFrame() bool { return e.Open == nil && e.Call == nil && e.Note == nil }

// Peer is the sender of a frame.
type Peer uint8

// The two peers.
const (
	Client Peer = iota
	Server
)

func (p Peer) String() string {
	if p == Server {
		return "server"
	}
	return "client"
}

// Side says where a frame was seen. Injected faults act between the two sides.
type Side uint8

// The sides. Where no fault can act, one tap stands for both.
const (
	ClientSide Side = 1 << iota
	ServerSide
	BothSides = ClientSide | ServerSide
)

// Backend says what stands behind a connection.
type Backend string

// The back ends.
const (
	Live   Backend = "live"
	Replay Backend = "replay"
	Fake   Backend = "fake"
)

// A Conn describes a connection to a server.
type Conn struct {
	// Server is the name in the user's configuration. If it is empty, the
	// name that the server reports stands in.
	Server  string  `json:"server,omitempty"`
	Backend Backend `json:"backend"`
	// Transport is "stdio", "http" or "sse".
	Transport string   `json:"transport"`
	Command   []string `json:"command,omitempty"`
	Dir       string   `json:"dir,omitempty"`
	URL       string   `json:"url,omitempty"`
	// Configured marks, in a Recorded session, a server that was started from a
	// configuration, and so without the environment of the user's shell.
	Configured bool `json:"configured,omitempty"`
	// Reach holds, by file of the project, the digest of the server's entry at the time.
	Reach map[string]string `json:"reach,omitempty"`
}

// Address returns the URL, or the command line.
func (c *Conn) Address() string { return cmp.Or(c.URL, strings.Join(c.Command, " ")) }

// Conns returns the session's connections by number.
func (t *Trace) Conns() map[int]*Conn {
	conns := map[int]*Conn{}
	for i := range t.Events {
		if e := &t.Events[i]; e.Open != nil {
			conns[e.Conn] = e.Open
		}
	}
	return conns
}
