package scenarios

import (
	"slices"
	"sync"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Sink takes the events of one session as they happen, to store or export
// them. Its functions are called one at a time, and the session waits for them.
type Sink struct {
	// Write takes each event, in order. It may keep the event, and must not change it.
	Write func(Event)
	// Close comes once, after the last event, however the session ended. It
	// returns the id under which the session is stored, or zero.
	Close func(Session) (id int64)
	// Ended, if set, is then given the whole session, so that a sink that needs
	// it whole keeps no copy. It must change nothing.
	Ended func(*Trace)
}

// A Trace is a Session with its Events.
type Trace = trace.Trace

// A Session describes one run of a scenario against its servers: its Name, when
// it Started, and whether its clock is Simulated. At its end it also has a
// Duration and, if it was cut short, the reason in Incomplete. It is what the
// Begin method of a recorder.Store takes.
type Session = trace.Session

// An Event is one thing that happened, At some time since its session started: a
// connection opened (Open), a call ended (Call), a note was made (Note) or, when
// those are nil, a Frame passed between client and server. It is not redacted.
type Event = trace.Event

// A Redactor knows the secrets and the redaction rules of a session, and hides
// them with its Text, JSON and Events methods. It is what recorder.Options takes.
type Redactor = redact.Redactor

// A collector keeps a session's trace for the scorer, and gives a sink the same
// events in the same order.
type collector struct {
	trace *trace.Trace
	sink  Sink

	mu     sync.Mutex
	closed bool
}

func (c *collector) write(e Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed { // a stray timer must not race with the readers
		return
	}
	if events := c.trace.Events; len(events) == cap(events) {
		c.trace.Events = slices.Grow(events, len(events)) // append would copy a long trace five times over
	}
	c.trace.Events = append(c.trace.Events, e)
	if c.sink.Write != nil {
		c.sink.Write(e)
	}
}

// stop ends the trace, so that it may be read.
func (c *collector) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
}

// keep gives the sink a probe, once the trace is stopped.
func (c *collector) keep(probe *trace.Trace) {
	if c.sink.Write != nil {
		c.sink.Write(Event{At: c.trace.Duration, Note: trace.ProbeNote(probe)})
	}
}

// close ends the session in the sink. Meanwhile it calls read, which may read the trace.
func (c *collector) close(read func()) {
	c.stop()
	var reading sync.WaitGroup
	if c.trace.Simulated { // other scenarios keep the cores busy
		read()
	} else {
		reading.Go(read)
	}
	var id int64
	if c.sink.Close != nil {
		id = c.sink.Close(c.trace.Session)
	}
	reading.Wait()
	c.trace.ID = id
	if c.sink.Ended != nil {
		c.sink.Ended(c.trace)
	}
}
