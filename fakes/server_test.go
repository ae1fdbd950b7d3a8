package fakes

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func specFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "docs.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func mustLoad(t testing.TB, text string) *Spec {
	t.Helper()
	spec, err := Load(specFile(t, text))
	require.NoError(t, err)
	return spec
}

func serving(spec *Spec) func(clock.Clock) wire.Dialer {
	return func(c clock.Clock) wire.Dialer { return spec.Server(c).Dial }
}

// inBothEras runs a test with a real client session, once for each era.
func inBothEras(t *testing.T, spec *Spec, test func(*testing.T, *client.Session, *[]string)) {
	for era, legacy := range map[string]string{"modern": "", "legacy": "2025-06-18"} {
		t.Run(era, func(t *testing.T) {
			sim := &clock.Sim{}
			var notices []string
			opts := client.Options{Clock: sim, Legacy: legacy, Notified: func(m wire.Message) { notices = append(notices, m.Method) }}
			opts.Capabilities.Sampling = newOf(opts.Capabilities.Sampling)
			opts.Capabilities.Elicitation = newOf(opts.Capabilities.Elicitation)
			require.NoError(t, sim.Run(func() {
				s, err := client.Connect(t.Context(), spec.Server(sim).Dial, time.Second, opts)
				if assert.NoError(t, err) {
					assert.Equal(t, legacy == "", s.Info.ProtocolVersion == "2026-07-28")
					test(t, s, &notices)
					s.Close()
				}
			}))
			assert.Less(t, sim.Now(), 5*time.Second, "the server ended when it was asked to")
		})
	}
}

func newOf[T any](*T) *T { return new(T) }

func do(t *testing.T, s *client.Session, method, params string) trace.Call {
	return s.Do(t.Context(), client.Request{Method: method, Params: params, Timeout: time.Minute})
}

func TestDefinitionsAndResultsKeepOrderAndDigits(t *testing.T) {
	spec := mustLoad(t, `
tools:
  - name: z
    description: a < b
    input_schema: {type: object, properties: {z: {maximum: 9007199254740993}, a: {default: 1.0}}}
    output_schema: {type: object}
    replies: [{structured: {z: 9223372036854775807, a: 1.50}}]
  - {name: a, annotations: {readOnlyHint: true}, replies: [{content: [{type: hologram, z: 1, a: 2}]}]}
`)
	p := mcptest.Simulate(t, serving(spec), func(p *mcptest.Peer) {
		p.Request("9007199254740993", "tools/list", "")
		p.Call(`"7"`, "z", "")
		p.Call("0", "a", "")
	})
	assert.Equal(t, []string{"9007199254740993", `"7"`, "0"}, p.Each("id"))
	assert.Equal(t, []string{
		`{"tools":[{"name":"z","description":"a < b","inputSchema":{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{"default":1.0}}},"outputSchema":{"type":"object"}},` +
			`{"name":"a","inputSchema":{"type":"object","properties":{}},"annotations":{"readOnlyHint":true}}]}`,
		`{"content":[{"type":"text","text":"{\"z\":9223372036854775807,\"a\":1.50}"}],"structuredContent":{"z":9223372036854775807,"a":1.50}}`,
		`{"content":[{"type":"hologram","z":1,"a":2}]}`,
	}, p.Each("result"))
}

func TestTheFirstReplyThatFitsAnswers(t *testing.T) {
	spec := mustLoad(t, `
tools:
  - name: t
    replies:
      - {when: {n: 9007199254740992}, text: even}
      - {when: {n: 9007199254740993}, text: odd}
      - {when: {n: 1, deep: {a.b: [x, null]}}, text: nested}
      - {when: {gone: null}, text: nothing}
`)
	p := mcptest.Simulate(t, serving(spec), func(p *mcptest.Peer) {
		p.Call("1", "t", `{"n":9007199254740993}`)
		p.Call("2", "t", `{"n":9007199254740992,"more":true}`)
		p.Call("3", "t", `{"deep":{"z":0,"a.b":["\u0078",null]},"n":1.0}`)
		p.Call("4", "t", `{"n":"1"}`)
	})
	assert.Equal(t, []string{`"odd"`, `"even"`, `"nested"`, ""}, p.Each("result.content.0.text"))
	assert.Equal(t, fmt.Sprint(wire.CodeMiss), p.Each("error.code")[3])
}

