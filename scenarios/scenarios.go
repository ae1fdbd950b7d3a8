// Package scenarios loads, runs and scores scenario files from Go, as
// mcpbench run does. docs/scenarios.md describes the files.
package scenarios

import (
	"context"
	"testing"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
)

// A Result is what a run found. Its Passed field is the verdict, each of its
// Scenarios has Scores, Steps and Checks, and it marshals to the JSON of
// mcpbench run --json. Package reports draws it.
type Result = result.Run

// Run runs the files named, and every *.scenario.yaml under the folders named.
// A failed check is no error: it shows in the result. No trace is stored.
func Run(ctx context.Context, opts Options, paths ...string) (*Result, error) {
	opts.Detail = true
	suite, err := Load(paths, opts)
	if err != nil {
		return nil, redact.Error(err)
	}
	return suite.Run(ctx)
}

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
