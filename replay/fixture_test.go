package replay

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func readFile(t require.TestingT, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// The sample never changes: users have fixtures of this version in their repositories.
const sample = "testdata/format1.jsonl"

func TestFormat1StillReplays(t *testing.T) {
	f, err := Load(sample)
	require.NoError(t, err)
	assert.Equal(t, strings.ReplaceAll(readFile(t, sample), "\r\n", "\n"), f.text())

	s, p := serve(t, f)
	assert.Equal(t, lines("ready v1", wire.BOM+res(1, hello)+"\r"), p.send(initialize(1, "2025-11-25")))
	assert.Equal(t, lines(note("notifications/tools/list_changed", "")), p.send(note("notifications/initialized", "")))
	assert.Equal(t, "25 days", p.says(call(2, "search", `{"query":"holiday","token":"t"}`)))
	assert.Equal(t, "elicitation/create", p.ask(call(3, "delete", "{}")).Get("method").Str)
	assert.Equal(t, lines("caf\xe9", text(3, "deleted")), p.send(res(1, `{"action":"accept"}`)))
	assert.Empty(t, p.send(call(4, "stall", "{}")))
	assert.Contains(t, p.send(call(5, "crash", "{}")), "end 137")
	p = connect(t, s)
	assert.Equal(t, "unsupported version", p.says(call(1, "busy", "{}", strings.Replace(modernMeta, "2026-07-28", "2099-01-01", 1))))
	assert.Equal(t, lines("#1 http 429", "#1 done"), p.post(1, nil, call(1, "busy", "{}", modernMeta)))
	assert.Equal(t, lines("#2 done"), p.post(2, nil, call(1, "busy", "{}", modernMeta)))
	assert.Empty(t, s.Unused())
}

func TestAFixtureReadsAsATrace(t *testing.T) {
	f, err := Load(sample)
	require.NoError(t, err)
	var outcomes []trace.Outcome
	calls := f.Trace().Calls()
	for _, c := range calls {
		outcomes = append(outcomes, c.Outcome)
	}
	assert.Equal(t, []trace.Outcome{trace.OK, trace.OK, trace.Timeout, trace.Unavailable, trace.Error, trace.Limited, trace.Unavailable}, outcomes)
	assert.Equal(t, "mcp.docs.search", calls[0].Name())
	assert.Equal(t, "1.2", calls[0].ServerVersion)
	assert.Equal(t, 120*time.Millisecond, calls[0].Latency())
}

func TestAFixtureReadsHoweverItWasSaved(t *testing.T) {
	clean := polling().export(t).text()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, saved := range []string{
		wire.BOM + clean, utf16, strings.TrimSpace(clean), strings.ReplaceAll(clean, "\n", "\r\n"),
		"# why\n" + strings.ReplaceAll(clean, "\n", "  \n\n// note\n\t"),
	} {
		assert.Equal(t, clean, mustRead(t, saved).text())
	}
}

func TestAFixtureCanBeWrittenByHand(t *testing.T) {
	_, p := serve(t, mustRead(t, fixtureHeader+`
		{"request": {"method": "tools/call", "params": {"name": "get"}}}
		{"send": {"method":"notifications/x"}}
		{"reply": {"result":{}}}`))
	assert.Equal(t, lines(note("notifications/x", ""), res(4, "{}")), p.send(call(4, "get", "{}")))
}

func TestABadFixtureNamesItsLine(t *testing.T) {
	const request, reply = `{"request":{"method":"ping"}}` + "\n", `{"reply":{"result":{}}}` + "\n"
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"", 1, "is empty"},
		{fixtureHeader, 1, "holds no request"},
		{request, 1, "not a fixture"},
		{"SQLite format 3\x00", 1, "not a fixture"},
		{`{"format":"mcpbench-fixture","version":3,"novel":1}`, 1, "version 3, which is newer"},
		{`{"format":"mcpbench-fixture"}`, 1, "no valid version"},
		{`{"format":"mcpbench-fixture","version":1,"ignor":[]}`, 1, `did you mean "ignore"?`},
		{`{"format":"mcpbench-fixture","version":1,"ignore":"at"}`, 1, "wrong type"},
		{`{"format":"mcpbench-fixture","version":1,"ignore":["$["]}`, 1, "not an ignore path"},
		{fixtureHeader + request + reply[:15], 3, "not a JSON object: unexpected EOF"},
		{fixtureHeader + "<<<<<<< HEAD", 2, "not a JSON object"},
		{fixtureHeader + request, 2, "has no reply"},
		{fixtureHeader + request + request + reply, 2, "has no reply"},
		{fixtureHeader + reply, 2, "follows no request"},
		{fixtureHeader + request + reply + reply, 4, "line 2 already has a reply"},
		{fixtureHeader + request + `{"replay":{}}`, 3, `did you mean "reply"?`},
		{fixtureHeader + request + `{"reply":{"content":[]}}`, 3, "takes a response"},
		{fixtureHeader + request + `{"reply":[{"id":1,"result":{}}]}`, 3, "takes a response"},
		{fixtureHeader + request + `{"send":{"result":{}}}`, 3, "takes a notification"},
		{fixtureHeader + request + `{"hang":true,"ms":-1}`, 3, "milliseconds"},
		{fixtureHeader + request + `{"http":{"status":200}}`, 3, "400 to 599"},
		{fixtureHeader + request + `{"exit":1}`, 3, "an object"},
		{fixtureHeader + request + `{"stray":"?","base64":true}`, 3, "not base64"},
		{fixtureHeader + `{"request":{"params":{}}}`, 2, "has no method"},
		{fixtureHeader + `{"request":{"method":"a","parms":{}}}`, 2, `did you mean "params"?`},
		{fixtureHeader + `{"request":{"method":"a"},"reply":{}}`, 2, "has both"},
		{fixtureHeader + `{"ms":1}`, 2, "does not say"},
	} {
		_, err := read("f.jsonl", strings.NewReader(c.text))
		var d *diag.Diagnostic
		require.ErrorAs(t, err, &d, c.text)
		assert.Equal(t, c.line, d.Line, c.text)
		assert.Contains(t, d.Error(), c.want)
		assert.NotEmpty(t, d.Hint, c.text)
	}
}

