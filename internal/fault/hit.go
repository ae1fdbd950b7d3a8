package fault

import (
	"net/http"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// An interception is a start, a request or a close on its way through the faults
// that fire on it. A reply comes back through them in reverse.
type interception struct {
	frame   wire.Frame
	request *wire.Message
	tool    string
	hits    []*hit
	arrive  func()
	filters []func(wire.Frame)
	out     *wire.Outbox

	// The rest are guarded by the link's lock.
	head    *wire.Frame
	replied bool
}

// pass hands the interception to the next fault or, after the last, to the server.
func (p *interception) pass() {
	if len(p.hits) == 0 {
		if p.arrive != nil {
			p.arrive()
		}
		return
	}
	h := p.hits[0]
	p.hits, p.out = p.hits[1:], h.link.out
	if l := h.link; !h.noted && l.note != nil {
		note := trace.Note{Kind: trace.Injected, Server: l.server, Tool: p.tool, Text: h.Do, Rule: h.rule.number}
		if p.request != nil {
			note.Request = p.request.ID
		}
		l.note(note)
	}
	h.inject(h)
}

// reply hands a reply to the next fault that asked for it, or to the client.
func (p *interception) reply(f wire.Frame) {
	f.Exchange = p.frame.Exchange
	if len(p.filters) == 0 {
		p.out.Send(f)
		return
	}
	last := len(p.filters) - 1
	filter := p.filters[last]
	p.filters = p.filters[:last]
	filter(f)
}

// A hit is one firing of a rule, and all that a fault can do.
type hit struct {
	Rule
	*interception
	link   *link
	rule   *activeRule
	inject func(*hit)
	noted  bool
}

func (h *hit) overHTTP() bool { return h.frame.Exchange != 0 }

// mark makes a frame one of this fault's, about this request.
func (h *hit) mark(f wire.Frame) wire.Frame {
	f.Fault, f.Exchange = h.Do, h.frame.Exchange
	return f
}

// send gives the client frames that are not the reply, with nothing between them.
func (h *hit) send(frames ...wire.Frame) {
	delayed := make([]wire.DelayedFrame, len(frames))
	for i, f := range frames {
		delayed[i].Frame = h.mark(f)
	}
	h.link.out.Put(delayed...)
}

// answer gives data as the reply.
func (h *hit) answer(data []byte) { h.reply(h.mark(wire.Frame{Data: data})) }

// sendInvalid gives data that no client takes for the reply. An HTTP response ends with it.
func (h *hit) sendInvalid(data []byte) {
	if h.overHTTP() {
		h.respond(http.StatusOK, contentType("application/json"), data)
		return
	}
	h.answer(data)
}

// succeed answers with a result of the request's era.
func (h *hit) succeed(result string) {
	if h.request.Modern() {
		result = wire.ModernResult(h.request.Method, result)
	}
	h.answer(wire.NewResult(h.request.ID, result))
}

// onReply passes the request on, and gives its reply to filter and not to the client.
func (h *hit) onReply(filter func(reply wire.Frame)) {
	h.filters = append(h.filters, filter)
	if len(h.filters) == 1 {
		l, p, deliver := h.link, h.interception, h.arrive
		p.arrive = func() {
			l.lock.Lock()
			l.watched.Add(p.frame.Exchange, p.request.ID, p).Stateless = p.request.Modern()
			if h.overHTTP() {
				l.streams[p.frame.Exchange] = p
			}
			l.lock.Unlock()
			deliver()
		}
	}
	h.pass()
}

// after runs f after d, unless the client gives the request up first.
func (h *hit) after(d time.Duration, f func()) {
	l := h.link
	l.lock.Lock()
	defer l.lock.Unlock()
	wait := l.timers.Add(h.frame.Exchange, h.request.ID, nil)
	wait.Stateless = h.request.Modern()
	wait.Value = l.clock.AfterFunc(d, func() {
		f()
		l.lock.Lock()
		l.timers.Remove(wait)
		l.lock.Unlock()
		l.passOnEnd()
	})
}

// fromNowOn gives inject every later request of the connection, in place of
// the rule firing again.
func (h *hit) fromNowOn(inject func(*hit)) {
	h.link.lock.Lock()
	defer h.link.lock.Unlock()
	h.link.lasting = append(h.link.lasting, &hit{Rule: h.Rule, rule: h.rule, inject: inject})
}

// kill ends the server at once. The client learns of it when the server has
// really gone, so no process outlives its connection.
func (h *hit) kill() {
	l := h.link
	l.lock.Lock()
	l.dead = true
	l.ending = func(wire.Frame) wire.Frame {
		return wire.Frame{Kind: wire.End, Exit: wire.KilledBy("SIGKILL"), Fault: h.Do}
	}
	l.lock.Unlock()
	l.toServer(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: "SIGKILL"}, Fault: h.Do})
}

// respond takes over the request's HTTP exchange, and ends it after the bodies.
func (h *hit) respond(status int, header http.Header, bodies ...[]byte) {
	frames := []wire.Frame{{Kind: wire.Head, HTTP: &wire.HTTP{Status: status, Header: header}}}
	for _, body := range bodies {
		frames = append(frames, wire.Frame{Data: body})
	}
	h.send(append(frames, wire.Frame{Kind: wire.Done})...)
}

func contentType(name string) http.Header { return http.Header{"Content-Type": {name}} }
