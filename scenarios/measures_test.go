package scenarios_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/scenarios"
)

func TestAStepAssertsOnProgressAndOnWhatWasAsked(t *testing.T) {
	const (
		crawl  = "servers: {docs: {call_timeout: 2h}}\nsteps: [{call: crawl, expect: "
		survey = "steps: [{call: survey, answers: {elicitation: {action: decline}}, expect: "
	)
	for line, says := range map[string]string{
		crawl + `{progress: {min: 2, json: {"$[0].progress": 1}}}}]`:                       "",
		crawl + `{progress: {json: {"$[0].progress": "1"}}}}]`:                             "$[0].progress is 1 (",
		crawl + "{progress: {max: 1}}}]":                                                   "the server sent 10 progress notifications",
		steps("{call: search, expect: {progress: {min: 1}}}"):                              "the server sent 0 progress notifications",
		steps("{call: search, expect: {progress: 0, asked: {sampling: 0}}}"):               "",
		steps("{call: poem, expect: {outcome: error, asked: {sampling: 0}}}"):              "the server sent 1 sampling request",
		steps("{call: poem, answers: {sampling: a}, expect: {asked: {sampling: 1}}}"):      "",
		"cases: [{q: Name}]\n" + survey + `{asked: {elicitation: {contains: "{{q}}?"}}}}]`: "",
		survey + "{asked: {elicitation: {contains: Age}}}}]":                               `"Age" is in no elicitation request`,
	} {
		if s := run(t, line); says == "" {
			assert.True(t, s.Passed, "%s: %s", line, failures(s))
		} else {
			assert.Contains(t, failures(s), says)
		}
	}
	err := refusal(t, scenarios.Options{}, steps("{parallel: [{call: search}, {call: poem, expect: {asked: {sampling: 0}}}]}"))
	require.ErrorContains(t, err, "which call it is for")
}

func TestRepeatsAreMeasuredWithoutALimit(t *testing.T) {
	assert.Nil(t, passes(t, steps(search)).Repeats)
	s := passes(t, "repeat: {warmup: 2, times: 6, concurrency: 3}", steps(search))
	assert.Equal(t, "6 calls, 30 calls a second; p50 100ms, p95 100ms, p99 100ms, max 100ms", s.Repeats.String())
}
