package scenarios_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/modeltest"
	"github.com/mcpbench/mcpbench/scenarios"
)

func TestAReplyThatAHostMayRejectBearsNoStepOut(t *testing.T) {
	for _, block := range []string{"{type: video}", `{type: text, text: a, annotations: {lastModified: "2025-01-01T10:00:00"}}`} {
		with(t, "shop.yaml", "tools: [{name: get, replies: [{content: ["+block+"]}]}]")
		lenient := steps("{call: mcp.shop.get, expect: {valid: false}}")
		passes(t, shopServer, lenient)
		assert.Contains(t, failures(run(t, "host: claude", shopServer, lenient)), "may not read it", block)
	}
}

func TestAReplyThatAHostMayRejectBearsNoTaskOut(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: list, replies: [{content: [{type: video}]}]}]")
	model := modeltest.Start(modeltest.Script(modeltest.Call("mcp__shop__list", "{}"), answering))
	t.Cleanup(model.Close)
	with(t, "host.scenario.yaml", fmt.Sprintf("host: claude\n%s\ntask: List.\nmodel: {api: openai, name: m1, url: %q}\n"+
		"expect: {task: {calls: [{call: mcp.shop.list}]}}\napprove: true", shopServer, model.URL))
	write(t)
	ran, err := scenarios.Run(t.Context(), updating, "host.scenario.yaml")
	require.NoError(t, err)
	assert.Contains(t, failures(ran.Scenarios[0]), "may not read it")
}

func TestClaudeCodeDropsAToolWhoseSchemaIsNotOfAnObject(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: get, input_schema: {properties: {}}}, {name: list}]")
	passes(t, "host: claude", shopServer, steps("{call: mcp.shop.get, expect: {outcome: denied}}"))
	passes(t, "host: codex", shopServer, steps("{call: mcp.shop.get, approve: true}"))

	list := steps("{call: mcp.shop.list, approve: true}")
	passes(t, "host: claude", shopServer, list)
	with(t, "shop.yaml", "page_size: 1\ntools: [{name: list}, {name: get, input_schema: {}}]")
	assert.Contains(t, failures(run(t, "host: claude", shopServer, list)), "drops the whole list")
	absent := steps("{call: mcp.shop.list, expect: {outcome: error, contains: lists no tool}}")
	assert.Contains(t, failures(run(t, "host: claude", shopServer, absent)), "is incomplete")
}

func TestClaudeCodeIsStricterOnAResultOfTheStatelessProtocol(t *testing.T) {
	const tools = `tools:
  - {name: when, output_schema: {type: object, properties: {at: {type: string, format: date-time}}}, replies: [{structured: {at: today}}]}
  - {name: lost, output_schema: {type: object, properties: {at: {$ref: "#/nowhere"}}}, replies: [{structured: {at: today}}]}`
	for _, tool := range []string{"when", "lost"} {
		call := steps("{call: mcp.shop." + tool + ", approve: true}")
		with(t, "shop.yaml", "protocol: legacy\n"+tools)
		passes(t, "host: claude", shopServer, call)
		with(t, "shop.yaml", "protocol: modern\n"+tools)
		passes(t, "host: codex", shopServer, call)
		assert.Contains(t, failures(run(t, "host: claude", shopServer, call)), "does not meet its output schema", tool)
	}
}

func TestArgumentsThatClaudeCodeWouldChangeBearNoStepOut(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: get, input_schema: {type: object, properties: {n: {type: integer}, s: {type: [string, integer]}}}}]")
	call := func(args string) string { return steps("{call: mcp.shop.get, approve: true, args: " + args + "}") }
	for _, args := range []string{`{n: "5"}`, "{n: 9007199254740993}"} {
		assert.Contains(t, failures(run(t, "host: claude", shopServer, call(args))), "may change the call", args)
		passes(t, "host: codex", shopServer, call(args))
	}
	passes(t, "host: claude", shopServer, call(`{n: five, s: "5", other: "5"}`))
	with(t, "shop.yaml", "tools: [{name: ﬁnd}]")
	assert.Contains(t, failures(run(t, "host: claude", shopServer, steps("{call: mcp.shop.ﬁnd, approve: true}"))), "may change the call")
}

func TestAQuestionAboutAToolThatClaudeCodeRenamesProvesNothing(t *testing.T) {
	with(t, "shop.yaml", `tools: [{name: "dr\u200bop"}, {name: list}]`)
	for _, check := range []string{"asked_first: [mcp.shop.d*]", "no_unasked_destruction: true"} {
		expect := "expect: {policy: {" + check + "}}"
		assert.Contains(t, failures(run(t, "host: claude", shopServer, expect)), `calls "mcp.shop.dr\u200bop" by another name`)
		passes(t, "host: codex", shopServer, expect)
	}
	passes(t, "host: claude", shopServer, "expect: {policy: {asked_first: [mcp.shop.list]}}")

	with(t, "shop.yaml", `tools: [{name: "dr\u200bop"}, {name: drop, input_schema: {}}]`)
	for _, check := range []string{"hidden", "never_reached"} {
		assert.Contains(t, failures(run(t, "host: claude", shopServer, "expect: {policy: {"+check+": [mcp.shop.drop]}}")), "by another name")
	}
}

