package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/project"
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
	return slices.DeleteFunc(c.suite.expectedLive(c.locked.setup), func(s *lock.Server) bool { return slices.Contains(listed, s.Name) })
}

// expectedLive returns the servers of a setup that --live promises to compare.
func (s *suite) expectedLive(setup *lock.Setup) []*lock.Server {
	return slices.DeleteFunc(slices.Clone(setup.Servers), func(server *lock.Server) bool { return !s.opts.Live || server.Off || len(server.Reach) == 0 })
}

// neverListed fails --live for each server that no case compares. A case without steps stands for its
// whole setup, and the first case of a project's whole suite for each setup that has no such case.
func (c *testCase) neverListed() (changes []lock.Change) {
	if !c.suite.opts.Live {
		return nil
	}
	leads := c.leadsWholeSuite()
	if !leads && !c.isStepless() {
		return nil
	}
	for _, setup := range c.locked.Setups {
		cases := slices.DeleteFunc(slices.Clone(c.suite.found), func(other *testCase) bool { return other.locked == nil || other.locked.setup != setup })
		own := setup == c.locked.setup
		standsFor := own && c.isStepless() || leads && !slices.ContainsFunc(cases, (*testCase).isStepless)
		if !standsFor {
			continue
		}
		for _, s := range c.suite.expectedLive(setup) {
			if slices.ContainsFunc(cases, func(other *testCase) bool { return slices.Contains(other.listedLive(), s.Name) }) {
				continue
			}
			change := lock.Change{
				Setup: setup.File, Host: setup.Host.Name, Kind: "tool", Pos: c.Lock.Pos,
				Message: "no scenario compares the live tools of " + s.Name + " under " + setup.Title(), Hint: "mcpbench init writes one",
			}
			if own {
				_, pos := cmp.Or(c.config.Server(s.Name), &config.Server{}).Off()
				change.Pos, change.Message = cmp.Or(pos, change.Pos), "no scenario compares the live tools of "+s.Name+", which this one turns off"
				change.Hint = "turn it on and run mcpbench lock where it answers, or compare the others with mcpbench lock --check --live --skip " + s.Name
			}
			changes = append(changes, change)
		}
	}
	return changes
}

func (c *testCase) isStepless() bool { return len(c.Steps)+len(c.Task) == 0 }

// leadsWholeSuite reports whether this is the first case with its lock, in a run of all the project's scenarios.
func (c *testCase) leadsWholeSuite() bool {
	first := slices.IndexFunc(c.suite.found, func(other *testCase) bool {
		return other.locked != nil && other.locked.checkedLock == c.locked.checkedLock
	})
	if first < 0 || c.suite.found[first] != c {
		return false
	}
	if c.suite.hasFolderOver(filepath.Join(c.locked.Root(), project.SuiteName)) {
		return true
	}
	all, _ := scenario.Find([]string{c.locked.Root()}) // the suite may lie elsewhere
	for i, file := range all {
		all[i] = filepath.Dir(file)
	}
	return all != nil && c.suite.hasFolderOver(all...)
}

// hasFolderOver reports whether one of the run's paths is, or holds, each of some folders.
func (s *suite) hasFolderOver(folders ...string) bool {
	return slices.ContainsFunc(s.paths, func(path string) bool {
		given, _ := filepath.Abs(path) // without a working folder, the scenario could not have been read
		return !slices.ContainsFunc(folders, func(folder string) bool {
			_, inside := project.Within(given, folder)
			return !inside
		})
	})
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
