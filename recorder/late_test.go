package recorder

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// goOn records what has been added to the script, and waits until it is stored.
func (r liveSession) goOn(t *testing.T, s *Store, script *script) {
	t.Helper()
	session, err := s.Session(r.id)
	require.NoError(t, err)
	for _, e := range script.Events[session.Events:] {
		r.Write(e)
	}
	awaitEvents(t, s, r.id, len(script.Events))
}

func TestASecretSeenBeforeItsKeyLeavesTheStoreAsSoonAsTheKeyShows(t *testing.T) {
	for _, origin := range []trace.Origin{trace.Recorded, trace.Served} {
		for _, secret := range []string{canary, `CANARY"<é>\7f3a`} {
			s, script := newStore(t), newScript(origin)
			nested := wire.Object("note", wire.Quote("use "+secret))
			script.call("a", wire.Object("q", wire.Quote(secret)), failure("no "+secret)).stderr("saw " + secret + "\n")
			script.call("big", `{}`, text(strings.Repeat("word ", batchSize/2)+nested))
			r := begin(t, s, script, Options{})
			before := collect(t, s.Calls(Filter{}))
			require.Contains(t, files(t, s), "CANARY")

			r.goOn(t, s, script.call("login", wire.Object("password", wire.Quote(secret)), text("welcome")))
			live, err := s.Load(r.id)
			require.NoError(t, err)
			for _, e := range live.Events {
				require.NotContains(t, string(e.Frame.Data), "CANARY", "so a kill leaves none")
			}
			r.goOn(t, s, script.call("last", `{}`, text("bye")))
			require.NoError(t, r.Close())
			after := collect(t, s.Calls(Filter{}))
			require.Len(t, after, 4)
			for i, was := range before {
				c := after[i]
				assert.Equal(t, []any{was.ID, was.Outcome, was.ResultSize}, []any{c.ID, c.Outcome, c.ResultSize})
			}
			assert.Equal(t, wire.JSON([]byte(after[2].Params)).Get("arguments.password").Str, wire.JSON([]byte(after[0].Params)).Get("arguments.q").Str)
			assert.Equal(t, text("bye"), after[3].Result)

			other := direct(t, s) // which keeps the WAL from going with the last connection
			require.NoError(t, other.Ping())
			require.NoError(t, s.Close())
			assert.NotContains(t, files(t, s), "CANARY", origin)
		}
	}
}

func TestACallInFlightOutlivesARewrite(t *testing.T) {
	s, script := newStore(t), newScript(trace.Recorded).request("slow", wire.Object("q", wire.Quote(canary)))
	r := begin(t, s, script, Options{})
	r.goOn(t, s, script.stderr("password="+canary+"\n"))
	r.goOn(t, s, script.answer(text("done")))
	calls := collect(t, s.Calls(Filter{}))
	require.Len(t, calls, 1)
	assert.Equal(t, []any{int64(1), text("done")}, []any{calls[0].ID, calls[0].Result})
	assert.NotContains(t, calls[0].Params, canary)
}

func TestALateSecretIsHiddenThoughThousandsFollowIt(t *testing.T) {
	s, script := newStore(t), newScript(trace.Recorded).stderr(canary+"\n").call("a", wire.Object("password", wire.Quote(canary)), text("ok"))
	for i := range 2500 {
		script.stderr(fmt.Sprintf("password=other-%d-secret\n", i))
	}
	save(t, s, script, Options{})
	assert.NotContains(t, files(t, s), canary)
}

func TestASecretThatWasNeverBareRewritesNothing(t *testing.T) {
	s, script := newStore(t), newScript(trace.Recorded).call("a", `{}`, text("swordfishes"))
	r := begin(t, s, script, Options{})
	r.goOn(t, s, script.call("login", `{"password":"swordfish"}`, text("ok")))
	assert.False(t, s.rewritten.Load())
}

func (s *script) began(serial int, tool string) *script {
	return s.add(trace.Event{Note: &trace.Note{
		Kind: trace.Began, Server: "docs", Tool: tool, Text: trace.CallTool, Data: []byte(params(tool, `{}`)), Serial: serial,
	}})
}

func (s *script) ended(serial int, tool string) *script {
	s.call(tool, `{}`, text(tool))
	s.Events[len(s.Events)-1].Call.Serial = serial
	return s
}

