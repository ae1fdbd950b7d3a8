// Package replay turns recorded MCP sessions into fixtures, and serves a
// fixture as the server that it recorded. docs/replay.md describes the file
// format and the rules of matching.
//
// In a test, [Load] a fixture, then use [Fixture.Client] or [Fixture.Handler].
// What takes or returns a type from internal/ serves the mcpbench command, and
// may change.
package replay

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
)

// A Fixture is what one server said in one or more sessions. It never changes,
// so goroutines and Servers may share it.
type Fixture struct {
	header
	path     string
	sessions []session
	entries  []*entry
	// comments are those of the file that it was read from.
	comments comments

	split split
	// indexes holds a func() (*index, error) for each list of ignore paths.
	indexes sync.Map
}

const (
	formatName = "mcpbench-fixture"
	// formatVersion is the newest, and originVersion the first in which a session has an origin.
	formatVersion = 2
	originVersion = 2
)

// A header is the first line of a fixture.
type header struct {
	Format     string   `json:"format"`
	Version    int      `json:"version"`
	Server     string   `json:"server,omitempty"`
	Ignore     []string `json:"ignore,omitempty"`
	Repeat     bool     `json:"repeat,omitzero"`
	Redacted   bool     `json:"redacted,omitzero"`
	Incomplete string   `json:"incomplete,omitempty"`
}

// An entry is a message of the client and all that followed from it.
type entry struct {
	method string
	// params is JSON without the volatile members of _meta, or empty.
	params string
	notify bool
	modern bool
	// when, if set, is the envelope for which the server turned the request down.
	when  string
	steps []step

	// session counts from 0, and number, the place in the fixture, from 1.
	session, number, line int
	// overlapped marks a request sent while another was in flight. Only a
	// fixture that was just made from traces knows.
	overlapped bool
}

// A stepKind is the key of a step's line in the file.
type stepKind string

const (
	stepReply  stepKind = "reply"  // the response to the entry's request
	stepSend   stepKind = "send"   // a notification or request of the server
	stepAnswer stepKind = "answer" // the client's response to such a request
	stepStray  stepKind = "stray"  // output that is not a message
	stepStderr stepKind = "stderr"
	stepHTTP   stepKind = "http"   // a failing status, in place of the usual one
	stepHangUp stepKind = "hangup" // the stream broke before the reply
	stepHang   stepKind = "hang"   // no reply came
	stepExit   stepKind = "exit"
)

// A step is one thing that followed a client's message.
type step struct {
	kind stepKind
	// at is the time since that message.
	at time.Duration
	// text is the bytes of a message or of output, and otherwise the step's JSON.
	text string
	// before and after are what shared a message's line, such as a BOM or "\r".
	before, after string
	// partial marks stray output without a line end, and cancelled a hang that
	// the client gave up.
	partial, cancelled bool
	// idFrom and idTo bound the id in a reply.
	idFrom, idTo int
}

// anyID stands in a fixture for an id or token that replay takes from its client.
const anyID = "0"

// replyStep returns the step that replays a response.
func replyStep(m *wire.Message) step {
	if m.ID == "" {
		m = parse(wire.Merge(wire.Object("id", anyID), m.Raw))
	}
	before, after := m.AroundID()
	s := step{kind: stepReply, text: m.Raw, idFrom: len(before), idTo: len(before) + len(anyID)}
	if m.ID != anyID {
		s.text = before + anyID + after
	}
	return s
}

// withID returns the line of a reply, for the request with the given id.
func (s *step) withID(id string) []byte {
	line := make([]byte, 0, len(s.before)+len(s.text)+len(id)+len(s.after))
	line = append(append(line, s.before...), s.text[:s.idFrom]...)
	return append(append(append(line, id...), s.text[s.idTo:]...), s.after...)
}

func (s *step) get(path string) gjson.Result { return gjson.Get(s.text, path) }

func parse(message string) *wire.Message {
	msgs, _ := wire.Parse([]byte(message))
	return &msgs[0]
}

// first returns the entry's first step of a kind, or an empty step.
func (e *entry) first(kind stepKind) *step {
	for i := range e.steps {
		if e.steps[i].kind == kind {
			return &e.steps[i]
		}
	}
	return &step{}
}

func (e *entry) result() gjson.Result { return e.first(stepReply).get("result") }

func (e *entry) errorCode() int64 { return e.first(stepReply).get("error.code").Int() }

func (e *entry) target() string {
	return wire.Message{Params: gjson.Parse(e.params)}.Target()
}

// repeatable reports whether a client may send the entry any number of times.
func (e *entry) repeatable() bool { return e.notify || isHousekeeping(e.method) }

// changesList reports whether the entry announces that a list has changed.
func (e *entry) changesList() bool {
	return slices.ContainsFunc(e.steps, func(s step) bool {
		return s.kind == stepSend && strings.HasSuffix(s.get("method").Str, "/list_changed")
	})
}

func (f *Fixture) add(e *entry) {
	f.entries = append(f.entries, e)
	e.session, e.number = len(f.sessions)-1, len(f.entries)
}

// all returns the sessions' openings, and then the entries.
func (f *Fixture) all() []*entry {
	all := make([]*entry, 0, len(f.sessions)+len(f.entries))
	for _, s := range f.sessions {
		all = append(all, s.entry)
	}
	return append(all, f.entries...)
}

func (f *Fixture) pos(e *entry) diag.Pos { return diag.Pos{File: f.path, Line: e.line} }

// Name returns the name of the recorded server, if it had one.
func (f *Fixture) Name() string { return f.header.Server }

// Incomplete says why the recording may lack its end. It is empty if it is whole.
func (f *Fixture) Incomplete() string { return f.header.Incomplete }

// IgnorePaths returns the ignore paths that the fixture stores.
func (f *Fixture) IgnorePaths() []string { return slices.Clone(f.Ignore) }

// Calls returns how many requests the fixture holds, housekeeping aside.
func (f *Fixture) Calls() int {
	n := 0
	for _, e := range f.entries {
		if !e.repeatable() {
			n++
		}
	}
	return n
}

// Ignoring returns the same fixture with more ignore paths stored in it.
func (f *Fixture) Ignoring(paths ...string) (*Fixture, error) {
	if _, err := canon.ParseIgnore(paths); err != nil {
		return nil, err
	}
	g := &Fixture{header: f.header, path: f.path, sessions: f.sessions, entries: f.entries}
	g.Ignore = ordered.Distinct(f.Ignore, paths)
	return g, nil
}

// describe names a request for a person, such as "tools/call search".
func describe(method, target string) string {
	return cmp.Or(strings.TrimSpace(method+" "+target), "the session")
}
