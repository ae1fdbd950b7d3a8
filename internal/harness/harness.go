// Package harness is the governed runtime between an agent and its servers. It
// starts what the policy needs, offers what the policy allows, and asks, limits,
// times and logs each call. It behaves as the configuration's host does.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Options are the parts of a harness. Those from Faults on may be left out.
type Options struct {
	Config *config.Config
	Policy *policy.Policy
	Clock  clock.Clock
	Log    *trace.Log
	// Backend says what stands behind an enabled server, such as Loader.Open.
	Backend func(*config.Server, clock.Clock) (target.Backend, error)

	// Faults returns what wraps a server's connections, or nil.
	Faults func(server string) func(wire.Dialer) wire.Dialer
	// Start chooses the servers to start, in place of the policy's needs.
	Start func(server string) bool
	// Capabilities are what servers are told that they may ask for.
	Capabilities mcp.ClientCapabilities
	// StandsForHost says that no real host is in front. Servers are then told and
	// answered what the configuration's host would, in place of Capabilities, and
	// the tools that it keeps from its model are hidden.
	StandsForHost bool
	// Answer returns what answers a server's questions between calls, or nil.
	Answer func(server string) func(method, params string) string
	// Withhold is shown each listing, and returns the decisions for the tools
	// that are not to be offered, whatever the policy says. It may also take the
	// listing's instructions out. It must not wait.
	Withhold func(*trace.Catalog) map[string]trace.Decision
	// Changed is told when the offered tools may differ from what Catalogs
	// last returned. It must not wait.
	Changed func()
	// Notified gets what a server announces, but for progress and changes to its tools.
	Notified func(server string, notice wire.Message)
	// Usage, if set, is shared with other harnesses, which then have one set of limits.
	Usage *Usage

	// startSlots, if set, bounds how many programs start at once. It needs the real clock.
	startSlots chan struct{}
}

// A Harness governs one session. It is safe for concurrent use.
type Harness struct {
	Options
	servers []*server
	byName  map[string]*server
	// serverCtx bounds the servers, and startCtx their handshakes.
	serverCtx, startCtx context.Context
	stopStarts          context.CancelFunc
	closed              clock.Latch

	// mu guards what follows, Policy, and the state of every server.
	mu sync.Mutex
	// stopped is why no call can be made any more.
	stopped string
	closing bool
}

// New prepares a harness and starts nothing. Live servers end when ctx does.
func New(ctx context.Context, opts Options) (*Harness, error) {
	h := &Harness{Options: opts, byName: map[string]*server{}, serverCtx: ctx, closed: opts.Clock.NewLatch()}
	var errs []error
	for _, cfg := range opts.Config.Servers {
		if !cfg.Enabled {
			continue
		}
		s := &server{h: h, cfg: cfg, stopRetry: func() {}}
		s.backend, s.backendErr = opts.Backend(cfg, opts.Clock)
		if h.wants(s) {
			errs = append(errs, s.backendErr)
		}
		h.servers, h.byName[cfg.Name] = append(h.servers, s), s
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	h.startCtx, h.stopStarts = context.WithCancel(ctx)
	h.Usage = cmp.Or(h.Usage, new(Usage))
	return h, nil
}

func (h *Harness) wants(s *server) bool {
	if h.Options.Start != nil {
		return h.Options.Start(s.cfg.Name)
	}
	return h.Policy.Needs(s.cfg.Name)
}

// Start starts the servers and waits only for the required ones. If one of
// those fails, it stops the rest and says why. Close must follow either way.
func (h *Harness) Start() error {
	err := h.startWanted()
	if err == nil {
		h.Log.Note(trace.Note{Kind: trace.Opened})
	}
	return err
}

func (h *Harness) startWanted() error {
	var required []*server
	for _, s := range h.servers {
		h.mu.Lock()
		fresh := !s.started && h.stopped == "" && h.wants(s)
		if fresh {
			s.started = true
			s.begin(s.start)
		}
		h.mu.Unlock()
		if fresh && (s.cfg.Required || h.Config.Host.AllRequired) {
			required = append(required, s)
		}
		if h.Config.Host.SerialStart {
			if err := h.awaitRequired(required); err != nil {
				return err
			}
			required = nil
		}
	}
	return h.awaitRequired(required)
}

// awaitRequired waits until the servers are all up, or one has failed.
func (h *Harness) awaitRequired(servers []*server) error {
	if len(servers) == 0 {
		return nil
	}
	var failed atomic.Pointer[server]
	var up atomic.Int64
	decided := h.Clock.NewLatch()
	for _, s := range servers {
		h.Clock.Go(func() {
			s.awaitWork(h.serverCtx)
			if s.view().catalog == nil {
				failed.CompareAndSwap(nil, s)
				decided.Open()
			} else if up.Add(1) == int64(len(servers)) {
				decided.Open()
			}
		})
	}
	if err := decided.Wait(h.serverCtx, clock.Forever); err != nil {
		return err
	}
	s := failed.Load()
	if s == nil {
		return nil
	}
	err := fmt.Errorf("the required server %s failed, so nothing starts: %s", s.cfg.Name, s.view().failure)
	h.mu.Lock()
	h.stopped = err.Error()
	h.mu.Unlock()
	h.Log.Note(trace.Note{Kind: trace.Aborted, Server: s.cfg.Name, Text: err.Error()})
	h.Clock.Go(h.Close)
	return err
}

// Switch moves to another policy, as between the stages of a task, and starts
// the servers that it adds.
func (h *Harness) Switch(ctx context.Context, profile string, p *policy.Policy) error {
	h.Catalogs(ctx) // the last stage's offers are complete before the next one's begin
	h.Log.Note(trace.Note{Kind: trace.Switched, Text: profile})
	h.mu.Lock()
	h.Policy = p
	for _, s := range h.servers {
		if s.catalog != nil {
			s.offer(s.catalog)
		}
	}
	h.mu.Unlock()
	h.changed()
	return h.startWanted()
}

func (h *Harness) changed() {
	if h.Changed != nil {
		h.Changed()
	}
}

// Close ends every server and waits until they have gone.
func (h *Harness) Close() {
	h.mu.Lock()
	first := !h.closing
	h.closing = true
	if h.stopped == "" {
		h.stopped = "the session has ended"
	}
	h.mu.Unlock()
	if first {
		h.stopStarts()
		clock.Each(h.Clock, len(h.servers), func(i int) { h.servers[i].close() })
		h.closed.Open()
	}
	_ = h.closed.Wait(context.Background(), clock.Forever) // only the end of a simulation cuts this short
}
