package clock_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpbench/mcpbench/internal/clock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func onBothClocks(t *testing.T, test func(clock.Clock)) {
	t.Helper()
	test(clock.Real())
	sim := new(clock.Sim)
	require.NoError(t, sim.Run(func() { test(sim) }))
}

func TestLatchReleasesEveryWaiterOrTimesOut(t *testing.T) {
	onBothClocks(t, func(c clock.Clock) {
		latch := c.NewLatch()
		require.ErrorIs(t, latch.Wait(t.Context(), time.Millisecond), clock.ErrTimeout)
		c.AfterFunc(time.Millisecond, latch.Open)
		errs := make([]error, 3)
		clock.Each(c, len(errs), func(i int) { errs[i] = latch.Wait(t.Context(), time.Hour) })
		assert.Equal(t, make([]error, 3), errs)
		assert.GreaterOrEqual(t, c.Now(), 2*time.Millisecond)
	})
}

func TestWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	onBothClocks(t, func(c clock.Clock) { assert.ErrorIs(t, clock.Sleep(ctx, c, time.Hour), context.Canceled) })
}

func TestSimulatedEventsRunByTimeThenOrder(t *testing.T) {
	var log []string
	sim := new(clock.Sim)
	note := func(name string) func() { return func() { log = append(log, fmt.Sprint(name, " ", sim.Now())) } }
	require.NoError(t, sim.Run(func() {
		sim.AfterFunc(time.Hour, note("late"))
		sim.AfterFunc(time.Second, note("first"))
		sim.AfterFunc(time.Second, note("second"))
		sim.AfterFunc(time.Minute, note("cancelled"))()
		sim.Go(note("now"))
		assert.NoError(t, clock.Sleep(t.Context(), sim, 24*time.Hour))
	}))
	assert.Equal(t, []string{"now 0s", "first 1s", "second 1s", "late 1h0m0s"}, log)
}

func TestDeadlockIsReportedAndReleasesItsWaiters(t *testing.T) {
	var waited error
	sim := new(clock.Sim)
	err := sim.Run(func() { waited = sim.NewLatch().Wait(t.Context(), clock.Forever) })
	require.ErrorIs(t, err, clock.ErrDeadlock)
	assert.Error(t, waited)
}
