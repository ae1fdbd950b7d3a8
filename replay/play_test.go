package replay

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// simulate runs a client of a fixture on simulated time. Its wait returns what came meanwhile.
func simulate(t *testing.T, f *Fixture, timing float64, client func(p *peer, wait func(time.Duration) []string)) {
	t.Helper()
	sim := &clock.Sim{}
	require.NoError(t, sim.Run(func() {
		p := connect(t, f.Server(sim, Options{Timing: timing}))
		client(p, func(d time.Duration) []string {
			require.NoError(t, clock.Sleep(t.Context(), sim, d))
			return p.take()
		})
	}))
}

func slowAndFast() *script {
	return newScript().client(call(1, "slow", "{}"), call(2, "fast", "{}")).
		wait(10 * time.Millisecond).server(text(2, "fast")).
		wait(290 * time.Millisecond).server(text(1, "slow"))
}

func TestASlowAnswerDoesNotBlockAFastOne(t *testing.T) {
	for scale, unit := range map[float64]time.Duration{1: time.Millisecond, 0.5: time.Millisecond / 2} {
		simulate(t, slowAndFast().fixture(t), scale, func(p *peer, wait func(time.Duration) []string) {
			assert.Empty(t, p.send(call(7, "slow", "{}")))
			assert.Empty(t, p.send(call(`"7"`, "fast", "{}")))
			assert.Empty(t, wait(9*unit))
			assert.Equal(t, lines(text(`"7"`, "fast")), wait(unit))
			assert.Empty(t, wait(289*unit))
			assert.Equal(t, lines(text(7, "slow")), wait(unit))
		})
	}
	_, p := serve(t, slowAndFast().fixture(t))
	assert.Equal(t, "fast", p.says(call(1, "fast", "{}")), "instant by default, in either order")
	assert.Equal(t, "slow", p.says(call(2, "slow", "{}")))
}

func TestEndWaitsForTheAnswersStillDue(t *testing.T) {
	simulate(t, slowAndFast().fixture(t), 1, func(p *peer, wait func(time.Duration) []string) {
		p.send(call(1, "slow", "{}"))
		assert.Empty(t, p.frame(wire.Frame{Kind: wire.End}))
		assert.Empty(t, p.send(call(2, "fast", "{}")))
		assert.Equal(t, lines(text(1, "slow"), "end 0"), wait(time.Second))
	})
	simulate(t, slowAndFast().fixture(t), 1, func(p *peer, wait func(time.Duration) []string) {
		p.send(call(1, "slow", "{}"))
		assert.Equal(t, lines("end 143"), p.frame(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: "SIGTERM"}}))
		assert.Empty(t, wait(time.Second))
	})
}

func TestEndWaitsOnRealTimeToo(t *testing.T) {
	p := connect(t, slowAndFast().fixture(t).Server(clock.Real(), Options{Timing: 0.1}))
	p.Send(wire.Frame{Data: []byte(call(1, "slow", "{}"))})
	p.Send(wire.Frame{Kind: wire.End})
	var heard []string
	require.Eventually(t, func() bool { heard = append(heard, p.take()...); return len(heard) >= 2 }, time.Minute, time.Millisecond)
	assert.Equal(t, lines(text(1, "slow"), "end 0"), heard)
}

func TestCancellationStopsAnAnswer(t *testing.T) {
	simulate(t, slowAndFast().fixture(t), 1, func(p *peer, wait func(time.Duration) []string) {
		p.send(call(0, "slow", "{}"))
		p.send(call(`"0"`, "fast", "{}"))
		p.send(note(methodCancelled, `{"requestId":0}`))
		assert.Equal(t, lines(text(`"0"`, "fast")), wait(time.Second))
		assert.Equal(t, lines("end 0"), p.frame(wire.Frame{Kind: wire.End}))
	})
	simulate(t, slowAndFast().fixture(t), 1, func(p *peer, wait func(time.Duration) []string) {
		// Two stateless clients use one id, and the first closes its stream.
		p.post(1, nil, call(1, "slow", "{}", modernMeta))
		p.post(2, nil, call(1, "fast", "{}", modernMeta))
		p.frame(wire.Frame{Kind: wire.Done, Exchange: 1})
		p.post(1, nil, note(methodCancelled, `{"requestId":1}`))
		heard := wait(time.Second)
		require.Len(t, heard, 1)
		assert.Regexp(t, "^#2 .*fast", heard[0])
	})
}

