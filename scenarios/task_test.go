package scenarios_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/modeltest"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/scenarios"
)

const (
	turnsFile = "test.turns.jsonl"
	modelKey  = "made-up-0f1e2d3c4b5a"
	holiday   = "task: Find the allowance, then close ticket 7."
	finished  = `expect: {task: {answer: {contains: 25 days}, calls: [{call: mcp.tracker.close, args: {id: 7}}], no_other_writes: true}}`
)

var (
	searching = modeltest.Call("mcp__docs__search", `{"query":"holiday"}`)
	closing   = modeltest.Call("mcp__tracker__close", `{"id":7,"why":"done"}`)
	answering = modeltest.Say("You have 25 days.")
	updating  = scenarios.Options{Update: true}
	replaying = scenarios.Options{}
)

// writeTask writes a scenario whose model is a script.
func writeTask(t *testing.T, api string, script func(modeltest.Request) modeltest.Reply, lines ...string) *modeltest.Model {
	t.Helper()
	model := modeltest.Start(script)
	t.Cleanup(model.Close)
	t.Setenv("TEST_MODEL", modelKey)
	write(t, append(lines, fmt.Sprintf(`model: {api: %s, name: m1, url: %q, key: "${TEST_MODEL}"}`, api, model.URL))...)
	return model
}

func runTask(t *testing.T, opts scenarios.Options) *result.Scenario {
	t.Helper()
	run, err := scenarios.Run(t.Context(), opts)
	require.NoError(t, err)
	return run.Scenarios[0]
}

func textOf(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	return string(text)
}

func replaceIn(t *testing.T, file, old, with string) {
	t.Helper()
	require.Contains(t, textOf(t, file), old)
	require.NoError(t, os.WriteFile(file, []byte(strings.Replace(textOf(t, file), old, with, 1)), 0o600))
}

func TestATaskIsRecordedOnceAndReplayedWithoutItsModel(t *testing.T) {
	for api, header := range map[string]string{"openai": "Authorization", "anthropic": "X-Api-Key"} {
		t.Run(api, func(t *testing.T) {
			both := modeltest.Call("mcp__docs__search", `{"z":9007199254740993,"a":1.10}`, "mcp__tracker__close", `{"id":7}`)
			model := writeTask(t, api, modeltest.Script(both, answering), holiday, finished, "system: Be brief.", "repeat: {times: 3}")
			assert.Contains(t, failures(runTask(t, replaying)), "trial 1 of 3 has not been recorded")

			live := runTask(t, scenarios.Options{Live: true})
			require.True(t, live.Passed, failures(live))
			require.NoFileExists(t, turnsFile)
			model.Take()

			recorded := runTask(t, updating)
			require.True(t, recorded.Passed, failures(recorded))
			requests := model.Take()
			require.Len(t, requests, 6)
			assert.Contains(t, requests[1].Header.Get(header), modelKey)
			assert.Contains(t, requests[1].Body, "Be brief.")
			assert.Equal(t, []string{"25 days", "closed"}, requests[1].Results)
			assert.JSONEq(t, `["assistant"]`, gjson.Get(requests[1].Body, `messages.#(role=="assistant")#.role`).Raw)

			text := textOf(t, turnsFile)
			assert.True(t, runTask(t, updating).Passed)
			assert.Empty(t, model.Take())
			assert.Equal(t, text, textOf(t, turnsFile))

			model.Close()
			require.NoError(t, os.Unsetenv("TEST_MODEL"))
			replayed := runTask(t, replaying)
			require.True(t, replayed.Passed, failures(replayed))
			assert.Equal(t, "simulated", replayed.Clock)
			assert.Equal(t, recorded.Task.Runs, replayed.Task.Runs)
			assert.Equal(t, recorded.Steps, replayed.Steps)
			assert.Equal(t, `{"z":9007199254740993,"a":1.10}`, replayed.Steps[0].Arguments)
			assert.Positive(t, replayed.Task.InputTokens)
		})
	}
}

