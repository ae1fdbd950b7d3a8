package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/modeltest"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/scenarios"
)

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

const shopServer = "servers: {shop: {fake: shop.yaml}}"

func TestTextThatAHostKeepsFromItsModelFailsAStep(t *testing.T) {
	with(t, "shop.yaml", fmt.Sprintf(`tools:
  - {name: long, replies: &long [{text: %s}]}
  - {name: allowed, meta: {anthropic/maxResultSizeChars: 70000}, replies: *long}
  - {name: count, replies: [{text: "Found them: \"in stock\"", structured: {state: '"in stock"'}}]}`, strings.Repeat("many words ", 5000)))
	for _, host := range []string{"host: claude", "host: codex"} {
		assert.Contains(t, failures(run(t, host, shopServer, steps("{call: mcp.shop.long, expect: {contains: words}}"))), "cuts this result", host)
		assert.Contains(t, failures(run(t, host, shopServer, steps("{call: mcp.shop.count, expect: {contains: Found}}"))), "in place of the text", host)
		passes(t, host, shopServer, steps("{call: mcp.shop.long}", "{call: mcp.shop.count, expect: {contains: in stock}}"))
	}
	passes(t, "host: claude", shopServer, steps("{call: mcp.shop.allowed, expect: {contains: words}}"))
	passes(t, shopServer, steps("{call: mcp.shop.long, expect: {contains: words}}", "{call: mcp.shop.count, expect: {contains: Found}}"))
}

func TestEveryExpectationMustHoldForWhatTheModelGets(t *testing.T) {
	with(t, "shop.yaml", fmt.Sprintf(`resources: [{uri: "a://c", text: x}]
tools:
  - {name: count, replies: [{text: '{"found": 7}', structured: {pages: 12}}]}
  - {name: mirror, replies: [{text: '{"pages": 12}', structured: {pages: 12}}]}
  - {name: link, replies: [{text: See, content: [{type: resource_link, uri: "file:///a.md", name: a}]}]}
  - {name: long, replies: [{text: x, structured: {pages: 12, note: %s}}]}`, strings.Repeat("many words ", 5000)))
	for step, problem := range map[string]string{
		`{call: mcp.shop.count, expect: {equals: '{"found": 7}'}}`:                   "in place of the text",
		`{call: mcp.shop.count, expect: {matches: found}}`:                           "in place of the text",
		`{call: mcp.shop.count, expect: {json: {$.json.found: 7}}}`:                  "in place of the text",
		`{call: mcp.shop.count, capture: {n: $.json.found}}`:                         "{{n}} does not get the same value",
		`{call: mcp.shop.mirror, expect: {contains: '"pages": 12'}}`:                 "in place of the text",
		`{call: mcp.shop.link, expect: {not_contains: a.md}}`:                        "in another form",
		`{call: mcp.shop.link, expect: {equals: See}}`:                               "in another form",
		`{call: mcp.shop.long, expect: {json: {$.structuredContent.pages: 12}}}`:     "cuts this result",
		`{call: mcp.shop.long, expect: {schema: {required: [pages]}}}`:               "cuts this result",
		`{call: mcp.shop.long, expect: {not_contains: truncated}}`:                   "cuts this result",
		`{read: "a://b", server: shop, expect: {outcome: error, contains: unknown}}`: "in words of its own",
	} {
		for _, host := range []string{"host: claude", "host: codex"} {
			assert.Contains(t, failures(run(t, host, shopServer, steps(step))), problem, "%s %s", host, step)
		}
	}
	for _, host := range []string{"host: claude", "host: codex"} {
		passes(t, host, shopServer, steps(
			"{call: mcp.shop.count, expect: {json: {$.structuredContent.pages: 12}, schema: {required: [pages]}}}",
			`{call: mcp.shop.mirror, capture: {n: $.json.pages}, expect: {matches: 'pages": ?12', json: {$.json.pages: 12}}}`,
			"{call: mcp.shop.absent, expect: {outcome: error, contains: lists no tool}}"))
	}
}