func TestAHangHappensAgain(t *testing.T) {
	s, p := serve(t, newScript().
		client(call(1, "late", "{}"), note(methodCancelled, `{"requestId":1}`)).server(text(1, "too late")).
		client(call(2, "never", "{}")).frame(trace.Client, wire.Frame{Kind: wire.End}).exit(0).fixture(t))
	assert.Empty(t, p.send(call(1, "late", "{}")))
	assert.Empty(t, p.send(call(2, "never", "{}")))
	assert.Equal(t, lines("end 0"), p.frame(wire.Frame{Kind: wire.End}))
	assert.Empty(t, s.Misses())
}

func TestACrashHappensAgain(t *testing.T) {
	const fragment = `{"jsonrpc":"2.0","id":3,"res`
	for _, piped := range []bool{false, true} {
		recorded := newScript().handshake().client(call(3, "boom", "{}"))
		if piped { // the client's input ran out before the server got to the call
			recorded.frame(trace.Client, wire.Frame{Kind: wire.End})
		}
		recorded.frame(trace.Server, wire.Frame{Kind: wire.Stderr, Data: []byte("out of memory\n")}).
			frame(trace.Server, wire.Frame{Data: []byte(fragment), Partial: true}).exit(137).
			open("docs", "stdio").handshake().pair(call(1, "boom", "{}"), text(1, "fine now"))
		s, p := serve(t, recorded.fixture(t))
		assert.Equal(t, lines("partial "+fragment, "stderr out of memory\n", "end 137"), p.send(call(9, "boom", "{}")))
		assert.Empty(t, p.send(req(10, methodPing, "")))
		assert.Equal(t, "fine now", connect(t, s).says(call(1, "boom", "{}")))
	}

	_, p := serve(t, newScript().pair(call(1, "last", "{}"), text(1, "bye")).exit(2).fixture(t))
	assert.Equal(t, lines(text(1, "bye"), "end 2"), p.send(call(1, "last", "{}")))
}

func TestAShutdownIsNoCrash(t *testing.T) {
	end := func(code int, signal string) wire.Frame {
		return wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: code, Signal: signal}}
	}
	for name, recorded := range map[string]*script{
		"closed":          polling().frame(trace.Client, wire.Frame{Kind: wire.End}).exit(3),
		"left when idle":  polling().exit(0),
		"interrupted":     polling().frame(trace.Server, end(130, "SIGINT")),
		"signal was late": polling().exit(1).frame(trace.Client, end(0, "SIGTERM")),
		"killed":          polling().client(call(9, "slow", "{}")).frame(trace.Client, end(0, "SIGKILL")).exit(137),
	} {
		assert.NotContains(t, recorded.export(t).text(), `"exit"`, name)
	}
}

func TestACrashStaysInItsOwnSession(t *testing.T) {
	initialized := note("notifications/initialized", "")
	s, p := serve(t, newScript().handshake().open("docs", "stdio").handshake().exit(1).open("docs", "stdio").handshake().fixture(t))
	assert.Empty(t, p.send(initialized))
	assert.Equal(t, lines("end 1"), connect(t, s).send(initialized))
	assert.Empty(t, connect(t, s).send(initialized))
}

