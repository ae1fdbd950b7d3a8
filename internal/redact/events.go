package redact

import (
	"maps"
	"slices"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Filtering returns a copy of r whose Events remove more than secrets. Each
// session gets a new filter, which is given its events once they are redacted.
func (r *Redactor) Filtering(newFilter func() func(trace.Event) trace.Event) *Redactor {
	with := r.With()
	with.filter = newFilter
	return with
}

// Events returns a function that gives next a redacted copy of each event of
// one session. It is not safe for concurrent use.
//
// Stderr passes in whole lines, since a secret may be split across writes, so
// next may get more or fewer stderr frames than write did. The rest of a line
// goes on before its connection's End, or when flush ends the session.
func (r *Redactor) Events(next func(trace.Event)) (write func(trace.Event), flush func()) {
	if r.filter != nil {
		filter, pass := r.filter(), next
		next = func(e trace.Event) { pass(filter(e)) }
	}
	held := map[stream]trace.Event{}
	var last trace.Event
	release := func(id stream) {
		if e, ok := held[id]; ok {
			delete(held, id)
			e.At, e.Frame.Data = last.At, r.rewriteBytes(e.Frame.Data, (*scanner).fragment)
			next(e)
		}
	}
	write = func(e trace.Event) {
		last.At = e.At
		id := stream{e.Conn, e.Side}
		switch {
		case !e.IsFrame():
		case e.Frame.Kind == wire.Stderr:
			ready, rest := r.stderr(held[id].Frame.Data, e.Frame.Data)
			delete(held, id)
			e.Frame.Data = rest
			if len(rest) > 0 {
				held[id] = e
			}
			e.Frame.Data = ready
			if len(ready) > 0 {
				next(e)
			}
			return
		case e.Frame.Kind == wire.End && e.From == trace.Server:
			release(id)
		}
		next(r.event(e))
	}
	flush = func() {
		for _, id := range slices.SortedFunc(maps.Keys(held), stream.compare) {
			release(id)
		}
	}
	return write, flush
}

// A stream is the stderr of one connection, as one tap saw it.
type stream struct {
	conn int
	side trace.Side
}

func (a stream) compare(b stream) int {
	if a.conn != b.conn {
		return a.conn - b.conn
	}
	return int(a.side) - int(b.side)
}

// Trace returns a redacted copy of a finished trace. Unlike Events, it also
// catches a secret that is echoed before its key gives it away.
func (r *Redactor) Trace(t *trace.Trace) *trace.Trace {
	own := r.With()
	out := own.trace(t)
	if own.Replaced() {
		out = own.trace(out)
		out.Redacted = true
		r.replaced.Store(true)
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, v := range own.known.values {
			if !v.encoded {
				r.known.learn(v.text)
			}
		}
	}
	return out
}

func (r *Redactor) trace(t *trace.Trace) *trace.Trace {
	out := &trace.Trace{Session: t.Session, Events: make([]trace.Event, 0, len(t.Events))}
	write, flush := r.Events(func(e trace.Event) { out.Events = append(out.Events, e) })
	for _, e := range t.Events {
		write(e)
	}
	flush()
	out.Name, out.Incomplete = r.name(t.Name), r.Text(t.Incomplete)
	return out
}

func (r *Redactor) event(e trace.Event) trace.Event {
	switch {
	case e.Open != nil:
		e.Open = r.conn(*e.Open)
	case e.Call != nil:
		e.Call = r.call(*e.Call)
	case e.Note != nil:
		e.Note = r.note(*e.Note)
	default:
		e.Frame = r.frame(e.Frame)
	}
	return e
}

func (r *Redactor) frame(f wire.Frame) wire.Frame {
	body := f.Data
	if f.Partial {
		f.Data = r.rewriteBytes(body, (*scanner).fragment)
	} else {
		f.Data = r.JSON(body)
	}
	if f.HTTP != nil {
		facts, learnt := *f.HTTP, r.learnt()
		facts.Header = r.header(facts.Header, body)
		f.HTTP = &facts
		if r.learnt() != learnt {
			f.Data = r.JSON(f.Data)
		}
	}
	if f.Exit != nil {
		exit := *f.Exit
		exit.Reason = r.Text(exit.Reason)
		f.Exit = &exit
	}
	return f
}

// learnt changes whenever r finds a secret to remember.
func (r *Redactor) learnt() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.known.finds
}

func (r *Redactor) conn(c trace.Conn) *trace.Conn {
	// The secrets of a launch last as long as the session, however many follow.
	launch := &Redactor{rules: r.rules, key: r.key, known: newKnown()}
	launch.Argv(c.Command)
	launch.URL(c.URL)
	r.mu.Lock()
	for _, v := range launch.known.values {
		r.known.addForms(value{text: v.text})
	}
	r.mu.Unlock()
	c.Command, c.URL, c.Dir = r.Argv(c.Command), r.URL(c.URL), r.name(c.Dir)
	return &c
}

func (r *Redactor) call(c trace.Call) *trace.Call {
	for _, json := range []*string{&c.Params, &c.Result, &c.Error} {
		*json = r.rewrite(*json, (*scanner).document)
	}
	c.Target, c.Reason = r.Text(c.Target), r.Text(c.Reason)
	c.Method, c.ServerVersion, c.RequestID = r.name(c.Method), r.name(c.ServerVersion), r.name(c.RequestID)
	if c.Decision != nil {
		d := *c.Decision
		d.Rule, d.Pos.Source = r.name(d.Rule), r.Text(d.Pos.Source)
		c.Decision = &d
	}
	return &c
}

func (r *Redactor) note(n trace.Note) *trace.Note {
	n.Data, n.Text, n.Tool = r.JSON(n.Data), r.Text(n.Text), r.Text(n.Tool)
	if n.Catalog != nil {
		c := *n.Catalog
		c.Version, c.Instructions, c.Incomplete = r.name(c.Version), r.Text(c.Instructions), r.Text(c.Incomplete)
		c.Tools = slices.Clone(c.Tools)
		for i := range c.Tools {
			t := &c.Tools[i]
			t.Definition, t.Sent, t.Name = r.JSON(t.Definition), r.rewrite(t.Sent, (*scanner).document), r.Text(t.Name)
		}
		n.Catalog = &c
	}
	return &n
}

// name redacts text that is not meant to hold a secret, so only a sure one.
func (r *Redactor) name(s string) string {
	return r.rewrite(s, func(sc *scanner, s string) { sc.text(s, 0, sureOnly) })
}
