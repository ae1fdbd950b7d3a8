package httpx

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// receive takes the server's frames, and finds the response that each belongs in.
func (s *session) receive(f wire.Frame) {
	x := s.numbered(f.Exchange)
	switch {
	case f.Kind == wire.Stderr:
		s.listener.stderr.Write(f.Data)
	case x != nil && f.Kind == wire.Head && f.HTTP != nil:
		if s.listener.Transparent && x.opens() && f.HTTP.Status < http.StatusMultipleChoices {
			s.rename(cmp.Or(f.HTTP.Header.Get(mcp.HeaderSessionID), statelessKey))
		}
		x.takeOver(f.HTTP, s.listener.Transparent)
	case x != nil && x.taken.Load() && f.Kind != wire.Done:
		if !s.listener.Transparent {
			s.learn(x, &f)
		}
		x.pass(f)
	default:
		s.join(f)
	}
}

func (s *session) learn(x *exchange, f *wire.Frame) {
	if s.shared && x.message().Method == string(mcp.MethodToolsList) {
		s.mirror.learn(wire.JSON(f.Data).Get("result"))
	}
}

// route takes whole frames that no Head has claimed.
func (s *session) route(f wire.Frame) {
	x := s.numbered(f.Exchange)
	switch {
	case f.Kind == wire.End:
		s.serverEnded(f.Ending())
	case f.Kind == wire.Done && x != nil:
		x.finish(f.Exit != nil)
	case f.Kind == wire.Aside && x != nil:
		x.deliver(f, nil, false)
	case f.Kind == wire.Data:
		msgs, _ := wire.Parse(f.Data)
		if x, last := s.choose(x, f, msgs); x != nil {
			s.learn(x, &f)
			x.deliver(f, &msgs[0], last)
		}
	}
}

// choose returns the exchange that is to carry a frame, and whether the frame
// is its last. It is the frame's own if that is still open for it.
func (s *session) choose(own *exchange, f wire.Frame, msgs []wire.Message) (x *exchange, last bool) {
	const mostHeld = 256
	s.mu.Lock()
	defer s.mu.Unlock()
	m := &msgs[0]
	switch {
	case own != nil && len(own.waiting) > 0:
		x = own
	case s.shared && f.Exchange != 0, m.Type == wire.Invalid:
		return nil, false
	case m.Type == wire.Response:
		if f.Exchange == 0 {
			x = s.asker(m.ID)
		}
		if x == nil { // only the stream of HTTP+SSE carries answers
			return s.find(func(x *exchange) bool { return x.endpoint != "" }), false
		}
	default:
		if x = s.carrier(m); x == nil && !s.shared {
			s.backlog = append(s.backlog[max(len(s.backlog)-mostHeld+1, 0):], f)
		}
		return x, false
	}
	for i := range msgs {
		if msgs[i].Type == wire.Response && len(x.waiting) > 0 {
			// A reply under an id that was never sent still uses up a request.
			at := max(slices.Index(x.waiting, msgs[i].ID), 0)
			x.waiting = slices.Delete(x.waiting, at, at+1)
		}
	}
	return x, len(x.waiting) == 0
}

// carrier picks a stream for a message that is tied to no request. Like asker
// and find, it needs s.mu held.
func (s *session) carrier(m *wire.Message) *exchange {
	if s.shared && len(s.open) != 1 { // it could be for any client
		return nil
	}
	call := s.find(func(x *exchange) bool { return len(x.waiting) > 0 && x.takesStream && !x.taken.Load() })
	stream := s.find(func(x *exchange) bool { return x.listening })
	if strings.HasSuffix(m.Method, "/list_changed") || m.Method == "notifications/resources/updated" {
		return cmp.Or(stream, call)
	}
	return cmp.Or(call, stream) // most likely it is about the call, and must not overtake the answer
}

func (s *session) asker(id string) *exchange {
	return cmp.Or(
		s.find(func(x *exchange) bool { return slices.Contains(x.waiting, id) }),
		s.find(func(x *exchange) bool { return slices.Contains(x.waiting, wire.RetypedID(id)) }))
}

func (s *session) find(match func(*exchange) bool) *exchange {
	if i := slices.IndexFunc(s.open, match); i >= 0 {
		return s.open[i]
	}
	return nil
}

func (s *session) serverEnded(exit *wire.Exit) {
	s.mu.Lock()
	again := s.exit != nil
	s.exit = exit
	s.mu.Unlock()
	if again {
		return
	}
	s.listener.forget(s)
	for _, x := range s.exchanges() {
		x.serverEnded(exit)
	}
	close(s.ended)
}
