package trace

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// ServerStatus is what the frames have shown of a server so far. Its catalogs
// never change.
type ServerStatus struct {
	// Catalog is the latest whole listing of its tools, and Partial one under way.
	Catalog, Partial *Catalog
	// Listings counts the values that Catalog has had.
	Listings int
	Version  string
	// Connected says that the client has ever connected, and Open counts the
	// connections that have not ended.
	Connected bool
	Open      int
	// Starting says that a start is under way. A server is Ready once the client
	// has its tools, or goes on without them.
	Starting, Ready bool
	// ConnectedAt is when the client first connected, ActiveAt when anything last
	// happened, and SettledAt when the first start was over.
	ConnectedAt, ActiveAt, SettledAt time.Duration
	// Failure says how its last connection ended.
	Failure string
}

// A lifeCycle follows one server over all its connections.
type lifeCycle struct {
	ServerStatus
	deriver            *Deriver
	name, instructions string
	// usable says that the start under way has had a good answer, at usableAt,
	// and does not wait for a tool list. It is probed if that answer was to server/discover.
	usable, probed, awaitsTools bool
	usableAt                    time.Duration
}

// server returns the life cycle of a server. Connections without a name may be
// to different servers, so each gets its own.
func (d *Deriver) server(name string) *lifeCycle {
	s := d.servers[name]
	if s == nil {
		s = &lifeCycle{deriver: d, name: name}
	}
	if name != "" {
		d.servers[name] = s
	}
	return s
}

// Status returns what is known of the server that some connections name.
func (d *Deriver) Status(server string) ServerStatus { return d.server(server).ServerStatus }

func (s *lifeCycle) note(kind NoteKind, at time.Duration, text string) {
	if write := s.deriver.hooks.Write; write != nil && s.name != "" {
		write(Event{At: at, Note: &Note{At: at, Kind: kind, Server: s.name, Text: text}})
	}
}

func (s *lifeCycle) opened() {
	now := s.deriver.now
	if !s.Connected {
		s.Connected, s.ConnectedAt = true, now
	}
	s.Open++
	s.ActiveAt = now
	// A probe and the connection after it are one start.
	if !s.Ready && !s.Starting {
		s.Starting, s.usable, s.awaitsTools = true, false, false
		s.note(Starting, now, "")
	}
}

func (s *lifeCycle) closed(exit *wire.Exit, asked bool) {
	s.Open--
	s.ActiveAt = s.deriver.now
	if asked {
		if s.Starting && s.usable && !s.probed {
			s.becomeReady(s.usableAt)
		}
		s.Failure, s.Ready = "the host gave up on it", s.Ready && s.Open > 0
		return
	}
	s.Failure = exit.String()
	if s.Ready {
		s.note(Down, s.ActiveAt, s.Failure)
	}
	s.Ready, s.usable = false, false
}

func (s *lifeCycle) requested(method string) {
	switch {
	case method == ListTools:
		s.usable, s.awaitsTools = false, true
	case IsCall(method) && s.Starting && s.usable:
		s.becomeReady(s.usableAt)
	}
}

func (s *lifeCycle) ended(call *Call) {
	now := s.deriver.now
	s.ActiveAt = now
	switch {
	case call.ReplyEvent < 0:
	case IsCall(call.Method) && s.Starting:
		s.becomeReady(now)
	case call.Outcome != OK:
	case call.Method == ListTools, wire.IsHandshake(call.Method), !s.usable && !s.awaitsTools:
		s.usable, s.usableAt, s.probed, s.awaitsTools = true, now, call.Method == "server/discover", false
	}
}

func (s *lifeCycle) shookHands(version, instructions string, hasTools bool) {
	s.Version, s.instructions = version, instructions
	switch {
	case s.Catalog != nil: // a host need not list a restarted server again
		s.becomeReady(s.deriver.now)
	case !hasTools:
		s.markReady(&Catalog{Server: s.name, Version: version}, s.deriver.now)
	}
}

func (s *lifeCycle) listed(soFar *Catalog, more bool) {
	c := *soFar
	c.Tools = slices.Clip(c.Tools)
	if more {
		s.Partial = &c
	} else {
		s.markReady(&c, s.deriver.now)
	}
}

func (s *lifeCycle) markReady(c *Catalog, at time.Duration) {
	s.Catalog, s.Partial, s.SettledAt = c, nil, cmp.Or(s.SettledAt, at)
	s.Listings++
	s.becomeReady(at)
}

func (s *lifeCycle) becomeReady(at time.Duration) {
	if !s.Ready {
		s.Ready, s.Starting = true, false
		s.note(Ready, at, "")
	}
}

func (s *lifeCycle) failStart(at time.Duration, why string) {
	if !s.Connected {
		s.note(Starting, at, "")
	}
	s.Starting, s.Failure, s.SettledAt = false, cmp.Or(s.Failure, why), cmp.Or(s.ActiveAt, at)
	s.note(StartFailed, at, s.Failure)
}

// GiveUp ends a first start that has not led to a whole tool list, which no
// frame shows. A host that stopped short of the last page has the tools that it fetched.
func (d *Deriver) GiveUp(server string, at time.Duration, why string) {
	switch s := d.server(server); {
	case s.Catalog != nil:
	case s.Partial != nil && s.Open > 0:
		c := *s.Partial
		c.Incomplete = "the host did not reach the last page"
		s.markReady(&c, at)
	default:
		s.failStart(at, why)
	}
}

// endStarts ends the starts that are under way when a session is over.
func (d *Deriver) endStarts(at time.Duration) {
	for _, name := range slices.Sorted(maps.Keys(d.servers)) {
		switch s := d.servers[name]; {
		case !s.Starting:
		case s.usable:
			s.becomeReady(s.usableAt)
		default:
			s.failStart(at, "the session ended first")
		}
	}
}

// WithLifeCycle returns a trace whose connections name their servers, and whose
// notes tell each start and death. Any trace but a recording is such already.
func (t *Trace) WithLifeCycle() *Trace {
	if t.Origin != Recorded {
		return t
	}
	names, connected := t.serverNames(), map[string]bool{}
	for _, name := range names {
		connected[name] = true
	}
	out := &Trace{Session: t.Session, Events: make([]Event, 0, len(t.Events)+3*len(names))}
	d := NewDeriver(Hooks{Write: out.Write})
	for _, e := range t.Events {
		if e.Note != nil && connected[e.Note.Server] && slices.Contains([]NoteKind{Starting, Ready, StartFailed, Down}, e.Note.Kind) {
			continue // it is derived again
		}
		if e.Open != nil {
			named := *e.Open
			named.Server, e.Open = names[e.Conn], &named
		}
		d.Add(&e)
	}
	d.endStarts(max(d.now, t.Duration))
	return out
}

// serverNames returns a name for each connection. One to a server that died
// before it said its name gets that of another to the same address, or the address.
func (t *Trace) serverNames() map[int]string {
	conns, names := t.Conns(), map[int]string{}
	unnamed := false
	for number, c := range conns {
		names[number], unnamed = c.Server, unnamed || c.Server == ""
	}
	if !unnamed {
		return names
	}
	byAddress := map[string]string{}
	for _, call := range t.Requests(ClientSide) {
		if call.Server != "" {
			names[call.Conn] = cmp.Or(names[call.Conn], call.Server)
			byAddress[conns[call.Conn].Address()] = call.Server
		}
	}
	for number, c := range conns {
		names[number] = cmp.Or(names[number], byAddress[c.Address()], c.Address())
	}
	return names
}
