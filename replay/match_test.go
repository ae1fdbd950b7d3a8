package replay

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func TestAnswersWithTheCallersIDToken(t *testing.T) {
	const reply = `{ "result": {"b":1.0, "a":"\u00e9<", "id":3},"id" : %s,"jsonrpc":"2.0"}`
	// The recorded server even changed the type of the id.
	_, p := serve(t, newScript().pair(req(7, "tools/list", ""), fmt.Sprintf(reply, `"7"`)).fixture(t))
	for _, id := range []string{"7", `"7"`, "0", `""`, "9007199254740993", "-1", "1.50", `"a\"b"`} {
		assert.Equal(t, lines(fmt.Sprintf(reply, id)), p.send(req(id, "tools/list", "")))
	}
}

func TestBigIntegersDoNotCollide(t *testing.T) {
	_, p := serve(t, newScript().
		pair(call(1, "get", `{"n":9007199254740992}`), text(1, "even")).
		pair(call(9007199254740993, "get", `{"n":9007199254740993}`), text(9007199254740993, "odd")).fixture(t))
	assert.Equal(t, "odd", p.says(call(1, "get", `{"n":9007199254740993}`)))
	assert.Equal(t, "even", p.says(call(2, "get", `{"n":9007199254740992}`)))
}

func TestMatchesByMeaning(t *testing.T) {
	f := newScript().
		pair(call(1, "find", `{"q":"é","n":1}`, `"_meta":{"traceparent":"00-aa","vendor/x":1}`), text(1, "found")).
		pair(req(2, "tools/call", `{"name":"bare"}`), text(2, "found")).
		pair(req(3, "vendor/odd", ""), text(3, "found")).
		pair(req(4, "vendor/positional", "[1, 2]"), text(4, "found")).
		pair(call(5, "job", "{}", `"task":{"ttl":1000}`), text(5, "found")).fixture(t)
	for _, line := range []string{
		call(9, "find", `{ "n": 1.0, "q": "\u00e9" }`),
		call(9, "find", `{"n":10e-1,"q":"é"}`, `"_meta":{"traceparent":"00-bb"}`),
		wire.BOM + call(9, "find", `{"n":1,"q":"é"}`) + "\r",
		call(9, "bare", "{}"), call(9, "bare", "null"),
		req(9, "vendor/odd", "{}"), req(9, "vendor/odd", `{"_meta":{"progressToken":1}}`),
		req(9, "vendor/positional", "[1,2]"),
		call(9, "job", "{}", `"task":{"ttl":5}`),
	} {
		_, p := serve(t, f)
		assert.Equal(t, "found", p.says(line), line)
	}
	for _, line := range []string{
		call(9, "find", `{"n":"1","q":"é"}`), call(9, "find", `{"n":1,"q":"é","x":null}`),
		call(9, "find", `{"n":1,"q":"é"}`, `"name":"bare"`), call(9, "job", "{}"),
	} {
		_, p := serve(t, f)
		assert.Contains(t, p.says(line), "never seen", line)
	}
	_, p := serve(t, f)
	assert.Equal(t, "params must be an object", p.says(req(9, "vendor/positional", "[2,1]")))
}

func polling() *script {
	s := newScript().handshake()
	for i, state := range []string{"starting", "starting", "done"} {
		s.pair(call(i+1, "status", "{}"), text(i+1, state))
	}
	return s
}

func TestRepeatsComeInOrderAndThenAreUsedUp(t *testing.T) {
	f := polling().fixture(t)
	for range 2 { // each server starts afresh
		s, p := serve(t, f)
		assert.Equal(t, "starting", p.says(call(1, "status", "{}")))
		require.Len(t, s.Unused(), 2)
		assert.Equal(t, "tools/call status", s.Unused()[0].String())
		assert.Equal(t, 6, s.Unused()[0].Pos.Line)
		assert.Equal(t, "starting", p.says(call(1, "status", "{}")))
		assert.Equal(t, "done", p.says(call(1, "status", "{}")))
		assert.Empty(t, s.Unused())
		assert.Empty(t, s.Misses())

		fourth := p.ask(call(1, "status", "{}"))
		assert.EqualValues(t, wire.CodeMiss, fourth.Get("error.code").Int())
		assert.Equal(t, "replay miss: tools/call status is used up: it was recorded 3 times (docs.jsonl:8) and is now called again",
			fourth.Get("error.message").Str)
		require.Len(t, s.Misses(), 1)
		assert.True(t, s.Misses()[0].UsedUp)
	}
}

