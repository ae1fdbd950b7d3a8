package scenarios

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// resolve binds the scenario to its configuration, and checks each name in it.
func (c *testCase) resolve(hostName string) error {
	opts := &c.suite.opts
	c.plan = score.Plan{Pos: c.Pos, Expect: c.Expect, Approves: c.Approve.V}
	if c.suite.stored != nil {
		c.config = &config.Config{Redact: c.Redact, Host: hosts.Named(cmp.Or(hostName, host.Builtin.Name))}
		if c.config.Host == nil {
			return diag.Errorf("unknown host %q", hostName).Suggest(hostName, hosts.Names())
		}
		if c.Expect.Empty() {
			return c.Pos.Errorf("the scenario has no expect to score a session by")
		}
		return nil
	}
	source := config.Options{
		Dir: launchDir(c.Pos.File), File: cmp.Or(opts.Config, c.Path(c.Config.V)), Host: hostName,
		Profile: c.profile.V, Inline: &c.Spec, Live: opts.Live && !opts.Update, Flags: opts.flags(),
	}
	if c.Lock.Set() {
		return c.resolveLocked(source)
	}
	return c.resolveWith(source, hosts.Load)
}

func (c *testCase) resolveWith(source config.Options, load func(config.Options) (*config.Config, error)) (err error) {
	c.config, err = load(source)
	if err != nil {
		return c.locate(err)
	}
	if c.suite.opts.Update {
		source.Live = true
		c.live, err = load(source)
		if err != nil {
			return err
		}
	}
	return errors.Join(c.resolvePolicies(), c.resolveSteps(), c.resolveState(), c.checkFaults(), c.checkStandIns(), c.checkSnapshotFile(), c.suite.subject.admit(c))
}

// locate points a missing configuration at the line that needs it.
func (c *testCase) locate(err error) error {
	switch {
	case errors.Is(err, config.ErrNotFound):
		return cmp.Or(c.Host.Pos, c.Pos).Errorf("%v", err)
	case errors.Is(err, fs.ErrNotExist) && c.Config.Set() && c.suite.opts.Config == "":
		return c.Config.Pos.Errorf("%v", err).Hintf("a path is relative to the file that holds it")
	}
	return err
}

// launchDir returns where a host would be started for a scenario: the working
// folder if that lies between the scenario and its project's root.
func launchDir(file string) string {
	dir, _ := filepath.Abs(filepath.Dir(file)) // without a working folder, the file could not have been read
	cwd, _ := os.Getwd()
	root, inProject := project.Root(dir)
	_, aboveFile := project.Within(cwd, dir)
	if _, underRoot := project.Within(root, cwd); aboveFile && (!inProject || underRoot) {
		return cwd
	}
	return cmp.Or(root, dir)
}

func (c *testCase) resolvePolicies() error {
	agent := c.Agent
	if c.suite.opts.Agent != "" {
		agent = doc.At[string]{V: c.suite.opts.Agent}
	}
	if _, err := c.config.Policy("", agent.V); err != nil {
		return placeAt(agent.Pos, err)
	}
	profiles := []doc.At[string]{c.profile}
	for _, step := range c.Steps {
		if step.Profile.Set() {
			profiles = append(profiles, step.Profile)
		}
	}
	c.policies = map[string]*policy.Policy{}
	for _, profile := range profiles {
		p, err := c.config.Policy(profile.V, agent.V)
		if err != nil {
			return placeAt(profile.Pos, err)
		}
		c.policies[profile.V] = p
	}
	rules := *c.config
	rules.Servers = nil // so that no server is denied just for being off
	for _, s := range c.config.Servers {
		if s.Skipped && slices.ContainsFunc(profiles, func(profile doc.At[string]) bool {
			p, _ := rules.Policy(profile.V, agent.V) // it was made once above
			return p.Needs(s.Name)
		}) {
			c.skipped = append(c.skipped, s)
		}
	}
	return nil
}

// placeAt places a diagnostic that does not know its line.
func placeAt(pos diag.Pos, err error) error {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok && d.Line == 0 && pos.Line != 0 {
		placed := *d
		placed.Pos = pos
		return &placed
	}
	return err
}

