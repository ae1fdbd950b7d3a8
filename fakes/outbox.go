package fakes

import (
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/wire"
)

// An outbox passes frames on one at a time and in order, as a pipe would,
// whichever timer or caller sends them. It holds no lock while it does, and
// takes nothing after an End.
type outbox struct {
	clock clock.Clock
	next  wire.Sink

	mu    sync.Mutex
	queue []parcel
	// busy says that someone is emptying the queue, or will after a pause.
	busy  bool
	ended bool
	// pause is set during a pause, and cuts it short.
	pause *func()
}

// A parcel is a frame that holds up all behind it until the clock reaches due.
type parcel struct {
	due   time.Duration
	frame wire.Frame
}

func (o *outbox) send(f wire.Frame) { o.put(parcel{frame: f}) }

// put queues parcels with nothing between them.
func (o *outbox) put(parcels ...parcel) {
	o.mu.Lock()
	if !o.ended {
		o.queue = append(o.queue, parcels...)
	}
	idle := !o.busy
	o.busy = true
	o.mu.Unlock()
	if idle {
		o.empty()
	}
}

// discard drops what is still queued.
func (o *outbox) discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = nil
	if o.pause != nil {
		(*o.pause)()
		o.pause, o.busy = nil, false
	}
}

func (o *outbox) empty() {
	for {
		f, ok := o.take()
		if !ok {
			return
		}
		o.next(f)
	}
}

func (o *outbox) take() (wire.Frame, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) == 0 {
		o.busy = false
		return wire.Frame{}, false
	}
	head := o.queue[0]
	if head.due > 0 && head.due > o.clock.Now() {
		stop := new(func())
		o.pause = stop
		*stop = o.clock.AfterFunc(head.due-o.clock.Now(), func() { o.resume(stop) })
		return wire.Frame{}, false
	}
	o.queue[0] = parcel{}
	if len(o.queue) == 1 {
		o.queue = o.queue[:0] // keeps the room for the next frame
	} else {
		o.queue = o.queue[1:]
	}
	if head.frame.Kind == wire.End {
		o.queue, o.ended = nil, true
	}
	return head.frame, true
}

func (o *outbox) resume(pause *func()) {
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
