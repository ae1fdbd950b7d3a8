package resend

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/writeguard"
)

// Start is Open for calls that nobody has recorded.
func Start(ctx context.Context, opts Options) (*Sender, error) {
	return Open(ctx, &trace.Trace{}, "", opts)
}

// Name returns the server's name in the configuration, or else the one that it reports.
func (s *Sender) Name() string { return cmp.Or(s.opts.Backend.Conn.Server, s.Catalog.Server, "server") }

// A Trial is a new call and its answer, redacted.
type Trial struct {
	*trace.Call
	// Flaw says how the answer breaks the protocol or its tool's output schema, if it does.
	Flaw audit.Flaw
	// Progressed says that the server told of its progress.
	Progressed bool
}

// Try calls a tool with the arguments as they are. A timeout of zero stands for
// that of the options. The error is writeguard's.
func (s *Sender) Try(ctx context.Context, tool, arguments string, timeout time.Duration) (*Trial, error) {
	asked := &trace.Call{Server: s.Name(), Method: trace.CallTool, Target: tool, Params: trace.Params(trace.CallTool, tool, arguments)}
	if err := s.checkWrite(asked, s.opts.MayWrite); err != nil {
		return nil, err
	}
	var progressed atomic.Bool
	call := s.client.Do(ctx, client.Request{
		Method: asked.Method, Params: asked.Params, Timeout: cmp.Or(timeout, s.timeout(asked)), Progress: func(wire.Message) { progressed.Store(true) },
	})
	call.Server, call.Target = asked.Server, tool
	t := &Trial{Call: s.opts.Redactor.Trace(&trace.Trace{Events: []trace.Event{{Call: &call}}}).Events[0].Call, Progressed: progressed.Load()}
	t.Flaw = s.flaw(&call, t.Call)
	return t, nil
}

// flaw goes by the real values, and quotes the redacted ones.
func (s *Sender) flaw(call, shown *trace.Call) audit.Flaw {
	flaw := audit.CheckResult(call, s.unredacted.Tool(shown.Target))
	if flaw.Problem == "" {
		return audit.Flaw{}
	}
	problem := cmp.Or(audit.CheckResult(shown, s.Catalog.Tool(shown.Target)).Problem, "a hidden value of the result breaks its schema")
	return audit.Flaw{Kind: flaw.Kind, Problem: problem}
}

// List returns the server's prompts or resources, redacted.
func (s *Sender) List(ctx context.Context, kind client.ListKind) ([]gjson.Result, error) {
	entries, err := s.client.List(ctx, kind, cmp.Or(s.opts.Timeout, defaultTimeout))
	for i, entry := range entries {
		entries[i] = wire.JSON(s.opts.Redactor.JSON([]byte(entry.Raw)))
	}
	return entries, err
}

// Kill ends a server that would not hear Close.
func (s *Sender) Kill() { s.client.Kill("it did not answer") }

// Stderr returns the last lines that the server logged, redacted.
func (s *Sender) Stderr() string {
	return strings.TrimPrefix(strings.ReplaceAll(s.stderrTail(), "\n  stderr: ", "\n"), "\n")
}

// IsReadOnly reports whether a tool may be called without consent.
func (o *Options) IsReadOnly(tool trace.Tool) bool {
	return writeguard.Check(writeguard.Call{Tool: tool, ReadOnly: o.ReadOnly}, nil) == nil
}