func TestASequenceGoesOnAcrossConnections(t *testing.T) {
	spec := mustLoad(t, `tools: [{name: status, replies: [{text: starting, times: 2}, {text: done}]}]`)
	shared := spec.Server(clock.Real())
	status := func(s *Server) (text string) {
		send, err := s.Dial(t.Context(), func(f wire.Frame) { text = wire.JSON(f.Data).Get("result.content.0.text").Str })
		require.NoError(t, err)
		send(wire.Frame{Data: wire.NewRequest("1", trace.CallTool, `{"name":"status"}`)})
		return text
	}
	assert.Equal(t, []string{"starting", "starting", "done", "done"}, []string{status(shared), status(shared), status(shared), status(shared)})
	assert.Equal(t, "starting", status(spec.Server(clock.Real())))
}

func TestPlaceholdersEchoArguments(t *testing.T) {
	spec := mustLoad(t, `
tools:
  - name: t
    replies:
      - text: 'say "{{args.q}}" {{ args.n }} {{args.absent}}{{other}} {{args}}'
        structured: {n: "{{args.n}}", all: "{{args}}", quoted: 'x:"{{args.n}}', absent: "{{args.absent}}"}
`)
	p := mcptest.Simulate(t, serving(spec), func(p *mcptest.Peer) { p.Call("1", "t", `{"q": "a\"{{args.n}}", "n": 9007199254740993}`) })
	const args = `{"q":"a\"{{args.n}}","n":9007199254740993}`
	result := wire.JSON(p.All()[0].Data).Get("result")
	assert.Equal(t, `say "a"{{args.n}}" 9007199254740993 {{other}} `+args, result.Get("content.0.text").Str)
	assert.Equal(t, `{"n":9007199254740993,"all":`+args+`,"quoted":"x:\"9007199254740993","absent":null}`, result.Get("structuredContent").Raw) //nolint:testifylint // the digits matter
}

const slowAndFast = `tools: [{name: slow, replies: [{after: 300ms, progress: 2}]}, {name: fast, replies: [{after: 10ms}]}]`

func TestASlowReplyDoesNotBlockAFastOne(t *testing.T) {
	p := mcptest.Simulate(t, serving(mustLoad(t, slowAndFast)), func(p *mcptest.Peer) {
		p.Call("1", "slow", "")
		p.Call("2", "fast", "")
		p.Send(wire.Frame{Kind: wire.End})
	})
	assert.Equal(t, []string{"2", "1", "END"}, p.Each("id"))
	assert.Equal(t, []time.Duration{10 * time.Millisecond, 300 * time.Millisecond, 300 * time.Millisecond}, p.Times())
}

func TestASignalEndsTheServerAtOnce(t *testing.T) {
	p := mcptest.Simulate(t, serving(mustLoad(t, slowAndFast)), func(p *mcptest.Peer) {
		p.Call("1", "slow", "")
		p.Send(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: "SIGINT"}})
		p.Call("2", "fast", "")
	})
	assert.Equal(t, []mcptest.Received{{Frame: wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 130, Signal: "SIGINT"}}}}, p.All())
}

func TestProgressUsesTheCallersTokenAndStopsWhenCancelled(t *testing.T) {
	p := mcptest.Simulate(t, serving(mustLoad(t, slowAndFast)), func(p *mcptest.Peer) {
		p.Request("1", trace.CallTool, `{"name":"slow","_meta":{"progressToken":"p9"}}`)
		p.Sleep(time.Second)
		p.Request("0", trace.CallTool, `{"name":"slow","_meta":{"progressToken":5}}`)
		p.Sleep(150 * time.Millisecond)
		p.Request("", "notifications/cancelled", `{"requestId":0}`)
		p.Send(wire.Frame{Kind: wire.End})
	})
	assert.Equal(t, []string{`"p9"`, `"p9"`, "", "5", "END"}, p.Each("params.progressToken"))
	assert.Equal(t, 1150*time.Millisecond, p.All()[4].At)
}

func TestABatchIsAnsweredAsOne(t *testing.T) {
	p := mcptest.Simulate(t, serving(mustLoad(t, slowAndFast)), func(p *mcptest.Peer) {
		p.Send(wire.Frame{Exchange: 4, Data: fmt.Appendf(nil, "[%s,%s,%s]",
			wire.NewRequest("1", trace.CallTool, `{"name":"slow"}`), wire.NewRequest("", "notifications/initialized", ""), wire.NewRequest("2", "ping", ""))})
	})
	assert.Equal(t, []string{"[2,1]"}, p.Each("#.id"))
	assert.EqualValues(t, 4, p.All()[0].Exchange)
}

