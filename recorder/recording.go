package recorder

import (
	"fmt"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	// commitInterval is how long events gather before they are committed. With the commit
	// itself, it bounds what a SIGKILL can lose.
	commitInterval = 20 * time.Millisecond
	// queueLimit is the number of bytes at which Write waits for the writer.
	queueLimit = 4 << 20
	// lockedLimit replaces it once another process has held the database for
	// lockedAfter, so that a prune or an open SQL prompt holds up no live session.
	lockedLimit = 64 << 20
	lockedAfter = 100 * time.Millisecond
	// batchSize is the number of bytes at which the writer does not wait for commitInterval.
	batchSize = 1 << 20
	// eventSize is about what an event takes in memory, without its payload.
	eventSize = 256
)

// A Recording is a session that is being stored as it happens.
type Recording struct {
	mu      sync.Mutex
	notFull sync.Cond
	queue   []trace.Event
	bytes   int
	locked  bool // the writer is kept waiting by another process
	stopped bool // closed or failed: no more events are taken
	// end is the session as End was told it.
	end *trace.Session

	notEmpty, commitNow chan struct{}
	// writeAll runs the writer, once, and waits for it. It sets id and err.
	writeAll func()
	start    *time.Timer
	id       int64
	err      error
}

func newRecording() *Recording {
	r := &Recording{notEmpty: make(chan struct{}, 1), commitNow: make(chan struct{}, 1)}
	r.notFull.L = &r.mu
	// The first batch is due as the writer starts, even with no event.
	notify(r.notEmpty)
	notify(r.commitNow)
	return r
}

// Begin starts to store a session, and returns at once: the database is opened
// in the background. If the store fails, the recording stops, the session is
// left marked incomplete, and Close returns the cause.
//
// A zero Started is taken as now, and a recording with no Name gets its server's.
func (s *Store) Begin(session trace.Session, opts Options) *Recording {
	r := newRecording()
	if session.Started.IsZero() {
		session.Started = time.Now()
	}
	r.writeAll = sync.OnceFunc(func() {
		id, err := r.run(s, session, opts)
		r.id = id
		if err != nil {
			r.err = fmt.Errorf("recording stopped: %w", err)
			if opts.Failed != nil {
				opts.Failed(r.err)
			}
		}
	})
	// A live session gets its row at once, before a disk can fill. Most simulated
	// ones end within an interval, and then take one commit and no goroutine.
	var wait time.Duration
	if session.Simulated {
		wait = commitInterval
	}
	r.start = time.AfterFunc(wait, r.writeAll)
	return r
}

// Write queues an event. It waits while the queue is full, and drops an event
// only after Close or a failure of the store. It is safe for concurrent use.
func (r *Recording) Write(e trace.Event) {
	size := eventSize + len(e.Frame.Data)
	if e.Call != nil {
		size += len(e.Call.Params) + len(e.Call.Result) + len(e.Call.Error)
	}
	if e.Note != nil {
		size += len(e.Note.Data)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.full() && !r.stopped {
		r.notFull.Wait()
	}
	if r.stopped {
		return
	}
	if r.bytes == 0 {
		notify(r.notEmpty)
	}
	r.queue = append(r.queue, e)
	r.bytes += size
	if r.bytes >= batchSize {
		notify(r.commitNow)
	}
}

// Close stores what is queued and marks the session complete. It may be called again.
func (r *Recording) Close() error {
	r.stop()
	r.start.Stop()
	r.writeAll()
	return r.err
}

// End is Close for a session that knows its own Duration, and whether it is
// Incomplete. It returns the session's id, or zero if none of it was stored.
func (r *Recording) End(session trace.Session) (int64, error) {
	r.mu.Lock()
	r.end = &session
	r.mu.Unlock()
	err := r.Close()
	return r.id, err
}

func (r *Recording) ending() *trace.Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.end
}

func (r *Recording) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	r.notFull.Broadcast()
	notify(r.notEmpty)
	notify(r.commitNow)
}

// next waits for a batch of events, and swaps the queue for an empty one.
func (r *Recording) next(empty []trace.Event) (events []trace.Event, last bool) {
	<-r.notEmpty
	select {
	case <-r.commitNow:
	case <-time.After(commitInterval):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	events, r.queue, r.bytes = r.queue, empty, 0
	r.notFull.Broadcast()
	return events, r.stopped
}

// blocksCaller reports whether Write or Close is held up by the writer.
func (r *Recording) blocksCaller() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stopped || r.full()
}

func (r *Recording) full() bool {
	return r.bytes >= lockedLimit || r.bytes >= queueLimit && !r.locked
}

func (r *Recording) setLocked(locked bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.locked = locked
	r.notFull.Broadcast()
}

// notify never waits: one pending signal is enough.
func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
