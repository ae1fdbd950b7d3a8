// Package resend sends recorded calls to a live server again. It sends no
// placeholder, and no call that could change something unless that is allowed.
package resend

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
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
	"github.com/mcpbench/mcpbench/internal/writeguard"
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
	MayWrite writeguard.Consent
}

// A Sender is connected to a live server, as the recorded client was to its own.
type Sender struct {
	// Catalog is the live server's tools, redacted.
	Catalog *trace.Catalog

	opts     Options
	settings client.Options
	client   *client.Session
	ended    atomic.Bool
	opened   time.Time
	// unredacted is Catalog as the server gave it.
	unredacted *trace.Catalog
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
func Open(ctx context.Context, recording *trace.Trace, server string, opts Options) (*Sender, error) {
	s := &Sender{opts: opts, opened: time.Now(), settings: recordedClient(recording, server), answers: map[string][]string{}}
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
		return nil, fmt.Errorf("the live server is not usable: %w%s", err, s.stderrTail())
	}
	s.unredacted = s.listTools(ctx)
	s.Catalog = opts.Redactor.Trace(&trace.Trace{Events: []trace.Event{{Note: &trace.Note{Catalog: s.unredacted}}}}).Events[0].Note.Catalog
	return s, nil
}

// listTools waits for the servers behind mcpbench serve, which a host would be told of later.
func (s *Sender) listTools(ctx context.Context) *trace.Catalog {
	timeout := cmp.Or(s.opts.Timeout, defaultTimeout)
	waiting, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	for {
		c, _ := s.client.Tools(ctx, timeout, false) // a failure shows as an incomplete catalog
		if !strings.HasPrefix(c.Incomplete, trace.StillStarting) || clock.Sleep(waiting, s.settings.Clock, time.Second/2) != nil {
			return c
		}
	}
}

func (s *Sender) connect(ctx context.Context) error {
	s.ended.Store(false)
	session, err := client.Connect(ctx, s.dial, cmp.Or(s.opts.Timeout, defaultTimeout), s.settings)
	if err != nil {
		s.ended.Store(true)
		return err
	}
	s.client = session
	return nil
}

// revive starts a server that has ended, since one call's crash says nothing of the next call.
func (s *Sender) revive(ctx context.Context) error {
	if !s.ended.Load() {
		return nil
	}
	if err := s.connect(ctx); err != nil {
		return fmt.Errorf("the server ended, and did not start again: %w", err)
	}
	return nil
}

// defaultTimeout is how long a start or a call may take, if nothing says otherwise.
const defaultTimeout = time.Minute

// timeout gives a call that timed out no longer than it had, or a server that
// is as slow as ever would count as fixed.
func (s *Sender) timeout(recorded *trace.Call) time.Duration {
	if recorded.Outcome == trace.Timeout {
		return cmp.Or(s.opts.Timeout, recorded.CallerTimeout())
	}
	return cmp.Or(s.opts.Timeout, max(defaultTimeout, 3*recorded.Latency()))
}

// Close ends the server.
func (s *Sender) Close() { s.client.Close() }

func (s *Sender) dial(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
	const kept = 64 << 10
	s.mu.Lock()
	s.stderr, s.cut = nil, false // what an earlier start logged is not about this one
	s.mu.Unlock()
	return s.opts.Backend.Dial(ctx, func(f wire.Frame) {
		if f.Kind == wire.Stderr {
			s.mu.Lock()
			s.stderr = append(s.stderr, f.Data...)
			if len(s.stderr) > 2*kept {
				s.stderr, s.cut = s.stderr[len(s.stderr)-kept:], true
			}
			s.mu.Unlock()
		}
		toClient(f)
	})
}

// stderrTail returns the last whole lines that a failed server logged.
func (s *Sender) stderrTail() string {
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
	// Write marks a call that only lacked consent to write.
	Write bool
}

// A reply is a call that was sent again.
type reply struct {
	*trace.Call
	// flaw says how it breaks the protocol or its tool's output schema, if it does.
	flaw string
}

// send sends a recorded call, and returns the redacted answer under the
// recorded params. A write is held back if there is a doubt about its record.
func (s *Sender) send(ctx context.Context, recorded *trace.Call, doubt string) (*reply, *refusal) {
	params, missing := s.opts.Redactor.Refill(trace.Params(recorded.Method, recorded.Target, recorded.Arguments()), s.opts.Env)
	if len(missing) > 0 {
		return nil, &refusal{Reason: "it holds a redacted value, and the environment lacks " + strings.Join(missing, ", ")}
	}
	if err := s.checkWrite(recorded, s.opts.MayWrite); err != nil {
		return nil, &refusal{Reason: err.Error(), Write: true}
	}
	if doubt != "" && s.checkWrite(recorded, nil) != nil {
		return nil, &refusal{Reason: "it could change the wrong record: " + doubt}
	}
	if err := s.revive(ctx); err != nil {
		return nil, &refusal{Reason: s.opts.Redactor.Text(err.Error())}
	}
	call := s.client.Do(ctx, client.Request{Method: recorded.Method, Params: params, Timeout: s.timeout(recorded), Answer: s.answer})
	for _, secret := range s.opts.Redactor.Secrets(call.Result) { // a later call may send it back
		s.opts.Env = append(slices.Clip(s.opts.Env), "="+secret)
	}
	shown := *s.opts.Redactor.Trace(&trace.Trace{Events: []trace.Event{{Call: &call}}}).Events[0].Call
	shown.Server, shown.Target, shown.Params = recorded.Server, recorded.Target, recorded.Params
	return &reply{Call: &shown, flaw: s.flaw(&call, &shown).Problem}, nil
}

// checkWrite goes by the live server's word. A tool that it has dropped keeps
// the recorded one, so that its absence can be seen to fail.
func (s *Sender) checkWrite(call *trace.Call, consent writeguard.Consent) error {
	if call.Method != trace.CallTool {
		return nil
	}
	tool := s.Catalog.Tool(call.Target)
	if tool.Definition == nil && s.recorded != nil && s.Catalog.Incomplete == "" {
		tool = s.recorded.Tool(call.Target)
	}
	return writeguard.Check(writeguard.Call{
		Server: call.Server, Tool: tool, Arguments: call.Arguments(), ReadOnly: s.opts.ReadOnly, Redact: s.opts.Redactor.Text,
	}, consent)
}

// answer gives the recorded answers in order, and then the last one again.
func (s *Sender) answer(method, _ string) string {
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
