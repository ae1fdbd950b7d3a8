package gateway

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// another returns a second legacy client of p's gateway.
func (p *peer) another(capabilities string) *peer {
	other := &peer{Peer: mcptest.Dial(p.t.Context(), p.t, clock.Real(), p.g.Dial), t: p.t, g: p.g}
	other.do("initialize", `{"protocolVersion":"2025-11-25","capabilities":`+capabilities+"}")
	return other
}

// told returns the capabilities that each start of a legacy server was told of.
func (p *peer) told() (all []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.log.Events {
		if m := wire.JSON(e.Frame.Data); m.Get("method").Str == "initialize" {
			all = append(all, m.Get("params.capabilities").Raw)
		}
	}
	return all
}

func TestServersAreToldOnlyOfWhatTheClientCanDo(t *testing.T) {
	for declared, want := range map[string]string{
		`{}`: `{}`,
		`{"elicitation":{"form":{}},"experimental":{"x":{}}}`: `{"elicitation":{}}`,
		`{"sampling":{},"roots":{"listChanged":true}}`:        `{"sampling":{},"roots":{"listChanged":true}}`,
	} {
		inBothEras(t, setup{protocol: "legacy", capabilities: declared}, func(t *testing.T, p *peer) {
			p.call("docs__read", "{}")
			require.Len(t, p.told(), 1)
			assert.JSONEq(t, want, p.told()[0])
		})
	}
}

func TestClientsThatCanDoTheSameShareServersAndAllShareLimits(t *testing.T) {
	p := setup{protocol: "legacy", shared: true, policy: "{rate_limits: [{match: mcp.docs, calls: 2, per: 1h}]}"}.start(t, false)
	alike, unlike := p.another(`{"elicitation":{"form":{}},"roots":{}}`), p.another("{}")
	assert.Equal(t, "dotted", alike.call("docs__a_b", "{}").Get(text).Str)
	assert.Equal(t, "dotted", unlike.call("docs__a_b", "{}").Get(text).Str)
	assert.Contains(t, p.call("docs__a_b", "{}").Get(text).Str, "limited to 2 calls")
	assert.Equal(t, []string{`{"elicitation":{}}`, "{}"}, p.told())
}

// replayed is a setup with one server, which has these tools and further lines of a fixture.
func replayed(tools, more string) setup {
	return setup{servers: "{s: {replay: s.jsonl}}", policy: "{approval: {write: auto}}", files: map[string]string{"s.jsonl": `{"format":"mcpbench-fixture","version":1,"repeat":true}
		{"request":{"method":"tools/list"}}
		{"reply":{"result":{"tools":[` + strings.ReplaceAll(tools, "\n", "") + "]}}}\n" + more}}
}

func TestAMalformedToolIsWithheldAndCostsNoOther(t *testing.T) {
	const object = `"inputSchema":{"type":"object"}`
	bad := []string{
		`"inputSchema":{"type":"object","properties":[]}`, `"inputSchema":{"type":"array"}`, `"description":"no schema"`,
		`"inputSchema":{"type":"object","required":true}`, object + `,"description":7`, object + `,"annotations":{"readOnlyHint":"yes"}`,
		object + `,"outputSchema":{"type":"object","properties":{"a":{"$ref":"#/nowhere"}}}`, object + `,"icons":["a.png"]`,
	}
	tools := `{"name":"good","title":null,` + object + "}"
	for i, members := range bad {
		tools += fmt.Sprintf(`,{"name":"bad%d",%s}`, i, members)
	}
	inBothEras(t, replayed(tools, ""), func(t *testing.T, p *peer) {
		assert.JSONEq(t, `[{"name":"s__good",`+object+"}]", p.do("tools/list", "").Get("result.tools").Raw)
		assert.Contains(t, p.call("s__bad0", "{}").Get("error.message").Str, "inputSchema.properties is not an object")
		assert.Len(t, p.warnings, len(bad))
	})
}

func TestALegacyClientGetsOnlySchemasAndResultsThatItCanRead(t *testing.T) {
	s := replayed(`{"name":"t","inputSchema":{"type":"object","properties":{"1":true,"a.b":false}},"outputSchema":{"type":"array"}}`,
		`{"request":{"method":"tools/call","params":{"name":"t"}}}
		{"reply":{"result":{"content":[],"structuredContent":[1]}}}`)
	inBothEras(t, s, func(t *testing.T, p *peer) {
		tool, result := p.do("tools/list", "").Get("result.tools.0"), p.call("s__t", "{}").Get("result")
		got := wire.Array(tool.Get("inputSchema.properties").Raw, strconv.FormatBool(tool.Get("outputSchema").Exists()), result.Get("structuredContent").Raw)
		if p.modern {
			assert.JSONEq(t, `[{"1":true,"a.b":false},true,[1]]`, got)
		} else {
			assert.JSONEq(t, `[{"1":{},"a.b":{"not":{}}},false,{"result":[1]}]`, got)
			assert.Equal(t, "[1]", result.Get("content.0.text").Str)
		}
	})
}

