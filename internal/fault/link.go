package fault

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A link is one connection with faults in the middle.
type link struct {
	*Injector
	server string
	rules  []*activeRule

	// input takes the client's frames. A fault at the start may wrap it.
	input wire.Sink
	// refusal, if a fault at the start sets it, fails the dial.
	refusal  error
	toServer wire.Sink
	out      *wire.Outbox

	lock sync.Mutex
	// watched holds the requests whose replies a fault wants.
	watched wire.InFlight[*interception]
	// streams holds the HTTP exchanges of those requests, until their Done.
	streams map[uint64]*interception
	// timers holds the requests for which a fault has set one, with what stops it.
	timers wire.InFlight[func()]
	// lasting holds the faults that see every further request.
	lasting []*hit
	// subscriptions holds the requests to be told of changes to the tools.
	subscriptions wire.InFlight[struct{}]
	closing       bool
	// end is the server's End, while replies that are still due hold it back.
	end *wire.Frame
	// ending, if set, makes the End that the client sees from the server's.
	ending func(wire.Frame) wire.Frame
	// dead says that the server has crashed, so nothing more of it is seen.
	dead bool
}

func (l *link) open(ctx context.Context, dial wire.Dialer, toClient wire.Sink) (wire.Sink, error) {
	l.out = wire.NewOutbox(l.clock, toClient)
	l.streams = map[uint64]*interception{}
	l.input = l.fromClient
	l.applyRules(&interception{}, onStart)
	if l.refusal != nil {
		return nil, l.refusal
	}
	toServer, err := dial(ctx, wire.Join(l.fromServer))
	if err != nil {
		return nil, err
	}
	l.toServer = toServer
	return wire.Join(l.input), nil
}

func (l *link) fromClient(f wire.Frame) {
	p := &interception{frame: f, arrive: func() { l.toServer(f) }}
	switch f.Kind {
	case wire.End:
		l.close(p)
		return
	case wire.Done:
		l.forget(&f, nil)
	case wire.Data:
		msgs, isBatch := wire.Parse(f.Data)
		if !isBatch && msgs[0].Type == wire.Request {
			p.request = &msgs[0]
			l.request(p)
			return
		}
		l.forget(&f, msgs)
	}
	p.arrive()
}

// noTrigger is a request that only the lasting faults see.
const noTrigger = onClose + 1

func (l *link) request(p *interception) {
	m, on := p.request, noTrigger
	l.lock.Lock()
	for _, h := range l.lasting {
		p.hits = append(p.hits, &hit{Rule: h.Rule, rule: h.rule, inject: h.inject, link: l, interception: p, noted: true})
	}
	if m.ListensForTools() {
		l.subscriptions.Add(p.frame.Exchange, m.ID, struct{}{}).Stateless = m.Modern()
	}
	l.lock.Unlock()
	switch {
	case wire.Continues(m.Params.Raw):
		// A further round trip is no new call.
	case m.Method == trace.CallTool:
		on, p.tool = onToolCall, m.Target()
	case trace.IsCall(m.Method):
		on = onCall
	case m.Method == "tools/list" && !m.Params.Get("cursor").Exists():
		on = onList
	}
	l.applyRules(p, on)
}

// applyRules sends an interception through the faults that fire on it, in the rules' order.
func (l *link) applyRules(p *interception, on trigger) {
	for _, r := range l.rules {
		if slices.ContainsFunc(p.hits, func(h *hit) bool { return h.rule == r }) {
			continue
		}
		if f, ok := l.fires(r, on, p.tool); ok {
			p.hits = append(p.hits, &hit{Rule: f, rule: r, inject: r.kind.inject, link: l, interception: p})
		}
	}
	p.pass()
}

func (l *link) close(p *interception) {
	signal := p.frame.Exit
	l.lock.Lock()
	l.closing = signal == nil
	ignored := l.ending != nil && !l.dead
	l.lock.Unlock()
	deliver := p.arrive
	p.arrive = func() {
		if signal != nil {
			l.out.Discard()
			l.lock.Lock()
			l.stopTimers(l.timers.All())
			l.lock.Unlock()
		}
		deliver()
		l.passOnEnd()
	}
	switch {
	case signal != nil && signal.Signal == "SIGKILL":
		p.arrive()
	case !ignored:
		l.applyRules(p, onClose)
	}
}