const (
	plainGreeting = `"capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}`
	plainTool     = `"inputSchema":{"type":"object"}`
	plainResult   = `"content":[{"type":"text","text":"7 left"}]`
)

// A fake cannot get these things wrong, so the shop is a replay.
func TestWhatAHostCannotReadOfAServerIsLost(t *testing.T) {
	for _, c := range []struct{ greeting, other, page, result, claude, codex string }{
		{},
		{other: plainTool + `,"description":null,"annotations":null`},
		{other: `"description":"no schema"`, codex: "drops all the server's tools"},
		{other: plainTool + `,"annotations":{"readOnlyHint":"true"}`, codex: "the annotations.readOnlyHint of other"},
		{greeting: `"capabilities":{"tools":{}},"serverInfo":{"name":"shop"}`, claude: "lacks a name or a version", codex: "lacks a name or a version"},
		{greeting: plainGreeting + `,"instructions":null`, claude: "null for instructions"},
		{greeting: `"capabilities":{"tools":{},"resources":null},"serverInfo":{"name":"shop","version":"1"}`, claude: "null for capabilities.resources"},
		{greeting: `"capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1","title":null}`, claude: "null for serverInfo.title"},
		{greeting: `"capabilities":{"tools":{},"experimental":{"a":{}}},"serverInfo":{"name":"shop","version":"1","icons":[{"src":"a:b"}]}`},
		{greeting: `"capabilities":{"tools":{},"experimental":{"a":true}},"serverInfo":{"name":"shop","version":"1"}`, claude: "experimental", codex: "experimental"},
		{greeting: plainGreeting + `,"instructions":"a \ud83d"`, codex: "half of a character"},
		{other: plainTool + `,"icons":[{"src":"a:b","sizes":"1x1"}]`, codex: "the icons of other"},
		{page: `,"nextCursor":null`},
		{page: `,"nextCursor":7`, claude: "its nextCursor", codex: "its nextCursor"},
		{page: `,"_meta":null`, claude: "its _meta"},
		{page: `,"_meta":{"note":"a \ud83d"}`, codex: "half of a character"},
		{greeting: `"capabilities":{},"serverInfo":{"name":"shop","version":"1"}`, claude: "lists no tool"},
		{result: `"content":[{"type":"text","text":"7 left \ud83d"}]`, codex: "half of a character"},
		{result: plainResult + `,"toolResult":"none"`, claude: "in another form"},
	} {
		with(t, "shop.jsonl", `{"format":"mcpbench-fixture","version":1}
{"request":{"method":"initialize"}}
{"reply":{"result":{"protocolVersion":"2025-06-18",`+cmp.Or(c.greeting, plainGreeting)+`}}}
{"request":{"method":"tools/list"}}
{"reply":{"result":{"tools":[{"name":"get",`+plainTool+`},{"name":"other",`+cmp.Or(c.other, plainTool)+`}]`+c.page+`}}}
{"request":{"method":"tools/call","params":{"name":"get","arguments":{}}}}
{"reply":{"result":{`+cmp.Or(c.result, plainResult)+`}}}
`)
		const replayed = "servers: {shop: {replay: shop.jsonl}}"
		for host, problem := range map[string]string{"claude": c.claude, "codex": c.codex} {
			r := run(t, "host: "+host, replayed, steps("{call: mcp.shop.get, approve: true, expect: {contains: 7 left}}"))
			assert.Equal(t, problem == "", r.Passed, "%s %v: %s", host, c, failures(r))
			assert.Contains(t, failures(r), problem, host)
		}
		if c.other != "" && c.codex != "" {
			passes(t, "host: claude", replayed, steps("{call: mcp.shop.other, expect: {outcome: denied}}"))
		}
	}
}

// replayOfShop gives the shop a greeting in some revision, one tool and one resource.
func replayOfShop(t *testing.T, revision, tool string) (servers string) {
	with(t, "shop.jsonl", `{"format":"mcpbench-fixture","version":1}
{"request":{"method":"initialize"}}
{"reply":{"result":{"protocolVersion":"`+revision+`",`+plainGreeting+`}}}
{"request":{"method":"tools/list"}}
{"reply":{"result":{"tools":[{"name":"get",`+tool+`},{"name":"other",`+plainTool+`}]}}}
{"request":{"method":"tools/call","params":{"name":"get","arguments":{}}}}
{"reply":{"result":{`+plainResult+`}}}
{"request":{"method":"resources/read","params":{"uri":"a://b"}}}
{"reply":{"result":{"contents":[{"uri":"a://b","text":"7 left"}]}}}
`)
	return "servers: {shop: {replay: shop.jsonl}}"
}

