package inspect

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

func TestMain(m *testing.M) { testhome.Wrap(m).Run() }

// A script builds a recording, one millisecond an event.
type script struct {
	trace.Trace
	calls int64
}

func (s *script) add(e trace.Event) {
	s.Duration += time.Millisecond
	e.At, e.Conn = s.Duration, 1
	s.Write(e)
}

func (s *script) frame(from trace.Peer, kind wire.Kind, data []byte) {
	s.add(trace.Event{From: from, Side: trace.BothSides, Frame: wire.Frame{Kind: kind, Data: data}})
}

func (s *script) stderr(text string) { s.frame(trace.Server, wire.Stderr, []byte(text)) }

// exchange adds a request and, unless result is empty, its reply.
func (s *script) exchange(method, params, result string) {
	id := strconv.Itoa(len(s.Events))
	s.frame(trace.Client, wire.Data, wire.NewRequest(id, method, params))
	if result != "" {
		s.frame(trace.Server, wire.Data, wire.NewResult(id, result))
	}
}

func (s *script) call(tool, result string) {
	s.calls++
	s.exchange(trace.CallTool, wire.Object("name", wire.Quote(tool), "arguments", `{}`), result)
}

func TestInspectingACallDeepInALongSessionFindsWhatExplainsIt(t *testing.T) {
	s := &script{Trace: trace.Trace{Session: trace.Session{Origin: trace.Recorded, Name: "docs"}}}
	s.add(trace.Event{Open: &trace.Conn{Backend: trace.Live, Transport: "stdio"}})
	s.exchange("initialize", `{}`, `{"capabilities":{},"serverInfo":{"name":"docs","version":"1.2"}}`)
	s.stderr("long ago\n")
	s.exchange("tools/list", "", `{"tools":[{"name":"typed","outputSchema":{"required":["n"]}}]}`)
	for range 600 {
		s.call("a", `{"content":[{"type":"text","text":"b"}]}`)
	}
	s.stderr("just before\n")
	s.call("typed", `{"content":[],"structuredContent":{}}`)
	id := s.calls
	s.stderr("just after\n")
	s.call("a", "")
	s.add(trace.Event{From: trace.Server, Side: trace.BothSides, Frame: wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 9}}})
	store, err := recorder.Open(filepath.Join(t.TempDir(), "traces.db"))
	require.NoError(t, err)
	defer store.Close()
	require.NoError(t, store.Save(&s.Trace, recorder.Options{}))

	c, err := store.Call(id)
	require.NoError(t, err)
	d, err := Call(store, c)
	require.NoError(t, err)
	assert.Equal(t, "just before\njust after\n", d.Stderr)
	assert.Equal(t, []any{"1.2", 9}, []any{d.Connection.Version, d.Connection.Exit.Code})
	require.Len(t, d.Findings, 1, "the next call's finding is not this one's")
	assert.Equal(t, audit.OutputSchema, d.Findings[0].Kind)

	from, err := store.Tail(d.InSession, 10, 1<<20)
	require.NoError(t, err)
	findings, err := Findings(store, d.InSession, from)
	require.NoError(t, err)
	assert.Equal(t, audit.Check(&s.Trace), findings, "leaving out the middle invents nothing")
}
