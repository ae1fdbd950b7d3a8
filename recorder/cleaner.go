package recorder

import (
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A cleanEvent is an event that has been redacted. An encoder takes no other.
type cleanEvent struct {
	trace.Event
	// raw is the event as it came, for its sizes.
	raw *trace.Event
}

// A cleaner redacts the events of one session, a batch at a time.
type cleaner struct {
	write    func(trace.Event)
	flush    func()
	learning *redact.Learning

	raw   *trace.Event
	ready []cleanEvent
}

func newCleaner(r *redact.Redactor) *cleaner {
	c := &cleaner{learning: r.Learning()}
	c.write, c.flush = r.Events(func(e trace.Event) { c.ready = append(c.ready, cleanEvent{e, c.raw}) })
	return c
}

// clean returns a batch redacted, valid until the next call, and the secrets
// that it gave away, if any. Those may still stand in earlier batches.
func (c *cleaner) clean(events []trace.Event, last bool) ([]cleanEvent, *redact.Late) {
	c.ready = c.ready[:0]
	for i := range events {
		c.raw = &events[i]
		c.write(events[i])
		c.learning.Follow()
	}
	if last {
		c.flush()
	}
	late := c.learning.Take()
	if late != nil {
		for i := range c.ready {
			c.ready[i].Event, _ = late.Hide(c.ready[i].Event)
		}
	}
	return c.ready, late
}
