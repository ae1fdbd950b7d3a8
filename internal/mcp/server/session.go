// Package server is the server's side of an MCP session, in both eras and on
// either clock. It reads batches, tracks requests and their cancellation, keeps
// subscriptions, puts questions to the client, and ends in order. Fakes, replay
// and the gateway only say what each request gets.
package server

import (
	"cmp"
	"context"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Handler gives a session its behaviour. Only Serve is required. None of its
// functions is called with a lock held.
type Handler struct {
	// Start may send something before the client has. Its request needs no reply.
	Start func(*Request)
	// Serve gets each request, and each notification but a cancellation, on the
	// goroutine that read it. Nothing has checked it yet: see Request.Problem.
	// To reply later, Serve uses After, Ask or Go.
	Serve func(*Request)
	// InputClosed is told once that the client will send no more.
	InputClosed func()
	// Ended is told just before the client is sent the End.
	Ended func()
}

// A Session is one connection: a legacy session, or the requests of any number
// of stateless clients. It is safe for concurrent use.
type Session struct {
	clock    clock.Clock
	toClient wire.Sink
	handler  Handler
	// work is the context of what Request.Go starts.
	work     context.Context
	stopWork context.CancelFunc

	mu            sync.Mutex
	requests      wire.InFlight[*Request]
	timers        map[*timer]bool
	questions     wire.InFlight[*Question]
	questionIDs   map[string]bool
	subscriptions []*subscription
	// active counts the goroutines at work. The last to leave sends the End, so
	// that no frame can follow it.
	active int
	// due counts the timers that lead to a reply, which an orderly end waits for.
	due int
	// running counts the requests that Request.Go is serving, and runningBytes their size.
	running, runningBytes int
	closing               bool
	// exit is set once nothing more is to be sent but the End.
	exit *wire.Exit
	// capabilities is what a legacy client declared. It is initialized once it
	// has had the reply.
	capabilities gjson.Result
	initialized  bool
}

// New returns a session that sends to toClient. What Request.Go starts is
// cancelled when ctx ends. Open must follow.
func New(ctx context.Context, c clock.Clock, toClient wire.Sink) *Session {
	s := &Session{clock: c, toClient: toClient, timers: map[*timer]bool{}}
	s.work, s.stopWork = context.WithCancel(ctx)
	return s
}

// Open starts the session, and returns the sink for the client's frames.
func (s *Session) Open(h Handler) wire.Sink {
	s.handler = h
	if h.Start != nil && s.enter() {
		h.Start(&Request{Message: &wire.Message{Type: wire.Notification}, session: s})
		s.leave()
	}
	return wire.Join(s.receive)
}

// Send gives the client a frame as it is, unless the session has exited.
func (s *Session) Send(f wire.Frame) {
	if s.enter() {
		defer s.leave()
		s.toClient(f)
	}
}

// Exit ends the session as a crash would: nothing more is sent but the End.
func (s *Session) Exit(exit *wire.Exit) {
	if !s.enter() {
		return
	}
	defer s.leave()
	s.mu.Lock()
	s.exit = cmp.Or(s.exit, exit)
	s.mu.Unlock()
	s.stopWork()
	s.closeInput()
}

func (s *Session) receive(f wire.Frame) {
	if !s.enter() {
		return
	}
	defer s.leave()
	switch {
	case f.Kind == wire.Data:
		s.read(&f)
	case f.Kind == wire.Done:
		s.cancel("the client closed the stream", &f, nil)
	case f.Kind == wire.End && f.Exit != nil:
		s.Exit(wire.KilledBy(f.Exit.Signal))
	case f.Kind == wire.End:
		s.closeInput()
	}
}

func (s *Session) read(f *wire.Frame) {
	msgs, isBatch := wire.Parse(f.Data)
	var replies *batch
	if isBatch {
		replies = new(batch)
		replies.expect() // so that it is not sent before its last request is read
		defer s.deliver(replies, f.Exchange, nil)
	}
	for i := range msgs {
		switch m := &msgs[i]; {
		case m.Type == wire.Notification && m.Cancels() != "":
			s.cancel(m.Params.Get("reason").Str, f, msgs[i:i+1])
		case m.Raw == "" || s.inputClosed():
		case m.Type == wire.Response:
			s.answered(m)
		case m.Type != wire.Invalid:
			s.handler.Serve(s.newRequest(m, f, replies))
		case wire.Valid([]byte(m.Raw)):
			s.newRequest(m, f, replies).Fail(mcp.INVALID_REQUEST, "the message is not a JSON-RPC request")
		default:
			s.newRequest(m, f, replies).Fail(mcp.PARSE_ERROR, "the message is not JSON")
		}
	}
}

// deliver sends a reply, which is nil for a request that gets none.
func (s *Session) deliver(b *batch, exchange uint64, reply []byte) {
	if data := b.add(reply); data != nil {
		s.Send(wire.Frame{Data: data, Exchange: exchange})
	}
}

// cancel ends the requests that a frame, with these of its messages, gives up.
func (s *Session) cancel(reason string, f *wire.Frame, msgs []wire.Message) {
	s.mu.Lock()
	givenUp := s.requests.GivenUp(f, msgs)
	s.mu.Unlock()
	for _, p := range givenUp {
		p.Value.cancel(reason)
	}
}

func (s *Session) inputClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closing
}

// closeInput tells whoever waits for the client that nothing more will come.
func (s *Session) closeInput() {
	s.mu.Lock()
	again, unanswered := s.closing, s.questions.All()
	s.closing = true
	s.mu.Unlock()
	if again {
		return
	}
	if s.handler.InputClosed != nil {
		s.handler.InputClosed()
	}
	for _, p := range unanswered {
		p.Value.finish(nil)
	}
}

// enter begins a goroutine's work, which leave must end. It reports false once
// the session has exited.
func (s *Session) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.exit == nil {
		s.active++
	}
	return s.exit == nil
}

// leave ends a goroutine's work, and the session if nothing more is due.
func (s *Session) leave() {
	s.mu.Lock()
	drained := s.active == 1 && s.exit == nil && s.closing && s.due == 0
	if drained && s.requests.Len() > 0 {
		left := s.requests.All()
		s.mu.Unlock()
		for _, p := range left {
			p.Value.finishAtClose()
		}
		s.leave()
		return
	}
	if drained {
		s.exit = &wire.Exit{}
	}
	s.active--
	last := s.active == 0 && s.exit != nil
	if last {
		for t := range s.timers {
			s.stopTimer(t)
		}
	}
	s.mu.Unlock()
	if !last {
		return
	}
	s.stopWork()
	if s.handler.Ended != nil {
		s.handler.Ended()
	}
	s.toClient(wire.Frame{Kind: wire.End, Exit: s.exit})
}