func TestRepeatGivesTheLastAnswerAgain(t *testing.T) {
	stored := mustRead(t, strings.Replace(polling().export(t).text(), `"version":1`, `"version":1,"repeat":true`, 1))
	for _, s := range []*Server{polling().fixture(t).Server(clock.Real(), Options{Repeat: true}), stored.Server(clock.Real(), Options{})} {
		p := connect(t, s)
		for _, want := range []string{"starting", "starting", "done", "done", "done"} {
			assert.Equal(t, want, p.says(call(1, "status", "{}")))
		}
	}
}

func TestMissShowsTheNearestRecordingAndTheField(t *testing.T) {
	s, p := serve(t, newScript().
		pair(call(1, "search", `{"q":"b","at":"2026-12-31"}`), text(1, "b")).
		pair(call(2, "search", `{"q":"a","at":"2027-01-01"}`), text(2, "a")).fixture(t))
	assert.Equal(t, "replay miss: tools/call search was never seen with these parameters; it differs from the nearest "+
		`recording (docs.jsonl:4): arguments.at is "2027-01-02", recorded "2027-01-01"`,
		p.says(call(1, "search", `{"at":"2027-01-02","q":"a"}`)))
	assert.Contains(t, p.says(call(1, "serch", "{}")), `the nearest recording is of "search"`)
	assert.Equal(t, "replay miss: vendor/odd was never seen", p.says(req(1, "vendor/odd", "")))
	assert.Contains(t, p.says(req(1, "tools/list", "")), "never seen", "a catalog is never made up")
	assert.NotContains(t, p.says(call(1, "search", `{"q":"a","at":"2027-01-01","password":"hunter2-hunter2"}`)), "hunter2")

	require.Len(t, s.Misses(), 5)
	assert.False(t, s.Misses()[0].UsedUp)
	assert.Contains(t, s.Misses()[0].Hint, "ignore the path arguments.at")
	assert.Len(t, s.Unused(), 2)
}

func TestIgnorePaths(t *testing.T) {
	recorded := newScript().pair(call(1, "search", `{"q":"a","at":"2027-01-01"}`), text(1, "found"))
	later := call(1, "search", `{"q":"a","at":"2027-01-02"}`)
	for _, path := range []string{"at", "arguments.at", "params.arguments.at", "$.arguments.at", "$.params.arguments.at", "$..at", "$.*.at"} {
		p := connect(t, recorded.fixture(t).Server(clock.Real(), Options{Ignore: []string{path}}))
		assert.Contains(t, p.says(call(1, "search", `{"q":"b","at":"2027-01-01"}`)), `arguments.q is "b"`, path)
		assert.Equal(t, "found", p.says(later), path)
	}

	stored, err := recorded.export(t).Ignoring("arguments.at")
	require.NoError(t, err)
	_, p := serve(t, mustRead(t, stored.text()))
	assert.Equal(t, "found", p.says(later))

	p = connect(t, recorded.fixture(t).Server(clock.Real(), Options{Ignore: []string{"$..name", "arguments"}}))
	assert.Contains(t, p.says(call(1, "wipe", "{}")), "never seen", "no path hides which tool is called")

	_, err = stored.Server(clock.Real(), Options{Ignore: []string{"$.["}}).Dial(t.Context(), func(wire.Frame) {})
	assert.ErrorContains(t, err, "not an ignore path")
}

func readWriteRead() *script {
	return newScript().handshake().
		pair(call(1, "read", "{}"), text(1, "before")).
		pair(call(2, "write", "{}"), text(2, "done")).
		pair(call(3, "read", "{}"), text(3, "after"))
}

