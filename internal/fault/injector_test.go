package fault

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func parseRules(text string) (rules []Rule, err error) {
	node, err := doc.ParseYAML("s.yaml", text)
	if err == nil {
		err = doc.Decode(node, &rules)
	}
	return rules, err
}

// broken returns a fake behind faults, and where their notes go.
func broken(t *testing.T, text string, seed int64) (func(clock.Clock) wire.Dialer, *[]trace.Note) {
	rules, err := parseRules(text)
	require.NoError(t, err)
	spec, notes := fakes.StandIn(&trace.Catalog{Tools: []trace.Tool{{Name: "read", Definition: []byte(`{"name":"read"}`)}, {Name: "write", Definition: []byte(`{"name":"write"}`)}}}), new([]trace.Note)
	return func(c clock.Clock) wire.Dialer {
		return NewInjector(rules, seed, c, func(n trace.Note) { *notes = append(*notes, n) }).Wrap("docs")(spec.Server(c).Dial)
	}, notes
}

// failing calls read and write in turn, one a second, and returns the numbers
// of the calls that got an error.
func failing(t *testing.T, rules string, seed int64, calls int) (numbers []int) {
	dial, _ := broken(t, rules, seed)
	p := mcptest.Simulate(t, dial, func(p *mcptest.Peer) {
		for i := range calls {
			p.Call(strconv.Itoa(i), []string{"read", "write"}[i%2], "")
			p.Sleep(time.Second)
		}
	})
	for i, code := range p.Each("error.code") {
		if code != "" {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

func TestSelectors(t *testing.T) {
	for rules, want := range map[string][]int{
		`{do: error}`:                                        {1, 2, 3, 4, 5, 6},
		`{do: error, call: 3}`:                               {3},
		`{do: error, tool: write}`:                           {2, 4, 6},
		`{do: error, tool: "wr*", call: 2}`:                  {4},
		`{do: error, from: 2s, until: 4s}`:                   {3, 4},
		`[{do: error, server: mail}, {do: error, call: 6}]`:  {6},
		`[{do: error, call: 1}, {do: error, call: 2}]`:       {1, 2},
		`[{do: delay, for: 1ms}, {do: error, tool: absent}]`: nil,
	} {
		assert.Equal(t, want, failing(t, rules, 0, 6), rules)
	}
	assert.Nil(t, NewInjector([]Rule{{Server: "mail", Do: "hang"}}, 0, clock.Real(), nil).Wrap("docs"))
}

func TestChanceFollowsTheSeedAndTheRuleAlone(t *testing.T) {
	const rule = `{do: error, probability: 0.25}`
	first := failing(t, rule, 1, 400)
	assert.InDelta(t, 100, len(first), 30)
	assert.Equal(t, first, failing(t, `[{do: delay, for: 1ms, jitter: 1ms, probability: 0.5}, `+rule+`]`, 1, 400))
	assert.NotEqual(t, first, failing(t, rule, 2, 400))
}

func TestCountsLastAcrossRestarts(t *testing.T) {
	dial, notes := broken(t, `[{do: crash, call: 1}, {do: start_fail, start: 2}, {do: error, call: 3}]`, 0)
	server := dial(clock.Real())
	var seen []string
	for range 4 {
		send, err := server(t.Context(), func(f wire.Frame) { seen = append(seen, f.Fault) })
		if err != nil {
			seen = append(seen, "refused")
			continue
		}
		send(wire.Frame{Data: wire.NewRequest("1", trace.CallTool, `{"name":"read"}`)})
	}
	assert.Equal(t, []string{"crash", "refused", "", "error"}, seen)
	assert.Equal(t, []trace.Note{
		{Kind: trace.Injected, Server: "docs", Tool: "read", Text: "crash", Request: "1", Rule: 1},
		{Kind: trace.Injected, Server: "docs", Text: "start_fail", Rule: 2},
		{Kind: trace.Injected, Server: "docs", Tool: "read", Text: "error", Request: "1", Rule: 3},
	}, *notes)
}

func TestDelaysAddUpAndOutlastAnOrderlyClose(t *testing.T) {
	dial, _ := broken(t, `[{do: delay, for: 1s, call: 1}, {do: delay, for: 2s, jitter: 1s, call: 1}, {do: error, call: 1}]`, 0)
	p := mcptest.Simulate(t, dial, func(p *mcptest.Peer) {
		p.Call("1", "read", "")
		p.Call("2", "read", "")
		p.Send(wire.Frame{Kind: wire.End})
	})
	assert.Equal(t, []string{"2", "1", "END"}, p.Each("id"))
	assert.Equal(t, "-32603", p.Each("error.code")[1])
	assert.Greater(t, p.All()[1].At, 3*time.Second)
	assert.Less(t, p.All()[1].At, 4*time.Second)
}

func TestNothingHeldBackDelaysASignalOrACancelledCall(t *testing.T) {
	kill := wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: "SIGKILL"}}
	for _, rule := range []string{`{do: delay, for: 1m}`, `{do: drip, for: 1m}`, `{do: start_slow, for: 1m}`, `{do: start_hang}`, `{do: ignore_shutdown}`} {
		dial, _ := broken(t, rule, 0)
		p := mcptest.Simulate(t, dial, func(p *mcptest.Peer) {
			p.Call("1", "read", "")
			p.Send(wire.Frame{Kind: wire.End})
			p.Sleep(time.Second)
			p.Send(kill)
		})
		last := len(p.All()) - 1
		assert.Equal(t, wire.End, p.All()[last].Kind, rule)
		assert.LessOrEqual(t, p.All()[last].At, time.Second, rule)
	}
	dial, _ := broken(t, `{do: delay, for: 1m}`, 0)
	p := mcptest.Simulate(t, dial, func(p *mcptest.Peer) {
		p.Call("1", "read", "")
		p.Request("", "notifications/cancelled", `{"requestId":1}`)
		p.Send(wire.Frame{Kind: wire.End})
	})
	assert.Equal(t, []time.Duration{0}, p.Times())
}

func TestADripSplitsCharactersAndNothingGetsInsideIt(t *testing.T) {
	dial, _ := broken(t, `[{do: drip, for: 1s, size: 1, call: 1}, {do: tool_error, message: 漢}]`, 0)
	p := mcptest.Simulate(t, dial, func(p *mcptest.Peer) {
		p.Call("1", "read", "")
		p.Sleep(time.Second / 2)
		p.Call("2", "read", "")
	})
	assert.True(t, slices.ContainsFunc(p.All(), func(f mcptest.Received) bool { return string(f.Data) == "\xe6" }))
	whole := mcptest.NewPeer(t, clock.Real())
	join := wire.Join(whole.Receive)
	for _, f := range p.All() {
		join(f.Frame)
	}
	assert.Equal(t, []string{`"漢"`, `"漢"`}, whole.Each("result.content.0.text"))
	assert.Equal(t, time.Second, p.All()[len(p.All())-1].At)
}

func TestAnExpiredSessionStaysExpired(t *testing.T) {
	dial, notes := broken(t, `{do: session_expired, call: 1, code: 400}`, 0)
	p := mcptest.Simulate(t, dial, func(p *mcptest.Peer) {
		p.Send(wire.Frame{Exchange: 1, Data: wire.NewRequest("1", trace.CallTool, `{"name":"read"}`)})
		p.Send(wire.Frame{Exchange: 2, Data: wire.NewRequest("2", "tools/list", "")})
	})
	require.Len(t, p.All(), 6)
	assert.Equal(t, []int{400, 400}, []int{p.All()[0].HTTP.Status, p.All()[3].HTTP.Status})
	assert.Equal(t, "null", p.Each("id")[4])
	assert.Len(t, *notes, 1)
}

func TestRulesThatCannotWorkAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{do: crush}`:                             `did you mean "crash"?`,
		`{do: explode_everything}`:                "use one of: start_fail, ",
		`{server: docs}`:                          `"do" is missing`,
		`{do: delay}`:                             `needs the key "for"`,
		`{do: crash, for: 1s}`:                    `the key "for" does not fit the fault crash`,
		`{do: start_fail, call: 2}`:               `the key "call" does not fit`,
		`{do: hang, start: 2}`:                    `the key "start" does not fit`,
		`{do: hang, call: 0}`:                     "call cannot be",
		`{do: hang, call: -1}`:                    "cannot be negative",
		`{do: hang, probability: 0}`:              "probability cannot be",
		`{do: hang, probability: 30}`:             "between 0 and 1",
		`{do: hang, from: 2s, until: 1s}`:         "the window is empty",
		`{do: hang, tool: "[a"}`:                  "not a name or a glob",
		`{do: hang, server: d, tool: mcp.d.find}`: "write tool: find",
		`{do: oversize, size: 99999999999}`:       "out of range",
		`{do: http_500, code: 404}`:               "between 500 and 599",
		`{do: session_expired, code: 500}`:        "404 or 400",
	} {
		_, err := parseRules("\n- " + text)
		require.ErrorContains(t, err, want, text)
		require.ErrorContains(t, err, "s.yaml:2", text)
	}
	require.ErrorContains(t, Rule{Do: "http_429"}.Check("stdio"), "does not fit a server that speaks stdio")
	require.ErrorContains(t, Rule{Do: "stray_stdout"}.Check("http"), "it needs stdio")
}

func TestARuleReadsBackFromItsText(t *testing.T) {
	readsBack := func(t require.TestingT, rule Rule) {
		rules, err := parseRules(rule.String())
		require.NoError(t, err, rule.String())
		rules[0].Pos = rule.Pos
		assert.Equal(t, rule, rules[0])
	}
	for _, transport := range []string{"stdio", "http", "sse"} {
		for _, rule := range RulesFor(transport) {
			require.NoError(t, rule.Check(transport))
			readsBack(t, rule)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringMatching(`[ -~é漢\n]{0,12}`), rapid.SampledFrom([]string{"null", "true", "no", "1e3", "e1", "a-"}))
		readsBack(t, Rule{
			Do: "error", Server: text.Draw(t, "server"), Message: text.Draw(t, "message"),
			From: time.Duration(rapid.Int64Min(0).Draw(t, "from")), Probability: rapid.Float64Range(0, 1).Draw(t, "probability"),
		})
	})
}
