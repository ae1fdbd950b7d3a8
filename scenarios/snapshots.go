package scenarios

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/snapshot"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

func (c *testCase) hasSnapshots() bool {
	return slices.ContainsFunc(c.calls, func(step *scenario.Step) bool { return step.Expect.Snapshot.On })
}

// loadSnapshots reads the case's file. One that is missing holds none, and so does one that is about to be mended.
func (c *testCase) loadSnapshots() ([]snapshot.Entry, error) {
	if !c.hasSnapshots() {
		return nil, nil
	}
	entries, err := snapshot.Load(snapshot.PathFor(c.Pos.File))
	if errors.Is(err, fs.ErrNotExist) || c.suite.opts.Update && errors.Is(err, snapshot.ErrDamaged) {
		return nil, nil
	}
	return entries, err
}

// checkSnapshotFile refuses a file that cannot be read, before any server starts.
func (c *testCase) checkSnapshotFile() error {
	_, err := c.loadSnapshots()
	return err
}

func cellPrefix(cell string) string {
	if cell == "" {
		return ""
	}
	return "[" + cell + "] "
}

// snapshotKeys returns the key of each call's snapshot, or "" for one that has none.
func (c *testCase) snapshotKeys() []string {
	keys, used, clean := make([]string, len(c.calls)), map[string]int{}, c.redactor().Text
	for i, step := range c.calls {
		if step.Expect.Snapshot.On {
			key := cellPrefix(c.inFixtures().Cell) + redact.Anonymous(clean(step.Key))
			used[key]++
			if used[key] > 1 { // cases may differ only in a secret
				key += " (" + strconv.Itoa(used[key]) + ")"
			}
			keys[i] = key
		}
	}
	return keys
}

// snapshotRounds returns for each round, redacted, the calls that got the answer that their step expects.
func (c *testCase) snapshotRounds(t *trace.Trace, keys []string, workspace *target.Workspace, stored generated.Stored) [][]snapshot.Step {
	local := generated.ProjectAt(project.RootOr(filepath.Dir(c.Pos.File)))
	for reference, value := range workspace.Values() {
		local[value] = "port"
		if reference == config.TempReference {
			local[value], local[filepath.ToSlash(value)] = "tmp", "tmp"
		}
	}
	redactor, readOnly := c.redactor(), map[string]bool{}
	for _, catalog := range t.Catalogs() {
		for _, tool := range catalog.Tools {
			readOnly[trace.ToolName(catalog.Server, tool.Name)] = tool.ReadOnly()
		}
	}
	rounds, plain := make([][]snapshot.Step, max(c.plan.Rounds, 1)), t.Calls()
	for i, call := range redactor.Trace(t).Calls() {
		round := (call.Step - 1) / len(c.calls)
		if call.Step == 0 || round >= len(rounds) || !c.stepOf(call).Expect.Admits(call) || call.Result+call.Error == "" {
			continue
		}
		step := snapshot.Step{Key: keys[(call.Step-1)%len(keys)], Secrets: map[string]string{}}
		step.Name = redact.Anonymous(redactor.Text(c.stepOf(call).Key))
		step.Call = generated.Call{Call: call, Rules: c.stepOf(call).Expect.Snapshot.Rules, ReadOnly: readOnly[call.Name()]}
		server := c.config.Server(call.Server)
		live := server != nil && server.Live()
		if live || !c.suite.opts.Update { // a fixture holds its own machine's paths
			step.Local = local
		}
		if live {
			step.Stored, step.During = stored, generated.SpanOf(t.Started, call)
		}
		if shared := c.suite.sharing; live && shared != nil { // its server may be as old as that
			step.During.From = shared.began
		}
		if redact.HasPlaceholder(call.Result + call.Error) {
			for _, secret := range redactor.Secrets(plain[i].Result + plain[i].Error) {
				step.Secrets[redactor.Digest(secret)] = secret
			}
		}
		rounds[round] = append(rounds[round], step)
	}
	for _, steps := range rounds {
		slices.SortStableFunc(steps, func(a, b snapshot.Step) int { return a.Step - b.Step })
	}
	return rounds
}

