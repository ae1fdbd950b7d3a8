// Package resend sends recorded calls to a live server again. It sends no
// placeholder, and no call that could change something unless that is allowed.
package resend

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Options say where and how to send.
type Options struct {
	Backend target.Backend
	// Env holds the NAME=value pairs from which placeholders are refilled.
	Env      []string
	Redactor *redact.Redactor
	// Timeout bounds the start, and each call. If it is zero, the recording decides.
	Timeout time.Duration
	// ReadOnly, if set, judges a tool in place of its server's word.
	ReadOnly func(trace.Tool) bool
	// MayWrite is asked before a call to a tool that is not read-only.
	MayWrite func(tool, arguments string) bool
}

// A Session is a live server, opened as the recorded client opened its own.
type Session struct {
	// Catalog is the live server's tools, redacted.
	Catalog *trace.Catalog

	opts     Options
	settings client.Options
	client   *client.Session
	ended    atomic.Bool
	// recorded is the tool list of the recording, if it has one.
	recorded *trace.Catalog

	mu      sync.Mutex
	answers map[string][]string
	// stderr is the end of what the server logged, and cut whether more came before.
	stderr []byte
	cut    bool
}

// Open starts the server and lists its tools. The recording gives the client's
// capabilities, and its answers to what server asks.
func Open(ctx context.Context, recording *trace.Trace, server string, opts Options) (*Session, error) {
	s := &Session{opts: opts, settings: recordedClient(recording, server), answers: map[string][]string{}}
	for _, a := range recording.Answers() {
		s.answers[a.Method] = append(s.answers[a.Method], a.Result)
		client.Declare(&s.settings.Capabilities, a.Method) // a fixture of the modern era keeps no capabilities
	}
	for _, c := range recording.Catalogs() {
		if c.Server == server {
			s.recorded = c
		}
	}
	s.settings.Clock, s.settings.HTTP, s.settings.Answer = clock.Real(), opts.Backend.Conn.Transport != "stdio", s.answer
	s.settings.Ended = func(wire.Exit) { s.ended.Store(true) }
	err := s.connect(ctx)
	if err != nil && s.settings.Legacy != "" && opts.Backend.Conn.URL != "" {
		s.settings.Legacy = "" // the endpoint may have moved on to the modern era
		err = s.connect(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("the live server is not usable: %w%s", err, s.lastWords())
	}
	s.Catalog, _ = s.client.Tools(ctx, cmp.Or(opts.Timeout, patience), false) // a failure shows as an incomplete catalog
	s.Catalog = opts.Redactor.Trace(&trace.Trace{Events: []trace.Event{{Note: &trace.Note{Catalog: s.Catalog}}}}).Events[0].Note.Catalog
	return s, nil
}

func (s *Session) connect(ctx context.Context) error {
	s.ended.Store(false)
	session, err := client.Connect(ctx, s.dial, cmp.Or(s.opts.Timeout, patience), s.settings)
	if err != nil {
		s.ended.Store(true)
		return err
	}
	s.client = session
	return nil
}

// patience is how long a start or a call may take, if nothing says otherwise.
const patience = time.Minute

// timeout gives a call that timed out no longer than it had, or a server that
// is as slow as ever would count as fixed.
func (s *Session) timeout(recorded *trace.Call) time.Duration {
	if recorded.Outcome == trace.Timeout {
		return cmp.Or(s.opts.Timeout, recorded.Patience())
	}
	return cmp.Or(s.opts.Timeout, max(patience, 3*recorded.Latency()))
}

// Close ends the server.
func (s *Session) Close() { s.client.Close() }

func (s *Session) dial(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
	const kept = 64 << 10
	return s.opts.Backend.Dial(ctx, func(f wire.Frame) {
		if f.Kind == wire.Stderr {
			s.mu.Lock()
			if s.stderr = append(s.stderr, f.Data...); len(s.stderr) > 2*kept {
				s.stderr, s.cut = s.stderr[len(s.stderr)-kept:], true
			}
			s.mu.Unlock()
		}
		toClient(f)
	})
}

// lastWords returns the last whole lines that a failed server logged.
func (s *Session) lastWords() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := s.opts.Redactor.Text(string(s.stderr))
	// A part of a line could be half a secret.
	whole := text[:strings.LastIndexByte(text, '\n')+1]
	if s.cut {
		_, whole, _ = strings.Cut(whole, "\n")
	}
	return strings.ReplaceAll(words.StderrTail(whole), "\n", "\n  ")
}

