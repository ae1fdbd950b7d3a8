package recorder

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// An encoder turns the redacted events of one session into rows. It is the only
// way into the database.
type encoder struct {
	session   Session
	summarize bool
	provoked  bool          // as in Options
	pairer    *trace.Pairer // nil unless the calls come from frames
	packer    packer
	outputs   audit.Outputs
	// stored is empty unless the session is being rewritten.
	stored storedFacts

	// raw is the event being added, as it was before redaction.
	raw *trace.Event
	// frameRedacted marks a frame that redaction has changed.
	frameRedacted bool
	rawSizes      map[string][]int

	inFlight map[*trace.Call]*callRow
	// begun holds a harness's calls in flight, by serial.
	begun map[int]*callRow
	conns map[int]*connRow
	// These wait for the next commit, with the packer's full chunks.
	newCalls, endedCalls []*callRow
	changedConns         []*connRow
}

// A callRow holds what the call table says of a call. Its payloads are not read.
type callRow struct {
	*trace.Call
	storedCall
	spans [3]span
	// last is the event that ended the call, or -1.
	last int
	// began numbers the event of a Began note, if the call has one, and serial is that note's.
	began, serial int
	// taken marks a call that is in some batch.
	taken bool
}

type connRow struct {
	Connection
	// foreign marks a connection that this user did not make.
	foreign bool
	changed bool
}

func newEncoder(s trace.Session, capture Capture) *encoder {
	enc := &encoder{
		summarize: capture == Summary && !s.Summary,
		outputs:   audit.Outputs{},
		inFlight:  map[*trace.Call]*callRow{},
		begun:     map[int]*callRow{},
		conns:     map[int]*connRow{},
	}
	s.ID, s.Summary = 0, s.Summary || enc.summarize
	enc.session.Session = s
	if s.Origin == trace.Recorded {
		enc.pairer = trace.NewPairer(trace.ClientSide, enc.callEnded)
		enc.pairer.Started = enc.callStarted
	}
	return enc
}

// finish ends the session, and with it the calls that are in flight.
func (enc *encoder) finish() {
	if enc.pairer != nil {
		enc.pairer.Flush(enc.session.Duration)
	}
	for _, row := range enc.begun {
		row.End, row.Outcome, row.Reason = enc.session.Duration, trace.Unavailable, unfinishedCall
		enc.endRow(row, row.began)
	}
	clear(enc.begun)
}

// framesRemembered is how far back a harness's call is looked for among the frames.
const framesRemembered = 16

func (enc *encoder) add(clean cleanEvent) {
	e := clean.Event
	enc.raw, enc.rawSizes = clean.raw, nil
	if enc.summarize {
		e = summarize(e, enc.raw)
	}
	enc.session.Duration = max(enc.session.Duration, e.At)
	if enc.pairer != nil {
		enc.packer.add(&e, 1)
		enc.frameRedacted = e.Frame.Kind == wire.Data && !bytes.Equal(enc.raw.Frame.Data, e.Frame.Data)
		enc.pairer.Add(&e)
	} else {
		enc.addFromHarness(&e)
	}
	c := enc.conns[e.Conn]
	switch {
	case e.Open != nil:
		c = &connRow{Connection: Connection{Conn: *e.Open, Number: e.Conn, Name: e.Open.Server}, foreign: enc.stored.foreign[e.Conn]}
		enc.conns[e.Conn] = c
		enc.markChanged(c)
	case c != nil && e.Frame.Kind == wire.End && e.From == trace.Server && e.Side&trace.ClientSide != 0:
		c.Exit = e.Frame.Exit
		enc.markChanged(c)
		if enc.pairer != nil {
			delete(enc.conns, e.Conn)
		}
	}
}

// addFromHarness takes an event of a session whose calls are events themselves.
func (enc *encoder) addFromHarness(e *trace.Event) {
	body, spans := enc.packer.add(e, framesRemembered)
	number := enc.packer.events - 1
	switch n := e.Note; {
	case n != nil && n.Kind == trace.Began:
		row := enc.newRow(&trace.Call{
			Server: n.Server, Method: n.Text, Target: n.Tool, Step: n.Step, Decision: n.Decision, Start: e.At, RequestEvent: number,
		})
		row.spans[0], row.began, row.serial = body, number, n.Serial
		enc.begun[n.Serial] = row
	case n != nil && n.Kind == trace.Offered && n.Catalog != nil:
		enc.outputs.List(n.Catalog)
	case e.Call != nil:
		row := enc.begun[e.Call.Serial]
		delete(enc.begun, e.Call.Serial)
		if row == nil {
			row = enc.newRow(e.Call)
		}
		row.Call, row.spans = e.Call, [3]span(spans)
		enc.endRow(row, number)
	}
}