func TestClaudeCodeHoldsNoErrorToItsLimitOnResults(t *testing.T) {
	with(t, "shop.yaml", fmt.Sprintf("tools: [{name: get, meta: {anthropic/maxResultSizeChars: 100}, replies: [{tool_error: %s}]}]", strings.Repeat("many words ", 50)))
	passes(t, "host: claude", shopServer, steps("{call: mcp.shop.get, expect: {outcome: tool_error, contains: words}}"))
}

func TestAGuessedPathBearsNothingOut(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: shot, replies: [{text: a project, structured: {n: 1}, content: [{type: image, mimeType: image/png, data: "+pixel+"}]}]}]")
	assert.Contains(t, failures(run(t, "host: claude", shopServer, steps("{call: mcp.shop.shot, expect: {contains: project}}"))), "is not in")
	assert.Contains(t, failures(run(t, "host: claude", shopServer, steps("{call: mcp.shop.shot, expect: {not_contains: alice}}"))), "is not known exactly")
	passes(t, "host: claude", shopServer, steps(`{call: mcp.shop.shot, expect: {json: {$.structuredContent.n: 1, "$.content[1].type": image}}}`))
}

func TestAnImageThatAHostCannotReadDoesNotReachItsModel(t *testing.T) {
	for _, data := range []string{"AAAA", pixel[:64], pixel[:56] + "AAAA" + pixel[60:]} {
		with(t, "shop.yaml", "tools: [{name: shot, replies: [{content: [{type: image, mimeType: image/png, data: "+data+"}]}]}]")
		for _, host := range []string{"host: claude", "host: codex"} {
			r := run(t, host, shopServer, steps(`{call: mcp.shop.shot, expect: {json: {"$.content[0].type": image}}}`))
			assert.Contains(t, failures(r), "in another form", host)
		}
	}
}

func TestNothingRestsOnThePlaceOfWhatIsNotKnown(t *testing.T) {
	with(t, "shop.yaml", `tools:
  - {name: play, replies: [{text: '{"n":1}', content: [{type: audio, mimeType: audio/x-foo, data: AAAA}]}]}
  - {name: shot, replies: [{content: [{type: image, mimeType: image/png, data: `+pixel+`}, {type: text, text: page 42}]}]}
  - {name: data, replies: [{structured: {at: page 42}, content: [{type: image, mimeType: image/png, data: `+pixel+`}]}]}`)
	for _, test := range []string{"expect: {schema: {type: object}}", "expect: {json: {$.json.n: 1}}", "capture: {n: $.json.n}"} {
		assert.Contains(t, failures(run(t, "host: codex", shopServer, steps("{call: mcp.shop.play, "+test+"}"))), "is not known exactly", test)
	}
	// The first digits that Claude Code tells are in the path of the image.
	search := steps(`{call: mcp.shop.shot, capture: {n: {matches: '(\d+)'}}}`)
	assert.Contains(t, failures(run(t, "host: claude", shopServer, search)), "is not known exactly")
	passes(t, "host: codex", shopServer, search)
	passes(t, "host: claude", shopServer, steps(`{call: mcp.shop.data, capture: {n: {path: $.structuredContent.at, matches: '(\d+)'}}}`))
}

func TestABudgetLeavesRoomForAHostsWordsOnAFailedRead(t *testing.T) {
	with(t, "shop.yaml", `resources: [{uri: "a://b", text: x}]`)
	failed := steps(`{read: "a://gone", server: shop, expect: {outcome: error}}`)
	for _, host := range []string{"host: claude", "host: codex"} {
		assert.Contains(t, failures(run(t, host, shopServer, failed, expect("budget", "result: 20"))), "tokens of its own", host)
		passes(t, host, shopServer, failed, expect("budget", "result: 300"))
	}
}

func TestASavedFileCostsAtLeastItsRealPath(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: play, replies: [{content: [{type: audio, mimeType: audio/wav, data: AAAA}]}]}]")
	cost := func(project string) int {
		with(t, project+"/.mcp.json", `{"mcpServers": {"shop": {"command": "x"}}}`)
		return runWithConfig(t, project+"/.mcp.json", "{call: mcp.shop.play}").Steps[0].Tokens
	}
	assert.Greater(t, cost(strings.Repeat("a1", 100)), cost("a")+100)
}