// judgeSnapshots adds a check for each step that has a snapshot. Under Update it first writes them.
func (c *testCase) judgeSnapshots(ctx context.Context, r *result.Scenario, t *trace.Trace, workspace *target.Workspace, stored generated.Stored) error {
	keys := c.snapshotKeys()
	rounds := c.snapshotRounds(t, keys, workspace, stored)
	stepFailed := slices.ContainsFunc(r.Checks, func(check result.Check) bool { return check.Dimension == result.Steps && !check.Passed })
	file := snapshot.PathFor(c.Pos.File)
	if c.suite.opts.Update && (stepFailed || c.answersFromLock()) {
		r.Notes = append(r.Notes, c.relative(file)+" was left as it is, since not every step got its answer")
	} else if c.suite.opts.Update {
		notes, err := c.updateSnapshots(ctx, rounds[0])
		if err != nil {
			return fmt.Errorf("write %s: %w", file, err)
		}
		r.Notes = append(r.Notes, notes...)
	}
	entries, err := c.loadSnapshots()
	if err != nil {
		return err
	}
	// A step's verdict is that of the first round in which it differs.
	verdicts, calls := map[string]snapshot.Verdict{}, map[string]*trace.Call{}
	for _, steps := range rounds {
		found := snapshot.Check(entries, steps)
		for _, step := range steps {
			if verdicts[step.Key].Diff+verdicts[step.Key].Lost == "" {
				verdicts[step.Key], calls[step.Key] = found[step.Key], step.Call.Call
			}
		}
	}
	var checks []result.Check
	places := c.placesOfCalls(r)
	for i, key := range keys {
		call := calls[key]
		if key == "" || (call == nil || verdicts[key].Lost != "") && stepFailed { // the step's own check says what is wrong
			continue
		}
		check := c.snapshotCheck(c.calls[i], key, verdicts[key], call)
		if call != nil && !check.Passed {
			check.Call = places[call.Step]
		}
		checks = append(checks, check)
	}
	c.addCheck(r, checks...)
	if !c.suite.opts.Update {
		r.Notes = append(r.Notes, c.unusedSnapshots(entries, keys)...)
	}
	return nil
}

// unusedSnapshots returns a note if the case has snapshots that hold no step to anything.
func (c *testCase) unusedSnapshots(entries []snapshot.Entry, keys []string) []string {
	prefix, used := cellPrefix(c.inFixtures().Cell), map[string]bool{}
	for _, key := range keys {
		used[key] = true
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Key, prefix) && !used[e.Key] {
			return []string{fmt.Sprintf("%s:%d: no step uses the snapshot of %s; run --update removes it",
				c.relative(snapshot.PathFor(c.Pos.File)), e.Line, words.Shorten(c.redactor().Text(e.Key), 120))}
		}
	}
	return nil
}

// placesOfCalls gives, by a call's Step, its place among the result's steps, from 1.
func (c *testCase) placesOfCalls(r *result.Scenario) map[int]int {
	places := map[int]int{}
	for i, s := range r.Steps {
		places[max(s.Round-1, 0)*len(c.calls)+s.Number] = i + 1
	}
	return places
}

func (c *testCase) answersFromLock() bool {
	return slices.ContainsFunc(c.calls, func(step *scenario.Step) bool {
		server := c.config.Server(c.targets[step].Server)
		return step.Expect.Snapshot.On && server != nil && server.Locked != nil
	})
}

func (c *testCase) snapshotCheck(step *scenario.Step, key string, v snapshot.Verdict, call *trace.Call) result.Check {
	const longestName = 120
	file := c.relative(snapshot.PathFor(c.Pos.File))
	update := "mcpbench run --update " + escape.Command(c.file())
	check := result.Check{
		Dimension: result.Steps, Name: "snapshot " + words.Shorten(strings.TrimPrefix(key, cellPrefix(c.inFixtures().Cell)), longestName),
		Pos: step.Pos, Expected: "the answer in " + file, Diff: v.Diff,
	}
	switch {
	case call == nil:
		check.Actual, check.Hint = "no evidence: the call has no answer", "a snapshot is of a result or an error"
		return check
	case v.Line == 0:
		check.Actual, check.Hint = "no evidence: the snapshot is missing", "write it with "+update
	case v.Hidden:
		check.Actual = "no evidence that the hidden value at " + v.First + " is the same: it has changed, or another user's key hid it"
		check.Hint = "if the value does not matter, expect snapshot: {mask: [PATH]}; if it has rightly changed, accept it with " + update
	case v.Diff != "":
		check.Actual, check.Hint = "it differs at "+v.First, "if the change is meant, accept it with "+update
	case v.Lost != "":
		check.Actual, check.Hint = "no evidence: it holds an id from the step "+v.Lost+", and no earlier step has that name", "write it again with "+update
	default:
		check.Passed, check.Actual = true, "the same"
		return check
	}
	if v.Line > 0 {
		check.Expected = "the answer at " + diag.Pos{File: file, Line: v.Line}.String()
	}
	return check
}
