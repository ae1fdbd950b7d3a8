package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestAnImitationGivesItsHostsRoots(t *testing.T) {
	with(t, "rooted.jsonl", `{"format":"mcpbench-fixture","version":1}
{"request":{"method":"initialize"}}
{"reply":{"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"files"}}}}
{"notify":{"method":"notifications/initialized"}}
{"send":{"jsonrpc":"2.0","id":0,"method":"roots/list"}}
`+strings.SplitN(files["wiki.jsonl"], "\n", 2)[1])
	root := func(step string) string {
		tr := traceOf(t, "host: claude", "servers: {wiki: {replay: rooted.jsonl}}", steps("{wait: 1s}", step))
		require.Len(t, tr.Answers(), 1)
		return gjson.Get(tr.Answers()[0].Result, "roots.0.uri").Str
	}
	assert.Equal(t, "file:///srv", root("{call: mcp.wiki.get, answers: {roots: ['file:///srv']}}"))
	given := root("{call: mcp.wiki.get}")
	dir, err := os.Getwd()
	require.NoError(t, err)
	assert.Regexp(t, "^file:///", given)
	assert.True(t, strings.HasSuffix(given, filepath.ToSlash(dir)), given)
}

func TestAnImitationDeclaresWhatItsHostDoes(t *testing.T) {
	passes(t, "host: claude", steps("{call: mcp.docs.survey, expect: {equals: thanks}}",
		"{call: mcp.docs.poem, expect: {outcome: tool_error, contains: did not declare}}"))
	const sampled = "{call: mcp.docs.poem, answers: {sampling: lime}}"
	passes(t, "host: vscode", steps(sampled))
	assert.False(t, run(t, "host: claude", steps(sampled)).Passed)
}

func TestAToolThatAHostKeepsFromItsModelIsHidden(t *testing.T) {
	with(t, "shop.yaml", `tools:
  - {name: show, meta: {ui: {visibility: [model, app]}}}
  - {name: buy, meta: {ui: {visibility: [app]}}}
  - {name: find, input_schema: {type: object, properties: {a: {type: any}}}}`)
	shop := []string{"host: claude", "servers: {shop: {fake: shop.yaml}}", steps("{call: mcp.shop.show}")}
	passes(t, append(shop, expect("policy", "hidden: [mcp.shop.buy, mcp.shop.find]"))...)
	assert.Contains(t, failures(run(t, append(shop, expect("budget", "definitions: 9000"))...)), "claude drops this tool for its input schema")
	passes(t, append(shop, "policy: {deny: [mcp.shop.find]}", expect("budget", "accepted: true"))...)
}