// newRow adds a call in flight.
func (enc *encoder) newRow(c *trace.Call) *callRow {
	row := &callRow{Call: c, storedCall: storedCall{provoked: enc.provoked}, last: -1}
	if stored := enc.stored.calls; len(stored) > 0 {
		row.storedCall, enc.stored.calls = stored[0], stored[1:]
	}
	enc.newCalls = append(enc.newCalls, row)
	enc.session.Calls++
	return row
}

func (enc *encoder) endRow(row *callRow, last int) {
	row.last = last
	if row.taken {
		enc.endedCalls = append(enc.endedCalls, row)
	}
	if row.Outcome == trace.OK && !enc.session.Summary {
		if problem := enc.outputs.Check(row.Call).Problem; problem != "" {
			row.Reason = problem
		}
	}
	if failed(row.Call) {
		enc.session.Failed++
	}
	enc.nameServer(row.Call)
}

// A host's name is looked for in a session's opening events, and cut to so many bytes.
const openingEvents, longestClient = 100, 100

func (enc *encoder) callStarted(c *trace.Call) {
	if enc.session.client == "" && c.RequestEvent < openingEvents {
		name := cmp.Or(gjson.Get(c.Params, "clientInfo.name").Str, gjson.Get(c.Params, `_meta.io\.modelcontextprotocol/clientInfo.name`).Str)
		enc.session.client = strings.Clone(words.Shorten(name, longestClient))
	}
	if trace.IsCall(c.Method) {
		row := enc.newRow(c)
		row.spans[0], enc.inFlight[c] = enc.packer.place(c.Params), row
	}
}

func (enc *encoder) callEnded(c *trace.Call) {
	row := enc.inFlight[c]
	if row == nil {
		if c.Method == "tools/list" {
			page := &trace.Catalog{Server: c.Server}
			page.AddPage(c.Result)
			enc.outputs.List(page)
		}
		enc.nameServer(c)
		return
	}
	delete(enc.inFlight, c)
	row.spans[1], row.spans[2] = enc.packer.place(c.Result), enc.packer.place(c.Error)
	if c.ReplyEvent >= 0 && enc.frameRedacted {
		c.ResultSize = enc.rawSize(c)
	}
	enc.endRow(row, enc.packer.events-1)
}

// rawSize returns the size that a call's reply had before redaction.
func (enc *encoder) rawSize(c *trace.Call) int {
	if enc.rawSizes == nil {
		msgs, batch := wire.Parse(enc.raw.Frame.Data)
		if !batch {
			return len(msgs[0].Result.Raw) + len(msgs[0].Error.Raw)
		}
		enc.rawSizes = map[string][]int{}
		for _, m := range msgs {
			enc.rawSizes[m.ID] = append(enc.rawSizes[m.ID], len(m.Result.Raw)+len(m.Error.Raw))
		}
	}
	id := c.RequestID
	if slices.Contains(c.Oddities, trace.RetypedID) {
		id = wire.RetypedID(id)
	}
	sizes := enc.rawSizes[id]
	if len(sizes) == 0 {
		return c.ResultSize
	}
	enc.rawSizes[id] = sizes[1:]
	return sizes[0]
}

// nameServer takes the server's name and version from a call to it.
func (enc *encoder) nameServer(c *trace.Call) {
	if enc.pairer != nil {
		enc.session.Name = cmp.Or(enc.session.Name, c.Server)
	}
	if conn := enc.conns[c.Conn]; conn != nil {
		name, version := cmp.Or(conn.Name, c.Server), cmp.Or(c.ServerVersion, conn.Version)
		if name != conn.Name || version != conn.Version {
			conn.Name, conn.Version = name, version
			enc.markChanged(conn)
		}
	}
}

func (enc *encoder) markChanged(c *connRow) {
	if !c.changed {
		c.changed = true
		enc.changedConns = append(enc.changedConns, c)
	}
}
