package replay

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Trace returns the fixture as a recording in which the requests come one
// after another, each with its recorded latency.
func (f *Fixture) Trace() *trace.Trace {
	t := &trace.Trace{Session: trace.Session{
		Origin: trace.Recorded, Name: f.Name(), Redacted: f.Redacted, Incomplete: f.Incomplete(),
	}}
	conn, session, ended := 0, -1, false
	for _, e := range f.entries {
		if e.session != session || ended {
			conn++
			open := &trace.Conn{Server: f.Name(), Backend: trace.Replay, Transport: "stdio"}
			t.Events = append(t.Events, trace.Event{At: t.Duration, Conn: conn, Open: open})
		}
		if e.session != session {
			session = e.session
			f.sessions[session].appendTo(t, conn)
		}
		e.appendTo(t, conn)
		ended = e.first(stepExit).kind != ""
	}
	return t
}

func (e *entry) appendTo(t *trace.Trace, conn int) {
	start, id, exchange := t.Duration, strconv.Itoa(e.number), uint64(0)
	overHTTP := e.first(stepHTTP).kind != "" || e.first(stepHangUp).kind != ""
	if overHTTP {
		exchange = uint64(e.number)
	}
	write := func(at time.Duration, from trace.Peer, f wire.Frame) {
		f.Exchange, t.Duration = exchange, max(t.Duration, start+at)
		t.Events = append(t.Events, trace.Event{At: t.Duration, Conn: conn, From: from, Side: trace.BothSides, Frame: f})
	}
	params := e.params
	if e.modern {
		params = set(params, wire.VersionPath, wire.Quote(mcp.LATEST_PROTOCOL_VERSION))
	}
	if e.notify {
		id = ""
	}
	if e.method != "" {
		write(0, trace.Client, wire.Frame{Data: wire.NewRequest(id, e.method, params)})
	}
	for i := range e.steps {
		switch s := &e.steps[i]; {
		case s.kind == stepReply:
			write(s.at, trace.Server, wire.Frame{Data: s.withID(id)})
		case s.kind == stepAnswer:
			write(s.at, trace.Client, wire.Frame{Data: []byte(s.text)})
		case s.cancelled:
			write(s.at, trace.Client, wire.Frame{Data: wire.NewRequest("", methodCancelled, wire.Object("requestId", id))})
		case s.kind != stepHang && s.kind != stepHangUp:
			write(s.at, trace.Server, s.frame())
		}
	}
	if overHTTP {
		write(0, trace.Server, wire.Frame{Kind: wire.Done})
	}
}

// frame returns a step of the server's as it was recorded.
func (s *step) frame() wire.Frame {
	// The reader has checked that these decode.
	switch s.kind {
	case stepHTTP:
		f := wire.Frame{Kind: wire.Head, HTTP: &wire.HTTP{}}
		_ = json.Unmarshal([]byte(s.text), f.HTTP)
		return f
	case stepExit:
		f := wire.Frame{Kind: wire.End, Exit: &wire.Exit{}}
		_ = json.Unmarshal([]byte(s.text), f.Exit)
		return f
	case stepStderr:
		return wire.Frame{Kind: wire.Stderr, Data: []byte(s.text)}
	}
	return wire.Frame{Data: []byte(s.before + s.text + s.after), Partial: s.partial}
}
