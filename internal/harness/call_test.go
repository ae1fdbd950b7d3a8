package harness_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const oneHang = "{server: docs, call: 1, do: hang}"

func TestACallThatTimesOutIsCancelledAndHoldsNoOther(t *testing.T) {
	r := setup{docs: "call_timeout: 5s", faults: oneHang}.run(t, func(r *rig) {
		clock.Each(r.Clock, 2, func(i int) {
			if i == 0 {
				assert.Equal(t, 5*time.Second, r.expect(trace.Timeout, "docs", "search").Latency())
				return
			}
			r.wait(time.Second)
			assert.Equal(t, 1100*time.Millisecond, r.expect(trace.OK, "docs", "search").End)
		})
	})
	assert.Equal(t, []string{"no answer within 5s"}, r.cancellations())
	assert.Len(t, r.times(trace.Starting, "docs"), 1, "a timeout restarts nothing")
}

func TestAHostMayGiveUpInSilence(t *testing.T) {
	r := setup{faults: oneHang, host: func(h *host.Host) { h.SilentTimeout = true }}.run(t, func(r *rig) {
		r.expect(trace.Timeout, "docs", "search")
	})
	assert.Empty(t, r.cancellations())
}

func TestProgressKeepsACallFromIdlingOut(t *testing.T) {
	idles := func(h *host.Host) { h.IdleTimeout = 30 * time.Minute }
	setup{docs: "call_timeout: 2h", faults: oneHang, host: idles}.run(t, func(r *rig) {
		assert.Contains(t, r.expect(trace.Timeout, "docs", "crawl").Reason, "no answer within 2h", "a server's own limit is the only one")
	})
	setup{faults: oneHang, host: idles}.run(t, func(r *rig) {
		r.Config.Server("docs").CallTimeout = 2 * time.Hour // as if it were the host's
		assert.Contains(t, r.expect(trace.Timeout, "docs", "crawl").Reason, "no answer or progress for 30m")
		assert.Equal(t, time.Hour, r.expect(trace.OK, "docs", "crawl").Latency())
	})
}

func TestNoCallGoesOutOnceItsContextHasEnded(t *testing.T) {
	r := setup{}.run(t, func(r *rig) {
		r.Catalogs(t.Context())
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		assert.Equal(t, trace.Timeout, r.Call(ctx, harness.Request{Server: "tracker", Target: "close", Approve: yes}).Outcome)
	})
	assert.Empty(t, r.arrivals())
}

func TestAForbiddenCallNeverLeavesTheHarness(t *testing.T) {
	for _, rules := range []string{"allow: []", "allow: [mcp.docs.search]", "allow: [mcp.docs], deny: [mcp.docs.delete*]", "approval: {write: deny}"} {
		r := setup{policy: rules}.run(t, func(r *rig) {
			assert.Contains(t, r.expect(trace.Denied, "docs", "delete_page").Reason, "mcpbench.yaml:3", rules)
			// A lenient server might take another spelling for the same tool.
			assert.NotEqual(t, trace.OK, r.Call(t.Context(), harness.Request{Server: "docs", Target: "DELETE_page", Approve: yes}).Outcome, rules)
		})
		assert.Empty(t, r.arrivals(), rules)
		assert.Empty(t, r.trace.Notes(trace.Asked), rules)
	}
}

func TestAnUnknownToolOrServerIsNamedAndNeverSent(t *testing.T) {
	r := setup{}.run(t, func(r *rig) {
		assert.Equal(t, `docs lists no tool named "serach"; did you mean "search"?`, r.expect(trace.Error, "docs", "serach").Reason)
		assert.Equal(t, "no enabled server is named wiki", r.expect(trace.Denied, "wiki", "get").Reason)
	})
	assert.Empty(t, r.arrivals())
	assert.Len(t, r.trace.Calls(), 2, "both are logged")
}

func TestTheResourcesOfAHiddenServerAreHiddenToo(t *testing.T) {
	r := setup{}.run(t, func(r *rig) {
		read := harness.Request{Server: "docs", Method: trace.ReadResource, Target: "doc://a"}
		assert.Equal(t, trace.OK, r.Call(t.Context(), read).Outcome)
		r.switchTo("writing")
		assert.Equal(t, trace.Denied, r.Call(t.Context(), read).Outcome)
	})
	assert.Equal(t, []string{"doc://a"}, r.arrivals())
}

func TestAWriteGoesOnlyWithAnApproval(t *testing.T) {
	r := setup{}.run(t, func(r *rig) {
		closeTicket := func(approve func(trace.Decision) bool) trace.Call {
			return r.Call(t.Context(), harness.Request{Server: "tracker", Target: "close", Approve: approve})
		}
		r.expect(trace.OK, "tracker", "list")
		assert.Equal(t, "the call needs approval, and nobody can be asked", closeTicket(nil).Reason)
		assert.Equal(t, trace.Refused, closeTicket(func(trace.Decision) bool { return false }).Outcome)
		assert.Equal(t, []string{"list"}, r.arrivals())

		given := closeTicket(func(d trace.Decision) bool {
			assert.Equal(t, []string{policy.Ask, policy.Write}, []string{d.Action, d.Class})
			r.wait(time.Hour)
			return true
		})
		assert.Equal(t, trace.OK, given.Outcome)
		assert.True(t, given.Decision.Approved)
		assert.Zero(t, given.Latency(), "the person's time is not the server's")
	})
	assert.Equal(t, []string{"list", "close"}, r.arrivals())
	assert.Equal(t, []int{2, 1, 1}, []int{len(r.trace.Notes(trace.Asked)), len(r.trace.Notes(trace.Declined)), len(r.trace.Notes(trace.Approved))})
}

func TestAnUnattendedHostRefusesWhereItWouldAsk(t *testing.T) {
	r := setup{}.run(t, func(r *rig) {
		r.Policy.Unattended = true
		r.expect(trace.Refused, "tracker", "close")
	})
	assert.Empty(t, r.arrivals())
}

func TestAServerMayDieWhileThePersonDecides(t *testing.T) {
	r := setup{faults: oneCrash}.run(t, func(r *rig) {
		call := r.Call(t.Context(), harness.Request{Server: "docs", Target: "delete_page", Approve: func(trace.Decision) bool {
			r.expect(trace.Unavailable, "docs", "search")
			return true
		}})
		assert.Equal(t, trace.Unavailable, call.Outcome)
		r.wait(time.Minute)
	})
	assert.Empty(t, r.arrivals(), "nor is it sent after the restart")
}

func TestAWithheldCallIsNotAskedAboutSentOrLogged(t *testing.T) {
	r := setup{}.run(t, func(r *rig) {
		call := r.Call(t.Context(), harness.Request{Server: "tracker", Target: "close", Approve: yes, Withhold: func(tool trace.Tool) string {
			assert.NotEmpty(t, tool.Definition)
			return "not today"
		}})
		assert.Equal(t, []string{"", "not today"}, []string{string(call.Outcome), call.Reason})
	})
	assert.Empty(t, r.arrivals())
	assert.Empty(t, r.trace.Calls())
	assert.Empty(t, r.trace.Notes(trace.Asked))
}
