package wire

import (
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
)

// An Outbox passes frames on one at a time and in order, as a pipe would,
// whichever timer or caller sends them. It holds no lock while it does, and
// takes nothing after an End.
type Outbox struct {
	clock clock.Clock
	next  Sink

	mu    sync.Mutex
	queue []DelayedFrame
	// busy says that someone is emptying the queue, or will after a pause.
	busy  bool
	ended bool
	// pause is set during a pause, and cuts it short.
	pause *func()
}

// A DelayedFrame is a frame that holds up all behind it until the clock reaches Due.
type DelayedFrame struct {
	Due   time.Duration
	Frame Frame
}

// NewOutbox returns an outbox that passes frames to next.
func NewOutbox(c clock.Clock, next Sink) *Outbox { return &Outbox{clock: c, next: next} }

// Send queues a frame.
func (o *Outbox) Send(f Frame) { o.Put(DelayedFrame{Frame: f}) }

// Put queues frames with nothing between them.
func (o *Outbox) Put(frames ...DelayedFrame) {
	o.mu.Lock()
	if !o.ended {
		o.queue = append(o.queue, frames...)
	}
	idle := !o.busy
	o.busy = true
	o.mu.Unlock()
	if idle {
		o.empty()
	}
}

// Discard drops what is still queued.
func (o *Outbox) Discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = nil
	if o.pause != nil {
		(*o.pause)()
		o.pause, o.busy = nil, false
	}
}

func (o *Outbox) empty() {
	for {
		f, ok := o.take()
		if !ok {
			return
		}
		o.next(f)
	}
}

func (o *Outbox) take() (Frame, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) == 0 {
		o.busy = false
		return Frame{}, false
	}
	head := o.queue[0]
	if head.Due > 0 && head.Due > o.clock.Now() {
		stop := new(func())
		o.pause = stop
		*stop = o.clock.AfterFunc(head.Due-o.clock.Now(), func() { o.resume(stop) })
		return Frame{}, false
	}
	o.queue[0] = DelayedFrame{}
	if len(o.queue) == 1 {
		o.queue = o.queue[:0] // keeps the room for the next frame
	} else {
		o.queue = o.queue[1:]
	}
	if head.Frame.Kind == End {
		o.queue, o.ended = nil, true
	}
	return head.Frame, true
}

func (o *Outbox) resume(pause *func()) {
	o.mu.Lock()
	current := o.pause == pause
	if current {
		o.pause = nil
	}
	o.mu.Unlock()
	if current {
		o.empty()
	}
}
