package drive

import (
	"cmp"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A watch keeps the trace, and follows in it what the host does with each server.
type watch struct {
	mu      sync.Mutex
	trace   *trace.Trace
	pairer  *trace.Pairer
	now     time.Duration
	servers map[string]*serverState
	conns   map[int]*connState
	// calls are the host's calls in order, ended or not.
	calls []*trace.Call
	// listings counts the tool lists that have been completed.
	listings int
}

type serverState struct {
	// catalog is the latest whole listing, and listing one under way.
	catalog, listing      *trace.Catalog
	version, instructions string
	open                  int
	starting, ready       bool
	// started is when the host first connected, and active when anything last happened.
	started, active time.Duration
	// settledAt is when its first start was over.
	settledAt time.Duration
	failure   string
}

type connState struct {
	server string
	// closing marks a connection that the host has asked to end.
	closing bool
}

func newWatch(t *trace.Trace) *watch {
	w := &watch{trace: t, servers: map[string]*serverState{}, conns: map[int]*connState{}}
	w.pairer = trace.NewPairer(trace.ClientSide, w.ended)
	w.pairer.Started = func(c *trace.Call) {
		if c.Server = w.conns[c.Conn].server; trace.IsCall(c.Method) {
			w.calls = append(w.calls, c)
		}
	}
	return w
}

func (w *watch) server(name string) *serverState {
	if w.servers[name] == nil {
		w.servers[name] = &serverState{}
	}
	return w.servers[name]
}

// view returns a copy of what is known of a server.
func (w *watch) view(name string) serverState {
	w.mu.Lock()
	defer w.mu.Unlock()
	return *w.server(name)
}

func (w *watch) note(kind trace.NoteKind, server, text string) {
	w.trace.Write(trace.Event{At: w.now, Note: &trace.Note{At: w.now, Kind: kind, Server: server, Text: text}})
}

func (w *watch) write(e trace.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.now = e.At
	if e.Open != nil {
		w.opened(e.Conn, e.Open.Server)
	}
	w.trace.Write(e)
	if c := w.conns[e.Conn]; c != nil && e.IsFrame() && e.Side&trace.ClientSide != 0 && e.Frame.Kind == wire.End {
		w.closed(c, &e)
	}
	w.pairer.Add(&e)
}

func (w *watch) opened(conn int, name string) {
	s := w.server(name)
	if w.conns[conn] = (&connState{server: name}); s.started == 0 {
		s.started = w.now
	}
	// A probe and the connection after it are one start.
	if s.open, s.active = s.open+1, w.now; !s.ready && !s.starting {
		s.starting = true
		w.note(trace.Starting, name, "")
	}
}

func (w *watch) closed(c *connState, e *trace.Event) {
	if e.From == trace.Client {
		c.closing = true
		return
	}
	s := w.server(c.server)
	s.open, s.active = s.open-1, w.now
	if s.failure = e.Frame.Ending().String(); c.closing {
		s.failure = "the host gave up on it"
	} else if s.ready {
		w.note(trace.Down, c.server, s.failure)
	}
	s.ready = s.ready && s.open > 0 && c.closing
}

func (w *watch) ended(c *trace.Call) {
	s := w.server(c.Server)
	if s.active = w.now; c.Outcome != trace.OK {
		return
	}
	switch result := gjson.Parse(c.Result); c.Method {
	case "initialize", "server/discover":
		s.version, s.instructions = c.ServerVersion, result.Get("instructions").Str
		if s.catalog != nil {
			w.becomeReady(c.Server)
		} else if !result.Get("capabilities.tools").Exists() {
			w.listed(&trace.Catalog{Server: c.Server, Version: s.version})
		}
	case "tools/list":
		if s.listing == nil || !gjson.Get(c.Params, "cursor").Exists() {
			s.listing = &trace.Catalog{Server: c.Server, Version: s.version, Instructions: s.instructions}
		}
		if _, more := s.listing.AddPage(c.Result); !more {
			w.listed(s.listing)
		}
	}
}

func (w *watch) listed(c *trace.Catalog) {
	s := w.server(c.Server)
	s.catalog, s.listing, s.settledAt = c, nil, cmp.Or(s.settledAt, w.now)
	w.listings++
	w.becomeReady(c.Server)
}

func (w *watch) becomeReady(name string) {
	if s := w.server(name); !s.ready {
		s.ready, s.starting = true, false
		w.note(trace.Ready, name, "")
	}
}

// giveUp settles a start that has not ended in a whole tool list. A host that
// stopped short of the last page has the tools that it fetched.
func (w *watch) giveUp(name string, at time.Duration, why string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch s := w.server(name); {
	case s.catalog != nil:
	case s.listing != nil && s.open > 0:
		w.now, s.listing.Incomplete = at, "the host did not reach the last page"
		w.listed(s.listing)
	default:
		if w.now, s.failure = at, cmp.Or(s.failure, why); s.started == 0 {
			w.note(trace.Starting, name, "")
		}
		s.starting, s.settledAt = false, cmp.Or(s.active, at)
		w.note(trace.StartFailed, name, s.failure)
	}
}

// mark returns how many calls and listings there have been.
func (w *watch) mark() (calls, listings int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.calls), w.listings
}

// since returns the calls after a mark as they stand. One still in flight has no outcome.
func (w *watch) since(mark int) []trace.Call {
	w.mu.Lock()
	defer w.mu.Unlock()
	calls := make([]trace.Call, 0, len(w.calls)-mark)
	for _, c := range w.calls[mark:] {
		calls = append(calls, *c)
	}
	return calls
}
