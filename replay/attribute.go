package replay

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// An item is a step, timed from the session's start, whose entry may yet change.
//
// Only HTTP, progress tokens and subscriptions say which request a message is
// about. Anything else goes to the request that is answered next, and failing
// that to the newest in flight or the last to end.
type item struct {
	step
	seq   int
	owner *draft
	// ask is the server's request that this item answers.
	ask *item
	// unanswered marks such a request, which cannot belong to a call that ends first.
	unanswered bool
	// causal marks what a list or a ping cannot have set off.
	causal bool
	// subscription is the listen request for which a notification was sent.
	subscription string
}

func (t *transcript) attach(owner *draft, s step) *item {
	s.at = t.now
	it := &item{step: s, seq: t.seq, owner: owner}
	t.items = append(t.items, it)
	return it
}

// place attaches a step that does not name its request.
func (t *transcript) place(s step, exchange uint64, causal bool) *item {
	if d := t.byExchange[exchange]; d != nil && d.method != methodListen {
		return t.attach(d, s)
	}
	owner := t.newest()
	switch {
	case causal && (owner == nil || owner.repeatable()):
		owner = t.cause
	case owner == nil && t.last.method == methodPing:
		owner = t.cause
	}
	it := t.attach(cmp.Or(owner, t.last), s)
	it.causal = causal
	if t.newest() != nil {
		t.floating = append(t.floating, it)
	}
	return it
}

// claim gives a request, as it is answered, what was sent while it was in flight.
func (t *transcript) claim(d *draft) {
	idle := t.newest() == nil
	t.floating = slices.DeleteFunc(t.floating, func(it *item) bool {
		mine := it.seq > d.seq && !it.unanswered && (!it.causal || !d.repeatable())
		if mine {
			it.owner = d
		}
		return mine || idle
	})
}

func (t *transcript) fromServer(f *wire.Frame, ended []*trace.Call) {
	msgs, batch := wire.Parse(f.Data)
	if !slices.ContainsFunc(msgs, func(m wire.Message) bool { return m.Type != wire.Invalid }) {
		t.stray(f)
		return
	}
	t.spoke = true
	for i := range msgs {
		m := &msgs[i]
		var s step
		if t.stdio && !batch && len(f.Data) > len(m.Raw) {
			at := bytes.IndexByte(f.Data, '{')
			s.before, s.after = string(f.Data[:at]), string(f.Data[at+len(m.Raw):])
			if !isPadding(s.before) || !isPadding(s.after) {
				s = step{}
			}
		}
		paired := m.Type == wire.Response && len(ended) > 0 && ended[0].Result == m.Result.Raw && ended[0].Error == m.Error.Raw
		s.text = oneLine(m.Raw)
		if s.text != m.Raw {
			m = parse(s.text)
		}
		switch {
		case paired:
			t.replied(ended[0], m, s)
			ended = ended[1:]
		case m.Method != "":
			s.kind = stepSend
			t.sent(m, s, f.Exchange)
		}
		// A response to nothing in flight, such as a late one, could only be
		// mistaken for the answer to another client's request.
	}
}

func (t *transcript) stray(f *wire.Frame) {
	s := step{kind: stepStray, text: string(f.Data), partial: f.Partial}
	d := t.byExchange[f.Exchange]
	switch {
	case t.failed[f.Exchange] && d != nil:
		t.attach(d, s)
	case !t.stdio: // such as the body of a 202, or an event that only primes a stream
	case !t.spoke && !f.Partial:
		t.attach(t.opening, s)
	default:
		t.place(s, f.Exchange, false)
	}
}

func (t *transcript) replied(call *trace.Call, m *wire.Message, padding step) {
	d := t.close(call)
	if d == nil || d.method == methodListen && m.Result.Exists() { // the end of a subscription
		return
	}
	t.claim(d)
	s := replyStep(m)
	s.before, s.after = padding.before, padding.after
	t.attach(d, s)
	d.code = m.Error.Get("code").Int()
	d.dropped = d.dropped || d.code == wire.CodeMiss
	t.initialized = t.initialized || d.method == methodInitialize && m.Result.Exists()
}

func (t *transcript) sent(m *wire.Message, s step, exchange uint64) {
	subscription := gjson.Get(s.text, pathSubscription).Raw
	if subscription != "" {
		s.text = set(s.text, pathSubscription, anyID)
	}
	token := m.Params.Get("progressToken").Raw
	switch newest := t.newest(); {
	case m.Method == methodProgress && t.byToken[token] != nil:
		owner := t.byToken[token]
		if d := t.byExchange[exchange]; d != nil && d.request.Meta.Get("progressToken").Raw == token {
			owner = d
		}
		s.text = set(s.text, pathProgress, anyID)
		t.attach(owner, s)
	case m.Method == methodAck:
		t.attach(cmp.Or(t.byExchange[exchange], t.byListen[subscription]), s)
	case m.Method == methodCancelled && t.byListen[m.Params.Get("requestId").Raw] != nil:
		// This too ends a subscription, which a replay leaves to its client.
	case m.Type == wire.Request && m.Method == methodPing && (newest == nil || newest.repeatable()):
		// How many keep-alives a session holds is a matter of timing.
	case m.Type == wire.Request:
		t.asks[m.ID] = t.place(s, exchange, m.Method == "roots/list")
		t.asks[m.ID].unanswered = true
	case subscription != "" && t.echoes(s.text, subscription):
	default:
		causal := subscription != "" || isChange(m.Method) || strings.HasPrefix(m.Method, "notifications/tasks")
		t.place(s, exchange, causal).subscription = subscription
	}
}

// echoes reports whether another subscription has just been told the same. A
// replay tells each of its own.
func (t *transcript) echoes(text, subscription string) bool {
	if len(t.items) == 0 {
		return false
	}
	previous := t.items[len(t.items)-1]
	return previous.text == text && previous.subscription != subscription
}

// withoutRoots empties the roots in a client's answer, which is at path. They are
// folders of one machine, and no replay goes by them.
func withoutRoots(text, path string) string {
	if !gjson.Get(text, path+".roots").IsArray() {
		return text
	}
	return set(text, path+".roots", "[]")
}

func (t *transcript) answered(m *wire.Message) {
	if ask := t.asks[m.ID]; ask != nil {
		delete(t.asks, m.ID)
		ask.unanswered = false
		t.attach(nil, step{kind: stepAnswer, text: withoutRoots(oneLine(m.Raw), "result")}).ask = ask
	}
}