func TestStrayLinesHappenAgain(t *testing.T) {
	_, p := serve(t, newScript().
		pair(req(0, methodDiscover, "{"+modernMeta+"}"), "ready v1", `{"status":200}`, string(wire.NewError("0", -32601, "no", ""))).
		pair(call(1, "noisy", "{}"), "", "caf\xe9", text(1, "ok")).fixture(t))
	assert.Equal(t, lines("ready v1", `{"status":200}`), p.take())
	assert.Equal(t, lines("", "caf\xe9", text(5, "ok")), p.send(call(5, "noisy", "{}")))
}

func TestRepliesKeepTheirBytes(t *testing.T) {
	for name, reply := range map[string]string{
		"CRLF":          text(1, "x") + "\r",
		"BOM":           wire.BOM + text(1, "x"),
		"not UTF-8":     res(1, "\"\xe6\xbc \xff\""),
		"wide":          text(1, "漢\u2028"),
		"deep":          res(1, strings.Repeat("[", 9999)+strings.Repeat("]", 9999)),
		"past a buffer": text(1, strings.Repeat("a", 70_000)),
		"5 MiB":         text(1, strings.Repeat("a", 5<<20)),
	} {
		_, p := serve(t, newScript().pair(call(1, "get", "{}"), reply).fixture(t))
		assert.True(t, strings.Join(p.send(call(1, "get", "{}")), "\n") == reply, name) //nolint:testifylint // too long to print
	}
	large := `{"text":"` + strings.Repeat("a", 1<<20) + `"}`
	_, p := serve(t, newScript().pair(call(1, "put", large), text(1, "stored")).fixture(t))
	assert.Contains(t, p.says(call(1, "put", `{"text":"b"}`)), "recorded a value of 1048578 bytes")
	request := []byte(call(1, "put", large))
	assert.Empty(t, p.frame(wire.Frame{Data: request[:100], Partial: true}))
	assert.Equal(t, lines(text(1, "stored")), p.frame(wire.Frame{Data: request[100:]}))
}

func TestProgressGoesToTheCallersToken(t *testing.T) {
	progress := func(token string) string { return note(methodProgress, `{"progressToken":`+token+`,"progress":1}`) }
	f := newScript().client(call(1, "slow", "{}", `"_meta":{"progressToken":5}`), call(2, "other", "{}")).
		server(progress("5"), text(2, ""), text(1, "ok")).fixture(t)
	_, p := serve(t, f)
	assert.Equal(t, lines(progress(`"p9"`), text(1, "ok")), p.send(call(1, "slow", "{}", `"_meta":{"progressToken":"p9"}`)))
	_, p = serve(t, f)
	assert.Equal(t, lines(text(1, "ok")), p.send(call(1, "slow", "{}")))
}

func TestServerRequestsWaitForTheirAnswer(t *testing.T) {
	elicit := func(id any) string { return req(id, "elicitation/create", `{"message":"Sure?"}`) }
	// The server's id 1 is not the client's, and another call ends meanwhile.
	recorded := newScript().client(call(1, "wipe", "{}"), call(2, "fast", "{}")).server(elicit(1), text(2, "fast")).
		client(res(1, `{"action":"accept","content":{"why":"a"}}`)).server(text(1, "wiped")).
		open("docs", "stdio").pair(call(1, "wipe", "{}"), elicit(1)).client(res(1, `{"action":"accept"}`)).server(text(1, "wiped"))
	s, p := serve(t, recorded.fixture(t))
	assert.Equal(t, lines(elicit(1)), p.send(call(1, "wipe", "{}")))
	assert.Equal(t, lines(text(2, "fast")), p.send(call(2, "fast", "{}")))
	assert.Equal(t, lines(text(1, "wiped")), p.send(res(1, `{"action":"accept","content":{"why":"b"}}`)))

	assert.Equal(t, lines(elicit(2)), p.send(call(3, "wipe", "{}")), "an id is never used twice")
	assert.Contains(t, p.says(res(2, `{"action":"decline"}`)), `answer to elicitation/create: it is "decline", recorded "accept"`)
	assert.Len(t, s.Misses(), 1)
}

