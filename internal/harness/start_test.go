package harness_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	noStart   = "{server: docs, do: start_fail}"
	slowStart = "{server: docs, do: start_slow, for: 3s}"
	oneCrash  = "{server: docs, call: 1, do: crash}"
)

func TestAHangingStartHoldsNoOtherServer(t *testing.T) {
	setup{faults: "{server: docs, do: start_hang}"}.run(t, func(r *rig) {
		assert.Equal(t, 10*time.Millisecond, r.expect(trace.OK, "tracker", "list").End)
		lost := r.expect(trace.Unavailable, "docs", "search")
		assert.Contains(t, lost.Reason, "the handshake failed: no answer within 30s")
		assert.Equal(t, 30*time.Second, lost.End)
	})
}

func TestTheWaitForAStartIsNoPartOfACallsLatency(t *testing.T) {
	setup{faults: slowStart}.run(t, func(r *rig) {
		assert.Zero(t, r.Clock.Now(), "Start waits for no optional server")
		call := r.expect(trace.OK, "docs", "search")
		assert.Equal(t, []time.Duration{3 * time.Second, 100 * time.Millisecond}, []time.Duration{call.Waited, call.Latency()})
	})
}

func TestStartWaitsForARequiredServer(t *testing.T) {
	r := setup{docs: "required: true", faults: slowStart}.run(t, func(*rig) {})
	require.NoError(t, r.startErr)
	assert.Equal(t, []string{"3s"}, r.times(trace.Opened, ""))
	assert.Equal(t, []string{"0s"}, r.times(trace.Ready, "tracker"), "the others start meanwhile")
}

func TestARequiredServerThatFailsStopsEverything(t *testing.T) {
	for name, s := range map[string]setup{
		"by its entry": {docs: "required: true", faults: noStart},
		"by the host":  {host: func(h *host.Host) { h.AllRequired = true }, faults: noStart},
	} {
		r := s.run(t, func(r *rig) {
			assert.Contains(t, r.expect(trace.Unavailable, "tracker", "list").Reason, "nothing starts", name)
			r.wait(time.Hour)
		})
		require.ErrorContains(t, r.startErr, "the required server docs failed", name)
		assert.Len(t, r.times(trace.Aborted, "docs"), 1, name)
		assert.Len(t, r.times(trace.Starting, "docs"), 1, "%s: it is not tried again", name)
		assert.Empty(t, r.times(trace.Opened, ""), name)
		assert.Empty(t, r.arrivals(), name)
	}
}

func TestASerialHostStartsOneServerAfterAnother(t *testing.T) {
	r := setup{faults: slowStart, host: func(h *host.Host) { h.SerialStart, h.AllRequired = true, true }}.run(t, func(*rig) {})
	assert.Equal(t, []string{"3s"}, r.times(trace.Starting, "tracker"))
}

func TestSeveralAttemptsAreOneStart(t *testing.T) {
	r := setup{faults: "{server: docs, do: start_fail, start: 1}", host: func(h *host.Host) { h.StartAttempts = 2 }}.run(t, func(r *rig) {
		r.expect(trace.OK, "docs", "search")
	})
	assert.Equal(t, []string{"0s"}, r.times(trace.Starting, "docs"))
	assert.Empty(t, r.times(trace.StartFailed, "docs"))
}

func TestOnlyTheServersThatAProfileNeedsStart(t *testing.T) {
	r := setup{profile: "reading"}.run(t, func(r *rig) {
		r.expect(trace.Denied, "tracker", "list")
		r.expect(trace.OK, "docs", "search")
		r.switchTo("writing")
		r.expect(trace.OK, "tracker", "list")
		r.expect(trace.Denied, "docs", "search")
		assert.Empty(t, r.offered("docs"))
	})
	assert.Equal(t, []string{"0s"}, r.times(trace.Starting, "docs"))
	assert.Equal(t, []string{"100ms"}, r.times(trace.Starting, "tracker"), "only once a profile needs it")
	assert.Equal(t, 1, r.changes)
}

