package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

func (c *testCase) listsLive() bool { return c.locked != nil && (c.suite.opts.Live || len(c.Live) > 0) }

// listAfterSetup lists the servers as the setup has left them, and before any step changes them.
func (c *testCase) listAfterSetup(ctx context.Context, w *target.Workspace) {
	if c.listsLive() && len(c.Setup) > 0 {
		_, _ = c.liveChanges(ctx, w) // runLocked asks again
	}
}

// listedLive names the servers that the case keeps live or, under --live, has on.
func (c *testCase) listedLive() (names []string) {
	for _, s := range c.config.Servers {
		if c.suite.opts.Live && (s.Enabled || s.Skipped) || slices.Contains(c.liveNames(), s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}

// turnedOff returns the project's servers that --live would list, had the scenario left them on.
func (c *testCase) turnedOff() []*lock.Server {
	listed := c.listedLive()
	return slices.DeleteFunc(slices.Clone(c.locked.setup.Servers), func(s *lock.Server) bool {
		return !c.suite.opts.Live || s.Off || len(s.Reach) == 0 || slices.Contains(listed, s.Name)
	})
}

// neverListed fails --live for each server that no case compares, if this one has no steps and so stands for the whole setup.
func (c *testCase) neverListed() (changes []lock.Change) {
	if len(c.Steps)+len(c.Task) > 0 {
		return nil
	}
	for _, s := range c.turnedOff() {
		lists := func(other *testCase) bool {
			return other.locked != nil && other.locked.setup == c.locked.setup && slices.Contains(other.listedLive(), s.Name)
		}
		if !slices.ContainsFunc(c.suite.found, lists) {
			_, pos := cmp.Or(c.config.Server(s.Name), &config.Server{}).Off()
			changes = append(changes, lock.Change{
				Setup: c.locked.setup.File, Host: c.locked.setup.Host.Name, Kind: "tool", Pos: cmp.Or(pos, c.Lock.Pos),
				Message: "no scenario compares the live tools of " + s.Name + ", which this one turns off",
				Hint:    "turn it on and run mcpbench lock where it answers, or compare the others with mcpbench lock --check --live --skip " + s.Name,
			})
		}
	}
	return changes
}

// liveChanges also compares the tools of the servers that are listed live.
// Cases share a listing that needs no workspace.
func (c *testCase) liveChanges(ctx context.Context, w *target.Workspace) ([]lock.Change, error) {
	own, names := c.locked.setup, c.listedLive()
	var key any = fmt.Sprintf("%q %q", own.Title(), names)
	if len(c.Setup) > 0 {
		key = c.locked
	}
	list, _ := c.locked.listings.LoadOrStore(key, sync.OnceValues(func() ([]lock.Change, error) {
		now := c.locked.Survey()
		err := now.List(ctx, lock.ListOptions{
			Only: func(s *lock.Setup, server string) bool {
				return s.Title() == own.Title() && slices.Contains(names, server)
			},
			Trusted:   func(string) bool { return c.Config.Set() || c.suite.opts.Config != "" },
			Workspace: w,
		})
		return c.locked.Compare(now), err
	}))
	return list.(func() ([]lock.Change, error))()
}

// A Workspace is what ${MCPBENCH_TMP} and ${MCPBENCH_PORT} stand for.
type Workspace = target.Workspace

// WithSetup runs the setup of a scenario, then do, and then its teardown, as mcpbench lock --setup does.
func WithSetup(ctx context.Context, opts Options, file string, do func(*Workspace) error) error {
	s, err := newSuite(opts)
	c := &testCase{suite: s, config: &config.Config{}}
	if err == nil {
		c.Scenario, err = scenario.Load(file)
	}
	if err == nil {
		c.secrets, err = redact.New(s.redact.Merge(c.Redact), c.environment())
		err = cmp.Or(err, c.resolveState())
	}
	if err != nil {
		return redact.Error(err)
	}
	e := &execution{of: c, stateful: true}
	notes, ready := e.setUp(ctx)
	defer e.tearDown(ctx)
	if ready {
		return do(e.workspace)
	}
	failed := notes[len(notes)-2] // the last only says that nothing follows
	pos := c.plan.Commands[failed.Rule-1]
	pos.Source = ""
	return pos.Errorf("the setup failed: %s%s", failed.Text, score.LastLines(c.redactor().Text(gjson.ParseBytes(failed.Data).Str)))
}
