package replay

import (
	"fmt"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A play is an entry being served for one request. One goroutine runs it at a time.
type play struct {
	conn    *conn
	request *request
	entry   *entry
	next    int
	// start is the time on the clock from which the steps are timed.
	start time.Duration
	// again leaves out announcements of change, as nothing changes a second time.
	again   bool
	replied bool
	// status is the HTTP failure that this play has reached, if any.
	status int
	// asks holds the requests made of the client, by their recorded id.
	asks   map[string]*ask
	awaits *ask
	// then, if set, runs after the last step.
	then func()
}

// An ask is a request made of the client.
type ask struct {
	// id is the one that the client was sent.
	id, method string
	// answer is the client's whole response, once it has come.
	answer string
}

func (c *conn) start(r *request, e *entry, again bool) {
	p := &play{conn: c, request: r, entry: e, again: again && e.repeatable(), replied: r.ID == ""}
	if c.server.opts.Timing > 0 {
		p.start = c.server.clock.Now()
	}
	p.run()
}

// run performs the steps until one has to wait.
func (p *play) run() {
	for p.next < len(p.entry.steps) {
		s := &p.entry.steps[p.next]
		if s.kind == stepAnswer && p.waitForAnswer(s) || s.kind != stepAnswer && s.kind != stepHang && p.waitForTime(s) {
			return
		}
		p.next++
		p.perform(s)
		if s.kind == stepExit {
			return
		}
	}
	switch {
	case p.then != nil:
		p.then()
	case p.status != 0 && p.overHTTP():
		p.endResponse()
	case p.status != 0 && !p.replied:
		_, reason := trace.HTTPFailure(p.status)
		p.fail("the recorded server answered " + reason)
	}
}

func (p *play) scaled(s *step) time.Duration {
	const longest = 100 * 365 * 24 * time.Hour
	return time.Duration(min(float64(s.at)*p.conn.server.opts.Timing, float64(longest)))
}

func (p *play) waitForTime(s *step) bool {
	if p.conn.server.opts.Timing <= 0 {
		return false
	}
	delay := p.start + p.scaled(s) - p.conn.server.clock.Now()
	if delay > 0 {
		p.request.After(delay, p.run)
	}
	return delay > 0
}

func (p *play) waitForAnswer(s *step) bool {
	a := p.asks[s.get("id").Raw]
	p.conn.server.mu.Lock()
	defer p.conn.server.mu.Unlock()
	if a == nil || a.answer != "" {
		return false
	}
	p.awaits = a
	return true
}

// overHTTP reports whether the request has an HTTP response all to itself.
func (p *play) overHTTP() bool { return p.request.Exchange != 0 && !p.request.Batched() }

// stream returns the exchange on which to send: the request's until its reply.
func (p *play) stream() uint64 {
	if p.replied {
		return 0
	}
	return p.request.Exchange
}

func (p *play) perform(s *step) {
	c := p.conn
	s = p.restored(s)
	switch s.kind {
	case stepReply:
		p.reply(s)
	case stepSend:
		p.send(s)
	case stepAnswer:
		p.check(s)
	case stepExit:
		c.Exit(s.frame().Exit)
	case stepHangUp:
		if p.overHTTP() {
			p.endResponse()
		} else {
			p.fail("the recorded server's stream ended before the reply")
		}
	case stepHTTP, stepStray, stepStderr:
		f := s.frame()
		if f.Kind != wire.Stderr {
			f.Exchange = p.stream()
		}
		if f.Kind == wire.Head {
			p.status = f.HTTP.Status
		}
		if p.status == 0 || p.overHTTP() {
			c.Send(f)
		}
	}
}

// restored returns a step with the client's own values in place of placeholders.
func (p *play) restored(s *step) *step {
	text := p.conn.server.restore(p.request.progress, s.text)
	switch {
	case text == s.text:
		return s
	case s.kind == stepReply:
		return s.edited(text)
	}
	restored := *s
	restored.text = text
	return &restored
}

// endResponse ends the request's HTTP response, with or without a reply.
func (p *play) endResponse() {
	p.replied = true
	p.request.Reply(nil)
	p.conn.Send(wire.Frame{Kind: wire.Done, Exchange: p.request.Exchange})
}

// fail answers with an error where the recorded failure has no form on this transport.
func (p *play) fail(message string) {
	p.replied = true
	p.request.Fail(mcp.INTERNAL_ERROR, message)
}

func (p *play) reply(s *step) {
	if p.replied {
		return
	}
	p.replied = true
	switch r := p.request; {
	case r.Stateless && !p.entry.modern:
		s = modernized(r.Method, s)
	case !r.Stateless && p.entry.modern && s.get("result.resultType").Str == "input_required":
		p.conn.askInTurn(r, s.get("result"))
		return
	}
	p.request.Reply(s.withID(p.request.ID))
}

// check ends the call in a miss if the client did not answer as it did in the recording.
func (p *play) check(s *step) {
	a, server := p.asks[s.get("id").Raw], p.conn.server
	if a == nil {
		return
	}
	if server.opts.Timing > 0 {
		p.start = server.clock.Now() - p.scaled(s)
	}
	live, recorded := verdict(gjson.Parse(a.answer)), verdict(gjson.Parse(s.text))
	// What a client says of its roots, or to a ping, is no part of the call.
	if live == recorded || p.replied || p.then != nil || a.method == "roots/list" || a.method == methodPing {
		return
	}
	message := fmt.Sprintf("replay miss: %s%s was never seen with this answer to %s: it is %s, recorded %s",
		describe(p.entry.method, p.entry.target()), server.where(p.entry), a.method, live, recorded)
	p.entry, p.next = server.miss(Miss{Pos: server.fixture.pos(p.entry), Method: p.entry.method, Message: message, Hint: hintRecord}), 0
}

// send passes on a notification or request of the server's, in the client's terms.
func (p *play) send(s *step) {
	r, m, text := p.request, parse(s.text), s.text
	tagged := s.get(pathSubscription).Exists()
	switch {
	case m.Type == wire.Request && r.Stateless && !p.entry.modern:
		return // a modern client takes no requests
	case m.Type == wire.Request:
		p.ask(s, m)
		return
	case m.Method == methodCancelled && p.asks[m.Params.Get("requestId").Raw] != nil:
		text = set(text, "params.requestId", p.asks[m.Params.Get("requestId").Raw].id)
	case m.Method == methodProgress:
		if r.ProgressToken() == "" {
			return
		}
		text = set(text, pathProgress, r.ProgressToken())
	case m.Method == methodLog && !p.wantsLog(m.Params.Get("level").Str), p.again && isChange(m.Method):
		return
	case m.Method == methodAck:
		text = set(text, pathSubscription, r.ID)
	case r.Stateless && (tagged || isChange(m.Method) && !p.entry.modern):
		p.conn.Publish(m)
		return
	case tagged:
		text = remove(text, pathSubscription)
	}
	p.conn.Send(wire.Frame{Data: []byte(s.before + text + s.after), Exchange: p.stream()})
}

// ask makes a recorded request of the client, under its recorded id if that is unused.
func (p *play) ask(s *step, m *wire.Message) {
	a := &ask{method: m.Method}
	if p.asks == nil {
		p.asks = map[string]*ask{}
	}
	p.asks[m.ID] = a
	build := func(id string) []byte { return []byte(s.before + string(m.WithID(id)) + s.after) }
	a.id = p.request.Ask(m.ID, build, func(response *wire.Message) {
		if response == nil {
			return
		}
		p.conn.server.mu.Lock()
		a.answer = response.Raw
		waiting := p.awaits == a
		p.conn.server.mu.Unlock()
		if waiting {
			p.run()
		}
	}).ID
}

func (p *play) wantsLog(level string) bool {
	least := p.request.Meta.Get(metaLogLevel).Str
	if level := p.conn.level.Load(); level != nil && !p.request.Stateless {
		least = *level
	}
	if least == "" {
		return !p.request.Stateless
	}
	levels := []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}
	return slices.Index(levels, level) >= slices.Index(levels, least)
}

// set returns JSON with a value in place. JSON of the wrong shape stays as it is.
func set(text, path, value string) string {
	if edited, err := sjson.SetRaw(text, path, value); err == nil {
		return edited
	}
	return text
}

func remove(text, path string) string {
	if edited, err := sjson.Delete(text, path); err == nil {
		return edited
	}
	return text
}
