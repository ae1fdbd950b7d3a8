package fuzz

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/inputs"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// An input is a case. Its links, where they give a value, take the place of some arguments.
type input struct {
	tool  *tool
	args  inputs.Arguments
	links map[string]*link
}

// A sent is an input and how it ended.
type sent struct {
	*input
	*resend.Trial
	// arguments are as they went, and sources holds the call that each linked one came from.
	arguments string
	sources   map[string]*sent
	// problem says how they break the schema, unless they are valid.
	problem string
	valid   bool
	// internal is what the answer says, if that tells of a bug.
	internal string
	// kind and message are set for a fault.
	kind            Kind
	message, stderr string
}

func (s *sent) answered() bool { return s.Result != "" || s.Error != "" || s.internal != "" }

// signature is the same for two faults that are taken to have one cause.
func (s *sent) signature() string {
	if s.kind == Crash || s.kind == Hang {
		return string(s.kind)
	}
	if before, _, ok := strings.Cut(s.message, ": "); ok && strings.Contains(s.message, " at position ") {
		return before // however it is broken, the text was taken for a regular expression
	}
	return string(s.kind) + gist(s.message)
}

// A server is the one under test, through all its starts.
type server struct {
	*resend.Sender
	opts    resend.Options
	timeout time.Duration
	// lost is why it did not start again.
	lost error
	// startBreach is how it broke the protocol before any call, if it did.
	startBreach string
	// dead marks one that has ended or is to, and stuck one that left a call unanswered.
	dead, stuck bool
	// history holds the inputs since the start that may explain a later fault: the writes, and the last two of any kind.
	history []*input
	// latest holds the calls whose values are still good to use.
	latest  map[*input]*sent
	slowest time.Duration

	mu sync.Mutex
	// events are the opening of the connection, and what has passed since the last call.
	events []trace.Event
}

// restart ends the server if it runs, and starts it. Record may be nil.
func (v *server) restart(ctx context.Context, record func(wire.Dialer) wire.Dialer) error {
	v.stop()
	opts := v.opts
	if record != nil {
		opts.Backend.Dial = record(opts.Backend.Dial)
	}
	opts.Backend.Dial = trace.NewLog(clock.Real(), v.observe).Tap(opts.Backend.Conn, opts.Backend.Dial, nil)
	v.Sender, v.lost = resend.Start(ctx, opts)
	v.dead, v.stuck, v.history, v.latest = false, false, nil, map[*input]*sent{}
	if v.lost == nil {
		v.startBreach = v.breach()
	}
	return v.lost
}

func (v *server) stop() {
	switch {
	case v.Sender == nil:
	case v.stuck:
		v.Kill()
	default:
		v.Close()
	}
	v.Sender = nil
}

func (v *server) observe(e trace.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if e.Open != nil {
		v.events = nil
	}
	if e.Frame.Kind != wire.Stderr {
		v.events = append(v.events, e)
	}
}

// framing names the findings that a few frames show, without the rest of their session.
var framing = []string{audit.StrayOutput, audit.ByteOrderMark, audit.AmbiguousKeys, audit.RetypedID, audit.Malformed}

// breach returns how the server has broken the protocol since breach was last called, or "".
func (v *server) breach() string {
	v.mu.Lock()
	t := &trace.Trace{Events: v.events}
	v.events = slices.Clone(v.events[:1])
	v.mu.Unlock()
	first := func(t *trace.Trace) string {
		for _, b := range audit.Check(t) {
			if b.By == trace.Server && slices.Contains(framing, b.Kind) {
				return b.Message
			}
		}
		return ""
	}
	if first(t) == "" {
		return ""
	}
	return first(v.opts.Redactor.Trace(t))
}

// send makes a call, after those that it takes values from. It starts a server
// that has failed, and returns nil if it cannot.
func (v *server) send(ctx context.Context, in *input, timeout time.Duration) *sent {
	if v.dead || v.stuck {
		_ = v.restart(ctx, nil) // lost has the error
	}
	if v.lost != nil {
		return nil
	}
	s := v.call(ctx, in, timeout)
	if n := len(v.history); n > 1 && !v.history[n-2].tool.writes {
		v.history = slices.Delete(v.history, n-2, n-1)
	}
	v.history = append(v.history, in)
	if in.tool.writes && s.Outcome == trace.OK {
		clear(v.latest) // it may have closed or deleted what they name
	}
	return s
}

func (v *server) call(ctx context.Context, in *input, timeout time.Duration) *sent {
	s, args := &sent{input: in, sources: map[string]*sent{}}, in.args
	for _, name := range in.linked() {
		l := in.links[name]
		if v.latest[l.from] == nil {
			v.latest[l.from] = v.call(ctx, l.from, v.timeout)
		}
		if value := l.valueIn(v.latest[l.from]); value != nil && in.tool.schema.Takes(name, value) {
			args, s.sources[name] = inputs.With(args, name, value), v.latest[l.from]
		}
	}
	s.arguments, s.problem = inputs.JSON(args), in.tool.schema.Problem(args)
	s.valid = s.problem == ""
	var err error
	s.Trial, err = v.Try(ctx, in.tool.Name, s.arguments, timeout)
	if err != nil { // it was read-only when the server was first listed
		s.Trial = &resend.Trial{Call: &trace.Call{Outcome: trace.Refused, Reason: err.Error()}}
	}
	v.judge(s)
	return s
}

func (v *server) judge(s *sent) {
	s.internal = audit.InternalError(s.Call, s.tool.Tool)
	switch breach := v.breach(); {
	case s.Outcome == trace.Unavailable:
		v.dead = true
		s.kind, s.message, s.stderr = Crash, s.Reason, v.Stderr()
	case s.Flaw.Kind == audit.OutputSchema:
		s.kind, s.message = OutputSchema, s.Flaw.Problem
	case s.Flaw.Problem != "":
		s.kind, s.message = Protocol, s.Flaw.Problem
	case breach != "":
		s.kind, s.message = Protocol, breach
	case s.Outcome == trace.Timeout && !s.Progressed:
		s.kind, s.message = Hang, s.Reason
	case s.internal != "" && s.valid:
		s.kind, s.message = InternalError, s.internal
	}
	if s.Outcome == trace.Timeout {
		v.stuck = true
	} else {
		v.slowest = max(v.slowest, s.Latency())
	}
}
