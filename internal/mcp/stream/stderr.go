package stream

import (
	"io"
	"sync"
	"time"
)

const (
	stderrBacklog = 1 << 20
	// stderrStall is how long a write may take before nobody counts as reading.
	stderrStall = 500 * time.Millisecond
)

// A StderrQueue passes on a server's standard error. It waits for a slow
// reader, but drops what an absent one would never take: many hosts leave the
// pipe unread.
type StderrQueue struct {
	w io.Writer
	// wrote gets a token after each write.
	wrote chan struct{}

	mu            sync.Mutex
	backlog       []byte
	busy, stalled bool
}

// NewStderrQueue returns a queue that writes to w.
func NewStderrQueue(w io.Writer) *StderrQueue {
	return &StderrQueue{w: w, wrote: make(chan struct{}, 1)}
}

// Write queues data.
func (q *StderrQueue) Write(data []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.waitUntil(func() bool { return len(q.backlog) < stderrBacklog }) {
		return
	}
	q.backlog = append(q.backlog, data...)
	if !q.busy {
		q.busy = true
		go q.drain()
	}
}

// Close waits until all is written, or the reader has stalled.
func (q *StderrQueue) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waitUntil(func() bool { return !q.busy })
}

// waitUntil waits for a condition while writes succeed. The caller holds q.mu.
func (q *StderrQueue) waitUntil(met func() bool) bool {
	for !met() && !q.stalled {
		q.mu.Unlock()
		stalled := false
		select {
		case <-q.wrote:
		case <-time.After(stderrStall):
			stalled = true
		}
		q.mu.Lock()
		q.stalled = stalled
	}
	return met()
}

func (q *StderrQueue) drain() {
	const piece = 16 << 10
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.backlog) > 0 {
		data := q.backlog[:min(len(q.backlog), piece)]
		q.mu.Unlock()
		_, _ = q.w.Write(data) // there is nowhere left to report a failure
		q.mu.Lock()
		q.backlog, q.stalled = q.backlog[len(data):], false
		TrySend(q.wrote, struct{}{})
	}
	q.backlog, q.busy = nil, false
}