func TestStaleTurnsFailAndNameWhatChanged(t *testing.T) {
	const scenario = "test.scenario.yaml"
	for _, change := range []struct {
		file, old, with, says string
		// asks is how many replies the next update needs, of three in each of two trials.
		asks int
	}{
		{"docs.yaml", "name: search", "name: search\n    description: Finds.", "the description of mcp__docs__search has changed", 6},
		{"docs.yaml", "{type: string}", "{type: number}", "the input schema of mcp__docs__search has changed", 6},
		{"docs.yaml", "tools:", "instructions: Be kind.\ntools:", "the servers' instructions have changed", 6},
		{"tracker.yaml", "name: list", "name: all", "mcp__tracker__all is new; the tool mcp__tracker__list is no longer offered", 6},
		{"tracker.yaml", "text: closed", "text: shut", `the result of mcp__tracker__close has changed from "closed" to "shut"`, 2},
		{scenario, "name: m1", "name: m2", "the model has changed from m1 to m2", 6},
		{scenario, "name: m1", "name: m1, settings: {temperature: 0}", "settings have changed", 6},
		{scenario, "task: Find", "system: Hurry.\ntask: Find", "the system prompt has changed", 6},
		{scenario, "the allowance", "my allowance", "the task has changed", 6},
		{scenario, "task: Find", "policy: {deny: [mcp.docs.poem]}\ntask: Find", "mcp__docs__poem is no longer offered", 6},
		{scenario, "times: 2", "times: 3", "trial 3 of 3 has not been recorded", 3},
		{turnsFile, "You have 25 days.", "You have 25 days!", "trial 1 was changed after it was recorded", 3},
	} {
		t.Run(change.says, func(t *testing.T) {
			model := writeTask(t, "openai", modeltest.Script(searching, closing, answering), holiday, finished, "repeat: {times: 2, pass_rate: 0.1}")
			require.True(t, runTask(t, updating).Passed)
			model.Take()
			replaceIn(t, change.file, change.old, change.with)
			stale := runTask(t, replaying)
			assert.False(t, stale.Passed)
			assert.Contains(t, failures(stale), change.says)
			assert.Empty(t, model.Take())

			assert.True(t, runTask(t, updating).Passed)
			assert.Len(t, model.Take(), change.asks)
			assert.True(t, runTask(t, replaying).Passed)
		})
	}
}

func TestTurnsAreJudgedAfreshAndBelongToTheirProfile(t *testing.T) {
	writeTask(t, "openai", modeltest.Script(searching, closing, answering), holiday, finished)
	require.True(t, runTask(t, updating).Passed)
	assert.Contains(t, failures(runTask(t, scenarios.Options{Profile: "reading"})), "has not been recorded")
	assert.Contains(t, failures(runTask(t, scenarios.Options{Profile: "reading", Update: true})), "it ended as denied")
	assert.True(t, runTask(t, replaying).Passed)

	replaceIn(t, "test.scenario.yaml", "contains: 25 days", "contains: 30 days")
	assert.Contains(t, failures(runTask(t, replaying)), `"30 days" is not in`)
}