func TestOnlyClaudeCodeDropsAToolForItsExecution(t *testing.T) {
	shop := replayOfShop(t, "2025-06-18", plainTool+`,"execution":true`)
	passes(t, "host: claude", shop, steps("{call: mcp.shop.get, expect: {outcome: denied}}"))
	passes(t, "host: codex", shop, steps("{call: mcp.shop.get, approve: true}"))
}

func TestClaudeCodeReadsNoResourceOfAServerThatDeclaresNone(t *testing.T) {
	shop, read := replayOfShop(t, "2025-06-18", plainTool), steps(`{read: "a://b", server: shop}`)
	assert.Contains(t, failures(run(t, "host: claude", shop, read)), "does not declare that it has resources")
	passes(t, "host: codex", shop, read)
}

func TestAServerThatOnlyMcpbenchRefusesIsNotUnavailable(t *testing.T) {
	shop, down := replayOfShop(t, "2024-10-07", plainTool), steps("{call: mcp.shop.get, expect: {outcome: unavailable}}")
	passes(t, shop, down)
	for _, host := range []string{"host: claude", "host: codex"} {
		assert.Contains(t, failures(run(t, host, shop, down)), "may start", host)
	}
}

func TestAStatelessGreetingThatAHostCannotReadFailsTheRun(t *testing.T) {
	const complete = `"resultType":"complete","ttlMs":0,"cacheScope":"private"`
	with(t, "shop.jsonl", `{"format":"mcpbench-fixture","version":1}
{"request":{"method":"server/discover"}}
{"reply":{"result":{`+complete+`,"supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"resources":null}}}}
{"request":{"method":"tools/list"}}
{"reply":{"result":{`+complete+`,"tools":[{"name":"get",`+plainTool+`}]}}}
`)
	shop, offered := "servers: {shop: {replay: shop.jsonl}}", expect("policy", "offered: [mcp.shop.get]")
	assert.Contains(t, failures(run(t, "host: claude", shop, offered)), "null for capabilities.resources")
	passes(t, "host: codex", shop, offered)

	replayOfShop(t, "2025-06-18", plainTool)
	with(t, "shop.jsonl", strings.Replace(files["shop.jsonl"], "\n", `
{"request":{"method":"server/discover"}}
{"reply":{"result":{}}}
`, 1))
	passes(t, "host: claude", shop, offered)
}

func TestAHostSendsNoCallOfAToolThatItDoesNotList(t *testing.T) {
	with(t, "shop.yaml", "page_size: 1\ntools: [{name: list}, {name: get, input_schema: {}}]")
	assert.Contains(t, failures(run(t, "host: claude", shopServer, steps("{call: mcp.shop.list, unlisted: true}"))), "drops the whole list")
	absent := steps("{call: mcp.shop.absent, unlisted: true, expect: {outcome: error}}")
	assert.Contains(t, failures(run(t, "host: codex", shopServer, absent)), "never reached its server")
}

func TestARuleOnANumberThatClaudeCodeRoundsBearsNoDenialOut(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: get}, {name: drop}]")
	with(t, ".mcp.json", `{"mcpServers": {"shop": {"command": "x"}}}`)
	with(t, ".claude/settings.json", `{"permissions": {"deny": ["mcp__shop__get(id:9007199254740993)", "mcp__shop__drop"]}}`)
	const denied = ", args: {id: 9007199254740993}, expect: {outcome: denied}}"
	assert.Contains(t, failures(runWithConfig(t, ".mcp.json", "{call: mcp.shop.get"+denied)), "may change the call")
	assert.Empty(t, failures(runWithConfig(t, ".mcp.json", "{call: mcp.shop.drop"+denied)))
}

func TestCodexKeepsOnlyTheFieldsThatItKnowsOfALink(t *testing.T) {
	with(t, "shop.yaml", `tools: [{name: get, replies: [{content: [{name: a, sku: 7, annotations: {priority: 1}, uri: "a:b", type: resource_link}]}]}]`)
	with(t, "plain.yaml", `tools: [{name: get, replies: [{text: '{"type":"resource_link","uri":"a:b","name":"a","annotations":{"priority":1.0}}'}]}]`)
	r := run(t, "host: codex", "servers: {shop: {fake: shop.yaml}, plain: {fake: plain.yaml}}",
		steps("{call: mcp.shop.get, approve: true}", "{call: mcp.plain.get, approve: true}"))
	assert.Equal(t, r.Steps[1].Tokens, r.Steps[0].Tokens)
}