func TestAHarnesssCallIsStoredAsItBeginsAndKeepsItsID(t *testing.T) {
	s, script := newStore(t), newScript(trace.Served).began(1, "slow").began(2, "quick").began(3, "never")
	r := begin(t, s, script, Options{})
	running := collect(t, s.Calls(Filter{}))
	require.Len(t, running, 3)
	assert.Equal(t, []any{"mcp.docs.slow", Running, params("slow", `{}`)}, []any{running[0].Name(), running[0].Outcome, running[0].Params})

	r.goOn(t, s, script.ended(2, "quick").call("denied", `{}`, text("")).ended(1, "slow"))
	require.NoError(t, r.Close())
	want := map[string]int64{"slow": 1, "quick": 2, "denied": 4}
	whole, err := s.Load(r.id)
	require.NoError(t, err)
	for _, c := range whole.Calls() {
		assert.Equal(t, want[c.Target], c.ID)
	}
	session, err := s.Session(r.id)
	require.NoError(t, err)
	for from := range session.Events {
		timeline, err := s.Timeline(session, from)
		require.NoError(t, err)
		for _, e := range collect(t, timeline.Until(session.Events)) {
			if e.Call != nil {
				assert.Equal(t, want[e.Call.Target], e.Call.ID, from)
			}
		}
	}
	failed := collect(t, s.Calls(Filter{Failed: true}))
	require.Len(t, failed, 1)
	assert.Equal(t, []any{"never", trace.Unavailable}, []any{failed[0].Target, failed[0].Outcome})
}

func TestAResultThatBreaksTheProtocolOrItsSchemaIsAFailedCall(t *testing.T) {
	const tools = `{"tools":[{"name":"create","inputSchema":{"type":"object"},"outputSchema":{"type":"object","required":["id"]}}]}`
	for _, origin := range []trace.Origin{trace.Recorded, trace.Run} {
		s, script, catalog := newStore(t), newScript(origin), &trace.Catalog{Server: "docs"}
		catalog.AddPage(tools)
		script.send(string(wire.NewRequest(`"l"`, "tools/list", `{}`))).reply(string(wire.NewResult(`"l"`, tools)))
		script.add(trace.Event{Note: &trace.Note{Kind: trace.Offered, Server: "docs", Catalog: catalog}})
		script.call("create", `{}`, `{"content":[],"structuredContent":{"id":1}}`)
		script.call("create", `{}`, `{"content":[],"structuredContent":{}}`).call("other", `{}`, `{"content":"hi"}`)
		save(t, s, script, Options{})
		failed := collect(t, s.Calls(Filter{Failed: true}))
		require.Len(t, failed, 2, origin)
		assert.Contains(t, failed[0].Reason, "breaks its output schema")
		assert.Contains(t, failed[1].Reason, "breaks the protocol")
	}
}

// largeWithLateSecret is a live session, too large to sweep as it goes, that has learnt the canary late.
func largeWithLateSecret(t *testing.T, s *Store) liveSession {
	t.Helper()
	script := newScript(trace.Recorded).call("a", wire.Object("q", wire.Quote(canary)), failure("no "+canary))
	r := begin(t, s, script.call("big", `{}`, text(strings.Repeat("word ", mostSweptAtOnce))), Options{})
	r.goOn(t, s, script.call("login", wire.Object("password", wire.Quote(canary)), text("welcome")))
	r.goOn(t, s, script.call("login", `{"password":"NEVER-bare-42"}`, text("welcome")))
	return r
}

func TestALargeSessionIsSweptOnceAtItsEndAndReadersHideTheSecretUntilThen(t *testing.T) {
	s := newStore(t)
	r := largeWithLateSecret(t, s)
	assert.False(t, s.rewritten.Load())
	assert.NotContains(t, files(t, s), "NEVER")
	reader := openAt(t, s.Path())
	for _, f := range []Filter{{}, {Brief: true}} {
		assert.NotContains(t, fmt.Sprint(collect(t, reader.Calls(f))[0].Call), canary)
	}
	for _, e := range collect(t, reader.Events(r.id, 0, 5)) {
		assert.NotContains(t, string(e.Frame.Data), canary)
	}
	require.NoError(t, r.Close())
	assert.NotContains(t, files(t, s), canary)
	late, err := reader.unswept(r.id)
	require.NoError(t, err)
	assert.Nil(t, late)
}

func TestTheNextWriterSweepsAKilledSessionAndNoOtherUserExportsIt(t *testing.T) {
	live := newStore(t)
	r := largeWithLateSecret(t, live)
	defer r.Close()
	s := newStore(t) // as a kill leaves it
	execute(t, live, `VACUUM INTO '`+s.Path()+`'`)

	execute(t, live, `UPDATE chunk SET data = randomblob(64) WHERE first = -1`)
	_, err := openAt(t, live.Path()).Load(r.id)
	require.ErrorIs(t, err, redact.ErrOtherKey)

	killed, err := s.Load(r.id)
	require.NoError(t, err)
	for _, e := range killed.Events {
		assert.NotContains(t, string(e.Frame.Data), canary)
	}
	save(t, s, newScript(trace.Recorded), Options{})
	require.NoError(t, s.Close())
	assert.NotContains(t, files(t, s), canary)
	swept, err := s.Load(r.id)
	require.NoError(t, err)
	assert.Equal(t, killed.Events, swept.Events)
	assert.Equal(t, unfinishedSession, swept.Incomplete)
}
