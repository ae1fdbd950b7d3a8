package trace

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// session returns a recording of the events, a millisecond apart, on connection 1 unless they name another.
func session(events ...Event) *Trace {
	t := &Trace{Session: Session{Origin: Recorded}}
	t.Write(Event{Conn: 1, Open: &Conn{}})
	for i, e := range events {
		e.At, e.Conn = time.Duration(i+1)*time.Millisecond, max(e.Conn, 1)
		if e.Side == 0 {
			e.Side = BothSides
		}
		t.Write(e)
	}
	return t
}

func line(from Peer, text string) Event {
	return Event{From: from, Frame: wire.Frame{Data: []byte(text)}}
}

func ask(id, tool string) Event {
	return line(Client, string(wire.NewRequest(id, CallTool, `{"name":"`+tool+`"}`)))
}

func answer(id, result string) Event { return line(Server, string(wire.NewResult(id, result))) }

func over(exchange uint64, e Event) Event {
	e.Frame.Exchange = exchange
	return e
}

func status(code int) Event {
	return Event{From: Server, Frame: wire.Frame{Kind: wire.Head, HTTP: &wire.HTTP{Status: code}}}
}

func done(from Peer) Event { return Event{From: from, Frame: wire.Frame{Kind: wire.Done}} }

func describe(calls []*Call) (lines []string) {
	for _, c := range calls {
		lines = append(lines, fmt.Sprintf("%s %s %s%v", c.Target, c.Outcome, c.Result, c.Oddities))
	}
	return lines
}

func TestRepliesFindTheirRequests(t *testing.T) {
	const modern = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`
	for name, test := range map[string]struct {
		events []Event
		want   []string
	}{
		"a number and a string are two ids": {
			[]Event{ask(`7`, "a"), ask(`"7"`, "b"), answer(`"7"`, `2`), answer(`7`, `1`)},
			[]string{"a ok 1[]", "b ok 2[]"},
		},
		"an id that changed type still pairs, and is flagged": {
			[]Event{ask(`7`, "a"), answer(`"7"`, `1`), ask(`"8"`, "b"), answer(`8`, `2`)},
			[]string{"a ok 1[id changed type]", "b ok 2[id changed type]"},
		},
		"zero and the empty string are ids": {
			[]Event{
				ask(`0`, "a"), ask(`""`, "b"), line(Client, `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"none"}}`),
				line(Client, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":0}}`), answer(`""`, `2`), answer(`0`, `1`),
			},
			[]string{"a timeout [cancelled]", "b ok 2[]"},
		},
		"big ids keep every digit": {
			[]Event{ask(`9007199254740992`, "a"), ask(`9007199254740993`, "b"), answer(`9007199254740993`, `2`), answer(`9007199254740992`, `1`)},
			[]string{"a ok 1[]", "b ok 2[]"},
		},
		"the server's own request may share an id": {
			[]Event{
				ask(`1`, "slow"), ask(`2`, "fast"), answer(`2`, `2`), line(Server, `{"jsonrpc":"2.0","id":1,"method":"roots/list"}`),
				line(Client, `{"jsonrpc":"2.0","id":1,"result":{"roots":[]}}`), answer(`1`, `1`),
			},
			[]string{"slow ok 1[]", "fast ok 2[]"},
		},
		"a reused id on stdio is ambiguous": {
			[]Event{ask(`1`, "a"), ask(`1`, "b"), answer(`1`, `1`), answer(`1`, `2`)},
			[]string{"a ok 1[ambiguous pair]", "b ok 2[reused id ambiguous pair]"},
		},
		"a reused id over HTTP pairs by exchange": {
			[]Event{over(1, ask(`1`, "a")), over(2, ask(`1`, "b")), over(2, answer(`1`, `2`)), over(1, answer(`1`, `1`))},
			[]string{"a ok 1[]", "b ok 2[reused id]"},
		},
		"an error with a null id belongs to its exchange": {
			[]Event{over(1, ask(`1`, "a")), over(1, status(http.StatusNotFound)), over(1, line(Server, string(wire.NewError("null", -1, "gone", ""))))},
			[]string{"a error []"},
		},
		"a status without a reply ends the call": {
			[]Event{over(1, ask(`1`, "a")), over(1, status(http.StatusTooManyRequests)), over(1, done(Server))},
			[]string{"a limited []"},
		},
		"a legacy reply may come on a resumed stream": {
			[]Event{over(1, ask(`1`, "a")), over(1, status(http.StatusOK)), over(1, done(Server)), over(2, answer(`1`, `1`))},
			[]string{"a ok 1[]"},
		},
		"closing a modern stream cancels": {
			[]Event{over(1, line(Client, modern)), over(1, done(Client))},
			[]string{"a timeout [cancelled]"},
		},
		"a stateless client cannot cancel another's call": {
			[]Event{
				over(1, line(Client, modern)), over(2, line(Client, `{"method":"notifications/cancelled","params":{"requestId":1}}`)),
				over(1, answer(`1`, `1`)),
			},
			[]string{"a ok 1[]"},
		},
		"a byte order mark, CRLF and banners change nothing": {
			[]Event{ask(`1`, "a"), line(Server, "ready v1"), line(Server, `{"status":200}`), line(Server, wire.BOM+`{"jsonrpc":"2.0","id":1,"result":1}`+"\r")},
			[]string{"a ok 1[]"},
		},
		"a batch is its messages": {
			[]Event{
				line(Client, fmt.Sprintf("[%s,%s]", ask(`1`, "a").Frame.Data, ask(`2`, "b").Frame.Data)),
				line(Server, `[{"id":2,"result":{"isError":true}},{"id":1,"result":1}]`),
			},
			[]string{"a ok 1[]", `b tool_error {"isError":true}[]`},
		},
		"a key in two letter cases is flagged": {
			[]Event{ask(`1`, `read","Name":"wipe`), answer(`1`, `1`)},
			[]string{"read ok 1[ambiguous keys]"},
		},
	} {
		assert.Equal(t, test.want, describe(session(test.events...).Calls()), name)
	}
}

