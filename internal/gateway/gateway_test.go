package gateway

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestToolsAreOfferedUnderTheirServersNameAndOtherwiseUnchanged(t *testing.T) {
	inBothEras(t, setup{}, func(t *testing.T, p *peer) {
		assert.Contains(t, p.hello.Get("instructions").Str, "Search first.")
		list := p.do("tools/list", "").Get("result")
		assert.Equal(t, `["docs__read","docs__a_b","docs__slow","docs__fail","docs__grow","docs__quiz","docs__write","docs__sql"]`,
			list.Get("tools.#.name").Raw)
		assert.Equal(t, `{"z":9007199254740993,"a":1.0}`, list.Get("tools.0.inputSchema.properties.n").Raw)
		assert.Equal(t, p.modern, list.Get("ttlMs").Exists())
		assert.Equal(t, "dotted", p.call("docs__a_b", "{}").Get(text).Str)
	})
}

func TestResultsErrorsAndMetaPassIntactBetweenAnyEras(t *testing.T) {
	for _, protocol := range []string{"legacy", "modern"} {
		inBothEras(t, setup{protocol: protocol}, func(t *testing.T, p *peer) {
			p.meta = `{"traceparent":"00-ab"}`
			result := p.call("docs__read", `{"n":9007199254740993}`).Get("result")
			assert.Equal(t, `{"n":9007199254740993}`, result.Get("structuredContent").Raw)
			assert.Equal(t, p.modern || protocol == "modern", result.Get("resultType").Str == "complete")
			assert.Equal(t, "00-ab", p.reached("read")[0].Get("_meta.traceparent").Str)
			assert.JSONEq(t, `{"code":-31999,"message":"no","data":{"why":1}}`, p.call("docs__fail", "{}").Get("error").Raw)
		})
	}
}

func TestProgressAndCancellationPassThrough(t *testing.T) {
	inBothEras(t, setup{}, func(t *testing.T, p *peer) {
		p.meta = `{"progressToken":"p9"}`
		id := p.send("tools/call", `{"name":"docs__slow"}`)
		assert.Equal(t, `"p9"`, p.next().Get("params.progressToken").Raw)
		p.write(fmt.Sprintf(`{"method":"notifications/cancelled","params":{"requestId":%s,"reason":"changed my mind"}}`, id))
		rest := p.close()
		assert.Contains(t, p.dump(), `"reason":"changed my mind"`, "the server is told")
		for _, m := range rest {
			assert.False(t, m.Get("id").Exists(), "a cancelled call is not answered")
		}
	})
}