func TestANewConnectionCarriesOn(t *testing.T) {
	s, p := serve(t, readWriteRead().fixture(t))
	p.send(initialize(0, "2025-11-25"))
	assert.Equal(t, "before", p.says(call(1, "read", "{}")))
	assert.Equal(t, lines("end 137"), p.frame(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: "SIGKILL"}}))

	p = connect(t, s)
	assert.Equal(t, lines(res(0, hello)), p.send(initialize(0, "2025-11-25")))
	assert.Equal(t, "after", p.says(call(1, "read", "{}")))
	assert.Contains(t, connect(t, s).says(call(1, "read", "{}")), "used up")
}

func TestConcurrentClientsEachGetTheWholeSession(t *testing.T) {
	s := readWriteRead().fixture(t).Server(clock.Real(), Options{ManyClients: true})
	var clients sync.WaitGroup
	for range 16 {
		p := connect(t, s)
		clients.Go(func() {
			assert.Equal(t, "before", p.says(call(1, "read", "{}")))
			assert.Equal(t, "done", p.says(call(2, "write", "{}")))
			assert.Equal(t, "after", p.says(call(3, "read", "{}")))
			assert.Contains(t, p.says(call(4, "read", "{}")), "used up")
			p.frame(wire.Frame{Kind: wire.End})
		})
	}
	clients.Wait()
	assert.Len(t, s.Misses(), 16)
}

func TestEachClientTakesTheNextRecordedSession(t *testing.T) {
	recorded := newScript().handshake().pair(call(1, "read", "{}"), text(1, "before")).
		open("docs", "stdio").handshake().pair(call(1, "write", "{}"), text(1, "done")).
		open("docs", "stdio").handshake().pair(call(1, "read", "{}"), text(1, "after"))
	s := recorded.fixture(t).Server(clock.Real(), Options{ManyClients: true})
	for range 2 {
		assert.Equal(t, "before", connect(t, s).says(call(1, "read", "{}")))
		assert.Equal(t, "done", connect(t, s).says(call(1, "write", "{}")))
		assert.Equal(t, "after", connect(t, s).says(call(1, "read", "{}")))
	}
}

func TestEachDiscoverIsANewStatelessClient(t *testing.T) {
	f := newScript().pair(req(0, methodDiscover, "{"+modernMeta+"}"), res(0, discovered)).
		pair(call(1, "read", "{}", modernMeta), text(1, "before")).
		pair(call(2, "read", "{}", modernMeta), text(2, "after")).fixture(t)
	p := connect(t, f.Server(clock.Real(), Options{ManyClients: true}))
	for range 3 {
		p.send(req(0, methodDiscover, "{"+modernMeta+"}"))
		assert.Equal(t, "before", p.says(call(1, "read", "{}", modernMeta)))
		assert.Equal(t, "after", p.says(call(2, "read", "{}", modernMeta)))
	}
	assert.Contains(t, p.says(call(3, "read", "{}", modernMeta)), "used up")
}

func TestStatelessClientsThatNameThemselvesApartHaveTheirOwnPass(t *testing.T) {
	p := connect(t, readWriteRead().fixture(t).Server(clock.Real(), Options{ManyClients: true}))
	as := func(name, tool string) string {
		return p.says(call(1, tool, "{}", strings.Replace(modernMeta, "{", `{"io.modelcontextprotocol/clientInfo":{"name":"`+name+`"},`, 1)))
	}
	assert.Equal(t, []string{"before", "done", "before", "after", "done", "after"},
		[]string{as("a", "read"), as("a", "write"), as("b", "read"), as("a", "read"), as("b", "write"), as("b", "read")})
}

func TestAClientsAnswersDoNotDependOnWhetherAnotherHasClosed(t *testing.T) {
	for _, other := range [][]string{nil, {"read"}, {"read", "write", "read"}} {
		for _, closed := range []bool{false, true} {
			s := readWriteRead().fixture(t).Server(clock.Real(), Options{ManyClients: true})
			first := connect(t, s)
			for _, tool := range other {
				first.send(call(1, tool, "{}"))
			}
			if closed {
				first.Close()
			}
			p := connect(t, s)
			assert.Equal(t, []string{"before", "done", "after"},
				[]string{p.says(call(1, "read", "{}")), p.says(call(2, "write", "{}")), p.says(call(3, "read", "{}"))}, "%v %v", other, closed)
		}
	}
}