func TestBadRequestsGetErrorsAndTheSessionLives(t *testing.T) {
	p := mcptest.Simulate(t, serving(mustLoad(t, slowAndFast)), func(p *mcptest.Peer) {
		p.Send(wire.Frame{Data: []byte("not json")})
		p.Send(wire.Frame{Data: []byte("\r")})
		p.Request("1", "no/such", "")
		p.Call("2", "absent", "")
		p.Request("3", "tools/list", `{"cursor":"x"}`)
		p.Request("4", "tools/list", `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01","io.modelcontextprotocol/clientCapabilities":{}}}`)
		p.Request("5", "resources/list", "")
		p.Send(wire.Frame{Data: []byte(wire.BOM + string(wire.NewRequest("6", "ping", "")) + "\r")})
	})
	assert.Equal(t, []string{"-32700", "-32601", "-32602", "-32602", "-32022", "-32601", ""}, p.Each("error.code"))
}

func TestResourcesPromptsFailuresAndPages(t *testing.T) {
	spec := mustLoad(t, `
name: handbook
instructions: Search first.
page_size: 2
tools:
  - {name: soft, replies: [{tool_error: no such page}]}
  - {name: hard, replies: [{error: {code: -31000, message: broken, data: {n: 1}}}]}
  - {name: plain}
resources: [{uri: "file:///a.md", text: "{{args}}", mime_type: text/markdown}]
prompts: [{name: greet, arguments: [{name: who, required: true}], text: "Hello {{args.who}}"}]
`)
	inBothEras(t, spec, func(t *testing.T, s *client.Session, _ *[]string) {
		assert.Len(t, gjson.Get(do(t, s, "tools/list", "").Result, "tools").Array(), 2)
		if catalog, err := s.Tools(t.Context(), time.Second, false); assert.NoError(t, err) {
			assert.Equal(t, []string{"handbook", "Search first."}, []string{catalog.Server, catalog.Instructions})
			assert.Len(t, catalog.Tools, 3)
		}
		assert.Equal(t, trace.ToolError, do(t, s, trace.CallTool, `{"name":"soft"}`).Outcome)
		assert.JSONEq(t, `{"code":-31000,"message":"broken","data":{"n":1}}`, do(t, s, trace.CallTool, `{"name":"hard"}`).Error)
		assert.Equal(t, trace.OK, do(t, s, trace.CallTool, `{"name":"plain"}`).Outcome)
		assert.Contains(t, do(t, s, "resources/list", "").Result, `"uri":"file:///a.md"`)
		assert.Contains(t, do(t, s, "resources/read", `{"uri":"file:///a.md"}`).Result, `"text":"{{args}}"`)
		assert.Equal(t, trace.Error, do(t, s, "resources/read", `{"uri":"file:///b.md"}`).Outcome)
		assert.Contains(t, do(t, s, "prompts/list", "").Result, `"required":true`)
		assert.Contains(t, do(t, s, "prompts/get", `{"name":"greet","arguments":{"who":"Ada"}}`).Result, "Hello Ada")
		assert.Contains(t, do(t, s, "prompts/get", `{"name":"greet"}`).Reason, `"who" is missing`)
	})
}

func TestAReplyAsksTheClientFirst(t *testing.T) {
	spec := mustLoad(t, `
tools:
  - {name: confirm, replies: [{times: 1, elicit: {message: "Delete {{args.page}}?"}, text: "{{answer.action}}"}, {text: later}]}
  - {name: summarise, replies: [{sample: Sum it up, text: "{{answer.content.text}}"}]}
`)
	inBothEras(t, spec, func(t *testing.T, s *client.Session, _ *[]string) {
		ask := func(params, answer string) (question, text string) {
			call := s.Do(t.Context(), client.Request{Method: trace.CallTool, Params: params, Timeout: time.Minute, Answer: func(method, params string) string {
				question = method + " " + params
				return answer
			}})
			return question, gjson.Get(call.Result, "content.0.text").Str
		}
		question, text := ask(`{"name":"confirm","arguments":{"page":"p1"}}`, `{"action":"decline"}`)
		assert.Contains(t, question, `elicitation/create {"message":"Delete p1?"`)
		assert.Equal(t, "decline", text)
		question, text = ask(`{"name":"summarise"}`, `{"role":"assistant","content":{"type":"text","text":"short"}}`)
		assert.Contains(t, question, "sampling/createMessage")
		assert.Equal(t, "short", text)
	})

	p := mcptest.Simulate(t, serving(spec), func(p *mcptest.Peer) { p.Call("1", "summarise", "") })
	assert.Equal(t, []string{"true"}, p.Each("result.isError"), "a client without the capability is not asked")
}

