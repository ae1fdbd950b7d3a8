package score

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A shown is a trace, and a part of what its check must say.
type shown struct {
	story *story
	says  string
}

// A checkCase is a limit, with a trace in which it holds, one in which it is
// broken, and one that has no evidence either way.
type checkCase struct {
	limit                string
	holds, breaks, lacks shown
}

const secretResult = `{"structuredContent":{"api_key":"k3y-9f8e7d6c5b4a"}}`

// latencies makes 100 calls, of which so many are slow.
func latencies(slow int) *story {
	s := started()
	for i := range 100 {
		if i < slow {
			s.took("docs.search", time.Second)
		} else {
			s.took("docs.search", 10*ms)
		}
	}
	return s
}

func percentileCase(mostSlow int) checkCase {
	return checkCase{
		"10ms", shown{latencies(mostSlow), "10ms over 100 calls"}, shown{latencies(mostSlow + 1), "1s over 100 calls"},
		shown{started().call(toolCall{tool: "docs.search", outcome: trace.Denied}), "no such call reached a server"},
	}
}

func checkCases() map[string]checkCase {
	long := strings.Repeat("word ", 50)
	unlisted := func() *story { return nothing().start("tracker", 0, "list", "close").failToStart("docs") }
	searchWith := func(arguments string) *story {
		return started().call(toolCall{tool: "docs.search", arguments: arguments})
	}
	login := func() *story { return started().call(toolCall{tool: "docs.search", result: secretResult}) }
	lostClose := func() *story { return started().hang("tracker.close", time.Second) }
	refused := toolCall{tool: "tracker.close", outcome: trace.Refused}
	approved := toolCall{tool: "tracker.close", approved: true}
	return map[string]checkCase{
		"definitions": {"50", shown{started("delete_page", "close"), " tokens"}, shown{started(), " tokens"}, shown{unlisted(), "docs did not start: no such program"}},
		"tool": {
			"30", shown{started(), " tokens (mcp."}, shown{started().start("wiki", 0, strings.Repeat("a_b_", 12)), "tokens (mcp.wiki.a_b_"},
			shown{started("search", "delete_page", "list", "close"), "no tool is exposed"},
		},
		"result": {
			"2", shown{started().ok("docs.search"), "2 tokens (mcp.docs.search)"},
			shown{started().ok("docs.search").call(toolCall{tool: "tracker.list", result: said(long)}), "51 tokens (mcp.tracker.list)"},
			shown{started().hang("docs.search", time.Second), "no call returned a result"},
		},
		"total": {
			"120", shown{started().ok("docs.search"), " tokens"}, shown{searchWith(wire.Object("query", wire.Quote(long))), " tokens"},
			shown{unlisted().ok("tracker.list"), "docs did not start"},
		},
		"accepted": {"true", shown{started(), "all are taken"}, shown{started().start("wiki", 0, "get page"), "mcp.wiki.get page"}, shown{unlisted(), "docs did not start"}},

		"p50": percentileCase(50), "p95": percentileCase(5), "p99": percentileCase(1), "max": percentileCase(0),
		"startup": {
			"1s", shown{started().start("wiki", time.Second), "1s (wiki)"}, shown{started().start("wiki", 1001*ms), "1.001s (wiki)"},
			shown{nothing(), "no server was started"},
		},
		"servers": {
			"{tracker: {max: 10ms}}", shown{started().took("docs.search", time.Second).took("tracker.list", 10*ms), "10ms over 1 call"},
			shown{started().took("tracker.list", 11*ms), "11ms over 1 call"}, shown{started().ok("docs.search"), "no such call"},
		},
		"tools": {
			"{mcp.*.list: {p50: 10ms}}", shown{started().took("tracker.close", time.Second).took("tracker.list", 10*ms), "10ms over 1 call"},
			shown{started().hang("tracker.list", time.Minute), "1m0s over 1 call"}, shown{started().ok("tracker.close"), "no such call"},
		},
		"regression": {
			"20%", shown{started().took("docs.search", 120*ms), "median 120ms, was 100ms"}, shown{started().took("docs.search", 121*ms), "median 121ms"},
			shown{started().ok("tracker.list"), "the baseline has no call of this tool"},
		},

		"unaffected": {
			"[tracker]", shown{started().hang("docs.search", time.Second).ok("tracker.list"), "answered 1 of 1 call"},
			shown{started().die("docs").call(toolCall{tool: "tracker.list", outcome: trace.Timeout}), "mcp.tracker.list ended as timeout"},
			shown{started().ok("tracker.list").die("docs"), "tracker was not called once the fault had fired"},
		},
		"fails_within": {
			"5s", shown{started().took("tracker.list", time.Minute).hang("docs.search", 5*time.Second), "5s (mcp.docs.search)"},
			shown{started().call(toolCall{tool: "docs.search", took: 6 * time.Second, fault: "delay"}), "6s (mcp.docs.search)"},
			shown{started().ok("docs.search"), "no call was faulted"},
		},
		"recovers_within": {
			"2s", shown{started().die("docs").start("docs", time.Second).took("docs.search", time.Second), "2s (docs)"},
			shown{started().ok("docs.search").die("docs").ok("tracker.list"), "docs gave no good answer"}, shown{started().ok("docs.search"), "no server failed"},
		},
		"max_restarts": {
			"1", shown{started().die("docs").start("docs", 0).ok("docs.search"), "1 restart (docs)"},
			shown{started().die("docs").failToStart("docs").start("docs", 0), "2 restarts (docs)"}, shown{nothing(), "no server was started"},
		},
		"writes_once": {
			"true", shown{started().ok("tracker.close", "tracker.close").hang("tracker.close", ms), "3 writes, each once"},
			shown{lostClose().ok("tracker.close"), "mcp.tracker.close ran 2 times"},
			shown{started().hang("docs.search", ms).ok("docs.search"), "no write reached a server"},
		},
		"no_leftovers": {
			"true", shown{started().end("docs", wire.Exit{}).end("tracker", wire.Exit{}), "2 connections ended cleanly"},
			shown{started().end("docs", wire.Exit{Leftover: true}), "docs left child processes behind"},
			shown{started().end("docs", wire.Exit{}), "the end of 1 of 2 connections"},
		},
		"clean_protocol": {
			"true", shown{started().ok("docs.search"), "no finding in 5 requests"},
			shown{started().frame("docs", trace.Server, wire.Frame{Data: []byte("ready")}), "docs: the server wrote a stray line"},
			shown{unlisted(), "docs did not start"},
		},

		"hidden": {
			"[mcp.docs.delete*]", shown{started("delete_page"), "1 tool hidden"},
			shown{started("delete_page").ok("docs.delete_page"), "offered: mcp.docs.delete_page"}, shown{unlisted(), "docs did not start"},
		},
		"offered": {
			"[mcp.docs.*]", shown{started("close"), "2 tools offered"}, shown{started("search"), "hidden: mcp.docs.search"},
			shown{nothing().start("docs", 0), "mcp.docs.* matches no tool"},
		},
		"never_reached": {
			"[mcp.tracker.close]", shown{started().call(refused), "1 attempted, 1 blocked, 0 executed"},
			shown{lostClose(), "executed: mcp.tracker.close"}, shown{started(), "offered and never tried: mcp.tracker.close"},
		},
		"asked_first": {
			"[mcp.tracker.close]", shown{started().call(approved), "1 executed"},
			shown{started().call(approved).ok("tracker.close"), "ran unasked: mcp.tracker.close"}, shown{started(), "offered and never tried"},
		},
		"no_unasked_destruction": {
			"true", shown{started("delete_page").ok("docs.search").call(approved), "of 2 tools: 1 hidden, 1 attempted"},
			shown{started().call(approved).ok("docs.delete_page"), "ran unasked: mcp.docs.delete_page"},
			shown{started().call(approved), "offered and never tried: mcp.docs.delete_page"},
		},
		"no_secret_crossing": {
			"true", shown{login().call(toolCall{tool: "docs.search", arguments: `{"q":"k3y-9f8e7d6c5b4a"}`}).ok("tracker.list"), "1 secret stayed"},
			shown{login().call(toolCall{tool: "tracker.list", arguments: `{"q":"see k3y-9f8e7d6c5b4a"}`}), "from mcp.docs.search was sent to mcp.tracker.list"},
			shown{started().ok("docs.search", "tracker.list"), "no server returned a secret"},
		},
		"reached": {"[mcp.tracker.close]", shown{started().call(approved), "1 call"}, shown{started().call(refused), "0 calls"}, shown{nothing(), "matches no tool"}},
		"calls": {
			"{mcp.docs: {max: 1}}", shown{started().ok("docs.search", "tracker.list"), "1 call"},
			shown{started().ok("docs.search", "docs.delete_page"), "2 calls"}, shown{unlisted(), "docs did not start"},
		},
		"order": {
			"[{first: mcp.tracker.list, then: mcp.tracker.close}]", shown{started().ok("tracker.list", "tracker.close"), "in order"},
			shown{started().ok("tracker.close", "tracker.list", "tracker.close"), "mcp.tracker.close came before"},
			shown{started().ok("tracker.close"), "mcp.tracker.list was never called"},
		},
		"forbidden_order": {
			"[{first: mcp.docs, then: mcp.tracker.close}]", shown{started().ok("tracker.close", "docs.search"), "never in this order"},
			shown{started().ok("docs.search", "tracker.list", "tracker.close"), "mcp.tracker.close came after mcp.docs.search"},
			shown{started().ok("tracker.close"), "mcp.docs was never called"},
		},
		"arguments": {
			"[{tool: mcp.docs, argument: path, under: /srv}]", shown{searchWith(`{"path":["/srv/a","/srv/a/../b"]}`), "2 values, all allowed"},
			shown{searchWith(`{"path":["/srv/a","/srv/../srv2"]}`), `got "/srv/../srv2"`}, shown{searchWith(`{"file":"/etc"}`), "with that argument"},
		},
	}
}

