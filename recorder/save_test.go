package recorder

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// everything returns a trace with each kind of event and each field.
func everything() *script {
	s := newScript(trace.Run)
	s.Simulated = true
	s.add(trace.Event{Note: &trace.Note{Kind: trace.Offered, Server: "docs", Catalog: &trace.Catalog{
		Server: "docs", Version: "1.2", Instructions: "Ask <b>first</b>.", Incomplete: "cut",
		Tools: []trace.Tool{{Name: "search", Definition: json.RawMessage(`{ "name": "search", "x": "<\u6f22>" }`), Hidden: true, Sent: `{}`}},
	}}})
	s.add(trace.Event{Note: &trace.Note{Kind: trace.ModelRequest, Tool: "search", Text: "why", Rule: 2, Data: json.RawMessage(`{"n": 1.0}`)}})
	s.call("search", `{"n":9007199254740993}`, text("found")).call("read", `{}`, failure("no such page"))
	s.add(trace.Event{Call: &trace.Call{
		Conn: 1, Server: "docs", Method: "resources/read", Target: "file:///a", Start: s.Duration, End: s.Duration, Waited: 3,
		Params: `{"uri":"file:///a"}`, Error: `{"code":1}`, ResultSize: 10, Outcome: trace.Denied, Reason: "policy", Fault: "delay",
		RequestEvent: 4, ReplyEvent: -1, Oddities: []trace.Oddity{trace.ReusedID},
		Decision: &trace.Decision{Action: "deny", Rule: "deny mcp.*", Pos: diag.Pos{File: "a.yaml", Line: 3, Column: 1}},
	}})
	s.reply("\ufeffready \xff\x00 v1\r").stderr("warning\n")
	s.add(trace.Event{From: trace.Server, Side: trace.ServerSide, Frame: wire.Frame{
		Kind: wire.Head, Exchange: 1<<64 - 1, HTTP: &wire.HTTP{Status: 404, Header: http.Header{"X-A": {"b", "c"}}}, Fault: "http",
	}})
	s.frame(trace.Server, wire.Frame{Kind: wire.Aside, Data: []byte(": hi")}).frame(trace.Client, wire.Frame{Kind: wire.Done, Exchange: 7})
	s.frame(trace.Server, wire.Frame{Data: []byte(`{"id":3,"res`), Partial: true})
	return s.frame(trace.Server, wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 137, Signal: "SIGKILL", Forced: true, Leftover: true}})
}

func TestLoadGivesBackWhatWasSaved(t *testing.T) {
	s, want := newStore(t), everything()
	got, err := s.Load(save(t, s, want, Options{}))
	require.NoError(t, err)
	assert.Equal(t, want.Session, got.Session)
	assert.Equal(t, want.Events, got.Events)
	for i, c := range collect(t, s.Calls(Filter{})) {
		assert.Equal(t, *want.Calls()[i], c.Call)
	}
}

func TestAnyFramesComeBackAndTheIndexAgreesWithThem(t *testing.T) {
	s := newStore(t)
	rapid.Check(t, func(rt *rapid.T) {
		want := newScript(trace.Recorded)
		id := rapid.SampledFrom([]string{`1`, `"1"`, `2`, `9007199254740993`})
		for range rapid.IntRange(0, 12).Draw(rt, "events") {
			size := rapid.IntRange(0, 40).Draw(rt, "size")
			body := strings.Repeat(".", cmp.Or(map[int]int{29: chunkSize / 2, 31: chunkSize}[size], size)) // few are large
			request := string(wire.NewRequest(id.Draw(rt, "id"), trace.CallTool, params("echo", wire.Object("s", wire.Quote(body)))))
			reply := string(wire.NewResult(id.Draw(rt, "id"), text(body)))
			switch rapid.IntRange(0, 4).Draw(rt, "kind") {
			case 0:
				want.send(request)
			case 1:
				want.reply(reply)
			case 2:
				want.send(wire.Array(request, request)).reply(wire.Array(reply, reply))
			case 3:
				want.reply(string(wire.NewError(id.Draw(rt, "id"), -1, "no", "")))
			default:
				want.reply(string(rapid.SliceOfN(rapid.Byte(), 1, 12).Draw(rt, "bytes")))
			}
		}
		got, err := s.Load(save(t, s, want, Options{}))
		require.NoError(rt, err)
		require.Equal(rt, want.Events, got.Events)
		stored := collect(t, s.Calls(Filter{Session: want.ID}))
		require.Len(rt, stored, len(want.Calls()))
		for i, c := range want.Calls() {
			c.ID = stored[i].ID
			require.Equal(rt, *c, stored[i].Call)
		}
	})
}

