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

func (c *conn) start(r *request, e *entry, again bool) {
	p := &play{conn: c, request: r, entry: e, again: again && e.repeatable(), replied: r.id == ""}
	if c.server.opts.Timing > 0 {
		p.start = c.server.clock.Now()
	}
	p.run()
}

// run performs the steps until one has to wait.
func (p *play) run() {
	for p.next < len(p.entry.steps) && p.conn.exit.Load() == nil {
		s := &p.entry.steps[p.next]
		if s.kind == stepAnswer && p.waitForAnswer(s) || s.kind != stepAnswer && s.kind != stepHang && p.waitForTime(s) {
			return
		}
		p.next++
		p.perform(s)
	}
	switch {
	case p.then != nil:
		p.then()
	case p.status != 0 && p.overHTTP():
		p.conn.send(wire.Frame{Kind: wire.Done, Exchange: p.request.exchange})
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
	c, server := p.conn, p.conn.server
	if server.opts.Timing <= 0 {
		return false
	}
	delay := p.start + p.scaled(s) - server.clock.Now()
	if delay <= 0 {
		return false
	}
	server.mu.Lock()
	defer server.mu.Unlock()
	if !p.replied {
		c.due++
	}
	c.waiting[p] = server.clock.AfterFunc(delay, func() {
		server.mu.Lock()
		wanted := c.release(p)
		c.busy++
		server.mu.Unlock()
		if wanted {
			p.run()
		}
		c.leave()
	})
	return true
}

func (p *play) waitForAnswer(s *step) bool {
	a := p.asks[s.get("id").Raw]
	p.conn.server.mu.Lock()
	defer p.conn.server.mu.Unlock()
	if a == nil || a.answer != "" {
		return false
	}
	p.awaits, p.conn.waiting[p] = a, nil
	return true
}

// overHTTP reports whether the request has an HTTP response all to itself.
func (p *play) overHTTP() bool { return p.request.exchange != 0 && p.request.batch == nil }

// stream returns the exchange on which to send: the request's until its reply.
func (p *play) stream() uint64 {
	if p.replied {
		return 0
	}
	return p.request.exchange
}

func (p *play) perform(s *step) {
	c := p.conn
	switch s.kind {
	case stepReply:
		p.reply(s)
	case stepSend:
		p.send(s)
	case stepAnswer:
		p.check(s)
	case stepExit:
		c.exit.CompareAndSwap(nil, s.frame().Exit)
	case stepHangUp:
		if p.overHTTP() {
			p.replied = true
			c.send(wire.Frame{Kind: wire.Done, Exchange: p.request.exchange})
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
			c.send(f)
		}
	}
}

// fail answers with an error where the recorded failure has no form on this transport.
func (p *play) fail(message string) {
	p.replied = true
	p.conn.reply(p.request, wire.NewError(p.request.id, mcp.INTERNAL_ERROR, message, ""))
}

func (p *play) reply(s *step) {
	if p.replied {
		return
	}
	p.replied = true
	switch r := p.request; {
	case r.modern && !p.entry.modern:
		s = modernized(r.method, s)
	case !r.modern && p.entry.modern && s.get("result.resultType").Str == "input_required":
		p.conn.askInTurn(r, s.get("result"))
		return
	}
	p.conn.reply(p.request, s.withID(p.request.id))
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
	case m.Type == wire.Request && r.modern && !p.entry.modern:
		return // a modern client takes no requests
	case m.Type == wire.Request:
		a := p.conn.newAsk(p, m)
		if p.asks == nil {
			p.asks = map[string]*ask{}
		}
		p.asks[m.ID], text = a, string(m.WithID(a.id))
	case m.Method == methodCancelled && p.asks[m.Params.Get("requestId").Raw] != nil:
		text = set(text, "params.requestId", p.asks[m.Params.Get("requestId").Raw].id)
	case m.Method == methodProgress:
		token := r.meta.Get("progressToken")
		if token.Type == gjson.Null {
			return
		}
		text = set(text, pathProgress, token.Raw)
	case m.Method == methodLog && !p.wantsLog(m.Params.Get("level").Str), p.again && isChange(m.Method):
		return
	case m.Method == methodAck:
		text = set(text, pathSubscription, r.id)
	case r.modern && (tagged || isChange(m.Method) && !p.entry.modern):
		p.conn.announce(m)
		return
	case tagged:
		text = remove(text, pathSubscription)
	}
	p.conn.send(wire.Frame{Data: []byte(s.before + text + s.after), Exchange: p.stream()})
}

func (p *play) wantsLog(level string) bool {
	least := p.request.meta.Get(metaLogLevel).Str
	if !p.request.modern {
		p.conn.server.mu.Lock()
		least = p.conn.level
		p.conn.server.mu.Unlock()
	}
	if least == "" {
		return !p.request.modern
	}
	levels := []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}
	return slices.Index(levels, level) >= slices.Index(levels, least)
}

// announce tells a change to each subscription that asked for it.
func (c *conn) announce(m *wire.Message) {
	c.server.mu.Lock()
	listens := slices.Clone(c.listens)
	c.server.mu.Unlock()
	for _, listen := range listens {
		if subscribes(gjson.Get(listen.params, "notifications"), m) {
			c.send(wire.Frame{Data: []byte(set(m.Raw, pathSubscription, listen.id)), Exchange: listen.exchange})
		}
	}
}

func subscribes(filter gjson.Result, m *wire.Message) bool {
	switch m.Method {
	case "notifications/tools/list_changed":
		return filter.Get("toolsListChanged").Bool()
	case "notifications/prompts/list_changed":
		return filter.Get("promptsListChanged").Bool()
	case "notifications/resources/list_changed":
		return filter.Get("resourcesListChanged").Bool()
	case "notifications/resources/updated":
		return slices.ContainsFunc(filter.Get("resourceSubscriptions").Array(), func(uri gjson.Result) bool {
			return uri.Str == m.Params.Get("uri").Str
		})
	}
	return true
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