func (c *testCase) resolveSteps() error {
	c.calls, c.targets = scenario.Calls(c.Steps), map[*scenario.Step]trace.Call{}
	c.plan.Servers, c.plan.MadeUp = map[string]diag.Pos{}, map[string]bool{}
	for _, s := range c.config.Servers {
		c.plan.Servers[s.Name], c.plan.MadeUp[s.Name] = s.Pos, s.Locked != nil
	}
	errs, joined := []error{c.resolveRounds()}, map[*scenario.Step]bool{}
	for _, step := range c.Steps {
		for i := range step.Parallel {
			joined[&step.Parallel[i]] = i > 0
		}
	}
	for i, step := range c.calls {
		c.plan.Steps = append(c.plan.Steps, score.Step{
			Pos: step.Pos, Key: step.Key, Case: step.CaseLabel(), Given: step.Case.Given(), Want: &step.Expect, Capture: step.Capture,
			Joined: joined[step], Roots: step.Answers.Roots != nil, Approves: step.Approve.V,
		})
		target, err := c.targetOf(step)
		target.Step, errs = i+1, append(errs, err)
		c.setTarget(step, target)
	}
	for _, server := range c.Expect.Servers() {
		errs = append(errs, c.checkServer(server))
	}
	return joinDistinct(errs)
}

// maxCalls bounds a run's memory, which holds every call.
const maxCalls = 2_000_000

func (c *testCase) resolveRounds() error {
	opts := &c.suite.opts
	c.plan.Warmup = cmp.Or(opts.Warmup, c.Repeat.Warmup)
	c.plan.Rounds = c.plan.Warmup + cmp.Or(opts.Repeat, c.Repeat.Times, 1)
	c.concurrency = cmp.Or(opts.Concurrency, c.Repeat.Concurrency, 1)
	switch subject := c.suite.subject.traits(); {
	case subject.ownModel:
		c.trials, c.plan.Rounds, c.plan.Warmup = c.plan.Rounds, 1, 0
	case !subject.inProcess && c.concurrency > 1:
		c.concurrency, c.notes = 1, append(c.notes, "a driven run takes its rounds one at a time")
	}
	if calls := c.plan.Rounds * len(c.calls); calls > maxCalls {
		return cmp.Or(c.Repeat.Pos, c.Pos).Errorf("the rounds make %d calls, and a run holds at most %d", calls, maxCalls).Hintf("repeat less")
	}
	for i, step := range c.Steps {
		together := scenario.Calls(c.Steps[i : i+1])
		asks := slices.IndexFunc(together, func(s *scenario.Step) bool { return s.Expect.Asked != score.Asked{} })
		if asks >= 0 && (len(together) > 1 || min(c.concurrency, c.plan.Rounds) > 1) {
			return together[asks].Pos.Errorf("a server's question does not say which call it is for, so asked needs a call that runs alone").
				Hintf("take the step out of parallel, and use a concurrency of 1")
		}
		if step.Profile.Set() && min(c.concurrency, c.plan.Rounds) > 1 {
			return step.Pos.Errorf("rounds that run at once share one session, so they cannot each change its profile").Hintf("use a concurrency of 1")
		}
	}
	return nil
}

func (c *testCase) checkServer(name doc.At[string]) error {
	if c.config.Server(name.V) == nil {
		return name.Pos.Errorf("no server is named %q", name.V).Suggest(name.V, c.config.Names())
	}
	return nil
}

func (c *testCase) checkFaults() error {
	var errs []error
	for _, fault := range c.Faults {
		if fault.Server == "" {
			errs = append(errs, fault.Pos.Errorf("the fault names no server").Hintf("add server: NAME"))
		} else if err := c.checkServer(doc.At[string]{V: fault.Server, Pos: fault.Pos}); err != nil {
			errs = append(errs, err)
		} else {
			errs = append(errs, fault.Check(c.config.Server(fault.Server).Transport))
		}
		c.plan.Faults = append(c.plan.Faults, doc.At[string]{V: joinNonEmpty(" ", fault.Do, "on", joinNonEmpty(".", fault.Server, fault.Tool)), Pos: fault.Pos})
	}
	return errors.Join(errs...)
}
