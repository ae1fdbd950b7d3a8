package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/score"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
)

// A take is the fresh recording of one fixture, by all the cases that use it.
type take struct {
	path, server string
	traces       []*trace.Trace
	cases        []int
	// flaw is why the recording must not replace the fixture.
	flaw string
}

// updatable reports whether a replayed server has a live one to record from.
func (c *testCase) updatable(s *config.Server) bool {
	return c.live != nil && s.Replay != "" && c.live.Server(s.Name).Live()
}

// updates returns the servers whose fixtures the case records.
func (c *testCase) updates() (servers []*config.Server) {
	for _, s := range c.config.Servers {
		if c.updatable(s) && c.needs(s) {
			servers = append(servers, s)
		}
	}
	return servers
}

// update records each fixture afresh. A fixture is replaced only by a whole
// recording; the cases of any other get their failed result here.
func (s *Suite) update(ctx context.Context, results []*result.Scenario) error {
	var takes []*take
	live := map[int]*result.Scenario{}
	for i, c := range s.cases {
		if len(c.updates()) == 0 {
			continue
		}
		r, t, err := c.record(ctx)
		if err != nil {
			return err
		}
		live[i], t = r, c.redactor().Trace(t)
		for _, server := range c.updates() {
			n := slices.IndexFunc(takes, func(k *take) bool { return k.path == server.Replay })
			if n < 0 {
				n, takes = len(takes), append(takes, &take{path: server.Replay, server: server.Name})
			}
			takes[n].add(i, t, c.flaw(t, server.Name))
		}
	}
	if takes == nil {
		return diag.Pos{}.Errorf("nothing to update: no replayed server has a live one behind it").
			Hintf("define the server in the configuration, and swap it for its fixture in the scenario")
	}
	for _, k := range takes {
		if err := s.save(k, live, results); err != nil {
			return err
		}
	}
	return nil
}

func (k *take) add(index int, t *trace.Trace, flaw string) {
	k.traces, k.cases = append(k.traces, t), append(k.cases, index)
	if k.flaw == "" {
		k.flaw = flaw
	}
}

// record performs the steps once, without faults, with the fixtures' servers live.
func (c *testCase) record(ctx context.Context) (*result.Scenario, *trace.Trace, error) {
	mixed := *c.config
	mixed.Servers = slices.Clone(mixed.Servers)
	for i, s := range mixed.Servers {
		if slices.Contains(c.updates(), s) {
			mixed.Servers[i] = c.live.Server(s.Name)
		}
	}
	p := c.performance()
	p.config, p.faults, p.simulated, p.guarded = &mixed, nil, false, true
	return c.judge(ctx, p, score.Plan{Pos: c.Pos, Steps: c.plan.Steps, Rounds: c.plan.Rounds})
}

// flaw says what a live run failed to record of a server.
func (c *testCase) flaw(t *trace.Trace, server string) string {
	for _, n := range slices.Concat(t.Notes(trace.Aborted), t.Notes(trace.StartFailed), t.Notes(trace.Skipped)) {
		if n.Server == server || n.Kind == trace.Aborted {
			return n.Text
		}
	}
	for _, call := range t.Calls() {
		lost := call.Outcome == trace.Unavailable || call.Outcome == trace.Timeout
		if call.Server == server && lost && call.Outcome != c.stepOf(call).Expect.Wanted() {
			return fmt.Sprintf("%s ended as %s: %s", call.Name(), call.Outcome, call.Reason)
		}
	}
	return ""
}

func (s *Suite) save(k *take, live map[int]*result.Scenario, results []*result.Scenario) error {
	note := "is unchanged"
	if k.flaw == "" {
		fixture, err := replay.FromTraces(k.traces, k.server)
		if err != nil {
			return err
		}
		if changed, err := fixture.Save(k.path); err != nil {
			return err
		} else if changed {
			note = "was recorded afresh"
			s.backends.Forget(k.path)
		}
	}
	for _, i := range k.cases {
		c := s.cases[i]
		if k.flaw == "" {
			c.notes = append(c.notes, c.relative(k.path)+" "+note)
			continue
		}
		c.addCheck(live[i], result.Check{
			Dimension: result.Steps, Name: "update " + c.relative(k.path), Pos: c.standInPos(c.config.Server(k.server)),
			Expected: "a whole recording", Actual: k.flaw, Hint: "the fixture was left as it is",
		})
		if results[i] == nil {
			results[i] = c.finish(live[i], nil)
		}
	}
	return nil
}

// relative returns a path as the scenario would write it.
func (c *testCase) relative(path string) string {
	dir, _ := filepath.Abs(filepath.Dir(c.Pos.File)) // without a working folder, the file could not have been read
	abs, _ := filepath.Abs(path)
	if rel, err := filepath.Rel(dir, abs); err == nil {
		return filepath.ToSlash(rel)
	}
	return abs
}