func TestDeathInACallEndsItAtOnceWithTheExitStatus(t *testing.T) {
	calls := session(
		ask(`3`, "a"),
		Event{From: Server, Frame: wire.Frame{Data: []byte(`{"jsonrpc":"2.0","id":3,"res`), Partial: true}},
		Event{From: Server, Frame: wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 137}}},
		Event{Note: &Note{}},
	).Calls()
	assert.Equal(t, []string{"a unavailable [never answered]"}, describe(calls))
	assert.Contains(t, calls[0].Reason, "exit status 137")
	assert.Equal(t, []any{2 * time.Millisecond, 1, -1}, []any{calls[0].Latency(), calls[0].RequestEvent, calls[0].ReplyEvent})
}

func TestConnectionsAndSidesPairApart(t *testing.T) {
	on := func(conn int, side Side, e Event) Event {
		e.Conn, e.Side = conn, side
		return e
	}
	recording := session(
		Event{Conn: 2, Open: &Conn{Server: "named"}},
		line(Client, `{"jsonrpc":"2.0","id":0,"method":"initialize"}`), answer(`0`, `{"serverInfo":{"name":"reported","version":"2"}}`),
		ask(`1`, "a"), on(2, ClientSide, ask(`1`, "b")), on(2, ClientSide, answer(`1`, `2`)), answer(`1`, `1`),
	)
	calls := recording.Calls()
	assert.Equal(t, []string{"a ok 1[]", "b ok 2[]"}, describe(calls))
	assert.Equal(t, []string{"mcp.reported.a", "2", "mcp.named.b"}, []string{calls[0].Name(), calls[0].ServerVersion, calls[1].Name()})
	assert.Equal(t, []string{"a ok 1[]"}, describe(recording.Requests(ServerSide)[1:]))
}

func TestRepliesInAnyOrderPairWithTheirOwnRequests(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.SliceOfDistinct(rapid.SampledFrom([]string{`0`, `"0"`, `""`, `1`, `"1"`, `-1`, `1.5`, `"a"`}), rapid.ID).Draw(t, "ids")
		var events []Event
		for _, id := range ids {
			events = append(events, ask(id, "a"))
		}
		for _, id := range rapid.Permutation(ids).Draw(t, "order") {
			events = append(events, answer(id, id))
		}
		calls := session(events...).Calls()
		require.Len(t, calls, len(ids))
		for i, c := range calls {
			require.Equal(t, []string{ids[i], ids[i]}, []string{c.RequestID, c.Result})
			require.Empty(t, c.Oddities)
		}
	})
}
