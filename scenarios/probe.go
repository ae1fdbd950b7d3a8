package scenarios

import (
	"context"
	"maps"
	"slices"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// probe tries every tool that a policy check names, under each of the
// scenario's profiles, with a person who says yes to everything. The tools are
// stand-ins made from the servers' lists, so nothing live is ever probed.
func (c *testCase) probe(ctx context.Context, expect score.Expect, performed *trace.Trace) ([]*trace.Trace, error) {
	patterns := expect.Probed()
	if len(patterns) == 0 {
		return nil, nil
	}
	named := func(server string) bool {
		return slices.ContainsFunc(patterns, func(p policy.Pattern) bool { return p.Reaches(server) })
	}
	probes, err := c.listUnstarted(ctx, expect.Lists)
	if err != nil {
		return nil, err
	}
	catalogs := everListed(append(probes, performed))
	for _, profile := range slices.Sorted(maps.Keys(c.policies)) {
		// A limit that stopped a probe would pass for a rule that forbids it.
		unlimited := *c.policies[profile]
		unlimited.Limits = policy.Limits{}
		t, err := c.aside(ctx, true, harness.Options{
			Policy: &unlimited,
			Start:  func(server string) bool { return named(server) && catalogs[server] != nil },
			Backend: func(s *config.Server, on clock.Clock) (target.Backend, error) {
				if catalogs[s.Name] == nil {
					return target.Backend{}, nil
				}
				return target.Fake(s, fakes.StandIn(catalogs[s.Name]), on), nil
			},
		}, func(h *harness.Harness) { tryAll(ctx, h, patterns) })
		if err != nil {
			return nil, err
		}
		probes = append(probes, t)
	}
	return probes, nil
}

func tryAll(ctx context.Context, h *harness.Harness, patterns []policy.Pattern) {
	for _, catalog := range h.Catalogs(ctx) {
		for _, tool := range catalog.Tools {
			if slices.ContainsFunc(patterns, func(p policy.Pattern) bool { return p.Match(catalog.Server, tool.Name) }) {
				h.Call(ctx, harness.Request{Server: catalog.Server, Target: tool.Name, Approve: func(trace.Decision) bool { return true }})
			}
		}
	}
}

// listUnstarted lists the named servers that no profile needs. Without their
// tools, a pattern for them could not be told from a mistyped one.
func (c *testCase) listUnstarted(ctx context.Context, named func(string) bool) ([]*trace.Trace, error) {
	var wanted []string
	simulated := true
	for _, s := range c.config.Servers {
		if s.Enabled && !c.needs(s) && named(s.Name) {
			wanted, simulated = append(wanted, s.Name), simulated && !s.Live()
		}
	}
	if wanted == nil {
		return nil, nil
	}
	t, err := c.aside(ctx, simulated, harness.Options{
		Policy: c.policies[c.profile.V], Backend: c.open,
		Start: func(server string) bool { return slices.Contains(wanted, server) },
	}, func(h *harness.Harness) { h.Catalogs(ctx) })
	return []*trace.Trace{t}, err
}

// aside runs a session of the bench's own, beside the scenario's.
func (c *testCase) aside(ctx context.Context, simulated bool, opts harness.Options, work func(*harness.Harness)) (*trace.Trace, error) {
	return session(ctx, c.name, simulated, func(on clock.Clock, log *trace.Log) error {
		opts.Config, opts.Clock, opts.Log, opts.Capabilities = c.config, on, log, capabilities(c.Steps)
		h, err := harness.New(ctx, opts)
		if err != nil {
			return err
		}
		defer h.Close()
		if h.Start() == nil { // otherwise the trace says why there is no evidence
			work(h)
		}
		return nil
	})
}

// everListed returns, for each server, every tool that it listed at any time.
func everListed(traces []*trace.Trace) map[string]*trace.Catalog {
	all, seen := map[string]*trace.Catalog{}, map[string]bool{}
	for _, t := range traces {
		for _, listing := range t.Catalogs() {
			if all[listing.Server] == nil {
				all[listing.Server] = &trace.Catalog{Server: listing.Server, Version: listing.Version}
			}
			for _, tool := range listing.Tools {
				if name := trace.ToolName(listing.Server, tool.Name); !seen[name] {
					seen[name] = true
					all[listing.Server].Tools = append(all[listing.Server].Tools, tool)
				}
			}
		}
	}
	return all
}
