package replay

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A transcript sorts the frames of one connection under the client's messages
// that they followed from.
type transcript struct {
	trace *trace.Trace
	conn  trace.Conn
	// launch is the server's command or URL.
	server, launch string
	stdio          bool
	opening        *draft
	drafts         []*draft
	items          []*item

	// now and seq are the time and place of the event in hand.
	now time.Duration
	seq int

	byEvent    map[int][]*draft
	byExchange map[uint64]*draft
	byToken    map[string]*draft
	byListen   map[string]*draft
	failed     map[uint64]bool
	asks       map[string]*item
	// inFlight ends with an open request, and may hold closed ones before it.
	inFlight []*draft
	// floating are the items that the next reply may claim.
	floating []*item
	// last is the latest entry to have ended, and cause the latest that could
	// have changed the server.
	last, cause *draft
	stderr      []byte
	// crash is the items that replay the server's end.
	crash []*item

	spoke, initialized, closing, killed, ended bool
	// faulted marks a connection that an injected fault ended, and cut one with
	// a message too large to keep.
	faulted, cut bool
}

// A draft is an entry whose steps are still being gathered.
type draft struct {
	*entry
	request       *request
	seq           int
	start         time.Duration
	open, dropped bool
	// status and code are those of a failure.
	status    int
	code      int64
	cachedKey string
}

func newTranscript(t *trace.Trace, open *trace.Event) *transcript {
	opening := &draft{entry: &entry{notify: true}, start: open.At}
	return &transcript{
		trace: t, conn: *open.Open, server: open.Open.Server, stdio: open.Open.Transport != "http" && open.Open.Transport != "sse",
		launch: strings.Join(open.Open.Command, "\x00") + open.Open.URL, opening: opening, last: opening, cause: opening,
		byEvent: map[int][]*draft{}, byExchange: map[uint64]*draft{}, byToken: map[string]*draft{},
		byListen: map[string]*draft{}, failed: map[uint64]bool{}, asks: map[string]*item{},
	}
}

// add takes a frame, and the calls that it ended.
func (t *transcript) add(seq int, e *trace.Event, ended []*trace.Call) {
	f := &e.Frame
	if t.ended {
		// The signal that stops a recorder can reach its server before it is logged.
		if t.crash != nil && e.From == trace.Client && f.Exit != nil && isPolite(f.Exit.Signal) {
			for _, it := range t.crash {
				it.owner = nil
			}
		}
		return
	}
	t.seq, t.now = seq, e.At
	t.cut = t.cut || f.Partial && len(f.Data) > wire.MaxMessage
	switch {
	case e.From == trace.Client:
		t.fromClient(f)
	case f.Kind == wire.Data:
		t.fromServer(f, ended)
		return
	case f.Kind == wire.Stderr:
		t.stderr = lastLines(append(t.stderr, f.Data...))
	case f.Kind == wire.Head && f.HTTP != nil && f.HTTP.Status >= http.StatusBadRequest:
		t.httpFailure(f)
	case f.Kind == wire.End:
		t.serverEnded(f.Ending())
		return
	}
	for _, call := range ended {
		switch d := t.close(call); {
		case d == nil || d.status != 0 || d.method == methodListen:
		case call.Outcome == trace.Timeout:
			t.attach(d, step{kind: stepHang, text: "true", cancelled: true})
		default:
			t.attach(d, step{kind: stepHangUp, text: "true"})
		}
	}
}

// lastLines keeps the end of a server's stderr, in whole lines.
func lastLines(text []byte) []byte {
	const most = 4 << 10
	if len(text) > most {
		_, text, _ = bytes.Cut(text[len(text)-most:], []byte("\n"))
	}
	return text
}

func (t *transcript) fromClient(f *wire.Frame) {
	switch {
	case f.Kind == wire.End:
		t.closing, t.killed = true, t.killed || f.Exit != nil
		t.faulted = t.faulted || f.Fault != ""
	case f.Kind == wire.Head && f.HTTP != nil && f.HTTP.Method == http.MethodDelete:
		t.closing, t.initialized = true, false
	case f.Kind == wire.Data:
		msgs, _ := wire.Parse(f.Data)
		for i := range msgs {
			switch m := &msgs[i]; {
			case m.Type == wire.Response:
				t.answered(m)
			case m.Type != wire.Invalid && m.Method != methodCancelled:
				t.begin(newRequest(server.Read(m, f)))
			}
		}
	}
}