var withATask = replayed(`{"name":"job","inputSchema":{"type":"object"},"execution":{"taskSupport":"required"}}`,
	`{"request":{"method":"tools/call","params":{"name":"job","task":{}}}}
	{"reply":{"result":{"task":{"taskId":"1","status":"working"}}}}
	{"request":{"method":"tasks/get","params":{"taskId":"1"}}}
	{"reply":{"result":{"taskId":"1","status":"completed"}}}
	{"request":{"method":"tasks/result","params":{"taskId":"1"}}}
	{"reply":{"result":{"content":[{"type":"text","text":"ROWS"}],"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"1"}}}}}`)

func TestATaskIsItsClientsAloneAndItsResultIsNotStored(t *testing.T) {
	p := withATask.start(t, false)
	id := p.do("tools/call", `{"name":"s__job","task":{}}`).Get("result.task.taskId")
	params := wire.Object("taskId", id.Raw)
	assert.Equal(t, id.Str, p.do(getTask, params).Get("result.taskId").Str)
	assert.Equal(t, id.Str, p.do("tasks/list", "").Get("result.tasks.0.taskId").Str)
	result := p.do(taskResult, params)
	assert.Equal(t, "ROWS", result.Get(text).Str)
	assert.Equal(t, id.Str, result.Get("result."+relatedTask+".taskId").Str)

	other := p.another(p.capabilities)
	assert.EqualValues(t, -32602, other.do(taskResult, params).Get("error.code").Int())
	assert.Equal(t, "[]", other.do("tasks/list", "").Get("result.tasks").Raw)
	assert.NotContains(t, p.dump(), "ROWS")
}

func TestAClientWithoutTasksCanUseAToolThatNeedsOne(t *testing.T) {
	inBothEras(t, withATask, func(t *testing.T, p *peer) {
		result := p.call("s__job", "{}")
		assert.Equal(t, "ROWS", result.Get(text).Str)
		assert.NotContains(t, result.Raw, "taskId")
	})
}

func TestADenyOfAMisspeltToolIsWarnedOf(t *testing.T) {
	p := setup{policy: "{deny: [mcp.docs.wype]}"}.start(t, false)
	p.do("tools/list", "")
	p.close()
	require.Len(t, p.warnings, 1)
	assert.ErrorContains(t, <-p.warnings, "wype")
}

func TestAListWhoseTimeHasRunOutIsFetchedAgain(t *testing.T) {
	const list = `{"request":{"method":"tools/list"},"modern":true}
		{"reply":{"result":{"resultType":"complete","ttlMs":%d,"cacheScope":"private","tools":[{"name":%q,"inputSchema":{"type":"object"}}]}}}
`
	s := replayed("", "")
	s.files["s.jsonl"] = `{"format":"mcpbench-fixture","version":1}` + "\n" + fmt.Sprintf(list+list+list, 0, "expired", 3_600_000, "fresh", 0, "unasked")
	p := s.start(t, false)
	for range 2 {
		assert.Equal(t, `["s__fresh"]`, p.do("tools/list", "").Get("result.tools.#.name").Raw)
	}
}

func TestAQuestionThatMayBeAnotherClientsIsPutToNobody(t *testing.T) {
	waiting := setup{protocol: "legacy", shared: true}.start(t, false)
	waiting.meta = `{"progressToken":1}`
	waiting.send("tools/call", `{"name":"docs__slow"}`)
	require.Equal(t, "notifications/progress", waiting.next().Get("method").Str)
	reply := waiting.another(waiting.capabilities).call("docs__quiz", "{}")
	assert.False(t, reply.Get("method").Exists(), reply.Raw)
	assert.Contains(t, waiting.dump(), "nobody can answer elicitation/create")
}

func TestAResultInANotificationIsNotStored(t *testing.T) {
	s := replayed(`{"name":"t","inputSchema":{"type":"object"}}`, `{"request":{"method":"tools/call","params":{"name":"t"}}}
		{"send":{"method":"notifications/tasks","params":{"taskId":"1","result":{"content":[{"type":"text","text":"ROWS"}]}}}}
		{"reply":{"result":{"content":[]}}}`)
	p := s.start(t, false)
	p.call("s__t", "{}")
	assert.Contains(t, p.dump(), "notifications/tasks")
	assert.NotContains(t, p.dump(), "ROWS")
}
