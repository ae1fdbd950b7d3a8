package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

const nameTheConfig = "define the server in a configuration, name that with config: or --config, and swap the server in the scenario"

// A fixtureUpdate is the fresh recording of one fixture, by all the cases that use it.
type fixtureUpdate struct {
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
func (s *suite) update(ctx context.Context, results []*result.Scenario) error {
	var updates []*fixtureUpdate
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
			n := slices.IndexFunc(updates, func(u *fixtureUpdate) bool { return u.path == server.Replay })
			if n < 0 {
				n, updates = len(updates), append(updates, &fixtureUpdate{path: server.Replay, server: server.Name})
			}
			flaw := c.flaw(t, server)
			if other := updates[n].server; other != server.Name {
				flaw = fmt.Sprintf("a fixture holds one server, and this one stands for both %s and %s", other, server.Name)
			}
			updates[n].add(i, t, flaw)
		}
	}
	if updates == nil {
		return diag.Errorf("nothing to update: no replayed server has a live one behind it").
			Hintf(nameTheConfig)
	}
	for _, u := range updates {
		if err := s.save(u, live, results); err != nil {
			return err
		}
	}
	return nil
}

func (u *fixtureUpdate) add(index int, t *trace.Trace, flaw string) {
	u.traces, u.cases = append(u.traces, t), append(u.cases, index)
	u.flaw = cmp.Or(u.flaw, flaw)
}

// record runs the steps once, without faults, with the fixtures' servers live.
func (c *testCase) record(ctx context.Context) (*result.Scenario, *trace.Trace, error) {
	mixed := *c.config
	mixed.Servers = slices.Clone(mixed.Servers)
	for i, s := range mixed.Servers {
		if slices.Contains(c.updates(), s) {
			mixed.Servers[i] = c.live.Server(s.Name)
		}
	}
	e := c.execution()
	e.config, e.faults, e.simulated, e.guarded = &mixed, nil, false, true
	return c.judge(ctx, e, score.Plan{Pos: c.Pos, Steps: c.plan.Steps, Rounds: c.plan.Rounds})
}

// flaw says why a live run is not fit to be the recording of a server.
func (c *testCase) flaw(t *trace.Trace, server *config.Server) string {
	for _, n := range slices.Concat(t.Notes(trace.Aborted), t.Notes(trace.StartFailed), t.Notes(trace.Skipped)) {
		if n.Server == server.Name || n.Kind == trace.Aborted {
			return n.Text
		}
	}
	// What exists is not given up for a server that is broken today, as by an expired token.
	exists := c.suite.backends.Check(server) == nil
	for _, listing := range t.Catalogs() {
		if listing.Server == server.Name && listing.Incomplete != "" && exists {
			return listing.Incomplete
		}
	}
	for _, call := range t.Calls() {
		wanted := c.stepOf(call).Expect.Wanted()
		lost := call.Outcome == trace.Unavailable || call.Outcome == trace.Timeout
		if call.Server == server.Name && call.Outcome != wanted && (lost || exists && wanted == trace.OK) {
			return fmt.Sprintf("%s ended as %s: %s", call.Name(), call.Outcome, call.Reason)
		}
	}
	return ""
}

// write replaces the fixture, and says what became of it.
func (s *suite) write(u *fixtureUpdate) (note string, err error) {
	fixture, err := replay.FromTraces(u.traces, u.server)
	if err != nil {
		return "", err
	}
	if old, err := replay.Load(u.path); err == nil {
		if other := s.otherUser(u); other != "" {
			fixture, note = fixture.Keeping(old), "; the calls that were not made again are kept, for "+other
		}
	}
	changed, err := fixture.Save(u.path)
	s.backends.Forget(u.path)
	if changed {
		return "was recorded afresh" + note, err
	}
	return "is unchanged", err
}

// otherUser names a scenario of the project that uses a fixture, and of which some
// case took no part in recording it.
func (s *suite) otherUser(u *fixtureUpdate) string {
	ran := map[string]int{}
	for _, i := range u.cases {
		file, _ := filepath.Abs(s.cases[i].Pos.File) // without a working folder, the file could not have been read
		ran[file]++
	}
	dir := launchDir(s.cases[u.cases[0]].Pos.File)
	root, _ := project.Root(dir)
	files, err := scenario.Find([]string{cmp.Or(root, dir)})
	if errors.Is(err, fs.ErrPermission) {
		return "the scenarios that could not be read"
	}
	fixture, _ := os.Stat(u.path) // it has just been read
	for _, file := range append(files, slices.Sorted(maps.Keys(ran))...) {
		other, _ := scenario.Load(file) // one that cannot be read is no use of the fixture
		if other == nil || ran[file] >= max(len(other.Matrix.Host), 1)*max(len(other.Matrix.Profile), 1) {
			continue
		}
		for _, entry := range other.Servers {
			if info, err := os.Stat(other.Path(entry.V.Replay.V)); err == nil && os.SameFile(info, fixture) {
				return filepath.Base(file)
			}
		}
	}
	return ""
}

func (s *suite) save(u *fixtureUpdate, live map[int]*result.Scenario, results []*result.Scenario) (err error) {
	var note string
	if u.flaw == "" {
		note, err = s.write(u)
		if err != nil {
			return err
		}
	}
	for _, i := range u.cases {
		c := s.cases[i]
		if u.flaw == "" {
			c.notes = append(c.notes, c.relative(u.path)+" "+note)
			continue
		}
		c.addCheck(live[i], result.Check{
			Dimension: result.Steps, Name: "update " + c.relative(u.path), Pos: c.standInPos(c.config.Server(u.server)),
			Expected: "a whole recording", Actual: u.flaw, Hint: "the fixture was left as it is",
		})
		if results[i] == nil {
			results[i] = c.finish(live[i], nil)
		}
	}
	return nil
}
