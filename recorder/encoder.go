package recorder

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// An encoder turns the events of one session into rows. It is the only way
// into the database, and redaction is its first step.
type encoder struct {
	session   Session
	summarize bool
	redact    func(trace.Event)
	flush     func()
	pairer    *trace.Pairer // nil unless the calls come from frames
	packer    packer
	// observe, if set, sees each event once it is redacted.
	observe func(trace.Event)

	// raw is the event being added, as it was before redaction.
	raw *trace.Event
	// frameRedacted marks a frame that redaction has changed.
	frameRedacted bool
	rawSizes      map[string][]int

	inFlight map[*trace.Call]*callRow
	conns    map[int]*connRow
	// These wait for the next commit, with the packer's full chunks.
	newCalls, endedCalls []*callRow
	changedConns         []*connRow
}

// A callRow holds what the call table says of a call. Its payloads are not read.
type callRow struct {
	*trace.Call
	id    int64
	spans [3]span
	// last is the event that ended the call, or -1.
	last int
	// taken marks a call that is in some batch.
	taken bool
}

type connRow struct {
	Connection
	// foreign marks a connection that this user did not make.
	foreign bool
	changed bool
}

// newEncoder needs options that have a redactor.
func newEncoder(s trace.Session, opts Options) *encoder {
	enc := &encoder{
		summarize: opts.Capture == Summary && !s.Summary,
		inFlight:  map[*trace.Call]*callRow{},
		conns:     map[int]*connRow{},
	}
	s = opts.Redactor.Trace(&trace.Trace{Session: s}).Session
	s.ID, s.Summary = 0, s.Summary || enc.summarize
	if s.Started.IsZero() {
		s.Started = time.Now()
	}
	enc.session.Session = s
	enc.redact, enc.flush = opts.Redactor.Events(enc.addRedacted)
	if s.Origin == trace.Recorded {
		enc.pairer = trace.NewPairer(trace.ClientSide, enc.callEnded)
		enc.pairer.Started = enc.callStarted
	}
	return enc
}

// encodeWhole encodes a finished session, whose events feed adds. If there are
// secrets it does so twice: one may be echoed before its key shows it to be one.
func encodeWhole(s trace.Session, opts Options, feed func(*encoder) error) (*encoder, error) {
	opts, err := opts.withRedactor()
	if err != nil {
		return nil, err
	}
	opts.Redactor = opts.Redactor.With() // what it learns stays with this session
	for last := false; ; last = true {
		enc := newEncoder(s, opts)
		if err := feed(enc); err != nil {
			return nil, err
		}
		enc.finish()
		if last || !opts.Redactor.Replaced() {
			return enc, nil
		}
	}
}

func (enc *encoder) add(e *trace.Event) {
	enc.raw, enc.rawSizes = e, nil
	enc.redact(*e)
}

// finish ends the session, and with it the calls that are in flight.
func (enc *encoder) finish() {
	enc.flush()
	if enc.pairer != nil {
		enc.pairer.Flush(enc.session.Duration)
	}
}

// framesRemembered is how far back a harness's call is looked for among the frames.
const framesRemembered = 16

func (enc *encoder) addRedacted(e trace.Event) {
	if enc.observe != nil {
		enc.observe(e)
	}
	if enc.summarize {
		e = summarize(e, enc.raw)
	}
	enc.session.Duration = max(enc.session.Duration, e.At)
	if enc.pairer != nil {
		enc.packer.add(&e, 1)
		enc.frameRedacted = e.Frame.Kind == wire.Data && !bytes.Equal(enc.raw.Frame.Data, e.Frame.Data)
		enc.pairer.Add(&e)
	} else {
		spans := enc.packer.add(&e, framesRemembered)
		if e.Call != nil {
			enc.newCalls = append(enc.newCalls, &callRow{Call: e.Call, spans: [3]span(spans), last: enc.packer.events - 1})
			enc.session.Calls++
			enc.countEnded(e.Call)
		}
	}
	c := enc.conns[e.Conn]
	switch {
	case e.Open != nil:
		c = &connRow{Connection: Connection{Conn: *e.Open, Number: e.Conn, Name: e.Open.Server}}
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

func (enc *encoder) callStarted(c *trace.Call) {
	if trace.IsCall(c.Method) {
		row := &callRow{Call: c, spans: [3]span{enc.packer.place(c.Params)}, last: -1}
		enc.inFlight[c] = row
		enc.newCalls = append(enc.newCalls, row)
		enc.session.Calls++
	}
}

func (enc *encoder) callEnded(c *trace.Call) {
	row := enc.inFlight[c]
	if row == nil {
		enc.nameServer(c)
		return
	}
	delete(enc.inFlight, c)
	row.spans[1], row.spans[2] = enc.packer.place(c.Result), enc.packer.place(c.Error)
	row.last = enc.packer.events - 1
	if c.ReplyEvent >= 0 && enc.frameRedacted {
		c.ResultSize = enc.rawSize(c)
	}
	if row.taken {
		enc.endedCalls = append(enc.endedCalls, row)
	}
	enc.countEnded(c)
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

func (enc *encoder) countEnded(c *trace.Call) {
	if c.Outcome != trace.OK {
		enc.session.Failed++
	}
	enc.nameServer(c)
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