func TestOneOfManyClientsCarriesOnAfterItReconnects(t *testing.T) {
	tools, want := []string{"read", "write", "read"}, []string{"before", "done", "after"}
	for _, reconnects := range [][]int{{1}, {2}, {1, 2}} {
		s := readWriteRead().fixture(t).Server(clock.Real(), Options{ManyClients: true})
		p := connect(t, s)
		for i, tool := range tools {
			if slices.Contains(reconnects, i) {
				p.Close()
				p = connect(t, s)
				p.send(initialize(0, "2025-11-25"))
			}
			assert.Equal(t, want[i], p.says(call(1, tool, "{}")), reconnects)
		}
		assert.Equal(t, "before", connect(t, s).says(call(1, "read", "{}")), "nobody carries on from there twice")
	}
}

func TestAMissFindsItsNeighbourAmongManyRecordings(t *testing.T) {
	recorded := newScript()
	for i := range 5000 {
		recorded.pair(call(i, "get", fmt.Sprintf(`{"q":"q%d","at":1}`, i)), text(i, "x"))
	}
	_, p := serve(t, recorded.fixture(t))
	assert.Regexp(t, `jsonl:9000\): arguments.at is 2, recorded 1$`, p.says(call(1, "get", `{"q":"q4499","at":2}`)))
}

func TestAListChangesOnlyAfterItsTrigger(t *testing.T) {
	const before, after = `{"tools":[{"name":"a"}]}`, `{"tools":[{"name":"a"},{"name":"b"}]}`
	changed := note("notifications/tools/list_changed", "")
	f := newScript().handshake().
		pair(req(1, "tools/list", ""), res(1, before)).
		pair(req(2, "tools/list", ""), res(2, before)).
		pair(call(3, "other", "{}"), text(3, "")).
		pair(call(4, "a", "{}"), text(4, "added")).
		// The notice is late, and overtaken by the next request.
		pair(req(5, "tools/list", ""), changed, res(5, after)).fixture(t)
	for _, lists := range []int{0, 1, 5} {
		_, p := serve(t, f)
		p.send(call(1, "other", "{}"))
		for range lists {
			assert.Equal(t, lines(res(1, before)), p.send(req(1, "tools/list", "")))
		}
		assert.Equal(t, lines(text(2, "added"), changed), p.send(call(2, "a", "{}")))
		for range 3 {
			assert.Equal(t, lines(res(3, after)), p.send(req(3, "tools/list", "")))
		}
	}
}

func TestPagesAndTaskPollsCanBeRepeated(t *testing.T) {
	const poll = `{"taskId":"t1"}`
	s, p := serve(t, newScript().handshake().
		pair(req(1, "tools/list", ""), res(1, `{"tools":[],"nextCursor":""}`)).
		pair(req(2, "tools/list", `{"cursor":""}`), res(2, `{"tools":[{"name":"b"}]}`)).
		pair(req(3, "tasks/get", poll), res(3, `{"status":"working"}`)).
		pair(req(4, "tasks/get", poll), res(4, `{"status":"completed"}`)).fixture(t))
	for range 3 {
		assert.True(t, p.ask(req(1, "tools/list", `{"cursor":null}`)).Get("result.nextCursor").Exists())
		assert.Equal(t, "b", p.ask(req(2, "tools/list", `{"cursor":""}`)).Get("result.tools.0.name").Str)
	}
	for _, want := range []string{"working", "completed", "completed"} {
		assert.Equal(t, want, p.ask(req(3, "tasks/get", poll)).Get("result.status").Str)
	}
	assert.Empty(t, s.Misses())
	assert.Contains(t, p.says(req(4, "tools/list", `{"cursor":"x"}`)), `cursor is "x"`)
}
