package scenarios

import (
	"context"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// harnessSubject is our own harness, which imitates the configuration's host.
type harnessSubject struct{}

func (harnessSubject) traits() traits { return traits{origin: trace.Run, inProcess: true} }

func (harnessSubject) admit(*testCase) error { return nil }

func (harnessSubject) hostLabel(cfg *config.Config) string {
	if cfg.Host == host.Builtin {
		return ""
	}
	if cfg.Host.Assumed {
		return cfg.Host.Name + " (assumed)"
	}
	return cfg.Host.Name + " (imitated, as of " + cfg.Host.Checked + ")"
}

func (harnessSubject) run(ctx context.Context, c *conversation, talk func(subjectSession)) ([]string, error) {
	h, err := harness.New(ctx, harness.Options{
		Config: c.config, Policy: c.policy, Clock: c.clock, Log: c.log, Backend: c.backend, Start: c.starts,
		Faults:       fault.NewInjector(c.faults, c.seed, c.clock, c.log.Note).Wrap,
		Capabilities: capabilities(c.of.calls), StandsForHost: true, Answer: c.of.answersBetweenCalls,
	})
	if err != nil {
		return nil, err
	}
	defer h.Close()
	_ = h.Start() // the trace has the failure, and each call then shows it
	talk(harnessSession{c, h})
	h.Catalogs(ctx) // a budget needs even the servers that no call waited for
	return nil, nil
}

type harnessSession struct {
	conversation *conversation
	harness      *harness.Harness
}

func (s harnessSession) catalogs(ctx context.Context) []*trace.Catalog {
	return s.harness.Catalogs(ctx)
}

// obstacle finds none: the write guard has its say in send, once the tool's
// server has started and listed it.
func (harnessSession) obstacle(context.Context, *callRequest) string { return "" }

func (s harnessSession) send(ctx context.Context, requests []*callRequest) []*trace.Call {
	calls := make([]*trace.Call, len(requests))
	sendOne := func(i int) { calls[i] = s.sendOne(ctx, requests[i]) }
	if len(requests) > 1 && !requests[0].probe { // probes need not overlap, and may be thousands
		clock.Each(s.harness.Clock, len(requests), sendOne)
		return calls
	}
	for i := range requests {
		sendOne(i)
	}
	return calls
}

func (s harnessSession) sendOne(ctx context.Context, r *callRequest) *trace.Call {
	call := s.harness.Call(ctx, harness.Request{
		Server: r.server, Method: r.method, Target: r.target, Arguments: r.arguments, Step: r.step, Answer: r.answer, Progress: r.progress, Unlisted: r.unlisted,
		AnyArguments: r.probe || s.conversation.of.anyArguments,
		Approve:      func(trace.Decision) bool { return r.approve },
		Withhold:     s.conversation.writeGuard(r),
	})
	if call.Outcome == "" {
		s.conversation.skip(r, call.Reason)
		return nil
	}
	return &call
}

func (s harnessSession) applyProfile(ctx context.Context) {
	_ = s.harness.Switch(ctx, s.conversation.profile, s.conversation.policy) // the trace has the failure
}