func TestWhatFollowsANotificationIsReplayed(t *testing.T) {
	roots := req(0, "roots/list", "")
	_, p := serve(t, newScript().handshake().pair(req(1, "tools/list", ""), roots, res(1, `{"tools":[]}`)).
		client(res(0, `{"roots":[]}`)).fixture(t))
	assert.Equal(t, lines(roots), p.send(note("notifications/initialized", "")))
	assert.Len(t, p.send(req(1, "tools/list", "")), 1)
	assert.Empty(t, p.send(note("notifications/unheard_of", "")))
	assert.Equal(t, lines("end 0"), p.frame(wire.Frame{Kind: wire.End}), "an answer that never comes holds nothing up")
}

func TestAFixtureHoldsNoRoots(t *testing.T) {
	const roots = `{"roots":[{"uri":"file:///home/someone/project"}]}`
	f := newScript().handshake().server(req(0, "roots/list", "")).client(res(0, roots)).
		pair(req(1, "tools/call", `{"name":"a","inputResponses":{"where.1":`+roots+`}}`), text(1, "A")).fixture(t)
	assert.NotContains(t, f.text(), "someone")
	assert.Equal(t, 2, strings.Count(f.text(), `"roots":[]`))
}

func TestBatches(t *testing.T) {
	f := newScript().pair("["+call(1, "a", "{}")+","+call(2, "b", "{}")+"]", "["+text(2, "B")+","+text(1, "A")+"]").fixture(t)
	_, p := serve(t, f)
	assert.Equal(t, lines("["+text(5, "B")+","+res(6, "{}")+","+text(7, "A")+"]"),
		p.send("["+call(5, "b", "{}")+","+note("notifications/x", "")+","+req(6, methodPing, "")+","+call(7, "a", "{}")+"]"))
	assert.Empty(t, p.send("["+note("notifications/x", "")+"]"))
	_, p = serve(t, f)
	assert.Equal(t, "A", p.says(call(1, "a", "{}")))
}

func TestBadInputGetsAProtocolError(t *testing.T) {
	s, p := serve(t, polling().fixture(t))
	assert.Empty(t, p.send(" \r"))
	assert.EqualValues(t, -32700, p.ask(`{"id":1,`).Get("error.code").Int())
	assert.EqualValues(t, -32600, p.ask(`{"id":1}`).Get("error.code").Int())
	assert.EqualValues(t, -32600, p.ask(`[]`).Get("error.code").Int())
	assert.Empty(t, p.send(res(99, "{}")))
	assert.Empty(t, s.Misses())
}

func overHTTP() *script {
	return newScript().open("docs", "http").post(1, nil, initialize(0, "2025-11-25")).respond(200, res(0, hello))
}

func TestOverlappingPostsWithOneIDKeepTheirAnswers(t *testing.T) {
	_, p := serve(t, overHTTP().post(2, nil, call(1, "a", "{}")).post(3, nil, call(1, "b", "{}")).
		on(3).respond(200, "", "{\n \"id\": 1,\n \"result\": \"B b\"\n}\n").on(2).respond(200, text(1, "A")).fixture(t))
	assert.Equal(t, lines("#8 "+text(1, "A")), p.post(8, nil, call(1, "a", "{}")))
	assert.Equal(t, lines(`{"id":1,"result":"B b"}`), p.send(call(1, "b", "{}")), "on one line, for stdio")
}

func TestAStreamThatNeverClosedIsReplayed(t *testing.T) {
	progress := note(methodProgress, `{"progressToken":1,"progress":1}`)
	slow := call(1, "slow", "{}", `"_meta":{"progressToken":1}`)
	_, p := serve(t, overHTTP().post(2, nil, slow).frame(trace.Server, wire.Frame{Kind: wire.Head, HTTP: &wire.HTTP{Status: 200}}).
		frame(trace.Server, wire.Frame{Kind: wire.Aside, Data: []byte(": hi\n\n")}).server(progress).fixture(t))
	assert.Equal(t, lines("#4 "+progress), p.post(4, nil, slow))
}

