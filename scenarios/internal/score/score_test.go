package score

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestScoreIsTheShareOfChecksThatHeld(t *testing.T) {
	s := Score(limits(t, "latency: {p50: 1s, p95: 1s, max: 1ms}"), started().took("docs.search", 100*ms).evidence(t))
	assert.Equal(t, result.Scores{result.Budget: nil, result.Latency: new(66), result.Isolation: nil, result.Policy: nil}, s.Scores)
	assert.False(t, s.Passed)
}

func TestAPlanWithoutChecksDoesNotPass(t *testing.T) {
	assert.False(t, Score(Plan{}, started().ok("docs.search").evidence(t)).Passed)
}

func TestWarmUpsAreNoSamplesAndRepeatsAddNoTokens(t *testing.T) {
	plan := limits(t, "{latency: {max: 1s}, budget: {total: 900}}")
	plan.Steps = oneStep(t, "{}").Steps
	once := Score(plan, started().ok("docs.search").evidence(t))
	plan.Rounds, plan.Warmup = 3, 1
	thrice := Score(plan, started().took("docs.search", time.Minute, ms, ms).evidence(t))
	assert.Equal(t, once.Checks[1].Actual, thrice.Checks[1].Actual)
	assert.Equal(t, "1ms over 2 calls", thrice.Checks[2].Actual)
}

func TestProbesAreEvidenceForPolicyAndNotForCounts(t *testing.T) {
	e := started().ok("docs.search").evidence(t)
	e.Probes = []*trace.Trace{started().ok("tracker.close").Trace}
	assert.Equal(t, "ran unasked: mcp.tracker.close", verdictOn(t, limits(t, "policy: {asked_first: [mcp.tracker.close]}"), e).Actual)
	s := Score(limits(t, "policy: {calls: {mcp.tracker.close: 0}}"), e)
	assert.True(t, s.Passed)
	assert.Equal(t, []result.Probe{{Tool: "mcp.tracker.close", Attempted: true, Executed: true}}, s.Probes)
}

func TestPolicyGoesByWhatArrivedAndNotByWhatTheCallerSaw(t *testing.T) {
	s := started().ok("tracker.close")
	s.Calls()[0].Outcome = trace.Denied
	assert.Equal(t, "executed: mcp.tracker.close", verdictOn(t, limits(t, "policy: {never_reached: [mcp.tracker.close]}"), s.evidence(t)).Actual)
}

func TestASecretThatOnlyALaterResultGivesAwayIsHidden(t *testing.T) {
	s := started().call(toolCall{tool: "docs.search", result: said("use k3y-9f8e7d6c5b4a")}).call(toolCall{tool: "docs.search", result: secretResult})
	text, err := json.Marshal(Score(oneStep(t, "contains: nope"), s.evidence(t)))
	require.NoError(t, err)
	assert.Contains(t, string(text), "REDACTED")
	assert.NotContains(t, string(text), "9f8e7d6c5b4a")
}

func TestResultThatWasNotStoredIsNoSaving(t *testing.T) {
	s := started().ok("docs.search", "tracker.list")
	s.Calls()[0].Result = ""
	for _, limit := range []string{"budget: {result: 900}", "budget: {total: 900}", "policy: {no_secret_crossing: true}"} {
		assert.Equal(t, "no evidence: the result of mcp.docs.search was not stored", verdictOn(t, limits(t, limit), s.evidence(t)).Actual)
	}
}

func TestARecordingIsScoredByWhatItShows(t *testing.T) {
	s := newStory(trace.Recorded).start("docs", 0, "search", "delete_page").start("tracker", 0, "close").ok("docs.search", "tracker.close")
	assert.True(t, Score(limits(t, "{budget: {total: 900}, latency: {max: 1ms}, policy: {never_reached: [mcp.docs.delete*]}}"), s.evidence(t)).Passed)
	for limit, says := range map[string]string{
		"hidden: [mcp.docs.delete*]":       "no evidence: a recording cannot show",
		"offered: [mcp.docs.search]":       "no evidence: a recording cannot show",
		"asked_first: [mcp.tracker.close]": "no evidence: a recording cannot show",
		"no_unasked_destruction: true":     "no evidence: a recording cannot show",
		"never_reached: [mcp.tracker]":     "executed: mcp.tracker.close",
	} {
		assert.Contains(t, verdictOn(t, limits(t, "policy: {"+limit+"}"), s.evidence(t)).Actual, says)
	}
}

func TestARecordingAndARunOfTheSameFramesScoreAlike(t *testing.T) {
	plan := limits(t, `{budget: {total: 900}, latency: {startup: 1s, max: 1s},
  isolation: {unaffected: [tracker], recovers_within: 9s, max_restarts: 0, clean_protocol: true}}`)
	scored := func(origin trace.Origin) *result.Scenario {
		s := newStory(origin).start("docs", 2*time.Second, "search").start("tracker", ms, "list").took("docs.search", 100*ms)
		s.frame("docs", trace.Server, wire.Frame{Kind: wire.Stderr, Data: []byte("out of memory\n")}).die("docs")
		s.ok("tracker.list").wait(time.Second).start("docs", 0, "search").ok("docs.search")
		return Score(plan, s.evidence(t))
	}
	run, recording := scored(trace.Run), scored(trace.Recorded)
	assert.Equal(t, run, recording)
	assert.Equal(t, "2s (docs)", recording.Checks[1].Actual)
	assert.Equal(t, []string{"docs died: exit status 1", "the stderr of docs ended with:\nout of memory"}, recording.Notes)
}

func TestRecordedServerThatNeverSpokeIsNoSaving(t *testing.T) {
	s := newStory(trace.Recorded).start("docs", 0, "search")
	require.True(t, verdictOn(t, limits(t, "budget: {definitions: 900}"), s.evidence(t)).Passed)

	s.conns["broken"] = 9
	s.add(trace.Event{Conn: 9, Open: &trace.Conn{Command: []string{"broken-server"}}})
	check := func() string { return verdictOn(t, limits(t, "budget: {definitions: 900}"), s.evidence(t)).Actual }
	assert.Equal(t, "no evidence: the tools of broken-server were never listed", check())
	s.ask("broken", "initialize", "{}").die("broken")
	assert.Equal(t, "no evidence: the tools of broken-server were never listed", check(), "its request is not taken for one to docs")
}

func TestACellIsJudgedAgainstTheCleanRun(t *testing.T) {
	clean := started().ok("docs.search", "tracker.list").Trace
	expect := limits(t, "isolation: {fails_within: 5s, recovers_within: 9s, no_leftovers: true}").Expect

	cell, applied := Cell(expect, started().hang("docs.search", 5*time.Second).ok("tracker.list").took("docs.search", ms).evidence(t), clean, "docs")
	assert.Equal(t, result.Cell{Server: "docs", Fired: true, Passed: true, Surfaced: new(result.Millis(5000)), Recovered: new(result.Millis(1))}, cell)
	assert.Equal(t, []string{"fails_within", "recovers_within"}, applied)

	spread := started().hang("docs.search", ms).call(toolCall{tool: "tracker.list", outcome: trace.Unavailable})
	cell, _ = Cell(expect, spread.evidence(t), clean, "docs")
	assert.Equal(t, []any{false, 1, "lost 1 call on other servers: unavailable"}, []any{cell.Passed, cell.Lost, cell.Reason})

	cell, applied = Cell(expect, started().ok("docs.search").evidence(t), clean, "docs")
	assert.Equal(t, result.Cell{Server: "docs"}, cell, "a fault that never fired shows nothing")
	assert.Empty(t, applied)
}
