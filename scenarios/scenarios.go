// Package scenarios loads, runs and scores scenario files from Go, as
// mcpbench run does. docs/scenarios.md describes the files.
//
// Start with [Test], or with [Run] for the [Result].
//
// An error may quote a line of a file, so its text has the secrets hidden.
// [errors.Unwrap] gives the original.
package scenarios

import (
	"context"
	"testing"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// A Result is what a run found. Its Passed field is the verdict, each of its
// Scenarios has Scores, Steps and Checks, and it marshals to the JSON of
// mcpbench run --json. Package reports draws it.
type Result = result.Run

// Run runs the files named, and every *.scenario.yaml under the folders named
// or, given no path, under the working folder. It reports every mistake in
// them before it starts any server. A failed check is no error: it shows in
// the result. No trace is stored unless opts.OpenSink stores it.
func Run(ctx context.Context, opts Options, paths ...string) (*Result, error) {
	s, err := load(paths, opts)
	if err != nil {
		return nil, redact.Error(err)
	}
	run, err := s.run(ctx)
	if err != nil {
		return nil, redact.Error(err)
	}
	return run, nil
}

// Find returns the files that Run would run.
func Find(paths ...string) ([]string, error) { return scenario.Find(paths) }

// Test runs scenarios as Run does, and reports each as a subtest of t.
func Test(t *testing.T, opts Options, paths ...string) {
	t.Helper()
	run, err := Run(t.Context(), opts, paths...)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range run.Scenarios {
		t.Run(s.Name, func(t *testing.T) {
			if s.Error != "" {
				t.Fatal(s.Error)
			}
			for _, check := range s.Checks {
				if !check.Passed {
					t.Error(check.Diagnostic())
				}
			}
		})
	}
}

// Reproduce returns the text of a scenario that shows one cell of a sweep, as
// mcpbench run --cell does. The cell is written "server:fault", and the paths
// and options must select one scenario, beside which the text is to be saved.
func Reproduce(ctx context.Context, opts Options, cell string, paths ...string) (string, error) {
	s, err := load(paths, opts)
	if err != nil {
		return "", redact.Error(err)
	}
	text, err := s.reproduce(ctx, cell)
	if err != nil {
		return "", redact.Error(err)
	}
	return text, nil
}
