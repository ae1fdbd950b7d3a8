package drive

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

func TestWhatTheModelWasToldDecidesACallThatWasSent(t *testing.T) {
	const image = `{"type":"image","data":"AAAA"}`
	good := func(result string) trace.Call {
		return trace.Call{Method: trace.CallTool, Outcome: trace.OK, Result: result}
	}
	told := func(texts ...string) model.Output { return model.Output{Texts: texts} }
	for name, test := range map[string]struct {
		sent    trace.Call
		out     model.Output
		outcome trace.Outcome
		result  string
	}{
		"text that was cut": {good(`{"content":[{"type":"text","text":"25 days"}]}`), told("25…"), trace.OK, `{"content":[{"type":"text","text":"25…"}]}`},
		"structured content that was passed on": {
			good(`{"structuredContent":{"n":1}}`), told(`{"n": 1}`), trace.OK, `{"content":[{"type":"text","text":"{\"n\": 1}"}],"structuredContent":{"n":1}}`,
		},
		"structured content that was not": {good(`{"structuredContent":{"n":1}}`), told(), trace.OK, `{"content":[]}`},
		"one image of two":                {good(`{"content":[` + image + "," + image + "]}"), model.Output{Images: 1}, trace.OK, `{"content":[` + image + "]}"},
		"a tool's error": {
			trace.Call{Method: trace.CallTool, Outcome: trace.ToolError, Result: `{"isError":true}`}, model.Output{Failed: true},
			trace.ToolError, `{"content":[],"isError":true}`,
		},
		"a result that the host refused":  {good("{}"), model.Output{Texts: []string{"invalid output"}, Failed: true}, trace.Error, ""},
		"a call given up in silence":      {trace.Call{}, told("The tool Timed Out"), trace.Timeout, ""},
		"a connection lost past the taps": {trace.Call{}, told("Connection closed"), trace.Unavailable, ""},
	} {
		var c trace.Call
		asSeen(&c, &test.sent, test.out)
		assert.Equal(t, []string{string(test.outcome), test.result}, []string{string(c.Outcome), c.Result}, name)
	}
}

func TestALoneStepOwnsItsRetriesAndAlteredArguments(t *testing.T) {
	onWire := func() []trace.Call {
		call := func(tool, arguments string, outcome trace.Outcome, start time.Duration) trace.Call {
			return trace.Call{
				Server: "docs", Method: trace.CallTool, Target: tool, Params: trace.Params(trace.CallTool, tool, arguments), Outcome: outcome, Start: start,
			}
		}
		return []trace.Call{call("unlock", "", trace.OK, 1), call("search", `{"query":"a"}`, trace.Unavailable, 2), call("search", `{"query":"a","n":5}`, trace.OK, 3)}
	}
	seen := onWire()
	sent := takeSent(&seen, &activeStep{Step: search("a"), alone: true})
	assert.Equal(t, []any{trace.OK, time.Duration(2), 1}, []any{sent.Outcome, sent.Start, len(seen)})

	seen = onWire()
	assert.Equal(t, trace.Unavailable, takeSent(&seen, &activeStep{Step: search("a")}).Outcome, "beside others, a second call may be theirs")
	assert.Nil(t, takeSent(&seen, &activeStep{Step: search("a")}))
}

func TestAFailureThatNoRuleExplainsProvesNothingForAProbe(t *testing.T) {
	r := agent{says: func(string) string { return "invalid input\n\nCaused by:\n    query is required\nat line 1" }}.run(t, func(r *rig) {
		assert.Equal(t, "the host did not send the call: invalid input: query is required", r.expect(trace.Error, step("search")).Reason)
		probe := step("search")
		probe.Probe = true
		assert.Nil(t, r.Call(t.Context(), []Step{probe})[0])
	})
	assert.Len(t, r.trace.Calls(), 1)
	assert.Len(t, r.notes(trace.Skipped), 1)
}

func TestAHostThatCannotAskRefusesAndCannotBeGivenAnApproval(t *testing.T) {
	r := agent{host: "codex", says: func(string) string { return "Wall time: 0.1 seconds\nOutput:\nMCP tool call cancelled" }}.run(t, func(r *rig) {
		approved, declined, probe := step("delete_page"), step("delete_page"), step("delete_page")
		declined.Approve, probe.Probe = false, true
		assert.Nil(t, r.Call(t.Context(), []Step{approved})[0])
		r.expect(trace.Refused, declined)
		r.expect(trace.Refused, probe)
	})
	require.NoError(t, r.err)
	assert.Equal(t, []string{"skipped: codex 1.0 cannot be given an approval unattended"}, r.notes(trace.Skipped))
}

func TestAHostsOwnWordsAreTakenOffAResult(t *testing.T) {
	telling := func(text string) agent {
		return agent{
			host: "codex", shows: func(string) string { return "Wall time: 0.1 seconds\nOutput:\n" + text },
			says: func(name string) string { return map[string]string{"search": letThrough}[name] }, // the chat API drops a call's namespace
		}
	}
	telling("25 days").run(t, func(r *rig) { assert.Equal(t, "25 days", textOf(r.expect(trace.OK, search("holiday")))) })
	telling("tool call error: bad result").run(t, func(r *rig) {
		assert.Equal(t, "the host told the model: tool call error: bad result", r.expect(trace.Error, search("holiday")).Reason)
	})
}