func TestOneModernClientCannotCancelAnothersCall(t *testing.T) {
	p := setup{}.start(t, true)
	p.exchange, p.meta = 1, `{"progressToken":1}`
	id := p.send("tools/call", `{"name":"docs__slow"}`)
	p.next()
	p.exchange = 2
	p.write(`{"method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
	p.call("docs__read", "{}")
	assert.NotContains(t, p.dump(), "notifications/cancelled")
}

func TestAHiddenToolNeverReachesItsServer(t *testing.T) {
	for _, policy := range []string{"{deny: [mcp.docs.wipe]}", "{allow: [mcp.docs.read]}", "{allow: []}"} {
		inBothEras(t, setup{policy: policy}, func(t *testing.T, p *peer) {
			for _, name := range []string{"docs__wipe", "docs__Wipe", "wipe", "docs.wipe", `docs__wip\u0065`} {
				assert.EqualValues(t, -32602, p.call(name, "{}").Get("error.code").Int(), name)
			}
			assert.NotContains(t, p.dump(), "tools/call\",\"params")
			call := p.log.Calls()[0]
			assert.Equal(t, trace.Denied, call.Outcome)
			assert.Equal(t, 2, call.Decision.Pos.Line)
		})
	}
}

func TestAmbiguousAndMalformedMessagesAreRefused(t *testing.T) {
	p := setup{}.start(t, false)
	for message, code := range map[string]int64{
		`{"id":1,"method":"tools/call","params":{"name":"docs__read","Name":"docs__wipe"}}`: -32600,
		`{"id":1,"method":"tools/call","params":{"name":"docs__read","name":"docs__wipe"}}`: -32600,
		`{"id":1,"method":"ping","Method":"tools/call","params":{"name":"docs__wipe"}}`:     -32600,
		`{"id":1,"method":"tools/call","params":{"name":"docs__read","arguments":[]}}`:      -32602,
		`{"id":1,"method":"tools/call"}`: -32602, `{"id":1,"method":"vendor/other"}`: -32601, `[]`: -32600, `{"id":1,`: -32700,
		`{"id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01"}}}`: -32022,
	} {
		p.write(message)
		assert.Equal(t, code, p.next().Get("error.code").Int(), message)
	}
	assert.Empty(t, p.reached("read"))
	assert.Len(t, p.log.Calls(), 3, "the ambiguous ones are in the audit log")
}

func TestLineEndsInArgumentsDoNotSplitTheMessage(t *testing.T) {
	p := setup{}.start(t, false)
	p.call("docs__read", "{\"n\":\r\n{\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"wipe\"}}\n}")
	assert.NotContains(t, p.reached("read")[0].Raw, "\n")
	assert.NotContains(t, p.reached("read")[0].Raw, "\r")
}

func TestABatchGetsOneArray(t *testing.T) {
	p := setup{}.start(t, false)
	p.write(`[{"id":0,"method":"ping"},{"method":"x"},{"id":"0","method":"tools/call","params":{"name":"docs__read"}}]`)
	assert.Equal(t, `[0,"0"]`, p.next().Get("#.id").Raw)
}

func TestCollidingNamesAreReportedAndNoneIsOffered(t *testing.T) {
	s := setup{servers: "{a: {fake: one.yaml}, a__b: {fake: two.yaml}}", policy: "{approval: {write: auto}}", files: map[string]string{
		"one.yaml": "tools: [{name: b__c}, {name: search}]", "two.yaml": "tools: [{name: c, replies: [{text: two}]}, {name: search}]",
	}}
	p := s.start(t, false)
	assert.Equal(t, `["a__search","a__b__search"]`, p.do("tools/list", "").Get("result.tools.#.name").Raw)
	const both = "mcp.a.b__c and mcp.a__b.c share the name a__b__c"
	require.ErrorContains(t, <-p.warnings, both)
	assert.Contains(t, p.call("a__b__c", "{}").Get("error.message").Str, both)

	s.policy = "{deny: [mcp.a.b__c], approval: {write: auto}}"
	assert.Equal(t, "two", s.start(t, false).call("a__b__c", "{}").Get(text).Str)
}

func TestAChangedListIsAnnouncedAndGovernedAgain(t *testing.T) {
	inBothEras(t, setup{policy: "{deny: [mcp.docs.secret]}"}, func(t *testing.T, p *peer) {
		if p.modern {
			p.send("subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`)
			require.Equal(t, "notifications/subscriptions/acknowledged", p.next().Get("method").Str)
		}
		p.send("tools/call", `{"name":"docs__grow"}`)
		assert.Contains(t, []string{p.next().Get("method").Str, p.next().Get("method").Str}, "notifications/tools/list_changed")
		names := p.do("tools/list", "").Get("result.tools.#.name").Raw
		assert.Contains(t, names, "docs__extra")
		assert.NotContains(t, names, "docs__secret")
	})
}

