package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// ofOneProcess names the limits that judge a server from its start to its end.
var ofOneProcess = []string{"startup", "servers", "no_leftovers", "clean_protocol"}

func (c *testCase) limitsAny(keys ...string) bool {
	return !c.Expect.Keep(func(_ result.Dimension, key string) bool { return slices.Contains(keys, key) }).Empty()
}

// sharedEntries stands for the programs that a case starts, if it may share them with others.
func (c *testCase) sharedEntries() string {
	opts := &c.suite.opts
	own := c.Fresh || len(c.Faults)+len(c.Setup)+len(c.Teardown) > 0 || c.Sweep || opts.Sweep || opts.Update || c.trials > 0 ||
		c.suite.stored != nil || c.Node.Has("task") || c.needsStored() ||
		c.limitsAny(ofOneProcess...) ||
		slices.ContainsFunc(c.calls, func(step *scenario.Step) bool { // a server keeps the roots that it was given
			return step.Answers.Roots != nil || step.Expect.Asked.Roots != nil ||
				config.WorkspaceReference.MatchString(string(step.Node.JSON())+step.CaseLabel())
		})
	if own {
		return ""
	}
	entries, withPort := "", 0
	for _, s := range c.config.Servers {
		if !s.Live() || !c.needs(s) {
			continue
		}
		launch, _ := s.Launch() // one that cannot launch has no identity
		if launch.Mentions("${MCPBENCH_PORT") {
			withPort++
		} else if c.locked != nil && launch.URL != "" && len(launch.Argv) > 0 {
			return "" // the lock's own listing needs the port
		}
		if launch.Mentions(config.TempReference) || withPort > 1 {
			return ""
		}
		entries += target.Identity(s)
	}
	if entries == "" {
		return ""
	}
	return entries + c.clientIdentity()
}

// clientIdentity stands for what the case's client tells a server of itself.
func (c *testCase) clientIdentity() string {
	declared := capabilities(c.calls)
	return fmt.Sprint(c.config.Host.Name, c.config.LaunchDir(), declared.Elicitation != nil, declared.Sampling != nil)
}

// A sharing is the part of a run whose cases share their servers.
type sharing struct {
	pool  *target.Pool
	began time.Time

	mu sync.Mutex
	// reused names the servers that each case found running, and crashes are those that followed it.
	reused  map[*testCase][]string
	crashes map[*testCase][]result.Check
}

// runSharing runs the cases that may share servers, those with the same ones
// together, and ends the servers, so that none is in the way of another case.
func (s *suite) runSharing(ctx context.Context, results []*result.Scenario) {
	var order []int
	entries := make([]string, len(s.cases))
	for i, c := range s.cases {
		entries[i] = c.sharedEntries()
		if entries[i] != "" && results[i] == nil {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(entries[a], entries[b]) })
	shared := &sharing{pool: target.NewPool(ctx), began: time.Now(), reused: map[*testCase][]string{}, crashes: map[*testCase][]result.Check{}}
	s.sharing = shared
	inParallel(s.opts.Jobs, len(order), func(n int) {
		if c := s.cases[order[n]]; ctx.Err() == nil {
			r, err := c.run(ctx)
			results[order[n]] = s.conclude(c, r, err)
		}
	})
	shared.pool.Close()
	s.sharing = nil
	for _, i := range order {
		c, r := s.cases[i], results[i]
		if r == nil {
			continue
		}
		for _, crash := range shared.crashes[c] {
			c.addCheck(r, crash)
		}
		if servers := shared.reused[c]; !r.Passed && servers != nil {
			r.Notes = append(r.Notes, "earlier scenarios had used the process of "+strings.Join(servers, " and ")+"; if this one needs it as new, write fresh: true")
		}
	}
}

// openLive opens a live server for a session.
func (e *execution) openLive(s *config.Server) (target.Backend, error) {
	c, shared := e.of, e.of.suite.sharing
	if shared == nil {
		return target.OpenIn(s, e.workspace)
	}
	return shared.pool.Open(s, target.Borrower{
		Client: c.clientIdentity(), Workspace: e.workspace,
		Reused: func(server string) {
			shared.mu.Lock()
			defer shared.mu.Unlock()
			if !slices.Contains(shared.reused[c], server) {
				shared.reused[c] = append(shared.reused[c], server)
			}
		},
		Crashed: func(server string, exit wire.Exit, stderr string) {
			shared.mu.Lock()
			defer shared.mu.Unlock()
			shared.crashes[c] = append(shared.crashes[c], result.Check{
				Dimension: result.Steps, Name: "server " + server, Pos: c.Pos, Expected: "runs until it is asked to end, and ends cleanly",
				Actual: fmt.Sprintf("%s crashed after this scenario: %v%s", server, exit, score.LastLines(c.redactor().Text(stderr))),
				Hint:   "any scenario that shared it may be the cause; run without --reuse-servers to tell which",
			})
		},
	})
}