func TestAFixtureSaysNothingOfTheRecordingMachine(t *testing.T) {
	recorded := newScript().handshake().frame(trace.Server, wire.Frame{Kind: wire.Stderr, Data: []byte("serving /home/someone\n")}).
		pair(call(17, "get", "{}", `"_meta":{"vendor/conversation":"c-4711"}`), text(17, "ok"))
	assert.Equal(t, `{"format":"mcpbench-fixture","version":1,"server":"docs"}
{"request":{"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}}
{"reply":`+res(0, hello)+`}
{"request":{"method":"tools/call","params":{"name":"get","arguments":{}}}}
{"reply":`+text(0, "ok")+"}\n", recorded.export(t).text())
}

func TestExportRefusesOrMarksWhatItCannotReplay(t *testing.T) {
	summary := polling()
	summary.Summary = true
	_, err := FromTraces([]*trace.Trace{summary.Trace}, "")
	require.ErrorContains(t, err, "--capture summary")

	_, err = FromTraces([]*trace.Trace{newScript().exit(127).Trace}, "")
	require.ErrorContains(t, err, "nothing to replay")

	cut := polling().client(call(9, "unknown fate", "{}"))
	cut.Incomplete = "cannot write /home/someone/traces.db"
	f := cut.fixture(t)
	assert.NotEmpty(t, f.Incomplete())
	assert.NotEmpty(t, f.Trace().Incomplete)
	assert.NotRegexp(t, "someone|unknown fate", f.text())
}

func TestExportReadsOneServersSideOfARun(t *testing.T) {
	run := newScript().handshake().pair(call(1, "get", "{}"), text(1, "real")).
		pair(call(2, "absent", "{}"), string(wire.NewError("2", wire.CodeMiss, "miss", "")))
	run.Origin, run.side = trace.Run, trace.ClientSide
	run.pair(call(3, "get", "{}"), text(3, "injected"))
	run.side = trace.BothSides
	run.client(call(4, "get", "{}"))
	run.side = trace.ClientSide
	run.frame(trace.Server, wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 1}, Fault: "crash"})
	run.side = trace.ServerSide
	run.frame(trace.Client, wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: "SIGKILL"}}).exit(137)
	run.side = trace.BothSides
	run.open("tracker", "stdio").pair(call(1, "list", "{}"), text(1, "tickets"))

	_, err := FromTraces([]*trace.Trace{run.Trace}, "")
	require.ErrorContains(t, err, "--server: docs, tracker")
	_, err = FromTraces([]*trace.Trace{run.Trace}, "dosc")
	require.ErrorContains(t, err, `did you mean "docs"?`)
	f, err := FromTraces([]*trace.Trace{run.Trace}, "docs")
	require.NoError(t, err)
	assert.Equal(t, 1, f.Calls())
	assert.NotRegexp(t, "injected|tickets|exit|hang|absent", f.text())
}