func TestRestartsBackOffAndNoCallIsSentTwice(t *testing.T) {
	r := setup{faults: noStart}.run(t, func(r *rig) {
		r.wait(time.Hour)
		r.expect(trace.Unavailable, "docs", "search")
	})
	assert.Equal(t, []string{"0s", "1s", "3s", "7s", "15s", "31s", "1h0m0s"}, r.times(trace.Starting, "docs"), "in the end only a call restarts it")

	r = setup{faults: "{server: tracker, do: crash_after}"}.run(t, func(r *rig) {
		r.expect(trace.Unavailable, "tracker", "close")
		r.wait(time.Minute)
	})
	assert.Equal(t, []string{"close"}, r.arrivals())
	assert.Equal(t, []string{"0s", "1s"}, r.times(trace.Ready, "tracker"))
}

func TestTheBackoffHasACeiling(t *testing.T) {
	r := setup{docs: "restart_backoff: 20s", faults: noStart}.run(t, func(r *rig) { r.wait(90 * time.Second) })
	assert.Equal(t, []string{"0s", "20s", "50s", "1m20s"}, r.times(trace.Starting, "docs"))
}

func TestAGoodAnswerResetsTheBackoff(t *testing.T) {
	r := setup{faults: "{server: docs, tool: delete_page, do: crash}"}.run(t, func(r *rig) {
		for _, recovers := range []bool{false, true, false} {
			r.expect(trace.Unavailable, "docs", "delete_page")
			r.wait(10 * time.Second)
			if recovers {
				r.expect(trace.OK, "docs", "essay")
			}
		}
	})
	assert.Equal(t, []string{"0s", "10s", "20s"}, r.times(trace.Down, "docs"))
	assert.Equal(t, []string{"0s", "1s", "12s", "21s"}, r.times(trace.Starting, "docs"))
}

func TestEachWayToRestart(t *testing.T) {
	for way, want := range map[host.Restart]struct {
		atOnce, later trace.Outcome
		starts        []string
	}{
		host.AfterBackoff:       {trace.Unavailable, trace.OK, []string{"0s", "1s"}},
		host.OnCallAfterBackoff: {trace.Unavailable, trace.OK, []string{"0s", "5s"}},
		host.OnCall:             {trace.OK, trace.OK, []string{"0s", "0s"}},
		host.Never:              {trace.Unavailable, trace.Unavailable, []string{"0s"}},
	} {
		r := setup{faults: oneCrash, host: func(h *host.Host) { h.Restart = way }}.run(t, func(r *rig) {
			r.expect(trace.Unavailable, "docs", "essay")
			assert.Contains(t, r.offered("docs"), "essay", "the model keeps its tools")
			r.expect(want.atOnce, "docs", "essay")
			r.wait(5 * time.Second)
			r.expect(want.later, "docs", "essay")
		})
		assert.Equal(t, want.starts, r.times(trace.Starting, "docs"), way)
	}
}

func TestAHostMayWithdrawAServerThatFailed(t *testing.T) {
	setup{faults: "{server: docs, call: 1, do: error}", host: func(h *host.Host) { h.HideAfterError = true }}.run(t, func(r *rig) {
		r.expect(trace.Error, "docs", "search")
		assert.Contains(t, r.expect(trace.Unavailable, "docs", "search").Reason, "withdrawn")
		assert.Empty(t, r.offered("docs"))
		r.expect(trace.OK, "tracker", "list")
	})
}

func TestNothingStartsOrIsCalledAfterClose(t *testing.T) {
	r := setup{faults: oneCrash}.run(t, func(r *rig) {
		r.expect(trace.Unavailable, "docs", "search")
		r.Close()
		r.wait(time.Minute)
		assert.Equal(t, "the session has ended", r.expect(trace.Unavailable, "tracker", "list").Reason)
	})
	assert.Equal(t, []string{"0s"}, r.times(trace.Starting, "docs"))
	assert.Empty(t, r.times(trace.Down, "tracker"), "an end that was asked for is no death")
}
