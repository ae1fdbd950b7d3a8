package harness_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestRateLimitsSlideWithTime(t *testing.T) {
	r := setup{policy: "rate_limits: [{match: mcp.tracker, calls: 2, per: 1s}]"}.run(t, func(r *rig) {
		r.expect(trace.OK, "tracker", "list")
		r.wait(500 * time.Millisecond)
		r.expect(trace.OK, "tracker", "close")
		assert.Equal(t, "mcp.tracker is limited to 2 calls in 1s", r.expect(trace.Limited, "tracker", "list").Reason)
		r.expect(trace.OK, "docs", "search")
		r.wait(400 * time.Millisecond)
		r.expect(trace.OK, "tracker", "list")
		r.expect(trace.Limited, "tracker", "list")
	})
	assert.Equal(t, []string{"list", "close", "search", "list"}, r.arrivals())
}

func TestOnlyACallThatIsSentUsesUpARate(t *testing.T) {
	r := setup{policy: "rate_limits: [{match: mcp.tracker, calls: 1, per: 1h}]"}.run(t, func(r *rig) {
		assert.Equal(t, trace.Refused, r.Call(t.Context(), harness.Request{Server: "tracker", Target: "close"}).Outcome)
		r.expect(trace.OK, "tracker", "close")
		r.switchTo("writing") // which starts no new window
		r.expect(trace.Limited, "tracker", "close")
	})
	assert.Len(t, r.trace.Notes(trace.Asked), 1, "nobody is asked about a call that cannot go")
}

func TestTokenLimitsWithholdResults(t *testing.T) {
	setup{policy: "token_limits: {result: 5}"}.run(t, func(r *rig) {
		r.expect(trace.OK, "docs", "search")
		long := r.expect(trace.Limited, "docs", "essay")
		assert.Equal(t, "the call ran, but its result of 10 tokens is over the limit of 5", long.Reason)
		assert.Empty(t, long.Result)
	})
	r := setup{policy: "token_limits: {session: 4}"}.run(t, func(r *rig) {
		r.expect(trace.OK, "docs", "search")
		assert.Contains(t, r.expect(trace.Limited, "docs", "essay").Reason, "over the 2 left to the session")
		r.expect(trace.OK, "docs", "search")
		assert.Equal(t, "the session has spent its budget of 4 tokens", r.expect(trace.Limited, "docs", "search").Reason)
	})
	assert.Equal(t, []string{"search", "essay", "search"}, r.arrivals())
}
