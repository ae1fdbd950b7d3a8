package replay

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const discover = `{"jsonrpc":"2.0","id":0,"method":"server/discover","params":{` + modernMeta + "}}"

func TestALegacyRecordingTurnsDownTheProbe(t *testing.T) {
	for name, recorded := range map[string]*script{
		"never probed": newScript(),
		"refused":      newScript().pair(discover, string(wire.NewError("0", -32600, "what?", ""))),
		"ignored":      newScript().client(strings.Replace(discover, `"id":0`, `"id":9`, 1)),
		"died":         newScript().client(discover).exit(1).open("docs", "stdio"),
		"HTTP 400":     newScript().open("docs", "http").post(9, nil, discover).respond(400, "no session").on(0),
	} {
		s, p := serve(t, recorded.handshake().fixture(t))
		assert.EqualValues(t, -32601, p.ask(discover).Get("error.code").Int(), name)
		assert.Equal(t, lines(res(1, hello)), p.send(initialize(1, "2025-11-25")), name)
		assert.Empty(t, s.Misses(), name)
	}
}

func TestEveryRevisionOpensEveryRecording(t *testing.T) {
	const tools = `"tools":[{"name":"get","inputSchema":{"type":"object"}}]`
	const info = `"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"docs","version":"2.0"}}`
	modern := func(s *script) *Fixture {
		return s.pair(req(1, "tools/list", "{"+modernMeta+"}"), res(1, `{"resultType":"complete",`+tools+","+info+"}")).
			pair(call(2, "get", "{}", modernMeta), res(2, `{"resultType":"complete","content":[]}`)).fixture(t)
	}
	legacy := func(s *script) *Fixture {
		return s.pair(req(1, "tools/list", ""), res(1, "{"+tools+"}")).pair(call(2, "get", "{}"), text(2, "ok")).fixture(t)
	}
	for name, c := range map[string]struct {
		fixture *Fixture
		probed  string
	}{
		"legacy":                {legacy(newScript().handshake()), "2025-11-25"},
		"no handshake":          {legacy(newScript()), "2025-11-25"},
		"modern":                {modern(newScript().pair(discover, res(0, discovered))), "2026-07-28"},
		"modern, never probing": {modern(newScript()), "2026-07-28"},
	} {
		for _, revision := range []string{"", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"} {
			t.Run(name+" "+revision, func(t *testing.T) {
				sim := &clock.Sim{}
				s := c.fixture.Server(sim, Options{Timing: 1})
				require.NoError(t, sim.Run(func() {
					session, err := client.Connect(t.Context(), s.Dial, time.Second, client.Options{Clock: sim, Legacy: revision})
					require.NoError(t, err)
					defer session.Close()
					if revision == "" {
						revision = c.probed
					}
					assert.Equal(t, revision, session.Info.ProtocolVersion)
					assert.Equal(t, "docs", session.Info.ServerInfo.Name)
					assert.NotNil(t, session.Info.Capabilities.Tools)
					requests := [][2]string{{"tools/list", ""}, {"tools/call", `{"name":"get"}`}}
					if revision != "2026-07-28" {
						requests = append(requests, [2]string{"ping", ""})
					}
					for _, r := range requests {
						done := session.Do(t.Context(), client.Request{Method: r[0], Params: r[1], Timeout: time.Second})
						assert.Equal(t, trace.OK, done.Outcome, done.Reason)
					}
				}))
				assert.Empty(t, s.Misses())
				assert.Empty(t, s.Unused())
			})
		}
	}
}

func TestHousekeepingNeedsNoRecording(t *testing.T) {
	s, p := serve(t, newScript().pair(discover, res(0, discovered)).fixture(t))
	assert.Equal(t, "Search first.", p.ask(initialize(0, "1999-01-01")).Get("result.instructions").Str)
	assert.Equal(t, lines(res(1, "{}")), p.send(req(1, methodSetLevel, `{"level":"info"}`)))
	assert.EqualValues(t, -32601, p.ask(req(2, "prompts/list", "")).Get("error.code").Int(), "the server has no prompts")
	ack := p.ask(req(3, methodListen, `{"notifications":{"toolsListChanged":true},`+modernMeta+"}"))
	assert.Equal(t, methodAck, ack.Get("method").Str)
	assert.Equal(t, "3", ack.Get(pathSubscription).Raw)
	assert.Empty(t, s.Misses())
}

func TestALegacyResultIsCompletedForAModernClient(t *testing.T) {
	_, p := serve(t, newScript().handshake().pair(req(1, "tools/list", ""), res(1, `{"tools":[]}`)).
		pair(call(2, "ask", "{}"), req(0, "sampling/createMessage", "{}")).client(res(0, "{}")).server(res(2, "{}")).fixture(t))
	assert.JSONEq(t, `{"tools":[],"resultType":"complete","ttlMs":0,"cacheScope":"private"}`,
		p.ask(req(1, "tools/list", "{"+modernMeta+"}")).Get("result").Raw)
	assert.Equal(t, lines(res(2, `{"resultType":"complete"}`)), p.send(call(2, "ask", "{}", modernMeta)))
}