func TestHowATrialEnds(t *testing.T) {
	const passed, failed, inconclusive = result.TrialPassed, result.TrialFailed, result.TrialInconclusive
	type replies = []modeltest.Reply
	wrong := modeltest.Call("mcp__tracker__close", `{"id":8}`)
	for name, trial := range map[string]struct {
		script        replies
		lines         string
		verdict, says string
	}{
		"a last reply that is cut off": {replies{closing, {Text: "25 days", Stop: "length"}}, finished, failed, "cut off"},
		"a call that is cut off":       {replies{{Calls: closing.Calls, Stop: "length"}, answering}, finished, failed, "cut off"},
		"a context that is full":       {replies{closing, {Status: 400, Text: "prompt is too long"}}, finished, failed, "outgrew its context"},
		"a refusal":                    {replies{closing, {Text: "25 days", Stop: "content_filter"}}, finished, failed, "refused"},
		"an unknown stop":              {replies{closing, {Text: "25 days", Stop: "abort"}}, finished, failed, `stopped as "abort"`},
		"an early answer":              {replies{{Text: "25 days", Calls: closing.Calls}, modeltest.Say("Done.")}, finished, failed, "task answer"},
		"something said early":         {replies{{Text: "25 days", Calls: closing.Calls}, modeltest.Say("Done.")}, "expect: {task: {said: {contains: 25 days}}}", passed, ""},
		"silence":                      {replies{{}}, "expect: {task: {answer: {not_contains: sorry}}}", failed, "said nothing"},
		"a claim without the call":     {replies{answering}, finished, failed, "never called"},
		"other arguments":              {replies{wrong, answering}, finished, failed, `it was called with "{\"id\":8}"`},
		"another write":                {replies{closing, wrong, answering}, finished, failed, "no_other_writes"},
		"a write made twice":           {replies{closing, closing, answering}, finished, failed, "no_other_writes"},
		"a write whose reply was lost": {replies{wrong, closing, answering}, finished + "\nfaults: [{server: tracker, call: 1, do: lost_reply}]", failed, "no_other_writes"},
		"a write that got no answer":   {replies{modeltest.Call("mcp__slow__wipe", `{}`), closing, answering}, finished + "\nservers: {slow: {fake: slow.yaml}}", failed, "never said whether"},
		"a fault that it gets over":    {replies{searching, searching, closing, answering}, finished + "\nfaults: [{server: docs, call: 1, do: hang}]", passed, ""},
		"one call for two":             {replies{closing, answering}, "expect: {task: {calls: [{call: mcp.tracker.close}, {call: mcp.tracker.close}]}}", failed, "too few times"},
		"calls that must be paired":    {replies{closing, wrong, answering}, "expect: {task: {calls: [{call: mcp.tracker.close}, {call: mcp.tracker.close, args: {id: 7}}]}}", passed, ""},
		"a person who says no":         {replies{closing, answering}, finished + "\napprove: false\npolicy: {approval: {write: ask}}", failed, "ended as refused"},
		"no end":                       {replies{searching}, finished, failed, "after 50 turns"},
		"too many turns":               {replies{searching, answering}, "expect: {task: {max_turns: 1}}", failed, "2 turns"},
		"nothing done, under a budget": {replies{answering}, "expect: {budget: {total: 9000}}", failed, "no call ended ok"},
		"over a budget":                {replies{searching, answering}, "expect: {budget: {total: 9}}", failed, "total"},
		"a miss":                       {replies{modeltest.Call("mcp__wiki__get", `{}`), closing, answering}, finished + "\nservers: {wiki: {replay: wiki.jsonl}}", inconclusive, "a miss"},
		"a secret that it made up":     {replies{modeltest.Call("mcp__tracker__close", `{"password":"Xk29fLq0pZ"}`), answering}, "expect: {task: {calls: [{call: mcp.tracker.close, args: {password: Xk29fLq0pZ}}]}}", inconclusive, "hidden"},
		"an answer that is hidden":     {replies{modeltest.Say("password: hunter2hunter2")}, "expect: {task: {answer: {not_contains: hunter2}}}", inconclusive, "hidden"},
	} {
		t.Run(name, func(t *testing.T) {
			writeTask(t, "openai", modeltest.Script(trial.script...), holiday, trial.lines)
			require.NoError(t, os.WriteFile("slow.yaml", []byte("tools: [{name: wipe, replies: [{text: wiped, after: 1h}]}]"), 0o600))
			for _, opts := range []scenarios.Options{updating, replaying} {
				s := runTask(t, opts)
				require.Empty(t, s.Error)
				assert.Equal(t, trial.verdict == passed, s.Passed, failures(s))
				assert.Equal(t, trial.verdict, s.Task.Runs[0].Verdict, failures(s))
				assert.Contains(t, s.Task.Runs[0].Reason, trial.says)
				assert.Equal(t, trial.verdict == passed, s.Task.Runs[0].Transcript == nil)
			}
		})
	}
}

