package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A checkedLock is a lock, and how the project's files differ from it.
type checkedLock struct {
	*lock.Lock
	changes []lock.Change
	// listings holds a func() ([]lock.Change, error) for each set of servers that is listed live,
	// and for each case that lists them after its setup.
	listings sync.Map
}

// A lockedCase is what a lock adds to a case.
type lockedCase struct {
	*checkedLock
	// setup is the one that the case runs under, if that is known.
	setup *lock.Setup
	// stopped marks a case whose own setup has changed. It starts nothing, since
	// the change may be a command that nobody has reviewed.
	stopped bool
	// sweep, if set, is the case that stands for this one in a sweep without steps.
	sweep *testCase
}

func (s *suite) lockAt(path string) (*checkedLock, error) {
	path, _ = filepath.Abs(path) // without a working folder, the scenario could not have been read
	check, _ := s.locks.LoadOrStore(path, sync.OnceValues(func() (*checkedLock, error) {
		l, err := lock.Load(path)
		if err != nil {
			return nil, err
		}
		return &checkedLock{Lock: l, changes: l.Compare(l.Survey())}, nil
	}))
	return check.(func() (*checkedLock, error))()
}

// resolveLocked binds a scenario that names a lock. A change to the project is
// a failed check, also where it leaves the scenario nothing to bind to.
func (c *testCase) resolveLocked(source config.Options) error {
	checked, err := c.suite.lockAt(c.Path(c.Lock.V))
	if errors.Is(err, fs.ErrNotExist) {
		return c.Lock.Pos.Errorf("%v", err)
	} else if err != nil {
		return err
	}
	c.locked = &lockedCase{checkedLock: checked}
	if source.File == "" && source.Host == "" && len(c.Servers) > 0 {
		source.File = checked.FirstFile() // the servers are swaps in the project, and not a setup of their own
	}
	sweeps := (c.Sweep || c.suite.opts.Sweep) && len(c.Steps) == 0 && c.suite.subject.traits().inProcess
	if sweeps {
		c.plan.Expect = c.Expect.Keep(func(d result.Dimension, key string) bool { return !score.Swept(d, key) })
	}
	err = c.resolveWith(source, c.loadLocked)
	if err == nil && sweeps {
		c.locked.sweep, err = c.sweepOfStandIns(source)
	}
	own := func(change lock.Change) bool { return err != nil || change.Of(c.locked.setup) }
	if !slices.ContainsFunc(lock.Failing(checked.changes), own) {
		return err
	}
	c.locked.stopped, c.locked.sweep, c.live = true, nil, nil
	c.config = &config.Config{Host: cmp.Or(c.locked.setup, &lock.Setup{Host: host.Builtin}).Host}
	return nil
}

// loadLocked loads the project's own servers. Unless they are to be live, it
// reads nothing of the user's, so that the verdict is the same on every machine.
// A real host needs the user's files, which may say that it trusts the project.
func (c *testCase) loadLocked(source config.Options) (*config.Config, error) {
	ownLive := func(e doc.Entry[config.ServerSpec]) bool {
		return e.V.Command.Set() || e.V.URL.Set() || e.V.Image.Set()
	}
	source.ProjectOnly = c.suite.subject.traits().inProcess && !source.Live && !slices.ContainsFunc(c.Servers, ownLive) && len(c.Import)+len(c.Live) == 0
	cfg, err := hosts.Load(source)
	if err != nil {
		return nil, err
	}
	c.locked.setup = c.locked.SetupOf(cfg)
	if c.locked.setup == nil {
		return nil, c.Lock.Pos.Errorf("the lock does not cover this scenario's configuration").Hintf("add it with mcpbench lock --config FILE")
	}
	for _, s := range cfg.Servers {
		if s.Scope.Shared() && s.NeededAt.File == "" && c.locked.setup.Server(s.Name) == nil {
			s.Enabled = false
		}
	}
	if !source.Live {
		c.locked.StandIn(cfg, c.liveNames()...)
	}
	for _, name := range c.Live {
		if c.locked.setup.Server(name.V) == nil {
			return nil, name.Pos.Errorf("the lock has no server named %q", name.V).Suggest(name.V, cfg.Names())
		}
	}
	return cfg, nil
}

// liveNames returns the servers that the scenario keeps real.
func (c *testCase) liveNames() (names []string) {
	for _, name := range c.Live {
		names = append(names, name.V)
	}
	return names
}

func (c *testCase) runLocked(ctx context.Context) (r *result.Scenario, err error) {
	changes := c.locked.changes
	if c.locked.stopped {
		r = &result.Scenario{Clock: "simulated", Steps: []result.Step{}, Notes: []string{"nothing ran, as the setup is not the one that was locked"}}
		c.addLockChecks(r, changes)
		return r, nil
	}
	if c.locked.sweep == nil {
		r, err = c.perform(ctx)
	} else {
		r, err = c.judgeAndSweep(ctx)
	}
	if err == nil && c.listsLive() {
		changes, err = c.liveChanges(ctx, nil)
		changes = slices.Concat(changes, c.neverListed())
	}
	if err != nil {
		return nil, err
	}
	c.failAnswersOfStandIns(r)
	c.addLockChecks(r, changes)
	return r, nil
}

// addLockChecks tells each change to the case's own setup. Those to another have
// scenarios of their own as a rule, and get one line.
func (c *testCase) addLockChecks(r *result.Scenario, changes []lock.Change) {
	check := result.Check{Dimension: result.Policy, Name: "lock", Expected: "as in " + filepath.Base(c.locked.Path)}
	var elsewhere []lock.Change
	for _, change := range changes {
		own := c.locked.setup == nil || change.Of(c.locked.setup) || !c.suite.covers(c.locked.checkedLock, change)
		switch {
		case change.Harmless && own:
			r.Notes = append(r.Notes, c.redactor().Text(fmt.Sprintf("%v: %s; mcpbench lock records this", change.Pos, change.Message)))
		case change.Harmless:
		case own:
			failed := check
			failed.Pos, failed.Actual, failed.Hint = change.Pos, change.Message, change.Hint
			failed.Follows = change.Unlisted != "" && slices.ContainsFunc(r.Checks, func(told result.Check) bool { return told.Name == score.StartCheck(change.Unlisted) })
			c.addCheck(r, failed)
		default:
			elsewhere = append(elsewhere, change)
		}
	}
	switch {
	case len(elsewhere) > 0:
		first := elsewhere[0]
		check.Pos, check.Actual, check.Hint = first.Pos, first.Message, first.Hint
		if len(elsewhere) > 1 {
			check.Actual += ", and " + words.Count(len(elsewhere)-1, "more change") + " in other setups"
		}
		c.addCheck(r, check)
	case len(lock.Failing(changes)) > 0:
	default:
		check.Passed, check.Pos, check.Actual = true, c.Lock.Pos, "no change to "+c.compared()
		c.addCheck(r, check)
	}
}

// compared says what a case holds to the lock.
func (c *testCase) compared() string {
	switch names := c.listedLive(); {
	case c.suite.opts.Live && len(c.turnedOff()) == 0:
		return "the servers, their rules or their live tools"
	case len(names) > 0:
		return "the setup, or to the live lists of " + strings.Join(names, " and ")
	}
	return "the servers or their rules"
}

// covers reports whether some case of the suite runs under the setup of a change.
func (s *suite) covers(l *checkedLock, change lock.Change) bool {
	return slices.ContainsFunc(s.cases, func(c *testCase) bool {
		return c.locked != nil && c.locked.checkedLock == l && change.Of(c.locked.setup)
	})
}
