// Package scenario is the scenario file: its keys, and the mistakes that can be
// found in it before anything runs.
package scenario

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A Scenario is one file. It does not change once it is loaded.
type Scenario struct {
	Pos diag.Pos
	// Node is the file as written.
	Node *doc.Node

	Name        string           `key:"name" help:"What the scenario shows. The default is the file's name."`
	Description string           `key:"description" help:"Notes for the reader."`
	Config      doc.At[string]   `key:"config" help:"The configuration under test, in any supported format. Without it and without servers, the project's own."`
	Lock        doc.At[string]   `key:"lock" help:"The project's lock. The project must be as it says, and its tool lists stand in for the servers."`
	Live        []doc.At[string] `key:"live" help:"With a lock, the servers that are real and are held to it, in place of stand-ins."`
	Host        doc.At[string]   `key:"host" help:"The host whose files and rules apply."`
	Profile     doc.At[string]   `key:"profile" help:"The profile to start with."`
	Agent       doc.At[string]   `key:"agent" help:"The agent whose rules narrow the profile."`
	Matrix      Matrix           `key:"matrix" help:"Runs the scenario once for each profile and host."`
	config.Spec
	Replay   Replay          `key:"replay" help:"How fixtures are matched."`
	Faults   []fault.Rule    `key:"faults" help:"Faults to inject. Each must fire."`
	Seed     int64           `key:"seed" help:"Seeds the faults' jitter and probability."`
	Sweep    bool            `key:"sweep" help:"Always run as with --sweep."`
	Repeat   Repeat          `key:"repeat" help:"Runs the steps many times, for latency samples."`
	Task     []string        `key:"task" help:"What a model is asked to do. A list is the person's turns, in order."`
	System   string          `key:"system" help:"The system prompt for the task."`
	Approve  doc.At[bool]    `key:"approve" help:"The person's answer if a call for the task needs approval. The default is true."`
	Setup    [][]config.Text `key:"setup" help:"Commands to run before the servers start, each a list of words. No shell is involved."`
	Teardown [][]config.Text `key:"teardown" help:"Commands to run once the servers have ended, also after a failure."`
	Fresh    bool            `key:"fresh" help:"Start the servers anew, also under run --reuse-servers."`
	Cases    []*doc.Node     `key:"cases" help:"Sets of values. The steps run once for each, with {{name}} standing for its value."`
	// Steps holds a copy of the steps for each case.
	Steps  []Step       `key:"steps" help:"What the agent does, in order."`
	Expect score.Expect `key:"expect" help:"The limits on budget, latency, isolation and policy."`
}

// A Matrix lists the values to combine.
type Matrix struct {
	Profile []doc.At[string] `key:"profile" help:"The profiles to run under."`
	Host    []doc.At[string] `key:"host" help:"The hosts to run under."`
}

// Replay holds the settings for all of a scenario's fixtures.
type Replay struct {
	Ignore []doc.At[string] `key:"ignore" help:"Paths of arguments that are left out when matching."`
	Repeat bool             `key:"repeat" help:"Give a call that is past its recordings the last one again."`
}

// Repeat says how often the steps run, on the same servers.
type Repeat struct {
	Pos         diag.Pos
	Times       int             `key:"times" help:"The rounds that are measured, or the trials of a task."`
	Warmup      int             `key:"warmup" help:"The rounds before those, which count for no latency."`
	Concurrency int             `key:"concurrency" help:"How many rounds run at once."`
	PassRate    doc.At[float64] `key:"pass_rate" help:"The share of the trials of a task, above 0 and up to 1, that must pass. The default is all."`
}

// maxRounds bounds a run's memory, which holds every call.
const maxRounds = 1_000_000

// Check reports counts that are out of range.
func (r Repeat) Check() error {
	if min(r.Times, r.Warmup, r.Concurrency) < 0 || max(r.Times, r.Warmup, r.Concurrency) > maxRounds {
		return r.Pos.Errorf("times, warmup and concurrency go from 0 to %d", maxRounds)
	}
	if share := r.PassRate.V; r.PassRate.Set() && (share <= 0 || share > 1) {
		return r.PassRate.Pos.Errorf("pass_rate must be above 0, and at most 1").Hintf("four runs in five is 0.8")
	}
	return nil
}

// Load reads a scenario, and reports every mistake that needs no configuration to see.
func Load(path string) (*Scenario, error) {
	text, err := doc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &Scenario{}
	s.Node, err = doc.ParseYAML(path, text)
	if err != nil {
		return nil, err
	}
	config.HideModelKey(s.Node)
	if err := doc.Decode(s.Node, s); err != nil {
		return nil, err
	}
	base := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), ".scenario")
	s.Name = cmp.Or(s.Name, base)
	return s, s.check()
}

func (s *Scenario) check() error {
	errs := []error{s.Repeat.Check(), s.checkTask(), s.expandCases(), assignKeys(s.Steps), s.checkCommands()}
	if len(Calls(s.Steps)) == 0 && s.Expect.Empty() && !s.Lock.Set() {
		errs = append(errs, s.Pos.Errorf("the scenario checks nothing").Hintf("add steps that make calls, or limits under expect"))
	}
	for _, name := range append(s.Matrix.Host, s.Host) {
		if name.Set() && hosts.Named(name.V) == nil {
			errs = append(errs, name.Pos.Errorf("unknown host %q", name.V).Suggest(name.V, hosts.Names()))
		}
	}
	if len(s.Live) > 0 && !s.Lock.Set() {
		errs = append(errs, s.Live[0].Pos.Errorf("live goes only with lock").Hintf("without a lock, every server that is not swapped is live"))
	}
	if s.Host.Set() && s.Matrix.Host != nil {
		errs = append(errs, s.Host.Pos.Errorf("host is also given in the matrix").Hintf("keep one of the two"))
	}
	if s.Profile.Set() && s.Matrix.Profile != nil {
		errs = append(errs, s.Profile.Pos.Errorf("profile is also given in the matrix").Hintf("keep one of the two"))
	}
	for _, path := range s.Replay.Ignore {
		if _, err := canon.ParseIgnore([]string{path.V}); err != nil {
			errs = append(errs, path.Pos.Errorf("%v", err))
		}
	}
	return errors.Join(errs...)
}

func (s *Scenario) checkCommands() error {
	for _, m := range s.Node.Members {
		if m.Key != "setup" && m.Key != "teardown" || m.Value.Kind == doc.Null {
			continue
		}
		notWords := func(n *doc.Node) bool { return len(n.Items) == 0 || n.Items[0].Text == "" }
		if m.Value.Kind != doc.List || slices.ContainsFunc(m.Value.Items, notWords) {
			return m.Pos.Errorf("%s is a list of commands, and a command is a list of words", m.Key).
				Hintf("write it as [[python, seed.py], [make, assets]]; no shell splits a line")
		}
	}
	return nil
}

// Path returns a path that the scenario names, as seen from the working folder.
func (s *Scenario) Path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(s.Pos.File), name)
}
