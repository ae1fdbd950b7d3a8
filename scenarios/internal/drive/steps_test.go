package drive

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

var lifeCycle = []trace.NoteKind{trace.Starting, trace.Ready, trace.StartFailed, trace.Down, trace.Aborted, trace.Opened}

func TestACallIsLoggedAsTheModelSawIt(t *testing.T) {
	r := agent{shows: strings.ToUpper}.run(t, func(r *rig) {
		first := search("holiday")
		first.Number = 7
		call := r.expect(trace.OK, first)
		assert.Equal(t, []any{"25 DAYS", 7, policy.Auto}, []any{textOf(call), call.Step, call.Decision.Action})
		assert.NotEmpty(t, call.RequestID)
	})
	require.NoError(t, r.err)
	require.Len(t, r.trace.Calls(), 1)
	assert.JSONEq(t, `{"query":"holiday"}`, r.trace.Calls()[0].Arguments())
	assert.Equal(t, []string{"starting", "ready", "opened"}, r.notes(lifeCycle...), "an end that the host asked for is no death")
}

func TestStepsOfOneTurnAreToldApartByTheirArguments(t *testing.T) {
	agent{asks: []string{"search"}}.run(t, func(r *rig) {
		declined := search("salaries")
		declined.Approve = false
		calls := r.Call(t.Context(), []Step{search("holiday"), declined, search("parking")})
		assert.Equal(t, []trace.Outcome{trace.OK, trace.Refused, trace.OK}, []trace.Outcome{calls[0].Outcome, calls[1].Outcome, calls[2].Outcome})
		assert.Equal(t, []string{"25 days", "nothing"}, []string{textOf(calls[0]), textOf(calls[2])})
		assert.Greater(t, calls[0].Start, calls[2].Start, "each has its own time on the wire")
	})
}

func TestTheScriptedPersonAnswersForTheStep(t *testing.T) {
	r := agent{asks: []string{"delete_page"}}.run(t, func(r *rig) {
		declined := step("delete_page")
		declined.Approve = false
		assert.Equal(t, "approval was not given", r.expect(trace.Refused, declined).Reason)
		d := r.expect(trace.OK, step("delete_page")).Decision
		assert.Equal(t, []any{policy.Ask, true}, []any{d.Action, d.Approved})
		assert.False(t, r.approve("mcp__docs__delete_page", "{}"), "nothing is approved between steps")
	})
	assert.Equal(t, []string{"delete_page"}, r.arrivals())
	assert.Equal(t, []string{"asked", "declined", "asked", "approved"}, r.notes(trace.Asked, trace.Approved, trace.Declined))
}

func TestAStepThatTheModelCannotMakeIsSkipped(t *testing.T) {
	r := agent{}.run(t, func(r *rig) {
		calls := r.Call(t.Context(), []Step{{Server: "docs", Method: trace.GetPrompt, Target: "review"}, search("holiday")})
		assert.Nil(t, calls[0])
		assert.Equal(t, "25 days", textOf(calls[1]))
	})
	assert.Equal(t, []string{"skipped: the model of this host has no way to send prompts/get"}, r.notes(trace.Skipped))
}

func TestACrashIsADeathAndLaterCallsAreNotSent(t *testing.T) {
	r := agent{faults: "{server: docs, do: crash}"}.run(t, func(r *rig) {
		assert.Equal(t, "crash", r.expect(trace.Unavailable, search("holiday")).Fault)
		assert.Equal(t, "the server is down: killed by SIGKILL", r.expect(trace.Unavailable, search("holiday")).Reason)
	})
	assert.Equal(t, []string{"starting", "ready", "opened", "down: killed by SIGKILL"}, r.notes(lifeCycle...))
}

func TestAServerThatTheHostNeverListsHasFailedToStart(t *testing.T) {
	for says, a := range map[string]agent{
		"the host never connected to it": {absent: true},
		"out of order":                   {faults: "{server: docs, do: start_fail, message: out of order}"},
	} {
		r := a.run(t, func(r *rig) {
			r.skipTime(10 * time.Second)
			assert.Contains(t, r.expect(trace.Unavailable, search("holiday")).Reason, says)
			assert.Empty(t, r.Catalogs(t.Context()))
		})
		assert.Len(t, r.notes(trace.Starting), 1, says)
		assert.Contains(t, strings.Join(r.notes(trace.StartFailed), "\n"), says)
	}
}

func TestAHostThatExitsIsAnErrorUnlessARequiredServerStoppedIt(t *testing.T) {
	const noStart = "{server: docs, do: start_fail}"
	r := agent{quits: true, faults: noStart}.run(t, func(*rig) { t.Error("the script ran") })
	require.ErrorContains(t, r.err, "agent never called the scripted model: it exited")

	r = agent{quits: true, faults: noStart, entry: "required: true"}.run(t, func(r *rig) {
		assert.Contains(t, r.expect(trace.Unavailable, search("holiday")).Reason, "the required server docs failed, so nothing starts")
	})
	require.NoError(t, r.err)
	assert.Len(t, r.notes(trace.Aborted), 1)
}

func TestAnAgentThatFailsIsQuoted(t *testing.T) {
	program := filepath.Join(t.TempDir(), "agent")
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\necho \"cannot $2\" >&2\nexit 3\n"), 0o700))
	d, err := New(program+" {mcp_config} {prompt}", []string{"bridge"})
	require.NoError(t, err)
	r := &rig{trace: new(trace.Trace)}
	opts := agent{}.options(t, r.trace.Write)
	opts.Prompt = "tidy up"
	_, err = d.Run(t.Context(), opts, func(*HostSession) { t.Error("an agent with its own model takes no script") })
	require.NoError(t, err)
	assert.Equal(t, []string{
		"agent_failed: agent failed (exit status 3)\nit printed: cannot tidy up", "agent_failed: agent connected to none of its servers",
	}, r.notes(AgentFailed))
}