// A refusal is why a call was not sent.
type refusal struct {
	Reason string
	// Write marks a call that only lacked leave to write.
	Write bool
}

// send sends a recorded call, and returns the redacted answer under the
// recorded params.
func (s *Session) send(ctx context.Context, recorded *trace.Call) (*trace.Call, *refusal) {
	params := `{"uri":` + wire.Quote(recorded.Target) + "}"
	if recorded.Method != "resources/read" {
		params = `{"name":` + wire.Quote(recorded.Target) + "}"
	}
	if arguments := recorded.Arguments(); arguments != "" {
		params = wire.Merge(params, `{"arguments":`+arguments+"}")
	}
	params, missing := s.opts.Redactor.Refill(params, s.opts.Env)
	if len(missing) > 0 {
		return nil, &refusal{Reason: "it holds a redacted value, and the environment lacks " + strings.Join(missing, ", ")}
	}
	if recorded.Method == trace.CallTool && !s.readOnly(recorded.Target) && !s.opts.MayWrite(recorded.Name(), recorded.Arguments()) {
		return nil, &refusal{Reason: "the tool is not read-only; pass --allow-writes to send it", Write: true}
	}
	if s.ended.Load() { // one call's crash says nothing of the next call
		if err := s.connect(ctx); err != nil {
			return nil, &refusal{Reason: s.opts.Redactor.Text("the server ended, and did not start again: " + err.Error())}
		}
	}
	call := s.client.Do(ctx, client.Request{Method: recorded.Method, Params: params, Timeout: s.timeout(recorded), Answer: s.answer})
	call = *s.opts.Redactor.Trace(&trace.Trace{Events: []trace.Event{{Call: &call}}}).Events[0].Call
	call.Server, call.Target, call.Params = recorded.Server, recorded.Target, recorded.Params
	return &call, nil
}

// readOnly goes by the live server's word. A tool that it no longer lists
// keeps the recorded one, so that its absence can be seen to fail.
func (s *Session) readOnly(name string) bool {
	tool := s.Catalog.Tool(name)
	if tool.Definition == nil && s.recorded != nil && s.Catalog.Incomplete == "" {
		tool = s.recorded.Tool(name)
	}
	if s.opts.ReadOnly != nil {
		return s.opts.ReadOnly(tool)
	}
	return tool.ReadOnly()
}

// answer gives the recorded answers in order, and then the last one again.
func (s *Session) answer(method, _ string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.answers[method]
	if len(queue) == 0 || redact.HasPlaceholder(queue[0]) {
		return ""
	}
	if len(queue) > 1 {
		s.answers[method] = queue[1:]
	}
	return queue[0]
}

// recordedClient returns the revision and capabilities with which the recorded
// client opened, since a server's tools and results can depend on both.
func recordedClient(t *trace.Trace, server string) (opts client.Options) {
	for _, c := range t.Requests(trace.ClientSide) {
		declared := gjson.Get(c.Params, wire.CapabilitiesPath)
		if c.Method == "initialize" {
			declared = gjson.Get(c.Params, "capabilities")
		}
		if c.Server == server && c.Outcome == trace.OK && declared.Exists() {
			_ = json.Unmarshal([]byte(declared.Raw), &opts.Capabilities) // what cannot be read is not declared
			if version := gjson.Get(c.Result, "protocolVersion").Str; mcp.IsValidProtocolVersion(version) {
				opts.Legacy = version
			}
			break
		}
	}
	return opts
}
