// Package mcptest lets a test play one end of a connection, frame by frame, on
// either clock.
package mcptest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Patience bounds a wait that should end at once, on a machine that may be busy.
const Patience = 60 * time.Second

// ModernMeta is the member of params that makes a request modern.
const ModernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`

// A Peer is one end of a connection. It keeps every frame that it receives,
// and remembers how far the test has read.
type Peer struct {
	// Send takes frames for the other end.
	Send wire.Sink

	t     require.TestingT
	clock clock.Clock

	mu       sync.Mutex
	received []Received
	read     int
	arrived  clock.Latch
}

// Received is a frame, and the time at which it came.
type Received struct {
	wire.Frame
	At time.Duration
}

// NewPeer returns a peer whose Send is yet to be set.
func NewPeer(t require.TestingT, c clock.Clock) *Peer { return &Peer{t: t, clock: c} }

// Dial returns the client's end of a new connection.
func Dial(ctx context.Context, t require.TestingT, c clock.Clock, dial wire.Dialer) *Peer {
	p := NewPeer(t, c)
	var err error
	p.Send, err = dial(ctx, p.Receive)
	require.NoError(t, err)
	return p
}

// Simulate runs talk against a server on a simulated clock, and lets an hour pass.
func Simulate(t require.TestingT, server func(clock.Clock) wire.Dialer, talk func(*Peer)) (p *Peer) {
	var sim clock.Sim
	require.NoError(t, sim.Run(func() {
		p = Dial(context.Background(), t, &sim, server(&sim))
		talk(p)
		p.Sleep(time.Hour)
	}))
	return p
}

// Receive is the sink for the other end's frames.
func (p *Peer) Receive(f wire.Frame) {
	p.mu.Lock()
	p.received = append(p.received, Received{f, p.clock.Now()})
	arrived := p.arrived
	p.arrived = nil
	p.mu.Unlock()
	if arrived != nil {
		arrived.Open()
	}
}

// Say sends a line on an exchange.
func (p *Peer) Say(exchange uint64, line string) {
	p.Send(wire.Frame{Data: []byte(line), Exchange: exchange})
}

// Request sends a request, or a notification if id is empty.
func (p *Peer) Request(id, method, params string) {
	p.Send(wire.Frame{Data: wire.NewRequest(id, method, params)})
}

// Call sends a call of a tool. The arguments may be empty.
func (p *Peer) Call(id, tool, arguments string) {
	p.Request(id, "tools/call", wire.Object("name", wire.Quote(tool), "arguments", arguments))
}

// Sleep lets time pass.
func (p *Peer) Sleep(d time.Duration) {
	assert.NoError(p.t, clock.Sleep(context.Background(), p.clock, d))
}

// Next waits for the first unread frame.
func (p *Peer) Next() wire.Frame {
	for {
		p.mu.Lock()
		if p.read < len(p.received) {
			defer p.mu.Unlock()
			p.read++
			return p.received[p.read-1].Frame
		}
		arrived := p.clock.NewLatch()
		p.arrived = arrived
		p.mu.Unlock()
		require.NoError(p.t, arrived.Wait(context.Background(), Patience), "no frame came")
	}
}

// Await waits for the next frame of a kind, skipping others.
func (p *Peer) Await(kind wire.Kind) wire.Frame {
	for {
		f := p.Next()
		if f.Kind == kind {
			return f
		}
		require.NotEqual(p.t, wire.End, f.Kind, "the connection ended: %v", f.Exit)
	}
}

// Line waits for the next Data frame.
func (p *Peer) Line() string { return string(p.Await(wire.Data).Data) }

// Close ends the connection in order, and returns how the server ended.
func (p *Peer) Close() wire.Exit {
	p.Send(wire.Frame{Kind: wire.End})
	return *p.Await(wire.End).Exit
}

// Unread returns the frames that have come since the last were read, without waiting.
func (p *Peer) Unread() []Received {
	p.mu.Lock()
	defer p.mu.Unlock()
	unread := slices.Clone(p.received[p.read:])
	p.read = len(p.received)
	return unread
}

// All returns every frame that has come, read or not.
func (p *Peer) All() []Received {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.received)
}

// Each returns a path's JSON in every frame that has come, and "END" for the end.
func (p *Peer) Each(path string) (values []string) {
	for _, f := range p.All() {
		if f.Kind == wire.End {
			values = append(values, "END")
		} else {
			values = append(values, wire.JSON(f.Data).Get(path).Raw)
		}
	}
	return values
}

// Times returns when each frame came.
func (p *Peer) Times() (times []time.Duration) {
	for _, f := range p.All() {
		times = append(times, f.At)
	}
	return times
}