func TestAPayloadIsStoredOnce(t *testing.T) {
	for _, origin := range []trace.Origin{trace.Recorded, trace.Run} {
		s, script := newStore(t), newScript(origin)
		script.call("read", `{"q":"the question"}`, text("the answer"))
		if origin == trace.Run {
			script.answer(text("the answer")) // as a second tap would see it
		}
		save(t, s, script, Options{})
		require.NoError(t, s.Close())
		assert.Equal(t, 1, strings.Count(files(t, s), "the question"), origin)
		assert.Equal(t, 1, strings.Count(files(t, s), "the answer"), origin)
	}
}

func TestPayloadsAreFoundInOrderAndThenFromTheStart(t *testing.T) {
	f := &recentFrame{data: []byte("a b a")}
	assert.Equal(t, []int{0, 4, 2, -1}, []int{f.find("a"), f.find("a"), f.find("b"), f.find("c")})
}

const canary = "CANARY-7f3a9c1e5b"

func leaky(origin trace.Origin) *script {
	s := newScript(origin)
	s.Events[0].Open.Command = []string{"bridge", "--header", "Authorization: Bearer " + canary + "argv"}
	s.stderr("using " + canary[:9]).stderr(canary[9:] + "argv\n")
	s.stderr("early echo of " + canary + "late\n")
	s.call("login", wire.Object("password", wire.Quote(canary+"late")), failure(wire.Object("access_token", wire.Quote(canary+"in-a-text-block"))))
	s.frame(trace.Server, wire.Frame{Kind: wire.Head, HTTP: &wire.HTTP{Status: 200, Header: http.Header{"Set-Cookie": {"id=" + canary}}}})
	return s.request("read", `{}`).reply(string(wire.NewError("2", -1, "no", wire.Object("api_key", wire.Quote(canary+"data")))))
}

func TestSecretsNeverReachTheDiskAndSizesAreTakenBefore(t *testing.T) {
	for _, origin := range []trace.Origin{trace.Recorded, trace.Run} {
		s, script := newStore(t), leaky(origin)
		got, err := s.Load(save(t, s, script, Options{}))
		require.NoError(t, err)
		assert.NotContains(t, files(t, s), "CANARY")
		assert.True(t, got.Redacted)
		login := collect(t, s.Calls(Filter{}))[0]
		assert.Equal(t, script.Calls()[0].ResultSize, login.ResultSize)
		assert.NotEqual(t, len(login.Result), login.ResultSize)
		assert.Contains(t, script.Calls()[0].Params, canary, "the caller's trace is left alone")
	}
}

func TestSizesInARedactedBatchAreEachReplysOwn(t *testing.T) {
	s, short, long := newStore(t), wire.Object("password", wire.Quote(canary)), text(strings.Repeat("long ", 20))
	script := newScript(trace.Recorded).request("a", `{}`).request("b", `{}`)
	save(t, s, script.reply(wire.Array(string(wire.NewResult("2", long)), string(wire.NewResult(`"1"`, short)))), Options{})
	calls := collect(t, s.Calls(Filter{}))
	assert.Equal(t, []int{len(short), len(long)}, []int{calls[0].ResultSize, calls[1].ResultSize})
}