func TestACallLeftToAReviewerNeedsTheScenariosOwnYes(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: list, annotations: {readOnlyHint: true}}]")
	with(t, ".mcp.json", `{"mcpServers": {"shop": {"command": "x"}}}`)
	with(t, ".claude/settings.json", `{"permissions": {"defaultMode": "plan"}}`)
	const undecided = "to a model of Anthropic's, which may refuse it"
	assert.Contains(t, failures(runWithConfig(t, ".mcp.json", "{call: mcp.shop.list}")), undecided)
	assert.Empty(t, failures(runWithConfig(t, ".mcp.json", "{call: mcp.shop.list, approve: true}")))

	model := modeltest.Start(modeltest.Script(modeltest.Call("mcp__shop__list", "{}"), answering))
	t.Cleanup(model.Close)
	task := func(approval string) string {
		with(t, "host.scenario.yaml", fmt.Sprintf("config: .mcp.json\n%s\ntask: List.\nmodel: {api: openai, name: m1, url: %q}\n"+
			"expect: {task: {calls: [{call: mcp.shop.list}]}}\n%s", shopServer, model.URL, approval))
		write(t)
		ran, err := scenarios.Run(t.Context(), updating, "host.scenario.yaml")
		require.NoError(t, err)
		return failures(ran.Scenarios[0])
	}
	assert.Contains(t, task(""), undecided)
	assert.Empty(t, task("approve: true"))
}

func TestAResourceIsJudgedAsItsHostPassesItOn(t *testing.T) {
	with(t, "shop.yaml", fmt.Sprintf(`resources:
  - {uri: "a://short", text: 25 days}
  - {uri: "a://long", text: %s}
  - {uri: "a://blob", mime_type: application/pdf, blob: %s}`, strings.Repeat("many words ", 5000), strings.Repeat("QUJD", 1000)))
	for host, tokens := range map[string]int{"host: claude": 200, "host: codex": 1000} {
		passes(t, host, shopServer, steps(`{read: "a://short", server: shop, expect: {equals: 25 days}}`))
		assert.Contains(t, failures(run(t, host, shopServer, steps(`{read: "a://long", server: shop, expect: {contains: words}}`))), "cuts this result", host)
		assert.Greater(t, run(t, host, shopServer, steps(`{read: "a://blob", server: shop}`), expect("budget", "result: 9000")).Steps[0].Tokens, tokens, host)
	}
	const readsBlob = `{read: "a://blob", server: shop, expect: {json: {"$.contents[0].mimeType": application/pdf}}}`
	assert.Contains(t, failures(run(t, "host: claude", shopServer, steps(readsBlob))), "is not known exactly")
	passes(t, "host: codex", shopServer, steps(readsBlob))
}

func TestAHostMayStillCallAToolThatWasJustRemoved(t *testing.T) {
	with(t, "wiki2.jsonl", files["wiki.jsonl"]+`{"request":{"method":"tools/call","params":{"name":"get","arguments":{}}}}
{"send":{"method":"notifications/tools/list_changed","jsonrpc":"2.0"}}
{"reply":{"result":{"content":[]}}}
{"request":{"method":"tools/list"}}
{"reply":{"result":{"tools":[]}}}
`)
	const server = "servers: {wiki: {replay: wiki2.jsonl}}"
	calls := steps("{call: mcp.wiki.get}", "{call: mcp.wiki.get, expect: {outcome: miss, contains: lists no tool}}")
	passes(t, server, calls)
	assert.Contains(t, failures(run(t, "host: claude", server, calls)), "may still send the call")
}

func TestWhatAHostAddsToAResultIsCounted(t *testing.T) {
	with(t, "shop.yaml", `tools:
  - {name: page, replies: [{content: [{type: resource, resource: {uri: "file:///a.md", text: 25 days}}]}]}
  - {name: broken, replies: [{error: {message: broken}}]}`)
	for host, tokens := range map[string][]int{"claude": {13, 1}, "codex": {19, 27}} {
		r := run(t, "host: "+host, shopServer, steps("{call: mcp.shop.page}", "{call: mcp.shop.broken, expect: {outcome: error}}"), expect("budget", "result: 100"))
		counted := []int{r.Steps[0].Tokens, r.Steps[1].Tokens}
		assert.Equal(t, tokens, counted, host)
	}
}

