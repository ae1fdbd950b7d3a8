package audit

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestWhatRealClientsRejectIsMalformed(t *testing.T) {
	call := func(result string) string { return exchange(1, "tools/call", a, result) }
	block := func(block string) string { return call(`{"content":[` + block + `]}`) }
	reply := func(members string) string { return ask(1, "ping", "") + "\n<{" + members + "}" }
	const modern = `{"name":"a","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}`
	for lines, want := range map[string]string{
		call(`{"content":"hi"}`):                       "result.content must be a list",
		call(`{"structuredContent":{}}`):               "result has no content",
		call(`{"content":[],"isError":"yes"}`):         "result.isError must be true or false",
		call(`{"content":[],"structuredContent":[1]}`): "result.structuredContent must be an object",
		call(`null`):                                                                                        "result is null",
		call(`{"task":{"taskId":"1"}}`):                                                                     "",
		block(`{"type":"text","text":7}`):                                                                   "result.content[0].text must be a string",
		block(`{"type":"text","text":"","annotations":null}`):                                               "annotations is null",
		block(`{"type":"json","json":{}}`):                                                                  "has no type of content",
		block(`{"type":"image","data":"data:image/png;base64,AA"}`):                                         "data must be base64",
		block(`{"type":"image","data":"AA==","mimeType":"image/png"}`):                                      "",
		block(`{"type":"resource","resource":{"uri":"a:b"}}`):                                               "neither a text nor",
		exchange(1, "tools/call", modern, `{"content":[]}`):                                                 "result has no resultType",
		exchange(1, "tools/call", modern, `{"resultType":"input_required"}`):                                "",
		exchange(1, "tools/call", modern, `{"resultType":"complete","content":[],"structuredContent":[1]}`): "",
		exchange(1, "prompts/get", a, `{"messages":[{"role":"system"}]}`):                                   `role must be "user" or "assistant"`,
		exchange(1, "initialize", `{}`, `{"protocolVersion":"2025-11-25"}`):                                 "result has no capabilities",
		list(1, `{}`, `{"tools":[],"nextCursor":null}`):                                                     "result.nextCursor is null",
		list(1, `{}`, `{"tools":[{"name":"a","inputSchema":{}}]}`):                                          "tools[0].inputSchema has no type",
		reply(`"jsonrpc":"2.0","id":1,"result":{},"error":null`):                                            "`error` beside its result",
		reply(`"id":1,"result":{}`):                                                                         `lacks "jsonrpc"`,
		reply(`"jsonrpc":"2.0","id":1,"error":{"code":"x","message":""}`):                                   "error.code must be an integer",
		`<{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"no"}}`:                               "a reply to no request",
		`<{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"warn"}}`:                     "params.level must be",
	} {
		if findings := Check(transcript(lines)); want == "" {
			assert.Empty(t, brief(findings), lines)
		} else if assert.Equal(t, []string{"server malformed 1"}, brief(findings), lines) {
			assert.Contains(t, findings[0].Message, want)
		}
	}
}

func TestCheckResultKeepsWhatIsWrongApartFromWhatIsHidden(t *testing.T) {
	tool := trace.Tool{Definition: json.RawMessage(`{"outputSchema":{"properties":{"n":{"type":"integer"}}}}`)}
	check := func(n string) Flaw {
		return CheckResult(&trace.Call{Method: trace.CallTool, Outcome: trace.OK, Result: `{"content":[],"structuredContent":{"n":` + n + `}}`}, tool)
	}
	assert.Zero(t, check(`1`))
	assert.Equal(t, OutputSchema, check(`"1"`).Kind)
	assert.Equal(t, OutputSchema, check(`"pin REDACTED-0123456789ab"`).Kind)
	assert.Empty(t, check(`"REDACTED-0123456789ab"`).Problem)
	assert.NotEmpty(t, check(`"REDACTED-0123456789ab"`).Hidden)
}

func TestASchemaTurnsOnlyOnTheHiddenValuesThatItReads(t *testing.T) {
	value := gjson.Parse(`{"id":"a","key":"REDACTED.number.0123456789ab","word":"REDACTED-0123456789ab","log":["x","saw REDACTED-0123456789ab"]}`)
	for text, want := range map[string]bool{
		`{"required":["key"],"properties":{"id":{"pattern":"a"}}}`:                         false,
		`{"properties":{"log":{"items":{"type":"string"}}}}`:                               false,
		`{"properties":{"log":{"prefixItems":[{"const":"x"}]}}}`:                           false,
		`{"properties":{"key":{"type":["string","number"]}}}`:                              false,
		`{"properties":{"key":{"type":"string"}}}`:                                         true,
		`{"properties":{"word":{"type":"string"}}}`:                                        false,
		`{"properties":{"word":{"type":"integer"}}}`:                                       true,
		`{"properties":{"log":{"items":{"maxLength":99}}}}`:                                true,
		`{"additionalProperties":{"$ref":"#/$defs/a"},"$defs":{"a":{"not":{"enum":[1]}}}}`: true,
		`{"if":{"properties":{"key":{"minimum":3}}},"then":{"required":["id"]}}`:           true,
	} {
		schema, err := CompileSchema("mcp:///s", text, false)
		require.NoError(t, err)
		assert.Equal(t, want, TurnsOnHidden(schema, value), text)
	}
}