func TestSubscriptionsCarryTheLiveListenID(t *testing.T) {
	const done = `{"resultType":"complete"}`
	listen := func(id any, kind string) string {
		return req(id, methodListen, `{"notifications":{"`+kind+`":true},`+modernMeta+"}")
	}
	tagged := func(method, id string) string {
		return note(method, `{"_meta":{"io.modelcontextprotocol/subscriptionId":`+id+"}}")
	}
	const changed = "notifications/tools/list_changed"
	f := newScript().pair(listen(4, "toolsListChanged"), tagged(methodAck, "4")).pair(listen(5, "toolsListChanged"), tagged(methodAck, "5")).
		pair(call(6, "add", "{}", modernMeta), tagged(changed, "4"), tagged(changed, "5"), res(6, done)).
		server(res(4, done)).fixture(t)

	_, p := serve(t, f)
	assert.Equal(t, lines("#1 "+tagged(methodAck, `"x"`)), p.post(1, nil, listen(`"x"`, "toolsListChanged")))
	p.post(2, nil, listen(7, "promptsListChanged"))
	p.post(3, nil, listen(8, "toolsListChanged"))
	p.frame(wire.Frame{Kind: wire.Done, Exchange: 3})
	assert.Equal(t, lines("#1 "+tagged(changed, `"x"`), "#4 "+res(1, done)), p.post(4, nil, call(1, "add", "{}", modernMeta)))

	_, p = serve(t, f)
	assert.Equal(t, lines(res(1, done)), p.send(call(1, "add", "{}", modernMeta)), "nobody listens")
	_, p = serve(t, f)
	assert.Equal(t, lines(note(changed, `{"_meta":{}}`), res(1, done)), p.send(call(1, "add", "{}")), "a legacy client always does")
}

func TestMultiRoundTripResultsServeBothEras(t *testing.T) {
	const asks = `{"resultType":"input_required","requestState":"s1",` +
		`"inputRequests":{"ok":{"method":"elicitation/create","params":{"message":"Sure?"}}}}`
	retry := func(id int, answer string) string {
		return call(id, "wipe", "{}", `"inputResponses":{"ok":`+answer+`},"requestState":"s1"`, modernMeta)
	}
	f := newScript().pair(call(1, "wipe", "{}", modernMeta), res(1, asks)).
		pair(retry(2, `{"action":"accept","content":{"why":"a"}}`), text(2, "wiped")).fixture(t)

	_, p := serve(t, f)
	assert.Equal(t, lines(res(1, asks)), p.send(call(1, "wipe", "{}", modernMeta)))
	assert.Contains(t, p.says(retry(2, `{"action":"decline"}`)), `inputResponses.ok.action is "decline", recorded "accept"`)
	assert.Equal(t, "wiped", p.says(retry(3, `{"action":"accept","content":{"why":"b"}}`)))

	_, p = serve(t, f)
	assert.Equal(t, lines(req(0, "elicitation/create", `{"message":"Sure?"}`)), p.send(call(7, "wipe", "{}")))
	assert.Equal(t, lines(text(7, "wiped")), p.send(res(0, `{"action":"accept"}`)))

	_, p = serve(t, f)
	p.send(call(7, "wipe", "{}"))
	assert.Contains(t, p.says(string(wire.NewError("0", -32601, "no", ""))), "did not give the input")

	endless := mustRead(t, `{"format":"mcpbench-fixture","version":1,"repeat":true,"ignore":["requestState"]}
		{"request":{"method":"tools/call","params":{"name":"wipe"}},"modern":true}
		{"reply":{"result":{"resultType":"input_required","requestState":"s"}}}`)
	_, p = serve(t, endless)
	assert.Contains(t, p.says(call(7, "wipe", "{}")), "keeps asking")
}

func TestLogsFollowTheClientsLevel(t *testing.T) {
	debug, failure := note(methodLog, `{"level":"debug"}`), note(methodLog, `{"level":"error"}`)
	level := func(name string) string {
		return strings.Replace(modernMeta, "{", `{"io.modelcontextprotocol/logLevel":"`+name+`",`, 1)
	}
	f := newScript().pair(call(1, "work", "{}", level("debug")), debug, failure, text(1, "ok")).fixture(t)
	for meta, want := range map[string][]string{level("debug"): {debug, failure}, level("info"): {failure}, modernMeta: nil} {
		_, p := serve(t, f)
		assert.Equal(t, append(want, text(1, "ok")), p.send(call(1, "work", "{}", meta)))
	}
	_, p := serve(t, f)
	p.send(req(1, methodSetLevel, `{"level":"warning"}`))
	assert.Equal(t, lines(failure, text(1, "ok")), p.send(call(1, "work", "{}")))
}

func TestWhatTheRecordedServerTookIsNotRefused(t *testing.T) {
	ping := req(1, methodPing, "{"+modernMeta+"}")
	_, p := serve(t, newScript().pair(discover, res(0, discovered)).fixture(t))
	assert.EqualValues(t, -32601, p.ask(ping).Get("error.code").Int())
	_, p = serve(t, newScript().pair(discover, res(0, discovered)).pair(ping, res(1, `{"resultType":"complete"}`)).fixture(t))
	assert.True(t, p.ask(ping).Get("result").Exists())

	next := func(text string) string { return strings.ReplaceAll(text, "2026-07-28", "2027-03-30") }
	get := next(call(1, "get", "{}", modernMeta))
	_, p = serve(t, newScript().pair(next(discover), res(0, next(discovered))).pair(get, text(1, "ok")).fixture(t))
	assert.Equal(t, "ok", p.says(get), "a revision that the recorded server spoke")

	tagged := strings.ReplaceAll(call(1, "get", "{}", modernMeta), "2026-07-28", "2025-11-25")
	_, p = serve(t, newScript().handshake().pair(tagged, text(1, "ok")).fixture(t))
	assert.Equal(t, "ok", p.says(tagged), "a legacy server takes no notice of _meta")
}
