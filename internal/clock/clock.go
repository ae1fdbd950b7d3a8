// Package clock lets the same code run on real and on simulated time.
//
// Code that may run on either starts work with Go or AfterFunc and waits with
// a Latch. It never uses the go statement, channels or package time's timers,
// and never holds a mutex while it waits or calls out.
package clock

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// Forever is the timeout of a wait that has none.
const Forever time.Duration = -1

// ErrTimeout reports that a wait ran out of time.
var ErrTimeout = errors.New("timed out")

// A Clock tells the time and schedules work. It is safe for use by all the
// work that it started.
type Clock interface {
	// Now returns the time since the clock was made.
	Now() time.Duration
	// Go starts f concurrently.
	Go(f func())
	// AfterFunc starts f after d, unless cancel is called first.
	AfterFunc(d time.Duration, f func()) (cancel func())
	// NewLatch returns a closed latch.
	NewLatch() Latch
}

// A Latch opens once and stays open. What is written before Open may be read
// after a Wait that returned nil.
type Latch interface {
	// Open releases every waiter. Further calls do nothing.
	Open()
	// Wait returns nil once the latch is open, ErrTimeout after timeout, or
	// the reason why the context or the clock ended.
	Wait(ctx context.Context, timeout time.Duration) error
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, c Clock, d time.Duration) error {
	if err := c.NewLatch().Wait(ctx, max(d, 0)); !errors.Is(err, ErrTimeout) {
		return err
	}
	return nil
}

// Each runs f(0) to f(n-1) concurrently and waits for them all.
func Each(c Clock, n int, f func(i int)) {
	if n == 0 {
		return
	}
	var finished atomic.Int64
	done := c.NewLatch()
	for i := range n {
		c.Go(func() {
			f(i)
			if finished.Add(1) == int64(n) {
				done.Open()
			}
		})
	}
	// Only the end of a simulation cuts this short, and Run reports that.
	_ = done.Wait(context.Background(), Forever)
}