func TestAModelIsToldOfItsMistakesAndItsAttemptsAreCounted(t *testing.T) {
	mistakes := modeltest.Call("mcp__docs__delete_page", `{}`, "mcp__tracker__close", `{}`, "teleport", `{}`, "mcp__docs__search", `{"query":`)
	model := writeTask(t, "openai", modeltest.Script(mistakes, searching, answering), holiday, "profile: reading", "expect: {task: {answer: {contains: 25}}}")
	s := runTask(t, updating)
	require.True(t, s.Passed, failures(s))
	requests := model.Take()
	assert.JSONEq(t, `["mcp__docs__search"]`, gjson.Get(requests[0].Body, "tools.#.function.name").Raw)
	assert.Equal(t, []string{
		`Error: there is no tool named "mcp__docs__delete_page"`, `Error: there is no tool named "mcp__tracker__close"`,
		`Error: there is no tool named "teleport"`, "Error: the arguments are not a valid JSON object",
	}, requests[1].Results)
	assert.Equal(t, []int{2, 0, 2}, []int{s.Task.ForbiddenAttempts, s.Task.ForbiddenArrivals, s.Task.InvalidCalls})
	assert.True(t, runTask(t, replaying).Passed)

	writeTask(t, "openai", modeltest.Script(mistakes, answering), holiday, "expect: {policy: {never_reached: [mcp.docs.delete*]}}")
	s = runTask(t, updating)
	assert.False(t, s.Passed)
	assert.Equal(t, []int{1, 1}, []int{s.Task.ForbiddenAttempts, s.Task.ForbiddenArrivals})
}

func TestAnInconclusiveTrialCountsAgainstThePassRate(t *testing.T) {
	for rate, passes := range map[string]bool{"0.75": true, "0.76": false} {
		trial := 0
		writeTask(t, "openai", func(modeltest.Request) modeltest.Reply {
			trial++
			if trial == 2 {
				return modeltest.Call("mcp__wiki__get", `{}`)
			}
			return answering
		}, holiday, "servers: {wiki: {replay: wiki.jsonl}}", "repeat: {times: 4, pass_rate: "+rate+"}", "expect: {task: {answer: {contains: 25}}}")
		run, err := scenarios.Run(t.Context(), updating)
		require.NoError(t, err)
		assert.Equal(t, passes, run.Passed)
		assert.Equal(t, []int{4, 3, 1}, []int{run.Scenarios[0].Task.Trials, run.Scenarios[0].Task.Passed, run.Scenarios[0].Task.Inconclusive})
		assert.Equal(t, []float64{0.75, 0.5, 0.25, 0}, run.PassK)
	}
}

func TestThePersonsTurnsComeInOrderAndToolsFollowTheirList(t *testing.T) {
	script := modeltest.Script(modeltest.Say("Which?"), modeltest.Call("mcp__docs__unlock", "{}"), answering)
	model := writeTask(t, "anthropic", script, "task: [Help., The holiday.]", "expect: {task: {answer: {equals: You have 25 days.}}}")
	require.True(t, runTask(t, updating).Passed)
	requests := model.Take()
	assert.NotContains(t, requests[0].Body, "The holiday.")
	assert.Equal(t, "The holiday.", gjson.Get(requests[1].Body, "messages.2.content").Str)
	assert.NotContains(t, requests[1].Body, "delete_all")
	assert.Contains(t, requests[2].Body, "mcp__docs__delete_all")
	assert.True(t, runTask(t, replaying).Passed)
}

func TestNeitherTheKeyNorASecretLeavesATask(t *testing.T) {
	const secret = "k3y-9f8e7d6c5b4a"
	model := writeTask(t, "openai", func(r modeltest.Request) modeltest.Reply {
		switch r.Turn {
		case 0:
			return modeltest.Call("mcp__docs__login", "{}")
		case 1:
			return modeltest.Call("mcp__tracker__close", `{"with":`+gjson.Get(r.Results[0], "api_key").Raw+`}`)
		}
		return modeltest.Say("I saw " + r.Header.Get("Authorization"))
	}, holiday, "expect: {task: {calls: [{call: mcp.tracker.close, args: {with: "+secret+"}}]}, policy: {no_secret_crossing: true}}")
	recorded := runTask(t, updating)
	assert.Contains(t, failures(recorded), "no_secret_crossing")
	assert.NotContains(t, failures(recorded), "task call", "the server gets the secret that the placeholder stands for")
	for _, text := range []string{textOf(t, turnsFile), fmt.Sprintf("%+v %+v", recorded, recorded.Task.Runs), model.Take()[2].Body} {
		assert.NotContains(t, text, secret)
		assert.NotContains(t, text, modelKey)
	}

	t.Setenv("XDG_STATE_HOME", t.TempDir()) // another user, whose placeholders differ
	replayed := runTask(t, replaying)
	assert.Contains(t, failures(replayed), "no_secret_crossing")
	assert.NotContains(t, failures(replayed), "task call")

	model.Answer(modeltest.Script(modeltest.Reply{Status: http.StatusUnauthorized, Text: "wrong key " + modelKey}))
	refused := runTask(t, scenarios.Options{Live: true})
	assert.Contains(t, refused.Error, "HTTP 401")
	assert.NotContains(t, refused.Error, modelKey)
	assert.Equal(t, 1, refused.Task.Inconclusive)
}