func TestAReplyChangesTheToolList(t *testing.T) {
	spec := mustLoad(t, `tools: [{name: login, replies: [{add_tools: [wipe], remove_tools: [login]}]}, {name: wipe, unlisted: true}]`)
	inBothEras(t, spec, func(t *testing.T, s *client.Session, notices *[]string) {
		s.WatchTools()
		names := func() string { return gjson.Get(do(t, s, "tools/list", "").Result, "tools.#.name").Raw }
		assert.Equal(t, `["login"]`, names())
		assert.Equal(t, trace.Error, do(t, s, trace.CallTool, `{"name":"wipe"}`).Outcome)
		assert.NotContains(t, *notices, "notifications/tools/list_changed")
		do(t, s, trace.CallTool, `{"name":"login"}`)
		assert.Contains(t, *notices, "notifications/tools/list_changed")
		assert.Equal(t, `["wipe"]`, names())
	})
}

func TestAFakeCanBePinnedToAProtocol(t *testing.T) {
	for _, c := range []struct{ pin, opens, want string }{
		{"legacy", "", "2025-11-25"},
		{"legacy", "2025-03-26", "2025-03-26"},
		{"2024-11-05", "", "2024-11-05"},
		{"modern", "", "2026-07-28"},
		{"2026-07-28", "2025-11-25", ""},
	} {
		spec, sim := mustLoad(t, "tools: []\nprotocol: "+c.pin), &clock.Sim{}
		got := ""
		require.NoError(t, sim.Run(func() {
			if s, err := client.Connect(t.Context(), spec.Server(sim).Dial, time.Second, client.Options{Clock: sim, Legacy: c.opens}); err == nil {
				got = s.Info.ProtocolVersion
			}
		}))
		assert.Equal(t, c.want, got, "%+v", c)
	}
}

func TestAStandInOffersDefinitionsByteForByte(t *testing.T) {
	const definition = `{"z":1.0, "name":"wipe","inputSchema":{"$schema":"x"}}`
	spec := StandIn(&trace.Catalog{Server: "db", Tools: []trace.Tool{{Name: "wipe", Definition: []byte(definition)}}})
	inBothEras(t, spec, func(t *testing.T, s *client.Session, _ *[]string) {
		assert.Contains(t, do(t, s, "tools/list", "").Result, "["+definition+"]")
		assert.Equal(t, trace.OK, do(t, s, trace.CallTool, `{"name":"wipe","arguments":{"all":true}}`).Outcome)
	})
}

func TestMistakesInAFakeNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                        "declares nothing",
		"tools:\n- name: a\n- name: a":            `docs.yaml:3: "a" is declared twice`,
		"tools:\n- {name: a, inputSchema: {}}":    `did you mean "input_schema"?`,
		"tools:\n- {name: a, input_schema: []}":   "docs.yaml:2: expected a mapping",
		"tools: []\npage_size: 0":                 "docs.yaml:2: page_size must be at least 1",
		"tools: []\nprotocol: 2023-01-01":         "docs.yaml:2: protocol cannot be",
		"prompts: [{name: p}]":                    "needs either text or messages",
		"resources: [{uri: u, text: a, blob: b}]": "not both",

		"tools:\n- name: a\n  replies:\n  - text: x\n  - text: y":             "docs.yaml:5: this reply is never used",
		"tools:\n- {name: abc, replies: [{add_tools: [abd]}]}":                `did you mean "abc"?`,
		"tools:\n- {name: a, replies: [{text: x, error: {message: failed}}]}": "a reply with an error has no text",
	} {
		_, err := Load(specFile(t, text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAFileAsPeopleSaveItReadsTheSame(t *testing.T) {
	const text = "# a comment\ntools:\n\n  - name: a\n    description: |\n      two\n      lines\n"
	assert.Equal(t, mustLoad(t, text).tools.items[0].definition,
		mustLoad(t, wire.BOM+strings.ReplaceAll(text, "\n", "\r\n")).tools.items[0].definition)
}

// BenchmarkSession is what one fake adds to a simulated scenario of ten steps.
func BenchmarkSession(b *testing.B) {
	spec := mustLoad(b, `tools: [{name: search, replies: [{when: {query: holiday}, text: 25 days, after: 120ms}]}]`)
	for b.Loop() {
		sim := &clock.Sim{}
		require.NoError(b, sim.Run(func() {
			s, err := client.Connect(b.Context(), spec.Server(sim).Dial, time.Second, client.Options{Clock: sim})
			require.NoError(b, err)
			for range 10 {
				s.Do(b.Context(), client.Request{Method: trace.CallTool, Params: `{"name":"search","arguments":{"query":"holiday"}}`, Timeout: time.Second})
			}
			s.Close()
		}))
	}
}
