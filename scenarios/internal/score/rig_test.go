package score

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestMain(m *testing.M) { testhome.Wrap(m).Run() }

const ms = time.Millisecond

// A story builds a trace by hand, one event after another.
type story struct {
	*trace.Trace
	// conns holds each server's latest connection.
	conns            map[string]int
	lastConn, lastID int
	lastStep         int
}

func newStory(origin trace.Origin) *story {
	return &story{Trace: &trace.Trace{Session: trace.Session{Origin: origin, Simulated: true}}, conns: map[string]int{}}
}

// nothing is a run in which no server started.
func nothing() *story { return newStory(trace.Run) }

// started is a run with two servers up, whose model is offered all but the tools named.
func started(hidden ...string) *story {
	return nothing().start("docs", 0, "search", "delete_page").start("tracker", 0, "list", "close").hide(hidden...)
}

func (s *story) wait(d time.Duration) *story {
	s.Duration += d
	return s
}

func (s *story) add(e trace.Event) *story {
	e.At = s.Duration
	s.Write(e)
	return s
}

func (s *story) note(n trace.Note) *story { return s.add(trace.Event{Note: &n}) }

func (s *story) frame(server string, from trace.Peer, f wire.Frame) *story {
	return s.add(trace.Event{Conn: s.conns[server], From: from, Side: trace.BothSides, Frame: f})
}

func (s *story) connect(server string) *story {
	s.lastConn++
	s.conns[server] = s.lastConn
	return s.add(trace.Event{Conn: s.lastConn, Open: &trace.Conn{Server: server, Transport: "stdio"}})
}

// ask sends a request, and reply answers the latest.
func (s *story) ask(server, method, params string) *story {
	s.lastID++
	return s.frame(server, trace.Client, wire.Frame{Data: wire.NewRequest(strconv.Itoa(s.lastID), method, params)})
}

func (s *story) reply(server, result string) {
	s.frame(server, trace.Server, wire.Frame{Data: wire.NewResult(strconv.Itoa(s.lastID), result)})
}

// definition makes search and list read-only, and any other tool destructive.
func definition(name string) string {
	annotations := ""
	if name == "search" || name == "list" {
		annotations = `{"readOnlyHint":true}`
	}
	return wire.Object("name", wire.Quote(name), "inputSchema", `{"type":"object","properties":{}}`, "annotations", annotations)
}