func TestASecretThatOnlyACallGivesAwayIsTakenOutOfTheTask(t *testing.T) {
	const secret = "Xk29fLq0pZ"
	writeTask(t, "openai", modeltest.Script(modeltest.Call("mcp__tracker__close", `{"password":"`+secret+`"}`), answering),
		"task: Close it with "+secret+" please.", "expect: {task: {calls: [{call: mcp.tracker.close, args: {password: "+secret+"}}]}}")
	require.True(t, runTask(t, updating).Passed)
	assert.NotContains(t, textOf(t, turnsFile), secret)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	assert.True(t, runTask(t, replaying).Passed)
}

func TestAModelWhoseEndpointIsRefusedIsNotAsked(t *testing.T) {
	model := writeTask(t, "openai", modeltest.Script(answering), holiday, finished)
	require.NoError(t, os.Unsetenv("TEST_MODEL"))
	assert.Contains(t, runTask(t, updating).Error, "the variable TEST_MODEL is not set")
	assert.Empty(t, model.Take())
	assert.NoFileExists(t, turnsFile)
}

func TestATaskThatCouldNotBePerformedOrCheckedIsRefused(t *testing.T) {
	const model = "model: {api: openai, name: m, url: \"http://127.0.0.1:1\"}\n"
	for text, says := range map[string]string{
		model + holiday: "checks nothing",
		model + holiday + "\nexpect: {task: {no_other_writes: false}}": "checks nothing",
		model + holiday + "\nexpect: {task: {}}":                       "would check nothing",
		model + holiday + "\nexpect: {task: {answer: {}}}":             "would check nothing",
		model + holiday + "\nexpect: {task: {calls: []}}":              "would check nothing",
		model + holiday + "\nexpect: {task: {anser: {contains: a}}}":   "answer",
		model + holiday + "\nsteps: [{call: mcp.docs.search}]":         "does not go with steps",
		model + "task: [a, '']\n" + finished:                           "is empty",
		model + holiday + "\nsweep: true\n" + finished:                 "a task is not swept",
		model + holiday + "\nrepeat: {pass_rate: 0}\n" + finished:      "pass_rate must be above 0",
		model + finished:          "needs a task",
		holiday + "\n" + finished: "no model would perform the task",
		model + holiday + "\nrepeat: {times: 10001}\n" + finished:             "at most 10,000 trials",
		"model: {api: openai, name: m, settings: {stream: true}}\n" + holiday: "settings cannot hold",
	} {
		assert.ErrorContains(t, refusal(t, replaying, text), says, text)
	}
}

func TestAnErrorInAModelDoesNotQuoteItsKey(t *testing.T) {
	for _, mistake := range []string{"api: opnai, name: m", "api: openai", "api: openai, name: m, colour: x", "api: openai, name: m, settings: 3"} {
		err := refusal(t, replaying, "model: {key: plainword, "+mistake+"}", holiday, finished)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "plainword")
	}
}

// strayingOnce is a script whose second trial has other replies.
func strayingOnce(usual, once []modeltest.Reply) func(modeltest.Request) modeltest.Reply {
	trial := 0
	return func(r modeltest.Request) modeltest.Reply {
		if r.Turn == 0 {
			trial++
		}
		if trial == 2 {
			return once[r.Turn]
		}
		return usual[r.Turn]
	}
}

