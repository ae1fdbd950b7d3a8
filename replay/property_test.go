package replay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// An exchange is a request and what it brought, for any id.
type exchange func(id string) (request string, answers []string)

func anyExchange(t *rapid.T) exchange {
	value := rapid.SampledFrom([]string{"1", "1.0", "9007199254740992", "9007199254740993", `"é"`, `"\u00e9"`, "[]", `{"a":null}`})
	method := rapid.SampledFrom([]string{"tools/call", "tools/call", "tools/list", "resources/read", "tasks/get", "ping", "x/y"}).Draw(t, "method")
	params := fmt.Sprintf(`{"name":%q,"arguments":{"v":%s}`, rapid.SampledFrom([]string{"a", "b"}).Draw(t, "tool"), value.Draw(t, "argument"))
	if method == "tools/list" || method == "ping" {
		params = `{"cursor":"c"`
	}
	result := fmt.Sprintf(`{"v": %s,"text":%s}`, value.Draw(t, "result"), wire.Quote(rapid.StringN(0, 2, 8).Draw(t, "text")))
	extras := rapid.SliceOfN(rapid.IntRange(0, 2), 0, 2).Draw(t, "extras")
	stray := "log: " + strings.ReplaceAll(string(rapid.SliceOfN(rapid.Byte(), 0, 4).Draw(t, "stray")), "\n", "")
	fails, ending := rapid.Bool().Draw(t, "fails"), rapid.SampledFrom([]string{"", "\r"}).Draw(t, "ending")
	return func(id string) (string, []string) {
		var answers []string
		for _, extra := range extras {
			answers = append(answers, []string{
				stray, note(methodLog, result) + ending, note(methodProgress, `{"progressToken":`+id+`,"progress":1}`),
			}[extra])
		}
		reply := res(id, result)
		if fails {
			reply = string(wire.NewError(id, -32000, "no", result))
		}
		return req(id, method, params+`,"_meta":{"progressToken":`+id+"}}"), append(answers, reply+ending)
	}
}

func TestARecordedSessionReplaysToTheSameAnswers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		exchanges := rapid.SliceOfN(rapid.Custom(anyExchange), 1, 25).Draw(t, "exchanges")
		recorded := newScript().handshake()
		for i, x := range exchanges {
			if rapid.IntRange(0, 9).Draw(t, "reconnect") == 0 {
				recorded.open("docs", "stdio").handshake()
			}
			request, answers := x(fmt.Sprint(i + 1))
			recorded.pair(request, answers...)
		}
		f := recorded.fixture(t)
		require.True(t, recorded.export(t).replaysLike(f, canon.Ignore{}))

		s, p := serve(t, f)
		for i, x := range exchanges {
			request, answers := x(fmt.Sprintf(`"live-%d"`, i))
			require.Equal(t, answers, p.send(request), f.text())
		}
		require.Empty(t, s.Misses())
		require.Empty(t, s.Unused())
	})
}

func FuzzIDSplicing(f *testing.F) {
	f.Add(text(1, "x"), `"a"`)
	f.Add(` {"result":{"id":1} , "id" : "1" }`, "9007199254740993")
	f.Add(`{"id":1,"\u0069d":2,"result":null}`, "null")
	f.Add(`{"error":{"code":1}}`, "0")
	f.Fuzz(func(t *testing.T, response, id string) {
		before := parse(response)
		if before.Type != wire.Response || parse(req(id, "m", "")).ID != id || !wire.Valid([]byte(id)) {
			t.Skip()
		}
		s := replyStep(before)
		after := parse(string(s.withID(id)))
		require.Equal(t, wire.Response, after.Type)
		require.Equal(t, id, after.ID)
		require.Equal(t, before.Result.Raw, after.Result.Raw)
		require.Equal(t, before.Error.Raw, after.Error.Raw)
		if before.ID != "" {
			require.Equal(t, before.Raw, string(s.withID(before.ID)))
		}
	})
}

// Whatever the reader accepts can be written, read again and served.
func FuzzReader(f *testing.F) {
	f.Add(readFile(f, sample), call(1, "delete", "{}"))
	f.Add(fixtureHeader+`{"request":{"method":"initialize"}}`+"\n"+`{"reply":{"result":{}}}`, initialize(1, "2024-11-05"))
	f.Add(fixtureHeader+`{"request":{"method":"a"},"modern":true}`+"\n"+
		`{"reply":{"result":{"resultType":"input_required","inputRequests":{"k":{"method":"b"}}}}}`, discover)
	f.Fuzz(func(t *testing.T, text, request string) {
		fixture, err := read("f.jsonl", strings.NewReader(text))
		if err != nil {
			require.Contains(t, err.Error(), "f.jsonl")
			return
		}
		require.Equal(t, fixture.text(), mustRead(t, fixture.text()).text())
		fixture.Trace().Calls()

		p := connect(t, fixture.Server(clock.Real(), Options{ManyClients: true}))
		heard := p.send(request)
		for _, e := range fixture.entries {
			heard = append(heard, p.send(req(1, e.method, e.params))...)
		}
		heard = append(heard, p.frame(wire.Frame{Kind: wire.End})...)
		require.Regexp(t, "^end ", heard[len(heard)-1])
	})
}

func BenchmarkLoadAndServe(b *testing.B) {
	const calls = 10_000
	recorded := newScript()
	var requests [][]byte
	for i := range calls {
		message := fmt.Sprintf("Item %06d of the quarterly report is ready for review, and the summary is in the shared folder.", i)
		requests = append(requests, []byte(call(i, "echo", `{"message":"`+message+`"}`)))
		recorded.pair(string(requests[i]), text(i, message))
	}
	file := recorded.export(b).text()
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			mustRead(b, file).Server(clock.Real(), Options{})
		}
	})
	b.Run("serve", func(b *testing.B) {
		f := mustRead(b, file)
		for b.Loop() {
			toServer, err := f.Server(clock.Real(), Options{}).Dial(b.Context(), func(wire.Frame) {})
			require.NoError(b, err)
			for _, request := range requests {
				toServer(wire.Frame{Data: request})
			}
		}
	})
}