// start has a server take so long to list its tools. A recording gets only the frames.
func (s *story) start(server string, took time.Duration, tools ...string) *story {
	catalog, definitions := &trace.Catalog{Server: server}, make([]string, len(tools))
	for i, name := range tools {
		definitions[i] = definition(name)
		catalog.Tools = append(catalog.Tools, trace.Tool{Name: name, Definition: json.RawMessage(definitions[i])})
	}
	s.harnessNote(trace.Note{Kind: trace.Starting, Server: server}).connect(server)
	s.ask(server, "initialize", "{}").reply(server, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}`)
	s.ask(server, trace.ListTools, "").wait(took).reply(server, wire.Object("tools", wire.Array(definitions...)))
	return s.harnessNote(trace.Note{Kind: trace.Ready, Server: server}).harnessNote(trace.Note{Kind: trace.Offered, Server: server, Catalog: catalog})
}

func (s *story) harnessNote(n trace.Note) *story {
	if s.Origin == trace.Recorded {
		return s
	}
	return s.note(n)
}

func (s *story) failToStart(server string) *story {
	return s.note(trace.Note{Kind: trace.Starting, Server: server}).note(trace.Note{Kind: trace.StartFailed, Server: server, Text: "no such program"})
}

// hide marks tools as hidden in the listings so far.
func (s *story) hide(names ...string) *story {
	for _, c := range s.Catalogs() {
		for i := range c.Tools {
			for _, name := range names {
				c.Tools[i].Hidden = c.Tools[i].Hidden || c.Tools[i].Name == name
			}
		}
	}
	return s
}

func (s *story) end(server string, exit wire.Exit) *story {
	return s.frame(server, trace.Client, wire.Frame{Kind: wire.End}).frame(server, trace.Server, wire.Frame{Kind: wire.End, Exit: &exit})
}

func (s *story) die(server string) *story {
	s.frame(server, trace.Server, wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 1}})
	return s.harnessNote(trace.Note{Kind: trace.Down, Server: server, Text: "exit status 1"})
}

// A toolCall is what story.call plays. By default it ends ok, at once.
type toolCall struct {
	// tool is "server.name".
	tool, arguments, result string
	took                    time.Duration
	// outcome, if set, says that no reply came. A call that is denied or refused is never sent.
	outcome  trace.Outcome
	fault    string
	approved bool
}

func (s *story) call(c toolCall) *story {
	server, name, _ := strings.Cut(c.tool, ".")
	s.lastStep++
	call := &trace.Call{
		Server: server, Method: trace.CallTool, Target: name, Params: trace.Params(trace.CallTool, name, cmp.Or(c.arguments, "{}")),
		Start: s.Duration, Step: s.lastStep, Outcome: cmp.Or(c.outcome, trace.OK), Reason: string(c.outcome),
	}
	if c.approved {
		s.note(trace.Note{Kind: trace.Approved, Server: server, Tool: name})
	}
	if c.outcome != trace.Denied && c.outcome != trace.Refused {
		s.ask(server, call.Method, call.Params)
		call.Conn, call.RequestID = s.conns[server], strconv.Itoa(s.lastID)
	}
	if c.fault != "" {
		s.note(trace.Note{Kind: trace.Injected, Server: server, Tool: name, Request: call.RequestID, Text: c.fault, Rule: 1})
	}
	s.wait(c.took)
	if c.outcome == "" {
		call.Result = cmp.Or(c.result, said("25 days"))
		call.ResultSize = len(call.Result)
		s.reply(server, call.Result)
	}
	if s.Origin == trace.Recorded {
		return s
	}
	call.End = s.Duration
	return s.add(trace.Event{Conn: call.Conn, Call: call})
}

// ok makes a good call of each tool, and took one of a tool for each duration.
func (s *story) ok(tools ...string) *story {
	for _, tool := range tools {
		s.call(toolCall{tool: tool})
	}
	return s
}

func (s *story) took(tool string, each ...time.Duration) *story {
	for _, d := range each {
		s.call(toolCall{tool: tool, took: d})
	}
	return s
}

// hang has a fault hold a call until it times out.
func (s *story) hang(tool string, d time.Duration) *story {
	return s.call(toolCall{tool: tool, took: d, outcome: trace.Timeout, fault: "hang"})
}

func said(text string) string { return wire.Object("content", wire.Array(wire.TextBlock(text))) }

func fromYAML[T any](t *testing.T, text string) *T {
	t.Helper()
	node, err := doc.ParseYAML("test.yaml", text)
	require.NoError(t, err)
	var value T
	require.NoError(t, doc.Decode(node, &value))
	return &value
}

// limits returns the plan of an expect that is written as YAML.
func limits(t *testing.T, text string) Plan {
	t.Helper()
	return Plan{Expect: *fromYAML[Expect](t, text)}
}

func (s *story) evidence(t *testing.T) Evidence {
	t.Helper()
	redactor, err := redact.New(redact.Rules{}, nil)
	require.NoError(t, err)
	return Evidence{Trace: s.Trace, Host: host.Builtin, Redactor: redactor}
}

// verdictOn returns the one check of a plan.
func verdictOn(t *testing.T, plan Plan, e Evidence) result.Check {
	t.Helper()
	scored := Score(plan, e)
	require.Len(t, scored.Checks, 1)
	require.Equal(t, scored.Checks[0].Passed, scored.Passed)
	return scored.Checks[0]
}
