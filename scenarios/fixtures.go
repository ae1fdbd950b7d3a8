package scenarios

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/replay"
)

func (c *testCase) replayOptions() replay.Options {
	opts := replay.Options{Timing: 1, Repeat: c.Replay.Repeat || c.plan.Rounds > 1}
	for _, path := range c.Replay.Ignore {
		opts.Ignore = append(opts.Ignore, path.V)
	}
	return opts
}

func (c *testCase) open(s *config.Server, on clock.Clock) (target.Backend, error) {
	return c.suite.backends.OpenWith(s, on, c.replayOptions())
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

// checkFixtures fails a result that rests on a recording that was cut short.
func (c *testCase) checkFixtures(r *result.Scenario) {
	for _, s := range c.config.Servers {
		if why := c.suite.backends.Incomplete(s); why != "" && r.Error == "" && c.needs(s) {
			c.addCheck(r, result.Check{
				Dimension: result.Steps, Name: "fixture " + c.relative(s.Replay), Pos: c.standInPos(s), Expected: "a whole recording",
				Actual: "no evidence: the fixture is incomplete: " + why,
				Hint:   `record it again, as with run --update; if you know that it lacks nothing, take "incomplete" out of its first line`,
			})
		}
	}
}

// relative returns a path as the scenario would write it.
func (c *testCase) relative(path string) string {
	return project.Relative(filepath.Dir(c.Pos.File), path)
}