// forget drops the faults' work on the requests that a client's frame gives up.
func (l *link) forget(f *wire.Frame, msgs []wire.Message) {
	l.lock.Lock()
	l.stopTimers(l.timers.GivenUp(f, msgs))
	for _, watched := range l.watched.GivenUp(f, msgs) {
		l.watched.Remove(watched)
		delete(l.streams, watched.Exchange)
	}
	for _, subscription := range l.subscriptions.GivenUp(f, msgs) {
		l.subscriptions.Remove(subscription)
	}
	l.lock.Unlock()
	l.passOnEnd()
}

// stopTimers is called under the lock.
func (l *link) stopTimers(timers []*wire.Pending[func()]) {
	for _, timer := range timers {
		timer.Value()
		l.timers.Remove(timer)
	}
}

func (l *link) fromServer(f wire.Frame) {
	if f.Kind == wire.End {
		l.lock.Lock()
		if l.ending != nil {
			f = l.ending(f)
		}
		l.end = &f
		l.lock.Unlock()
		l.passOnEnd()
		return
	}
	l.lock.Lock()
	dead := l.dead
	p, frames := l.route(f)
	l.lock.Unlock()
	switch {
	case dead:
	case p != nil:
		p.reply(f)
	default:
		for _, f := range frames {
			l.out.Send(f)
		}
	}
}

// route returns the interception that waits for a server's frame, or else the frames
// that go to the client in its place. The HTTP framing of a watched reply is
// left out, so a fault acts alike on every kind of server. The caller holds l.lock.
func (l *link) route(f wire.Frame) (*interception, []wire.Frame) {
	stream := l.streams[f.Exchange]
	switch {
	case f.Kind == wire.Data && l.watched.Len() > 0:
		if p := l.claim(&f); p != nil {
			return p, nil
		}
	case stream == nil:
	case f.Kind == wire.Head && f.HTTP != nil && f.HTTP.Status == http.StatusOK:
		stream.head = &f
		return nil, nil
	case f.Kind == wire.Head:
		delete(l.streams, f.Exchange)
	case f.Kind == wire.Aside:
		return nil, nil
	case f.Kind == wire.Done:
		delete(l.streams, f.Exchange)
		if stream.replied {
			return nil, nil
		}
		if stream.head != nil {
			return nil, []wire.Frame{*stream.head, f}
		}
	}
	return nil, []wire.Frame{f}
}

// claim takes the watched request that a frame answers. The caller holds l.lock.
func (l *link) claim(f *wire.Frame) *interception {
	msgs, isBatch := wire.Parse(f.Data)
	if isBatch || msgs[0].Type != wire.Response {
		return nil
	}
	watched := l.watched.Answered(f.Exchange, msgs[0].ID)
	if watched == nil || watched.ID != msgs[0].ID {
		return nil
	}
	p := watched.Value
	// On another exchange it is another client's reply, unless a legacy stream was resumed.
	resumed := !watched.Stateless && p.head != nil
	if f.Exchange != watched.Exchange && f.Exchange != 0 && !resumed {
		return nil
	}
	l.watched.Remove(watched)
	p.replied = true
	if p.head == nil {
		delete(l.streams, p.frame.Exchange) // a server that knows nothing of HTTP sends no Done
	}
	f.Exchange = cmp.Or(f.Exchange, p.frame.Exchange)
	return p
}

// passOnEnd passes on the server's End, unless the client closed in order and
// replies are still due to it.
func (l *link) passOnEnd() {
	l.lock.Lock()
	end := l.end
	if end == nil || l.closing && !l.dead && l.timers.Len() > 0 {
		l.lock.Unlock()
		return
	}
	l.stopTimers(l.timers.All())
	l.lock.Unlock()
	l.out.Send(*end)
}