func TestANamelessSessionBelongsToTheServerWithItsCommand(t *testing.T) {
	crashed := func(command string) *trace.Trace {
		s := newScript().client(initialize(0, "2025-11-25")).exit(3)
		s.Events[0].Open.Server, s.Events[0].Open.Command = "", []string{command}
		return s.Trace
	}
	for command, belongs := range map[string]bool{"/home/someone/server": true, "/home/someone/another": false} {
		f, err := FromTraces([]*trace.Trace{crashed(command), polling().Trace}, "")
		require.NoError(t, err)
		assert.Equal(t, belongs, strings.Contains(f.text(), `"exit"`), command)
	}
}

func TestSaveLeavesAnEquivalentFixtureUntouched(t *testing.T) {
	const ab, ba = `{"tools":[{"name":"a"},{"name":"b"}]}`, `{"tools":[{"name":"b"},{"name":"a"}]}`
	path := filepath.Join(t.TempDir(), "new", "docs.jsonl")
	save := func(f *Fixture) bool {
		changed, err := f.Save(path)
		require.NoError(t, err)
		return changed
	}
	first, err := newScript().handshake().pair(req(1, "tools/list", ""), res(1, ab)).
		client(call(2, "a", `{"at":1}`), call(3, "b", "{}"), call(4, "n", "{}"), call(5, "n", "{}")).
		server(text(2, "A"), text(3, "B"), text(4, "1"), text(5, "2")).export(t).Ignoring("arguments.at")
	require.NoError(t, err)
	require.True(t, save(first))
	edited := readFile(t, path) + "# a comment\n"
	require.NoError(t, os.WriteFile(path, []byte(edited), 0o600))

	again := func(b string) *Fixture {
		return newScript().handshake().pair(req(`"p"`, methodPing, ""), res(`"p"`, "{}")).
			pair(req(10, "tools/list", ""), res(10, ba)).pair(req(11, "tools/list", ""), res(11, ba)).
			client(call(12, "n", "{}"), call(13, "n", "{}"), call(14, "b", "{}"), call(15, "a", `{"at":2}`)).wait(time.Second).
			server(text(14, b), text(13, "1"), text(12, "2"), text(15, "A")).export(t)
	}
	assert.False(t, save(again("B")))
	assert.Equal(t, edited, readFile(t, path))

	assert.True(t, save(again("changed")))
	assert.Contains(t, readFile(t, path), `"ignore":["arguments.at"]`)

	assert.True(t, save(readWriteRead().export(t)))
	swapped := mustRead(t, strings.NewReplacer("before", "after", "after", "before").Replace(readFile(t, path)))
	assert.True(t, save(swapped), "the order of one call's answers is its state")
}

func TestSaveReplacesOnlyItsOwnKind(t *testing.T) {
	_, err := polling().export(t).Save(t.TempDir())
	require.ErrorContains(t, err, "not a file")

	path := filepath.Join(t.TempDir(), "docs.jsonl")
	for old, refused := range map[string]bool{
		`{"format":"mcpbench-fixture","version":3}`: true,
		"my notes": true,
		"":         false,
		`{"format":"mcpbench-fixture","version":1,"ignore":["at"],"repeat":true}` + "\n<<<<<<< HEAD": false,
	} {
		require.NoError(t, os.WriteFile(path, []byte(old), 0o600))
		changed, err := polling().export(t).Save(path)
		assert.Equal(t, refused, err != nil, old)
		assert.Equal(t, refused, !changed, old)
		assert.Equal(t, refused, readFile(t, path) == old, old)
		assert.Equal(t, strings.Contains(old, "ignore"), strings.Contains(readFile(t, path), `"ignore":["at"],"repeat":true`), old)
	}
}
