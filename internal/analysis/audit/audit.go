// Package audit finds the ways in which a session broke the protocol, and
// names the side at fault.
package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// The kinds of finding.
const (
	StrayOutput     = "stray_output"
	CutMessage      = "cut_message"
	ByteOrderMark   = "byte_order_mark"
	AmbiguousKeys   = "ambiguous_keys"
	ReusedID        = "reused_id"
	RetypedID       = "retyped_id"
	Unanswered      = "unanswered"
	UnfetchedPage   = "unfetched_page"
	EndlessPages    = "endless_pages"
	NotRelisted     = "not_relisted"
	NotAdvertised   = "not_advertised"
	ShuffledTools   = "shuffled_tools"
	Malformed       = "malformed"
	OutputSchema    = "output_schema"
	UncheckedSchema = "unchecked_schema"
	LeftoverChild   = "leftover_children"
	IgnoredClose    = "ignored_close"
)

// A Breach is a finding about a session: one way in which the protocol was broken, once or more.
type Breach struct {
	// Finding has one of the kinds, the tool or method concerned if there is one, and a message.
	diag.Finding
	// By is the side at fault.
	By     trace.Peer
	Server string
	// Count is how often it happened. The fields below describe the first time.
	Count int
	Conn  int
	At    time.Duration
	// RequestID is set if the finding is about one request of the client, and
	// At is then the time of that request.
	RequestID string
	// Fault names the injected fault that caused it.
	Fault string
}

// Check returns the findings of a trace, as its client saw it, in order of time.
func Check(t *trace.Trace) []*Breach {
	a := New(t.Session)
	for i := range t.Events {
		a.Add(&t.Events[i])
	}
	return a.Finish()
}

// An Auditor is Check for a session that is read piece by piece.
type Auditor struct {
	// Keep, if set, chooses the findings that count.
	Keep func(*Breach) bool
	// Flawed, if set, is given each call whose reply has a flaw.
	Flawed func(*trace.Call, Flaw)

	session  trace.Session
	deriver  *trace.Deriver
	conns    map[int]*conn
	orders   map[string][]string // the last whole tool list of each server
	findings map[findingKey]*Breach
	found    []*Breach
}

type findingKey struct {
	kind            string
	by              trace.Peer
	server, subject string
}

type conn struct {
	number int
	info   *trace.Conn
	name   string
	// usedIDs is nil unless the revision forbids any reuse within a session.
	usedIDs map[string]bool
	asked   wire.InFlight[serverRequest]
	lists   []*trace.List
	tools   map[string]trace.Tool
	// answered is the call that the message being read has ended.
	answered *trace.Call
	// garbled says that the client has sent a line that is no message.
	garbled bool
}

func (c *conn) overHTTP() bool { return c.info.Transport == "http" || c.info.Transport == "sse" }

// A serverRequest is a question that the server put to the client.
type serverRequest struct {
	method string
	at     time.Duration
}

// New returns an auditor for the events of a session.
func New(s trace.Session) *Auditor {
	a := &Auditor{session: s, conns: map[int]*conn{}, orders: map[string][]string{}, findings: map[findingKey]*Breach{}}
	a.deriver = trace.NewDeriver(trace.Hooks{
		Started: a.started, Ended: a.ended, Parsed: a.parsed, Paged: a.checkPage,
		Listed: func(l *trace.List) { a.conns[l.Conn].lists = append(a.conns[l.Conn].lists, l) },
	})
	return a
}

// Skip says that events are left out here. Whatever was awaited may be among
// them, so it is awaited no longer.
func (a *Auditor) Skip() {
	a.deriver.Skip()
	for _, c := range a.conns {
		c.asked, c.lists = wire.InFlight[serverRequest]{}, nil
	}
}

// Add takes the next event. It ignores the opening of a connection that is open.
func (a *Auditor) Add(e *trace.Event) {
	c := a.conns[e.Conn]
	if e.Open != nil && c == nil {
		a.deriver.Add(e)
		a.conns[e.Conn] = &conn{number: e.Conn, info: e.Open, name: e.Open.Server, tools: map[string]trace.Tool{}}
	}
	if c == nil || !e.IsFrame() || e.Side&trace.ClientSide == 0 {
		return
	}
	a.deriver.Add(e)
	switch {
	case e.Frame.Kind == wire.Data && bytes.HasPrefix(e.Frame.Data, []byte(wire.BOM)):
		a.reportFrame(c, e, ByteOrderMark, "put a byte order mark (BOM) before a message; real peers drop the line or close the session")
	case e.Frame.Kind == wire.End && e.From == trace.Server:
		a.exited(c, e)
		a.closed(c, true)
	}
}

// Finish returns the findings. Where the session is incomplete, nobody is
// blamed for what had yet to happen.
func (a *Auditor) Finish() []*Breach {
	whole := a.session.Incomplete == ""
	if whole {
		a.deriver.Flush(a.session.Duration)
	}
	for _, number := range slices.Sorted(maps.Keys(a.conns)) {
		a.closed(a.conns[number], whole)
	}
	slices.SortStableFunc(a.found, func(x, y *Breach) int { return cmp.Compare(x.At, y.At) })
	return a.found
}

func (a *Auditor) closed(c *conn, whole bool) {
	delete(a.conns, c.number)
	for _, l := range c.lists {
		a.checkList(c, l, whole)
	}
	if !whole {
		return
	}
	for _, pending := range c.asked.All() {
		r := pending.Value
		a.report(c, Breach{Finding: diag.Finding{Kind: Unanswered, Subject: r.method}, By: trace.Client, At: r.at},
			"the client never answered the server's %s request (id %s)", r.method, pending.ID)
	}
}

func (a *Auditor) report(c *conn, f Breach, format string, args ...any) {
	f.Conn, f.Server, f.Count = c.number, cmp.Or(c.name, a.session.Name), 1
	if a.Keep != nil && !a.Keep(&f) {
		return
	}
	key := findingKey{f.Kind, f.By, f.Server, f.Subject}
	if first := a.findings[key]; first != nil {
		first.Count++
		return
	}
	// The text is copied, so that a finding keeps no frame in memory.
	f.Message, f.Subject, f.RequestID = fmt.Sprintf(format, args...), strings.Clone(f.Subject), strings.Clone(f.RequestID)
	a.findings[key] = &f
	a.found = append(a.found, &f)
}

// about starts a finding about a call.
func about(call *trace.Call, kind string, by trace.Peer) Breach {
	f := Breach{Finding: diag.Finding{Kind: kind, Subject: call.Method}, By: by, At: call.Start, RequestID: call.RequestID, Fault: call.Fault}
	if call.Method == trace.CallTool {
		f.Subject = call.Target
	}
	return f
}