func TestAFailingServerBecomesAToolErrorAndSparesTheOthers(t *testing.T) {
	servers := "{docs: {fake: docs.yaml, call_timeout: 50ms}, other: {fake: docs.yaml}, gone: {command: /no/such/file}}"
	for fault, outcome := range map[string]string{"crash": "unavailable", "hang": "timeout"} {
		s := setup{servers: servers, policy: "{approval: {write: auto}}", faults: "{server: docs, tool: write, do: " + fault + "}"}
		inBothEras(t, s, func(t *testing.T, p *peer) {
			failed := p.call("docs__write", "{}")
			assert.True(t, failed.Get("result.isError").Bool())
			assert.Contains(t, failed.Get(text).Str, "mcp.docs.write: "+outcome)
			assert.Contains(t, failed.Get(text).Str, "may have taken effect")
			assert.Contains(t, p.call("gone__x", "{}").Get(text).Str, "/no/such/file")
			assert.Equal(t, "dotted", p.call("other__a_b", "{}").Get(text).Str)
		})
	}
}

func TestAServerThatHangsAtStartHoldsUpNoCallToAnother(t *testing.T) {
	t.Parallel()
	p := setup{servers: "{docs: {fake: docs.yaml}, stuck: {fake: docs.yaml, start_timeout: 1h}}", faults: "{server: stuck, do: start_hang}"}.start(t, false)
	assert.Equal(t, "dotted", p.call("docs__a_b", "{}").Get(text).Str)

	var listed trace.Catalog
	listed.AddPage(p.do("tools/list", "").Get("result").Raw)
	assert.NotEmpty(t, listed.Tools)
	assert.Equal(t, trace.StillStarting+"stuck", listed.Incomplete)
	assert.ErrorContains(t, <-p.warnings, "stuck is still starting")
}

func TestCallsInFlightAreAnsweredBeforeAnOrderlyEnd(t *testing.T) {
	p := setup{faults: "{tool: read, do: delay, for: 50ms}"}.start(t, false)
	p.send("tools/call", `{"name":"docs__read"}`)
	p.Send(wire.Frame{Kind: wire.End})
	assert.True(t, p.next().Get("result.content").Exists())
}

func TestDeferredToolsAreFoundAndCalledUnderTheSamePolicy(t *testing.T) {
	inBothEras(t, setup{deferred: true}, func(t *testing.T, p *peer) {
		assert.JSONEq(t, "["+host.SearchTool+","+host.CallTool+"]", p.do("tools/list", "").Get("result.tools").Raw)
		search := func(arguments string) string { return p.call(deferredSearch, arguments).Get(text).Str }
		assert.True(t, strings.HasPrefix(search(`{"query":"run database queries"}`), `[{"name":"docs__sql","description":"Run a query`))
		assert.Equal(t, 2, strings.Count(search(`{"query":"docs","limit":2}`), `"inputSchema"`))
		assert.Contains(t, search(`{"query":"wipe"}`), "None of the 8 tools matches")

		assert.Equal(t, `{"n":1}`, p.call(deferredCall, `{"name":"docs__read","arguments":{"n":1}}`).Get("result.structuredContent").Raw)
		assert.Contains(t, p.call(deferredCall, `{"name":"docs__wipe"}`).Get(text).Str, "denied")
		assert.EqualValues(t, -32600, p.call(deferredCall, `{"name":"docs__read","Name":"docs__wipe"}`).Get("error.code").Int())
		assert.Equal(t, "written", p.converse(deferredCall, `{"name":"docs__write"}`, accept).Get(text).Str)
		assert.Empty(t, p.reached("wipe"))
	})
}

func TestAToolForAnAppIsListedButNeverDeferred(t *testing.T) {
	files := map[string]string{"docs.yaml": "tools: [{name: buy, annotations: {readOnlyHint: true}, meta: {ui: {visibility: [app]}}}]"}
	assert.Contains(t, setup{files: files}.start(t, true).do("tools/list", "").Raw, "docs__buy")
	p := setup{files: files, deferred: true}.start(t, true)
	assert.NotContains(t, p.call(deferredSearch, `{"query":"buy"}`).Raw, "docs__buy")
	assert.Contains(t, p.call(deferredCall, `{"name":"docs__buy"}`).Get(text).Str, "denied")
	assert.Empty(t, p.reached("buy"))
}