func TestHTTPFailuresHappenAgainOnEitherTransport(t *testing.T) {
	expired := func(id string) string { return string(wire.NewError(id, -32001, "Session not found", "")) }
	f := overHTTP().
		post(2, nil, call(1, "get", "{}")).respond(401).
		post(3, nil, call(2, "get", "{}")).respond(502, "<html>").
		post(4, nil, call(3, "get", "{}")).respond(404, expired("null")).
		open("docs", "http").post(1, nil, call(3, "get", "{}")).respond(400, expired("null")). // outside any session
		open("docs", "http").post(1, nil, initialize(0, "2025-11-25")).respond(200, res(0, hello)).
		post(2, nil, call(4, "get", "{}")).respond(200, text(4, "ok")).
		post(3, nil, call(5, "cut", "{}", modernMeta)).respond(200).fixture(t)
	assert.NotRegexp(t, "session-4711|Cookie|401", f.text())

	_, p := serve(t, f)
	assert.Equal(t, lines("#1 http 502", "#1 <html>", "#1 done"), p.post(1, nil, call(7, "get", "{}")))
	assert.Equal(t, lines("#2 http 404", "#2 "+expired("8"), "#2 done"), p.post(2, nil, call(8, "get", "{}")))
	assert.Equal(t, lines("#3 "+text(9, "ok")), p.post(3, nil, call(9, "get", "{}")))
	assert.Equal(t, lines("#4 done"), p.post(4, nil, call(9, "cut", "{}")))

	_, p = serve(t, f)
	assert.Equal(t, "the recorded server answered HTTP 502 Bad Gateway", p.says(call(7, "get", "{}")))
	assert.Equal(t, lines(expired("8")), p.send(call(8, "get", "{}")))
	assert.Equal(t, "ok", p.says(call(9, "get", "{}")))
	assert.Contains(t, p.says(call(9, "cut", "{}")), "stream ended")
}

func TestARefusalIsKeptForTheEnvelopeThatEarnedIt(t *testing.T) {
	good, bad := http.Header{"Mcp-Name": {"get"}}, http.Header{"Mcp-Name": {"other"}, "Authorization": {"Bearer abc"}}
	get, future := call(1, "get", "{}", modernMeta), call(1, "get", "{}", strings.Replace(modernMeta, "2026", "2099", 1))
	mismatch, unsupported := string(wire.NewError("1", -32020, "mismatch", "")), string(wire.NewError("1", -32022, "version", ""))
	f := newScript().open("docs", "http").
		post(1, bad, get).respond(400, mismatch).
		post(2, good, future).respond(400, unsupported).
		post(3, good, get).respond(200, text(1, "ok")).fixture(t)
	assert.NotContains(t, f.text(), "Bearer")

	_, p := serve(t, f)
	assert.Equal(t, lines(unsupported), p.send(future))
	assert.Equal(t, lines("#1 "+text(1, "ok")), p.post(1, good, get))
	for range 2 {
		assert.Equal(t, lines("#2 http 400", "#2 "+mismatch, "#2 done"), p.post(2, bad, get))
	}
}

func TestARecordedRefusalOfBadInputReplaysAsRecorded(t *testing.T) {
	good := call(1, "get", "{}", modernMeta)
	for bad, refusal := range map[string]string{
		strings.Replace(good, "clientCapabilities", "other", 1): string(wire.NewError("1", -32000, "who are you?", "")),
		strings.Replace(good, `"2.0"`, `"1.0"`, 1):              string(wire.NewError("1", -32600, "too old", "")),
	} {
		_, p := serve(t, newScript().pair(bad, refusal).pair(good, text(1, "ok")).fixture(t))
		assert.Equal(t, lines(refusal), p.send(bad))
		assert.Equal(t, "ok", p.says(good))
	}
}
