package otlp

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Export exports a finished session.
func (x *Exporter) Export(t *trace.Trace, r *redact.Redactor) {
	if x == nil {
		return
	}
	r = r.With()
	t = r.Trace(t)
	s := x.newSessionSpans(t.Session)
	s.resources.unbounded = true
	for i := range t.Events {
		s.add(&t.Events[i])
	}
	s.pairer.Flush(s.Duration)
	s.end(r)
}

// Follow exports a session as it happens. Its events go to write, which never
// blocks, and end comes after the last of them.
func (x *Exporter) Follow(session trace.Session, r *redact.Redactor) (write func(trace.Event), end func()) {
	if x == nil {
		return func(trace.Event) {}, func() {}
	}
	const mostEvents, mostBytes = 1 << 15, 256 << 20
	if session.Started.IsZero() {
		session.Started = time.Now()
	}
	session.Name = r.Text(session.Name)
	r = r.With()
	s := x.newSessionSpans(session)
	queue := make(chan *trace.Event, mostEvents)
	var queued atomic.Int64
	var dropped atomic.Bool
	var worker sync.WaitGroup
	worker.Go(func() {
		add, flush := r.Events(func(e trace.Event) { s.add(&e) })
		defer flush()
		held := &heldEvents{redactor: r, next: add}
		defer held.release()
		if s.payloads {
			add = held.add
		}
		for e := <-queue; e != nil; e = <-queue {
			add(*e)
			queued.Add(-int64(len(e.Frame.Data)))
		}
	})
	write = func(e trace.Event) {
		if queued.Load() < mostBytes {
			select {
			case queue <- &e:
				queued.Add(int64(len(e.Frame.Data)))
				return
			default:
			}
		}
		dropped.Store(true)
	}
	return write, func() {
		queue <- nil
		worker.Wait()
		if dropped.Load() {
			// A call that seems unanswered may only have lost its reply here.
			x.fail(errors.New("the export is incomplete, as events came faster than it could take them"))
		} else {
			s.pairer.Flush(s.Duration)
		}
		s.end(r)
	}
}

// heldEvents keeps events back until the session ends, or there are too many. A
// payload cannot be recalled, and a later event may show that it holds a secret.
type heldEvents struct {
	redactor *redact.Redactor
	next     func(trace.Event)
	events   []trace.Event
	bytes    int
}

func (h *heldEvents) add(e trace.Event) {
	const mostEvents, mostBytes = 1 << 14, 64 << 20
	h.events, h.bytes = append(h.events, e), h.bytes+len(e.Frame.Data)
	if len(h.events) >= mostEvents || h.bytes >= mostBytes {
		h.release()
	}
}

func (h *heldEvents) release() {
	h.redactor.Trace(&trace.Trace{Events: h.events}) // which teaches it their secrets
	for _, e := range h.events {
		h.next(e)
	}
	h.events, h.bytes = nil, 0
}