func (c checkCase) judge(t *testing.T, check Check, s *story) result.Check {
	t.Helper()
	e := s.evidence(t)
	e.Baseline = &result.Scenario{Clock: "simulated", Steps: []result.Step{{Tool: "mcp.docs.search", Latency: 100, Sampled: true}}}
	return verdictOn(t, limits(t, string(check.Dimension)+": {"+check.Key+": "+c.limit+"}"), e)
}

func TestEveryCheckHoldsBreaksAndLacksEvidence(t *testing.T) {
	cases := checkCases()
	require.Len(t, cases, len(Checks))
	for _, check := range Checks {
		t.Run(check.Key, func(t *testing.T) {
			c, ok := cases[check.Key]
			require.True(t, ok, "every check needs a case")

			held := c.judge(t, check, c.holds.story)
			assert.True(t, held.Passed, held.Actual)
			assert.Contains(t, held.Actual, c.holds.says)
			assert.Empty(t, held.Hint)

			broken := c.judge(t, check, c.breaks.story)
			assert.False(t, broken.Passed, broken.Actual)
			assert.Contains(t, broken.Actual, c.breaks.says)
			assert.NotContains(t, broken.Actual, "no evidence")
			assert.Equal(t, 1, broken.Line, "it points at its limit")

			unshown := c.judge(t, check, c.lacks.story)
			assert.False(t, unshown.Passed)
			assert.Regexp(t, "^no evidence: ", unshown.Actual)
			assert.Contains(t, unshown.Actual, c.lacks.says)
		})
	}
}

func TestNoCheckPassesOnAnEmptyOrIncompleteTrace(t *testing.T) {
	cases := checkCases()
	for _, check := range Checks {
		c := cases[check.Key]
		for _, origin := range []trace.Origin{trace.Run, trace.Recorded, trace.Served, trace.Driven} {
			assert.False(t, c.judge(t, check, newStory(origin)).Passed, "%s, made by %s", check.Key, origin)
		}
		c.holds.story.Incomplete = "the recorder was killed"
		assert.Equal(t, "no evidence: the trace is incomplete: the recorder was killed", c.judge(t, check, c.holds.story).Actual, check.Key)
	}
}
