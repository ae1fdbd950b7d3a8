package recorder

import (
	"database/sql"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(testhome.Wrap(m)) }

func newStore(t testing.TB) *Store { return openAt(t, filepath.Join(t.TempDir(), "traces.db")) }

func openAt(t testing.TB, path string) *Store {
	t.Helper()
	s, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// direct opens a store's file as a user's own SQLite would.
func direct(t *testing.T, s *Store) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", s.Path()+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func execute(t *testing.T, s *Store, statement string) {
	t.Helper()
	db := direct(t, s)
	_, err := db.Exec(statement)
	require.NoError(t, err)
	require.NoError(t, db.Close())
}

// files returns the bytes of the database and all that lies beside it.
func files(t *testing.T, s *Store) string {
	t.Helper()
	paths, err := filepath.Glob(s.Path() + "*")
	require.NoError(t, err)
	var all []byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		all = append(all, data...)
	}
	return string(all)
}

func collect[T any](t testing.TB, seq iter.Seq2[T, error]) []T {
	t.Helper()
	var all []T
	for item, err := range seq {
		require.NoError(t, err)
		all = append(all, item)
	}
	return all
}

func save(t testing.TB, s *Store, script *script, opts Options) int64 {
	t.Helper()
	require.NoError(t, s.Save(script.Trace, opts))
	return script.ID
}

// A script builds a trace, one millisecond an event.
type script struct {
	*trace.Trace
	requests int
}

func newScript(origin trace.Origin) *script {
	s := &script{Trace: &trace.Trace{Session: trace.Session{Origin: origin, Name: "docs", Started: time.Unix(1_800_000_000, 5)}}}
	s.add(trace.Event{Open: &trace.Conn{Backend: trace.Live, Transport: "stdio", Command: []string{"node", "docs.js"}, Dir: "/srv"}})
	s.send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}`)
	return s.reply(`{"jsonrpc":"2.0","id":0,"result":{"capabilities":{},"serverInfo":{"name":"docs","version":"1.2"}}}`)
}

func (s *script) add(e trace.Event) *script {
	s.Duration += time.Millisecond
	e.At, e.Conn = s.Duration, 1
	if e.Note != nil {
		e.Note.At = e.At
	}
	s.Write(e)
	return s
}

func (s *script) frame(from trace.Peer, f wire.Frame) *script {
	return s.add(trace.Event{From: from, Side: trace.BothSides, Frame: f})
}

func (s *script) send(line string) *script {
	return s.frame(trace.Client, wire.Frame{Data: []byte(line)})
}
func (s *script) reply(line string) *script {
	return s.frame(trace.Server, wire.Frame{Data: []byte(line)})
}

func (s *script) stderr(text string) *script {
	return s.frame(trace.Server, wire.Frame{Kind: wire.Stderr, Data: []byte(text)})
}

func (s *script) exit(code int) *script {
	return s.frame(trace.Server, wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: code}})
}

func (s *script) request(tool, arguments string) *script {
	s.requests++
	return s.send(string(wire.NewRequest(fmt.Sprint(s.requests), trace.CallTool, params(tool, arguments))))
}

func (s *script) answer(result string) *script {
	return s.reply(string(wire.NewResult(fmt.Sprint(s.requests), result)))
}

// call adds a call's frames and, unless this is a recording, its Call event.
func (s *script) call(tool, arguments, result string) *script {
	s.request(tool, arguments).answer(result)
	if s.Origin != trace.Recorded {
		c := &trace.Call{
			Conn: 1, Server: "docs", ServerVersion: "1.2", Method: trace.CallTool, Target: tool, RequestID: fmt.Sprint(s.requests),
			Start: s.Duration - time.Millisecond, End: s.Duration, Params: params(tool, arguments), Step: s.requests,
			Decision: &trace.Decision{Action: "ask", Class: "write", Approved: true},
		}
		msgs, _ := wire.Parse(wire.NewResult("1", result))
		c.SetReply(&msgs[0])
		s.add(trace.Event{Call: c})
	}
	return s
}

func params(tool, arguments string) string {
	return wire.Object("name", wire.Quote(tool), "arguments", arguments)
}

func text(s string) string {
	return wire.Object("content", wire.Array(wire.Object("type", `"text"`, "text", wire.Quote(s))))
}

func failure(s string) string { return wire.Merge(`{"isError":true}`, text(s)) }

// check creates the database if need be, and reports why it cannot be written.
func (s *Store) check() error {
	return s.transact(func(tx *tx) { tx.exec(`UPDATE pruned SET call = call`) })
}
