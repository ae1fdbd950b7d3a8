package clock

import (
	"container/heap"
	"context"
	"errors"
	"iter"
	"time"
)

// ErrDeadlock reports a simulation in which all work waits and nothing is
// left to wake it.
var ErrDeadlock = errors.New("deadlock: everything is waiting and no event is due")

var errEnded = errors.New("the simulation ended")

// A Sim is a simulated clock. One piece of work runs at a time, and when all
// are waiting the time jumps to the next event. Events run in order of time,
// then of scheduling, so a run is the same on every machine.
//
// A wait notices that its context has ended only when it starts.
type Sim struct {
	now     time.Duration
	seq     uint64
	queue   events
	current *task
	tasks   []*task // every coroutine made
	idle    []*task // those between two pieces of work; reuse keeps their stacks
	ended   bool
}

// A task is a coroutine that runs one piece of work after another.
type task struct {
	work   func()
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
}

// Run runs main, and the work that it starts, until main returns. Work that
// is still waiting then gets an error from its wait.
func (s *Sim) Run(main func()) error {
	defer func() {
		s.ended = true
		for _, t := range s.tasks {
			t.stop()
		}
	}()
	done := false
	s.Go(func() {
		main()
		done = true
	})
	for !done {
		if len(s.queue) == 0 {
			return ErrDeadlock
		}
		e := heap.Pop(&s.queue).(*event)
		if e.fire != nil {
			s.now = e.at
			e.fire()
		}
	}
	return nil
}

// Now returns the simulated time.
func (s *Sim) Now() time.Duration { return s.now }

// Go starts f once the work already due has run.
func (s *Sim) Go(f func()) { s.AfterFunc(0, f) }

// AfterFunc starts f after d of simulated time.
func (s *Sim) AfterFunc(d time.Duration, f func()) func() {
	e := s.schedule(d, func() {
		t := s.idleTask()
		t.work = f
		s.switchTo(t)
	})
	return func() { e.fire = nil }
}

// NewLatch returns a latch whose waits pass in simulated time.
func (s *Sim) NewLatch() Latch { return &simLatch{sim: s} }

func (s *Sim) schedule(d time.Duration, fire func()) *event {
	s.seq++
	e := &event{at: s.now + max(d, 0), seq: s.seq, fire: fire}
	heap.Push(&s.queue, e)
	return e
}

func (s *Sim) switchTo(t *task) {
	s.current = t
	t.resume()
}

func (s *Sim) idleTask() *task {
	if n := len(s.idle); n > 0 {
		t := s.idle[n-1]
		s.idle = s.idle[:n-1]
		return t
	}
	t := &task{}
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		t.yield = yield
		for resumed := true; resumed; {
			t.work()
			s.idle = append(s.idle, t)
			resumed = yield(struct{}{})
		}
	})
	s.tasks = append(s.tasks, t)
	return t
}

type simLatch struct {
	sim     *Sim
	open    bool
	waiters []func()
}

func (l *simLatch) Open() {
	l.open = true
	for _, wake := range l.waiters {
		wake()
	}
	l.waiters = nil
}

func (l *simLatch) Wait(ctx context.Context, timeout time.Duration) error {
	s := l.sim
	switch {
	case l.open:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s.ended:
		return errEnded
	}
	t, woken := s.current, false
	wake := func() {
		woken = true
		s.switchTo(t)
	}
	timer := &event{}
	if timeout >= 0 {
		timer = s.schedule(timeout, wake)
	}
	l.waiters = append(l.waiters, func() {
		if !woken {
			timer.fire = nil
			s.schedule(0, wake)
		}
	})
	resumed := t.yield(struct{}{})
	switch {
	case !resumed:
		return errEnded
	case l.open:
		return nil
	}
	return ErrTimeout
}

type event struct {
	at   time.Duration
	seq  uint64
	fire func() // nil once cancelled
}

type events []*event

func (q events) Len() int      { return len(q) }
func (q events) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *events) Push(e any)   { *q = append(*q, e.(*event)) }

func (q events) Less(i, j int) bool {
	if q[i].at != q[j].at {
		return q[i].at < q[j].at
	}
	return q[i].seq < q[j].seq
}

func (q *events) Pop() any {
	e := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return e
}
