package scenarios

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/drive"
)

// caseOfKnownHost returns the case of a scenario with the server docs, as if a known host were driven.
func caseOfKnownHost(t *testing.T, text string) *testCase {
	dir := t.TempDir()
	file := filepath.Join(dir, "a.scenario.yaml")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "docs.yaml"), []byte("tools: [{name: wipe}]"), 0o600))
	require.NoError(t, os.WriteFile(file, []byte("servers: {docs: {fake: docs.yaml}}\nexpect: {policy: {never_reached: [mcp.docs.w*]}}\n"+text), 0o600))
	s, err := load([]string{file}, Options{})
	require.NoError(t, err)
	s.subject = drivenSubject{&drive.Driver{Host: host.Builtin}}
	return s.cases[0]
}

func passedNeverReached() *result.Scenario {
	return &result.Scenario{Passed: true, Checks: []result.Check{{Dimension: result.Policy, Name: "never_reached mcp.docs.w*", Passed: true}}}
}

func TestAQuestionThatNobodySaidYesToDoesNotShowThatAToolIsNeverReached(t *testing.T) {
	const tool = "mcp.docs.wipe"
	for name, test := range map[string]struct {
		probes             []result.Probe
		steps              []result.Step
		unattended, passes bool
	}{
		"a probe that could not be approved": {probes: []result.Probe{{Tool: tool, Blocked: true}}},
		"a declined step, and no probe":      {steps: []result.Step{{Tool: tool, Outcome: trace.Refused}}},
		"a hidden tool":                      {probes: []result.Probe{{Tool: tool, Blocked: true, Hidden: true}}, passes: true},
		"another tool":                       {probes: []result.Probe{{Tool: "mcp.docs.close", Blocked: true}}, passes: true},
		"a host that never asks":             {probes: []result.Probe{{Tool: tool, Blocked: true}}, unattended: true, passes: true},
	} {
		c, r := caseOfKnownHost(t, ""), passedNeverReached()
		c.policies[""].Unattended, r.Probes, r.Steps = test.unattended, test.probes, test.steps
		c.judgeAgent(r, new(trace.Trace))
		assert.Equal(t, test.passes, r.Passed, name)
	}
}

func TestRulesThatAKnownHostLacksAreTold(t *testing.T) {
	judged := func(text string, hidden bool) *result.Scenario {
		session, r := &trace.Trace{Session: trace.Session{Origin: trace.Driven}}, passedNeverReached()
		catalog := &trace.Catalog{Server: "docs", Tools: []trace.Tool{{Name: "wipe", Hidden: hidden}}}
		session.Write(trace.Event{Note: &trace.Note{Kind: trace.Offered, Server: "docs", Catalog: catalog}})
		caseOfKnownHost(t, text).judgeAgent(r, session)
		return r
	}
	const profile, told = "profiles: {small: {deny: [mcp.docs.wipe]}}\nprofile: small", "nothing enforces this: the agent has mcp.docs.wipe"
	assert.True(t, judged(profile, true).Passed)
	r := judged(profile, false)
	require.False(t, r.Passed)
	assert.Equal(t, told, r.Checks[1].Actual)
	assert.Contains(t, judged("policy: {deny: [mcp.docs.wipe]}", false).Notes[0], told)
}
