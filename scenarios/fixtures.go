package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/replay"
)

// inFixtures returns what tells the case's sessions from those of others in a fixture.
func (c *testCase) inFixtures() replay.Scenario {
	if c.task != nil {
		return c.trialInFixtures(1)
	}
	return replay.Scenario{File: c.Pos.File, Cell: strings.Trim(strings.TrimPrefix(c.name, c.Name), " []")}
}

// replayed returns the servers that the case starts from a fixture.
func (c *testCase) replayed() []*config.Server {
	return slices.DeleteFunc(slices.Clone(c.config.Servers), func(s *config.Server) bool { return s.Replay == "" || !c.needs(s) })
}

func (c *testCase) replayOptions() replay.Options {
	opts := replay.Options{Timing: 1, Repeat: c.Replay.Repeat || c.plan.Rounds > 1, Scenario: c.inFixtures()}
	for _, path := range c.Replay.Ignore {
		opts.Ignore = append(opts.Ignore, path.V)
	}
	return opts
}

func (c *testCase) open(s *config.Server, on clock.Clock) (target.Backend, error) {
	opts := c.replayOptions()
	opts.Guessed = func(r replay.Recording, reason string) {
		c.suite.use.guessed(c, fmt.Sprintf("the replay guessed that %v is the recording at %s:%d: %s",
			r, c.relative(r.Pos.File), r.Pos.Line, reason))
	}
	return c.suite.backends.OpenWith(s, on, opts)
}

func (c *testCase) checkStandIns() error {
	var errs []error
	for _, s := range c.config.Servers {
		if !s.Enabled || c.updatable(s) {
			continue
		}
		err := c.suite.backends.Check(s)
		if errors.Is(err, fs.ErrNotExist) {
			err = c.standInPos(s).Errorf("%v", err).Hintf("a path is relative to the file that holds it")
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// standInPos returns the line that names a server's stand-in.
func (c *testCase) standInPos(s *config.Server) diag.Pos {
	for _, entry := range c.Servers {
		if entry.Key == s.Name {
			return cmp.Or(entry.V.Replay.Pos, entry.V.Fake.Pos, s.Pos)
		}
	}
	return s.Pos
}

// checkFixtures fails a result that rests on a recording that was cut short, or
// that is not of the server as it is configured.
func (c *testCase) checkFixtures(r *result.Scenario) {
	if r.Error != "" {
		return
	}
	configured := sync.OnceValues(c.configured)
	for _, s := range c.replayed() {
		whole, err := c.suite.backends.Fixture(s.Replay)
		if err != nil {
			continue // the case has failed for it
		}
		fixture, borrowed := whole.For(c.inFixtures())
		if borrowed {
			r.Notes = append(r.Notes, c.relative(s.Replay)+" has no sessions of this scenario, so it replayed those of others; run --update records its own")
		}
		check := result.Check{Dimension: result.Steps, Name: "fixture " + c.relative(s.Replay), Pos: c.standInPos(s)}
		if why := fixture.Incomplete(); why != "" {
			check.Expected, check.Actual = "a whole recording", "no evidence: the fixture is incomplete: "+why
			check.Hint = `record it again, as with run --update; if you know that it lacks nothing, take "incomplete" out of its first line`
			c.addCheck(r, check)
		}
		if reaches := fixture.Reaches(); len(reaches) > 0 && c.namesConfig() {
			check.Expected = "a recording of " + s.Name + " as it is configured"
			check.Actual, check.Hint, check.Pos = c.staleness(s, reaches, configured)
			if check.Actual != "" {
				c.addCheck(r, check)
			}
		}
	}
}

// staleness says why a fixture with these digests does not stand for a server, if it does not.
func (c *testCase) staleness(s *config.Server, reaches []string, configured func() (*config.Config, error)) (why, hint string, at diag.Pos) {
	cfg, err := configured()
	if err != nil {
		return "no evidence: " + err.Error(), "", c.standInPos(s)
	}
	switch live := cfg.Server(s.Name); {
	case live == nil || !live.Live() && live.Scope == config.Scenario:
		return "stale: " + s.Name + " is gone from the configuration", "put the server back or, if it has another name, use that here", c.standInPos(s)
	case live.Live() && !slices.Equal(reaches, []string{live.ReachDigest()}):
		return "stale: " + s.Name + " is reached in another way than when it was recorded",
			"record it again with mcpbench run --update " + escape.Command(c.file()), live.Pos
	}
	return "", "", diag.Pos{}
}

func (c *testCase) namesConfig() bool {
	opts := &c.suite.opts
	return c.Config.Set() || c.Lock.Set() || len(c.Import) > 0 || c.config.Host != host.Builtin || opts.Config != "" ||
		len(c.Servers) == 0 // it is the project's
}

// configured loads the case's configuration without its stand-ins.
func (c *testCase) configured() (*config.Config, error) {
	if c.live != nil {
		return c.live, nil
	}
	source := config.Options{
		Dir: launchDir(c.Pos.File), File: cmp.Or(c.suite.opts.Config, c.Path(c.Config.V)),
		Profile: c.profile.V, Inline: &c.Spec, Live: true, Flags: c.suite.opts.flags(),
	}
	if c.config.Host != host.Builtin {
		source.Host = c.config.Host.Name
	} else if c.locked != nil && source.File == "" {
		source.File = c.locked.FirstFile()
	}
	return hosts.Load(source)
}

// fixtureUse follows what the cases of a run do with their fixtures. It is safe for concurrent use.
type fixtureUse struct {
	mu sync.Mutex
	// waiting counts, by path, the cases that have yet to finish with a fixture.
	waiting map[string]int
	guesses map[*testCase][]string
}

func (u *fixtureUse) begin(cases []*testCase) {
	u.waiting, u.guesses = map[string]int{}, map[*testCase][]string{}
	for _, c := range cases {
		for _, s := range c.config.Servers {
			u.waiting[s.Replay]++
		}
	}
}

func (u *fixtureUse) guessed(c *testCase, note string) {
	const most = 5
	u.mu.Lock()
	defer u.mu.Unlock()
	if notes := u.guesses[c]; u.guesses != nil && len(notes) < most && !slices.Contains(notes, note) {
		u.guesses[c] = append(notes, note)
	}
}

// conclude finishes a case, and lets go of the fixtures that no other is waiting for.
func (s *suite) conclude(c *testCase, r *result.Scenario, err error) *result.Scenario {
	r = c.finish(r, err)
	s.use.mu.Lock()
	defer s.use.mu.Unlock()
	r.Notes = append(r.Notes, s.use.guesses[c]...)
	for _, server := range c.config.Servers {
		s.use.waiting[server.Replay]--
		if s.use.waiting[server.Replay] == 0 {
			s.backends.Forget(server.Replay)
		}
	}
	return r
}

// relative returns a path as the scenario would write it.
func (c *testCase) relative(path string) string {
	return project.Relative(filepath.Dir(c.Pos.File), path)
}
