package clock

import (
	"context"
	"sync"
	"time"
)

// Real returns a clock that follows the machine's.
func Real() Clock { return RealSince(time.Now()) }

// RealSince is Real for a clock that counts from start.
func RealSince(start time.Time) Clock { return realClock{start} }

type realClock struct{ start time.Time }

func (c realClock) Now() time.Duration { return time.Since(c.start) }

func (realClock) Go(f func()) { go f() }

func (realClock) AfterFunc(d time.Duration, f func()) func() {
	t := time.AfterFunc(d, f)
	return func() { t.Stop() }
}

func (realClock) NewLatch() Latch { return &realLatch{open: make(chan struct{})} }

type realLatch struct {
	once sync.Once
	open chan struct{}
}

func (l *realLatch) Open() { l.once.Do(func() { close(l.open) }) }

func (l *realLatch) Wait(ctx context.Context, timeout time.Duration) error {
	select {
	case <-l.open:
		return nil
	default:
	}
	var expired <-chan time.Time
	if timeout >= 0 {
		t := time.NewTimer(timeout)
		defer t.Stop()
		expired = t.C
	}
	select {
	case <-l.open:
		return nil
	case <-expired:
		return ErrTimeout
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
