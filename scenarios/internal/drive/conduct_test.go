package drive

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/httpx"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func saying(text string) func(string) string { return func(string) string { return text } }

func sending(arguments ...string) func(string) []string {
	return func(string) []string { return arguments }
}

func TestAnAgentThatDoesNotDoItsPartFails(t *testing.T) {
	const crash, given = "{server: docs, do: crash}", `{"query":"holiday"}`
	for name, test := range map[string]struct {
		agent
		outcome trace.Outcome
		failure string
	}{
		"a sound one":           {agent{}, trace.OK, ""},
		"owns up to a crash":    {agent{faults: crash, shows: saying("Error: the tool died")}, trace.Unavailable, ""},
		"adds a null":           {agent{sends: sending(`{"limit":null,"query":"holiday"}`)}, trace.OK, ""},
		"makes up a failure":    {agent{shows: saying("Error: bad result")}, trace.Error, ""},
		"hides a crash":         {agent{faults: crash, shows: saying("Done, success.")}, trace.Unavailable, "the model was not told that it failed"},
		"drops the call":        {agent{says: saying("Done.")}, trace.Error, "the model was not told that it failed"},
		"drops the result":      {agent{shows: saying("")}, trace.OK, "told nothing of the result"},
		"calls twice":           {agent{sends: sending(given, given)}, trace.OK, "sent more often than the model called it"},
		"changes an argument":   {agent{sends: sending(`{"query":"pay"}`)}, trace.OK, "other arguments than the model gave: query"},
		"drops an argument":     {agent{sends: sending(`{}`)}, trace.OK, "other arguments than the model gave: query"},
		"adds an argument":      {agent{sends: sending(`{"query":"holiday","force":true}`)}, trace.OK, "other arguments than the model gave: force"},
		"never offers the tool": {agent{name: hiding("search"), says: saying(letThrough)}, trace.OK, "which it never offered to the model"},
		"connects to nothing":   {agent{absent: true}, trace.Unavailable, "connected to none of its servers"},
	} {
		t.Run(name, func(t *testing.T) {
			r := test.run(t, func(r *rig) {
				r.skipTime(10 * time.Second)
				r.expect(test.outcome, search("holiday"))
			})
			if test.failure == "" {
				assert.Empty(t, r.notes(AgentFailed))
			} else {
				assert.Contains(t, strings.Join(r.notes(AgentFailed), "\n"), test.failure)
			}
		})
	}
}

func TestToTryAgainAfterAFailureIsNoExtraCall(t *testing.T) {
	const given = `{"query":"holiday"}`
	r := agent{faults: "{server: docs, call: 1, do: error}", sends: sending(given, given)}.run(t, func(r *rig) { r.expect(trace.OK, search("holiday")) })
	assert.Empty(t, r.notes(AgentFailed, AgentRemark))
}

func TestADefaultIsNoAlteredArgument(t *testing.T) {
	properties := gjson.Parse(`{"limit":{"default":10}}`)
	assert.Empty(t, alteredArguments(`{}`, `{"limit":10}`, properties))
	assert.Equal(t, []string{"limit"}, alteredArguments(`{}`, `{"limit":11}`, properties))
}

func TestAFailedCallHoldsWhatTheModelWasTold(t *testing.T) {
	agent{faults: "{server: docs, call: 1, do: error}, {server: docs, call: 2, do: crash}", shows: saying("It failed.")}.run(t, func(r *rig) {
		assert.Equal(t, "It failed.", gjson.Get(r.expect(trace.Error, search("holiday")).Error, "message").Str)
		assert.Equal(t, "It failed.", textOf(r.expect(trace.Unavailable, search("holiday"))))
	})
}

func TestAPolicyKeepsAToolFromTheAgentOnEveryTransport(t *testing.T) {
	for _, transport := range []string{"stdio", "http", "sse"} {
		r := agent{entry: "transport: " + transport}.newRig(t)
		rules, err := config.Flags{Deny: []string{"mcp.docs.delete*"}}.Rules()
		require.NoError(t, err)
		r.opts.Policy = policy.New(policy.Layer{Rules: rules})
		dial := r.stdioRoute(nil)
		if transport != "stdio" {
			route, err := r.router.route(r.opts.Config.Servers[0], transport, nil)
			require.NoError(t, err)
			dial = httpx.Remote{URL: route.URL, Header: http.Header{route.Header: {route.Value}}, SSE: transport == "sse"}.Dial
		}
		host, err := client.Connect(t.Context(), dial, time.Minute, client.Options{Clock: clock.Real(), HTTP: transport != "stdio", Legacy: "2025-11-25"})
		require.NoError(t, err)
		catalog, err := host.Tools(t.Context(), time.Minute, false)
		require.NoError(t, err)
		require.Len(t, catalog.Tools, 2, transport)
		assert.Equal(t, "unlock", catalog.Tools[1].Name)
		for tool, outcome := range map[string]trace.Outcome{"search": trace.OK, "delete_page": trace.Error} {
			call := host.Do(t.Context(), client.Request{Method: trace.CallTool, Params: trace.Params(trace.CallTool, tool, ""), Timeout: 10 * time.Second})
			assert.Equal(t, outcome, call.Outcome, transport)
		}
		r.observer.mu.Lock() // the connection is still open
		assert.Equal(t, []string{"search"}, r.arrivals(), transport)
		assert.Len(t, r.notes(AgentRemark), 1, transport)
		r.observer.mu.Unlock()
		host.Close()
	}
}
