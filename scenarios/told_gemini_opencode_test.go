package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var geminiAndOpenCode = []string{"host: gemini", "host: opencode"}

func TestGeminiHoldsArgumentsToTheSchema(t *testing.T) {
	with(t, "shop.yaml", `tools:
  - {name: get, input_schema: {type: object, required: [id], properties: {id: {type: string, pattern: "^(?!x)"}, at: {format: date}, by: {type: string, nullable: true}}}}
  - {name: old, input_schema: {$schema: "http://json-schema.org/draft-04/schema#", type: object, required: [id]}}`)
	for _, args := range []string{"{}", "{id: 7}", "{id: xy}", "{id: a, at: today}", "{id: null}", "{id: a, by: 7}"} {
		assert.Contains(t, failures(run(t, "host: gemini", shopServer, steps("{call: mcp.shop.get, args: "+args+"}"))), "the host did not send the call", args)
	}
	passes(t, "host: gemini", shopServer, steps("{call: mcp.shop.get, args: {id: a, by: null}}", "{call: mcp.shop.old}"))
	assert.Contains(t, failures(run(t, "host: gemini", shopServer, expect("policy", "never_reached: [mcp.shop.get]"))), "executed", "a schema is no rule")
}

func TestTheLastToolOfANameIsKept(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: a/b}, {name: a_b}, {name: b}]")
	with(t, "reads.yaml", "tools: [{name: get, annotations: {readOnlyHint: true}}]")
	const both = "servers: {shop: {fake: shop.yaml}, shop_a: {fake: shop.yaml}}"
	for _, host := range geminiAndOpenCode {
		passes(t, host, shopServer, steps("{call: mcp.shop.a/b, expect: {outcome: denied}}", "{call: mcp.shop.a_b}"))
		assert.Contains(t, failures(run(t, host, both, steps("{call: mcp.shop_a.b}"))), "keeps whichever starts last")
		assert.Contains(t, failures(run(t, host, both, expect("policy", "offered: [mcp.shop_a]"))), "hidden")
		assert.Contains(t, failures(run(t, host, both, expect("policy", "offered: [mcp.shop_a.b]"))), "keeps whichever starts last")
		passes(t, host, both, steps("{call: mcp.shop.b}"))
		passes(t, host, "servers: {docs: {fake: reads.yaml}, tracker: {fake: reads.yaml}}", expect("policy", "no_unasked_destruction: true"))
	}
}

func TestAHostsOwnWordsCanBreakABudget(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: get, replies: [{text: ok}]}, {name: wipe}]")
	calls := steps("{call: mcp.shop.get}", "{call: mcp.shop.wipe, expect: {outcome: denied}}")
	for _, host := range append(geminiAndOpenCode, "host: claude", "host: codex") {
		assert.Contains(t, failures(run(t, host, shopServer, "policy: {deny: [mcp.shop.wipe]}", calls, expect("budget", "result: 16"))), "tokens of its own")
		passes(t, host, shopServer, "policy: {deny: [mcp.shop.wipe]}", calls, expect("budget", "result: 150"))
	}
	assert.Greater(t, run(t, "host: gemini", shopServer, steps("{call: mcp.shop.get}"), expect("budget", "result: 25")).Steps[0].Tokens, 10, "its tags are counted")
}

func TestOpenCodeCutsAtTwoThousandLines(t *testing.T) {
	with(t, "shop.yaml", fmt.Sprintf(`tools: [{name: fits, replies: [{text: "%sz"}]}, {name: long, replies: [{text: "\n%[1]sz"}]}]`, strings.Repeat(`a\n`, 1999)))
	passes(t, "host: opencode", shopServer, steps("{call: mcp.shop.fits, expect: {contains: z}}"))
	assert.Contains(t, failures(run(t, "host: opencode", shopServer, steps("{call: mcp.shop.long, expect: {contains: z}}"))), "cuts this result")
}

func TestARuleOnToolsProvesNothingOfResources(t *testing.T) {
	with(t, "shop.yaml", `resources: [{uri: "a://b", text: c}]`)
	for permission, outcome := range map[string]string{`{"shop_*": "deny"}`: "denied", `"ask"`: "ok"} {
		with(t, "opencode.json", `{"permission": `+permission+`, "mcp": {"shop": {"type": "local", "command": ["x"]}}}`)
		assert.Contains(t, failures(runWithConfig(t, "opencode.json", `{read: "a://b", server: shop, expect: {outcome: `+outcome+`}}`)), "reads resources")
	}
}

func TestAPluginMayAnswerInAPersonsPlace(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: wipe}]")
	with(t, "opencode.json", `{"permission": "ask", "mcp": {"shop": {"type": "local", "command": ["x"]}}}`)
	for code, holds := range map[string]bool{`on("session.idle")`: true, `on("permission.asked")`: false} {
		with(t, ".opencode/plugins/a.ts", code)
		assert.Equal(t, holds, runWithConfig(t, "opencode.json", "{call: mcp.shop.wipe, approve: false, expect: {outcome: refused}}").Passed, code)
	}
}

func TestAGeminiRulesOwnWordsCountTowardsABudget(t *testing.T) {
	with(t, "shop.yaml", "tools: [{name: wipe, replies: [{text: ok}]}]")
	with(t, ".gemini/settings.json", `{"policyPaths": ["rules.toml"], "mcpServers": {"shop": {"command": "x"}}}`)
	for words, holds := range map[int]bool{1: true, 200: false} {
		with(t, "rules.toml", fmt.Sprintf(`rule = [{toolName = "mcp_shop_wipe", argsPattern = "a", decision = "deny", priority = 1, denyMessage = %q}]`, strings.Repeat(" no", words)))
		r := runWithConfig(t, ".gemini/settings.json", "{parallel: [{call: mcp.shop.wipe}, {call: mcp.shop.wipe, args: {a: 1}, expect: {outcome: denied}}]}", expect("budget", "result: 150"))
		assert.Equal(t, holds, r.Passed, failures(r))
	}
}
