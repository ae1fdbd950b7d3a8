package scenarios

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// probe tries every tool that a policy check names, under each of the
// scenario's profiles, with a person who says yes to everything. The tools are
// stand-ins made from the servers' lists, so nothing live is ever probed.
func (c *testCase) probe(ctx context.Context, expect score.Expect, main *trace.Trace) ([]*trace.Trace, error) {
	patterns, subject := expect.Probed(), c.suite.subject.traits()
	if len(patterns) == 0 || subject.ownModel {
		return nil, nil
	}
	probes, err := c.listUnstarted(ctx, expect.Lists)
	if err != nil {
		return nil, err
	}
	catalogs := everListed(append(probes, main))
	if len(probeRequests(slices.Collect(maps.Values(catalogs)), patterns)) == 0 {
		return probes, nil
	}
	for _, profile := range slices.Sorted(maps.Keys(c.policies)) {
		// A limit that stopped a probe would pass for a rule that forbids it.
		unlimited := *c.policies[profile]
		unlimited.Limits = policy.Limits{}
		t, err := c.runSideSession(ctx, execution{
			policy: &unlimited, simulated: subject.inProcess,
			starts: func(server string) bool {
				return catalogs[server] != nil && slices.ContainsFunc(patterns, func(p policy.Pattern) bool { return p.Reaches(server) })
			},
			backend: func(s *config.Server, on clock.Clock) (target.Backend, error) {
				return target.Fake(s, fakes.StandIn(cmp.Or(catalogs[s.Name], &trace.Catalog{})), on), nil
			},
			source: func(ctx context.Context, conv *conversation) {
				conv.call(ctx, probeRequests(conv.catalogs(ctx), patterns)...)
			},
		})
		if err != nil {
			return nil, err
		}
		probes = append(probes, t)
	}
	return probes, nil
}

// probeRequests returns a call of each tool that some pattern selects.
func probeRequests(catalogs []*trace.Catalog, patterns []policy.Pattern) (requests []*callRequest) {
	for _, catalog := range catalogs {
		for _, tool := range catalog.Tools {
			if slices.ContainsFunc(patterns, func(p policy.Pattern) bool { return p.Match(catalog.Server, tool.Name) }) {
				requests = append(requests, &callRequest{server: catalog.Server, method: trace.CallTool, target: tool.Name, approve: true, probe: true})
			}
		}
	}
	return requests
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
	if wanted == nil || !c.suite.subject.traits().inProcess { // a real host knows no profile, and has started them
		return nil, nil
	}
	t, err := c.runSideSession(ctx, execution{
		policy: c.policies[c.profile.V], simulated: simulated, backend: c.open,
		starts: func(server string) bool { return slices.Contains(wanted, server) },
		source: func(ctx context.Context, conv *conversation) { conv.catalogs(ctx) },
	})
	return []*trace.Trace{t}, err
}

// runSideSession runs a session of the bench's own, with no faults, beside the scenario's.
func (c *testCase) runSideSession(ctx context.Context, e execution) (*trace.Trace, error) {
	e.of, e.config = c, c.config
	e.stateful = !e.simulated && c.suite.subject.traits().inProcess // it starts a live server
	t, _, err := e.run(ctx)
	return t, err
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
