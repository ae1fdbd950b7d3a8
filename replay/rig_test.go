package replay

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestMain(m *testing.M) { testhome.Wrap(m).Run() }

const (
	modernMeta = mcptest.ModernMeta
	hello      = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"docs","version":"1.2"}}`
	discovered = `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":true}},` +
		`"instructions":"Search first.","ttlMs":0,"cacheScope":"public",` +
		`"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"docs","version":"2.0"}}}`
	fixtureHeader = `{"format":"mcpbench-fixture","version":1}` + "\n"
)

func req(id any, method, params string) string {
	return string(wire.NewRequest(fmt.Sprint(id), method, params))
}

func note(method, params string) string { return req("", method, params) }

func call(id any, tool, args string, more ...string) string {
	return req(id, "tools/call", "{"+strings.Join(append([]string{`"name":"` + tool + `"`, `"arguments":` + args}, more...), ",")+"}")
}

func res(id any, result string) string { return string(wire.NewResult(fmt.Sprint(id), result)) }

func text(id any, s string) string {
	return res(id, `{"content":[{"type":"text","text":`+wire.Quote(s)+`}]}`)
}

func initialize(id any, version string) string {
	return req(id, "initialize", `{"protocolVersion":"`+version+`","capabilities":{},"clientInfo":{"name":"c","version":"1"}}`)
}

// A script builds a trace, a frame at a time.
type script struct {
	*trace.Trace
	conn     int
	now      time.Duration
	exchange uint64
	side     trace.Side
}

func newScript() *script {
	s := &script{Trace: &trace.Trace{Session: trace.Session{Origin: trace.Recorded}}, side: trace.BothSides}
	return s.open("docs", "stdio")
}

func (s *script) open(server, transport string) *script {
	s.conn++
	s.Write(trace.Event{At: s.now, Conn: s.conn, Open: &trace.Conn{
		Server: server, Transport: transport, Command: []string{"/home/someone/server"}, Dir: "/home/someone",
	}})
	return s
}

func (s *script) frame(from trace.Peer, f wire.Frame) *script {
	f.Exchange = s.exchange
	s.Write(trace.Event{At: s.now, Conn: s.conn, From: from, Side: s.side, Frame: f})
	return s
}

func (s *script) lines(from trace.Peer, lines []string) *script {
	for _, line := range lines {
		s.frame(from, wire.Frame{Data: []byte(line)})
	}
	return s
}

func (s *script) client(lines ...string) *script { return s.lines(trace.Client, lines) }
func (s *script) server(lines ...string) *script { return s.lines(trace.Server, lines) }

// pair is a request and all that the server says to it.
func (s *script) pair(request string, answers ...string) *script {
	return s.client(request).server(answers...)
}

func (s *script) handshake() *script {
	return s.pair(initialize(0, "2025-11-25"), res(0, hello)).client(note("notifications/initialized", ""))
}

func (s *script) wait(d time.Duration) *script { s.now += d; return s }
func (s *script) on(exchange uint64) *script   { s.exchange = exchange; return s }

func (s *script) post(exchange uint64, header http.Header, body string) *script {
	return s.on(exchange).frame(trace.Client, wire.Frame{Data: []byte(body), HTTP: &wire.HTTP{Method: http.MethodPost, Header: header}})
}

func (s *script) respond(status int, lines ...string) *script {
	head := &wire.HTTP{Status: status, Header: http.Header{"Mcp-Session-Id": {"session-4711"}, "Set-Cookie": {"a=b"}}}
	return s.frame(trace.Server, wire.Frame{Kind: wire.Head, HTTP: head}).server(lines...).frame(trace.Server, wire.Frame{Kind: wire.Done})
}

func (s *script) exit(code int) *script {
	return s.frame(trace.Server, wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: code}})
}

func (s *script) export(t require.TestingT) *Fixture {
	f, err := FromTraces([]*trace.Trace{s.Trace}, "")
	require.NoError(t, err)
	return f
}

// fixture exports the trace and reads it back from its text.
func (s *script) fixture(t require.TestingT) *Fixture { return mustRead(t, s.export(t).text()) }

func (f *Fixture) text() string { return string(f.encode(f.header, comments{})) }

func mustRead(t require.TestingT, text string) *Fixture {
	f, err := read(filepath.Join("some", "folder", "docs.jsonl"), strings.NewReader(text))
	require.NoError(t, err, text)
	return f
}

// A peer is a client that sees what the server sends as lines of text.
type peer struct{ *mcptest.Peer }

func connect(t require.TestingT, s *Server) *peer {
	return &peer{mcptest.Dial(context.Background(), t, s.clock, s.Dial)}
}

func frameText(f wire.Frame) string {
	line := string(f.Data)
	switch {
	case f.Kind == wire.End:
		line = "end " + strconv.Itoa(f.Exit.Code)
	case f.Kind == wire.Head:
		line = "http " + strconv.Itoa(f.HTTP.Status)
	case f.Kind == wire.Done:
		line = "done"
	case f.Kind == wire.Stderr:
		line = "stderr " + line
	case f.Partial:
		line = "partial " + line
	}
	if f.Exchange != 0 {
		line = fmt.Sprintf("#%d %s", f.Exchange, line)
	}
	return line
}

func serve(t require.TestingT, f *Fixture) (*Server, *peer) {
	s := f.Server(clock.Real(), Options{})
	return s, connect(t, s)
}

// take returns what has come since it was last called.
func (p *peer) take() (heard []string) {
	for _, f := range p.Unread() {
		heard = append(heard, frameText(f.Frame))
	}
	return heard
}

func (p *peer) frame(f wire.Frame) []string { p.Send(f); return p.take() }

func (p *peer) send(line string) []string { return p.frame(wire.Frame{Data: []byte(line)}) }

func (p *peer) post(exchange uint64, header http.Header, body string) []string {
	return p.frame(wire.Frame{Data: []byte(body), Exchange: exchange, HTTP: &wire.HTTP{Method: http.MethodPost, Header: header}})
}

// ask returns the last message that a request brought.
func (p *peer) ask(line string) gjson.Result {
	heard := p.send(line)
	if len(heard) == 0 {
		return gjson.Result{}
	}
	return gjson.Parse(heard[len(heard)-1])
}

// says returns the text of a call's result, or of its error.
func (p *peer) says(line string) string {
	reply := p.ask(line)
	return reply.Get("result.content.0.text").Str + reply.Get("error.message").Str
}

func lines(all ...string) []string { return all }