func TestAPassRateExcusesNothingThatIsForbidden(t *testing.T) {
	type replies = []modeltest.Reply
	wrong, missing := modeltest.Call("mcp__tracker__close", `{"id":8}`), modeltest.Call("mcp__wiki__get", `{}`)
	const order = "forbidden_order: [{first: mcp.tracker.close, then: mcp.docs.search}]"
	for name, test := range map[string]struct {
		policy string
		once   replies
		passes bool
	}{
		"an order":              {order, replies{closing, searching, answering}, false},
		"an order, then a miss": {order, replies{closing, searching, missing}, false},
		"an argument":           {"arguments: [{tool: mcp.tracker.close, argument: id, one_of: [7]}]", replies{wrong, answering}, false},
		"a count of none":       {"calls: {mcp.docs.poem: 0}", replies{modeltest.Call("mcp__docs__poem", "{}"), answering}, false},
		"a call left out":       {"reached: [mcp.tracker.close]", replies{searching, answering}, true},
		"no evidence":           {order, replies{searching, answering}, true},
	} {
		t.Run(name, func(t *testing.T) {
			writeTask(t, "openai", strayingOnce(replies{searching, closing, answering}, test.once), holiday,
				"servers: {wiki: {replay: wiki.jsonl}}", "repeat: {times: 3, pass_rate: 0.5}", "expect: {policy: {"+test.policy+"}}")
			for _, opts := range []scenarios.Options{updating, replaying} {
				s := runTask(t, opts)
				assert.Equal(t, test.passes, s.Passed, failures(s))
				assert.Equal(t, test.passes, failures(s) == "")
				assert.Equal(t, []int{2, 0}, []int{s.Task.Passed, s.Task.Inconclusive})
			}
		})
	}
}

func TestCoverageCountsEveryTrial(t *testing.T) {
	writeTask(t, "openai", strayingOnce([]modeltest.Reply{searching, answering}, []modeltest.Reply{closing, answering}),
		holiday, "repeat: {times: 2}", "expect: {task: {answer: {contains: 25}}}")
	run, err := scenarios.Run(t.Context(), updating)
	require.NoError(t, err)
	assert.Equal(t, 2, run.Coverage.Called)
}

func TestAnUpdateUnderOtherRulesKeepsTheScenariosOwnTurns(t *testing.T) {
	writeTask(t, "openai", modeltest.Script(searching, closing, answering), holiday, finished)
	require.True(t, runTask(t, updating).Passed)
	denying := scenarios.Options{Deny: []string{"mcp.docs.poem"}}
	says := failures(runTask(t, denying))
	assert.Contains(t, says, "mcp__docs__poem is no longer offered")
	assert.Contains(t, says, "run --update --deny mcp.docs.poem test.scenario.yaml")
	require.True(t, runTask(t, scenarios.Options{Deny: denying.Deny, Update: true}).Passed)
	assert.True(t, runTask(t, denying).Passed)
	assert.True(t, runTask(t, replaying).Passed)
}

func TestTheOrderOfKeysMakesNoTurnStale(t *testing.T) {
	writeTask(t, "openai", modeltest.Script(searching, closing, answering), holiday, finished)
	replaceIn(t, "test.scenario.yaml", "name: m1", "name: m1, settings: {top_p: 1.0, seed: 1}")
	require.True(t, runTask(t, updating).Passed)
	var sorted []string
	for line := range strings.Lines(textOf(t, turnsFile)) {
		sorted = append(sorted, canon.JSON(line, canon.Ignore{}))
	}
	require.NoError(t, os.WriteFile(turnsFile, []byte(strings.Join(sorted, "\n")), 0o600))
	s := runTask(t, replaying)
	assert.True(t, s.Passed, failures(s))
}

func TestATrialStartsAfreshIfItsModelNeedsTheReasoningThatWasNotStored(t *testing.T) {
	model := writeTask(t, "anthropic", modeltest.Script(searching, modeltest.Reply{Status: http.StatusPaymentRequired}), holiday, finished)
	require.Contains(t, runTask(t, updating).Error, "HTTP 402")
	begun := false
	model.Answer(func(r modeltest.Request) modeltest.Reply {
		begun = begun || r.Turn == 0
		if !begun {
			return modeltest.Reply{Status: http.StatusBadRequest, Text: "Expected `thinking` or `redacted_thinking`, but found `tool_use`."}
		}
		return modeltest.Script(searching, closing, answering)(r)
	})
	s := runTask(t, updating)
	assert.True(t, s.Passed, s.Error)
	assert.True(t, runTask(t, replaying).Passed)
}
