package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

func (s *suite) reproduce(ctx context.Context, name string) (string, error) {
	if len(s.cases) != 1 {
		return "", diag.Errorf("--cell needs one scenario, and got %d", len(s.cases)).
			Hintf("name one file, and choose from its matrix with --profile and --host")
	}
	c := s.cases[0]
	if c.locked != nil && c.locked.sweep != nil {
		c = c.locked.sweep
	}
	if c.startsLiveServer() {
		return "", c.Pos.Errorf("a cell of this scenario would inject its fault into live servers").
			Hintf("give the servers stand-ins, as trace export --scenario does")
	}
	faults := (&sweep{testCase: c}).faults()
	names := make([]string, len(faults))
	for i, fault := range faults {
		names[i] = fault.Server + ":" + fault.Do
	}
	i := slices.Index(names, name)
	if i < 0 {
		return "", diag.Errorf("the sweep has no cell %q", name).Hintf("write SERVER:FAULT").Suggest(name, names)
	}
	_, swept, err := c.cleanRun(ctx)
	if err != nil {
		return "", err
	}
	one, err := swept.runCell(ctx, faults[i])
	if err != nil {
		return "", err
	}
	return "# Paths are relative, so save this beside " + c.file() + ".\n" + c.reproduction(one).YAML(), nil
}

// cellCommand returns the command that prints a cell of this very case, if one can.
func (c *testCase) cellCommand(rule fault.Rule) string {
	if c.startsLiveServer() {
		return ""
	}
	opts, command := &c.suite.opts, []string{"mcpbench", "run", "--cell", rule.Server + ":" + rule.Do}
	flag := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				command = append(command, "--"+name, value)
			}
		}
	}
	if opts.Profile != "" || c.Matrix.Profile != nil {
		flag("profile", c.profile.V)
	}
	if opts.Drive == "" && (opts.Host != "" || c.Matrix.Host != nil) {
		flag("host", c.config.Host.Name)
	}
	flag("drive", opts.Drive)
	flag("config", opts.Config)
	flag("agent", opts.Agent)
	flag("enable", opts.Enable...)
	flag("disable", opts.Disable...)
	flag("allow", opts.Allow...)
	flag("deny", opts.Deny...)
	flag("approve", opts.Approve...)
	return c.secrets.Text(escape.Command(append(command, c.file())...))
}

func (c *testCase) reproduction(one *cell) *doc.Node {
	out := c.Node.With("name", doc.Str(fmt.Sprintf("%s, with %s on %s", c.Name, one.Fault, one.Server)))
	for _, key := range []string{"matrix", "sweep", "repeat", "faults", "cases", "steps", "expect"} {
		out = out.With(key, nil)
	}
	if c.profile.V != "" {
		out = out.With("profile", doc.Str(c.profile.V))
	}
	if c.suite.opts.Host != "" || c.Matrix.Host != nil {
		out = out.With("host", doc.Str(c.config.Host.Name))
	}
	if c.suite.opts.Config != "" {
		out = out.With("config", doc.Str(c.relative(c.suite.opts.Config)))
	}
	seen := map[int]*trace.Call{}
	for _, call := range one.trace.Calls() {
		seen[call.Step] = call
	}
	steps := c.reproducedSteps(c.Steps, one.fault, seen)
	if one.profile != "" {
		steps.Items = append(steps.Items, (*doc.Node)(nil).With("profile", doc.Str(one.profile)))
	}
	for try, wait := range one.retries {
		if wait > 0 {
			steps.Items = append(steps.Items, (*doc.Node)(nil).With("wait", doc.Str(wait.String())))
		}
		step := c.alone(c.stepOf(one.retried)).With("capture", nil).With("approve", nil)
		if args := one.retried.Arguments(); step.Get("args") != nil {
			step = step.With("args", parse(args))
		}
		steps.Items = append(steps.Items, expecting(step, seen[len(c.plan.Steps)+try+1]))
	}
	if slices.ContainsFunc(c.config.Servers, func(s *config.Server) bool { return s.Replay != "" }) {
		out = out.With("replay", out.Get("replay").With("repeat", parse("true")))
	}
	faults := &doc.Node{Kind: doc.List}
	for _, rule := range append(one.also, one.fault) {
		faults.Items = append(faults.Items, parse(rule.String()))
	}
	out = out.With("faults", faults).With("steps", steps)
	if limits := c.appliedLimits(one); limits != nil {
		out = out.With("expect", (*doc.Node)(nil).With(string(result.Isolation), limits))
	}
	return out
}

// reproducedSteps expects of the faulted server what it did, and of the others
// what the scenario expects, so that a lost call fails.
func (c *testCase) reproducedSteps(steps []scenario.Step, fault fault.Rule, seen map[int]*trace.Call) *doc.Node {
	list := &doc.Node{Kind: doc.List}
	for i := range steps {
		step, target := &steps[i], c.targets[&steps[i]]
		if i > 0 && step.Case != steps[i-1].Case && len(c.policies) > 1 {
			list.Items = append(list.Items, (*doc.Node)(nil).With("profile", doc.Str(cmp.Or(c.profile.V, config.Default))))
		}
		switch call := seen[target.Step]; {
		case step.Parallel != nil:
			list.Items = append(list.Items, step.Node.With("parallel", c.reproducedSteps(step.Parallel, fault, seen)))
		case step.IsCall() && call == nil && c.driven(): // the agent broke off
			list.Items = append(list.Items, step.Node)
		case step.IsCall() && call == nil: // it needed a value that the fault kept from it
		case target.Server == fault.Server:
			list.Items = append(list.Items, expecting(c.alone(step), call))
		default:
			list.Items = append(list.Items, c.alone(step))
		}
	}
	return list
}

// alone returns a step with the values of its case written in.
func (c *testCase) alone(step *scenario.Step) *doc.Node {
	var captured []string
	for _, other := range c.calls {
		if other.Case == step.Case {
			captured = append(captured, other.Capture.Keys()...)
		}
	}
	return step.Alone(captured)
}

func expecting(step *doc.Node, call *trace.Call) *doc.Node {
	if call.Outcome == trace.OK {
		return step.With("expect", nil)
	}
	return step.With("expect", (*doc.Node)(nil).With("outcome", doc.Str(string(call.Outcome))))
}

func (c *testCase) appliedLimits(one *cell) (limits *doc.Node) {
	unaffected := &doc.Node{Kind: doc.List}
	for _, name := range one.applied {
		if server, ok := strings.CutPrefix(name, score.SweptLimits[0]+" "); ok {
			unaffected.Items = append(unaffected.Items, doc.Str(server))
			limits = limits.With(score.SweptLimits[0], unaffected)
		} else {
			limits = limits.With(name, c.Expect.Written(result.Isolation, name))
		}
	}
	return limits
}

// parse reads YAML or JSON that we made ourselves.
func parse(text string) *doc.Node {
	n, err := doc.ParseYAML("", text)
	if err != nil {
		panic(err)
	}
	return n
}