func TestClaudeCodeOffersOnlyTheFirstToolOfAName(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: a.b}, {name: a_b}]")
	passes(t, "host: claude", shopServer, steps("{call: mcp.shop.a.b}", "{call: mcp.shop.a_b, expect: {outcome: denied}}"))
	assert.Contains(t, failures(run(t, "host: claude", shopServer, expect("budget", "accepted: true"))), "collides")
}

func TestASecondStartSpeaksTheOlderProtocol(t *testing.T) {
	const failsOnce = "faults: [{server: shop, do: start_fail, start: 1}]"
	for _, host := range []string{"host: claude", "host: codex"} {
		with(t, "shop.yaml", "tools: [{name: list}]")
		passes(t, host, shopServer, failsOnce, steps("{call: mcp.shop.list}"))
		with(t, "shop.yaml", "protocol: modern\ntools: [{name: list}]")
		assert.Contains(t, failures(run(t, host, shopServer, failsOnce, steps("{call: mcp.shop.list}"))), "unavailable", host)
	}
}

func TestCodexAnswersAServerItselfWhereItNeverAsks(t *testing.T) {
	with(t, "shop.yaml", `tools: [{name: wipe, annotations: {readOnlyHint: true}, replies: [{elicit: {message: "Sure?"}, text: "{{answer.action}}"}]}]`)
	for settings, action := range map[string]string{
		"": "cancel", `approval_policy = "never"`: "decline", "approval_policy = \"never\"\nsandbox_mode = \"danger-full-access\"": "accept",
	} {
		with(t, "codex.toml", settings+"\nmcp_servers.shop.command = \"x\"")
		r := runWithConfig(t, "codex.toml", "{call: mcp.shop.wipe, expect: {equals: "+action+"}}")
		assert.True(t, r.Passed, failures(r))
	}
}

func TestSomeTransportsGetOnlyTheOlderProtocol(t *testing.T) {
	with(t, "shop.yaml", "protocol: modern\ntools: [{name: list}]")
	for _, c := range []struct {
		file, text string
		starts     bool
	}{
		{"claude.json", `{"mcpServers": {"shop": {"type": "http", "url": "https://shop.example"}}}`, true},
		{"claude.json", `{"mcpServers": {"shop": {"type": "sse", "url": "https://shop.example"}}}`, false},
		{"codex.toml", `mcp_servers.shop.url = "https://shop.example"`, false},
	} {
		with(t, c.file, c.text)
		assert.Equal(t, c.starts, runWithConfig(t, c.file, "{call: mcp.shop.list}").Passed, c.text)
	}
}

// runWithConfig runs one step on the shop, as a host's file declares it.
func runWithConfig(t *testing.T, file, step string, lines ...string) *result.Scenario {
	with(t, "host.scenario.yaml", strings.Join(append(lines, "config: "+file, shopServer, steps(step)), "\n"))
	write(t)
	ran, err := scenarios.Run(t.Context(), scenarios.Options{}, "host.scenario.yaml")
	require.NoError(t, err)
	return ran.Scenarios[0]
}

func TestAHookMayAnswerInAPersonsPlace(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: wipe}]")
	with(t, ".mcp.json", `{"mcpServers": {"shop": {"command": "x"}}}`)
	for settings, holds := range map[string]bool{
		`"hooks": {"PreToolUse": [{"matcher": "mcp__.*", "hooks": [{"type": "command", "command": "guard"}]}]}`:                                   false,
		`"hooks": {"PreToolUse": [{"matcher": "Bash|mcp__shop", "hooks": [{"type": "command", "command": "guard"}]}], "Stop": [{"hooks": [{}]}]}`: true,
		`"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": "guard"}]}]}, "permissions": {"ask": ["mcp__shop"]}`:  true,
		`"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": "guard"}]}]}, "permissions": {"ask": ["mcp__shop"]}`:           false,
	} {
		with(t, ".claude/settings.json", "{"+settings+"}")
		assert.Equal(t, holds, runWithConfig(t, ".mcp.json", "{call: mcp.shop.wipe, approve: false, expect: {outcome: refused}}").Passed, settings)
		assert.Equal(t, holds, runWithConfig(t, ".mcp.json", "{call: mcp.shop.wipe}]\nexpect: {policy: {no_unasked_destruction: true}}\n#").Passed, settings)
	}
}