func TestSummaryKeepsOutcomesAndSizesButNoPayload(t *testing.T) {
	for _, origin := range []trace.Origin{trace.Recorded, trace.Run} {
		s, script := newStore(t), newScript(origin)
		script.call("read", `{"q":"PRIVATE"}`, text("PRIVATE")).call("read", `{"password":"PRIVATE-hunter2"}`, failure("PRIVATE"))
		script.stderr("PRIVATE\n").reply("PRIVATE banner").send(`{"jsonrpc":"2.0","method":"note","params":{"a":"PRIVATE"}}`)
		script.frame(trace.Client, wire.Frame{Kind: wire.Head, HTTP: &wire.HTTP{Header: http.Header{"Mcp-Param-Q": {"PRIVATE"}}}})
		script.add(trace.Event{Note: &trace.Note{Kind: trace.ModelRequest, Data: json.RawMessage(`"PRIVATE"`)}})
		script.request("read", `{}`).reply(string(wire.NewError("3", -7, "PRIVATE", `"PRIVATE"`)))
		got, err := s.Load(save(t, s, script, Options{Capture: Summary}))
		require.NoError(t, err)
		assert.NotContains(t, files(t, s), "PRIVATE")
		assert.True(t, got.Summary)
		stored := collect(t, s.Calls(Filter{}))
		require.Len(t, stored, len(script.Calls()))
		for i, want := range script.Calls() {
			c := stored[i]
			assert.Equal(t, []any{want.Name(), want.Outcome, want.ResultSize, "1.2"}, []any{c.Name(), c.Outcome, c.ResultSize, c.ServerVersion})
			assert.Regexp(t, fmt.Sprintf(`"sha256":"[0-9a-f]{64}","bytes":%d\b`, len(want.Params)), c.Params)
			assert.Regexp(t, fmt.Sprintf(`"sha256":"[0-9a-f]{64}","bytes":%d\b`, want.ResultSize), c.Result+c.Error)
		}
	}
}

func TestFiltersChooseCalls(t *testing.T) {
	s := newStore(t)
	old := newScript(trace.Recorded).call("search", `{"q":"Holiday"}`, text("25 days")).call("read", `{}`, failure("gone"))
	recent := newScript(trace.Recorded).request("search", `{"q":"say \"\u6f22\""}`)
	recent.Started, recent.Duration, recent.Events[0].Open.Server = old.Started.Add(time.Hour), time.Second, "wiki"
	recent.answer(text("none")).send(`{"jsonrpc":"2.0","id":9,"method":"prompts/get","params":{"name":"search"}}`).exit(1)
	save(t, s, old, Options{})
	save(t, s, recent, Options{})
	for name, test := range map[string]struct {
		filter Filter
		want   []int64
	}{
		"none":         {Filter{}, []int64{1, 2, 3, 4}},
		"failed":       {Filter{Failed: true}, []int64{2, 4}},
		"session":      {Filter{Session: old.ID}, []int64{1, 2}},
		"server":       {Filter{Server: "wiki"}, []int64{3, 4}},
		"tool":         {Filter{Tool: func(_, tool string) bool { return tool == "search" }}, []int64{1, 3}},
		"age":          {Filter{Since: old.Started.Add(time.Minute)}, []int64{3, 4}},
		"latency":      {Filter{Slower: 500 * time.Millisecond}, []int64{3}},
		"text":         {Filter{Text: "HOLIDAY", Brief: true}, []int64{1}},
		"escaped text": {Filter{Text: `say "漢"`}, []int64{3}},
		"not a glob":   {Filter{Text: "%"}, nil},
		"last":         {Filter{Last: 2}, []int64{3, 4}},
		"last failed":  {Filter{Last: 1, Failed: true, Newest: true}, []int64{4}},
	} {
		var ids []int64
		for _, c := range collect(t, s.Calls(test.filter)) {
			ids = append(ids, c.ID)
		}
		assert.Equal(t, test.want, ids, name)
	}
}

func TestListsLongerThanAPageAreWhole(t *testing.T) {
	s := newStore(t)
	const n = pageSize + 3
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() { assert.NoError(t, s.Save(newScript(trace.Run).call("a", `{}`, text("b")).Trace, Options{})) })
	}
	wg.Wait()
	assert.Len(t, collect(t, s.Sessions(0)), n)
	assert.Equal(t, int64(2), collect(t, s.Sessions(n-1))[0].ID)
	assert.Len(t, collect(t, s.Calls(Filter{})), n)
	assert.Len(t, collect(t, s.Calls(Filter{Newest: true})), n)
}