func (t *transcript) begin(r *request) {
	e := &entry{method: r.Method, params: oneLine(r.params), notify: r.ID == "", modern: r.Stateless}
	if r.Method == methodInitialize {
		e.params = remove(e.params, "clientInfo")
	}
	d := &draft{entry: e, request: r, seq: t.seq, start: t.now, open: !e.notify}
	t.drafts = append(t.drafts, d)
	if e.notify {
		t.last, t.cause = d, d
		return
	}
	t.byEvent[t.seq] = append(t.byEvent[t.seq], d)
	if r.Exchange != 0 {
		t.byExchange[r.Exchange] = d
	}
	if token := r.Meta.Get("progressToken"); token.Exists() {
		t.byToken[token.Raw] = d
	}
	if r.Method == methodListen {
		t.byListen[r.ID], t.last, t.cause = d, d, d
		return
	}
	if other := t.newest(); other != nil {
		other.overlapped, d.overlapped = true, true
	}
	t.inFlight = append(t.inFlight, d)
}

// oneLine makes JSON that came over HTTP fit a line of a fixture, and of stdio.
func oneLine(text string) string {
	if !strings.ContainsAny(text, "\r\n") {
		return text
	}
	return gjson.Get(text, "@ugly").Raw
}

// newest returns the latest request that is still in flight, or nil.
func (t *transcript) newest() *draft {
	for ; len(t.inFlight) > 0; t.inFlight = t.inFlight[:len(t.inFlight)-1] {
		if d := t.inFlight[len(t.inFlight)-1]; d.open {
			return d
		}
	}
	return nil
}

// close returns the draft of a call that has ended.
func (t *transcript) close(call *trace.Call) *draft {
	t.server = cmp.Or(t.server, call.Server)
	sent := t.byEvent[call.RequestEvent]
	i := slices.IndexFunc(sent, func(d *draft) bool { return d.open && d.request.ID == call.RequestID })
	if i < 0 {
		return nil
	}
	d := sent[i]
	d.open = false
	// A notification that overtook the handshake's reply still comes after it.
	if d.method != methodInitialize || d.seq >= t.last.seq {
		t.last = d
	}
	if !d.repeatable() || d.method == "resources/subscribe" || t.cause == t.opening && d.method == methodInitialize {
		t.cause = d
	}
	return d
}

func (t *transcript) httpFailure(f *wire.Frame) {
	t.failed[f.Exchange] = true
	d := t.byExchange[f.Exchange]
	if d == nil {
		return
	}
	facts := wire.HTTP{Status: f.HTTP.Status, Header: http.Header{}}
	for _, name := range []string{"Content-Type", "Retry-After"} {
		if value := f.HTTP.Header.Get(name); value != "" {
			facts.Header.Set(name, value)
		}
	}
	for _, d := range t.byEvent[d.seq] {
		d.status = facts.Status
		t.attach(d, step{kind: stepHTTP, text: marshal(facts)})
		// Outside a session, these are about the session, which a replay's
		// listener keeps for itself.
		sessionless := !d.modern && !t.initialized && d.method != methodInitialize
		d.dropped = sessionless && (d.status == http.StatusBadRequest || d.status == http.StatusNotFound)
	}
}

// isPolite reports whether a signal asks a program to stop.
func isPolite(signal string) bool {
	return signal == "SIGINT" || signal == "SIGTERM" || signal == "SIGHUP"
}

// serverEnded keeps an end that failed a call, or that was a failure in itself
// and not the client's wish.
func (t *transcript) serverEnded(exit *wire.Exit) {
	t.ended = true
	victim := t.newest()
	switch {
	case t.faulted, t.killed, exit.Forced:
		return
	case t.trace.Origin == trace.Run && t.last != nil && (!t.closing || exit.Crashed()): // its scenario failed for it, and must when replayed
	case victim == nil && (t.closing || exit.Code == 0 || isPolite(exit.Signal)), t.closing && exit.Code == 0:
		return
	}
	owner := cmp.Or(victim, t.last)
	for _, it := range t.floating {
		if it.owner.open {
			it.owner = owner
		}
	}
	if len(t.stderr) > 0 {
		t.crash = append(t.crash, t.attach(owner, step{kind: stepStderr, text: string(t.stderr)}))
	}
	how := marshal(wire.Exit{Code: exit.Code, Signal: exit.Signal, Reason: exit.Reason})
	t.crash = append(t.crash, t.attach(owner, step{kind: stepExit, text: how}))
	for _, it := range t.crash {
		if victim == nil && t.closing { // a replay that is closed waits for nothing
			it.at = owner.start
		}
	}
}

// finish hands each item to its entry.
func (t *transcript) finish() {
	for _, it := range t.items {
		owner := it.owner
		if it.ask != nil {
			owner = it.ask.owner
		}
		if owner != nil {
			it.at = max(it.at-owner.start, 0)
			owner.steps = append(owner.steps, it.step)
		}
	}
	for _, d := range t.drafts {
		switch {
		case d.notify, d.method == methodListen, slices.ContainsFunc(d.steps, func(s step) bool { return s.ends() }):
		case t.faulted, !t.ended && t.trace.Incomplete != "":
			d.dropped = true // the server may well have been about to answer
		default:
			d.steps = append(d.steps, step{kind: stepHang, text: "true"})
		}
	}
}
