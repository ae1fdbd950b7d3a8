package fault

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// An Injector applies fault rules to connections. It is safe for concurrent use.
type Injector struct {
	rules []Rule
	seed  int64
	clock clock.Clock
	note  func(trace.Note)

	mu      sync.Mutex
	servers map[string][]*activeRule
}

// An activeRule is a Rule with what it has seen of one server, over all its restarts.
type activeRule struct {
	Rule
	kind   *kind
	number int
	tool   policy.Pattern
	seen   int
	random *rand.Rand
}

// NewInjector returns an injector for rules that have passed Check. It tells
// note, which may be nil, of each fault that fires.
func NewInjector(rules []Rule, seed int64, c clock.Clock, note func(trace.Note)) *Injector {
	return &Injector{rules: rules, seed: seed, clock: c, note: note, servers: map[string][]*activeRule{}}
}

// Wrap returns what puts the faults in front of a server, or nil if it has
// none. A rule without a server applies to each.
func (in *Injector) Wrap(server string) func(wire.Dialer) wire.Dialer {
	rules := in.rulesFor(server)
	if len(rules) == 0 {
		return nil
	}
	return func(dial wire.Dialer) wire.Dialer {
		return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
			l := &link{Injector: in, server: server, rules: rules}
			return l.open(ctx, dial, toClient)
		}
	}
}

func (in *Injector) rulesFor(server string) []*activeRule {
	in.mu.Lock()
	defer in.mu.Unlock()
	if rules, known := in.servers[server]; known {
		return rules
	}
	var rules []*activeRule
	for i, f := range in.rules {
		if f.Server != server && f.Server != "" {
			continue
		}
		r := &activeRule{Rule: f, kind: kindNamed(f.Do), number: i + 1}
		r.tool, _ = f.toolPattern() // Check has refused a bad one
		if f.Probability > 0 || f.Jitter > 0 {
			// The stream follows the rule's text, so other rules cannot shift it.
			h := fnv.New64a()
			h.Write([]byte(server + f.String()))
			r.random = rand.New(rand.NewPCG(uint64(in.seed), h.Sum64()))
		}
		rules = append(rules, r)
	}
	in.servers[server] = rules
	return rules
}

// fires counts an occasion, and reports whether the rule selects it and with
// which settings. The tool is empty for anything but a tool call.
func (in *Injector) fires(r *activeRule, on trigger, tool string) (Rule, bool) {
	if r.kind.on != on && (r.kind.on != onCall || on != onToolCall) ||
		r.Tool != "" && (on != onToolCall || !r.tool.Match(patternServer, tool)) {
		return Rule{}, false
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	r.seen++
	nth, now := max(r.Call, r.Start), in.clock.Now()
	if nth > 0 && r.seen != nth || now < r.From || r.Until > 0 && now >= r.Until ||
		r.Probability > 0 && r.random.Float64() >= r.Probability {
		return Rule{}, false
	}
	f := r.Rule
	if f.Jitter > 0 {
		f.For += time.Duration(r.random.Int64N(int64(f.Jitter)))
	}
	return f, true
}
