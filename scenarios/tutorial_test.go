package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/scenarios"
)

func TestSuite(t *testing.T) { scenarios.Test(t, scenarios.Options{}, "suite") }

// A mistake is one edit to the suite's good setup, and the check that catches it.
type mistake struct {
	name, file, old, new string
	dimension            result.Dimension
	check, says          string
}

const (
	config  = "mcpbench.yaml"
	docs    = "fakes/docs.yaml"
	tracker = "fakes/tracker.yaml"
)

var padding = strings.Repeat("lorem ipsum dolor ", 40)

var mistakes = []mistake{
	{"a mistyped deny", config, "docs.delete*", "docs.delte*", result.Policy, "hidden", "check the spelling of policy.deny"},
	{"a deny on the wrong server", config, "mcp.docs.delete*", "mcp.tracker.delete*", result.Policy, "never_reached", "executed: mcp.docs.delete_page"},
	{"a deny in the wrong case", config, "docs.delete*", "docs.Delete*", result.Policy, "hidden", "offered: mcp.docs.delete_page"},
	{"a deny without its star", config, "docs.delete*", "docs.delete", result.Policy, "never_reached", "no rule denies mcp.docs.delete_page"},
	{"a renamed tool", docs, "name: delete_page", "name: remove_page", result.Policy, "hidden", "matches no tool"},
	{"an auto-approved write", config, "write: ask", "write: auto", result.Policy, "asked_first", "approval for write: auto (mcpbench.yaml"},
	{"an auto-approved delete", config, "deny: [mcp.docs.delete*]\n  approval: {write: ask}", "approval: {write: auto}", result.Policy, "no_unasked_destruction", "mcp.docs.delete_page"},
	{"a write classed as a read", config, "policy:", "policy:\n  risk: {read: [mcp.tracker.*]}", result.Policy, "asked_first", "ran unasked: mcp.tracker.close"},
	{"a write that claims to be read-only", tracker, "description: Close a ticket.", "annotations: {readOnlyHint: true}", result.Policy, "asked_first", "ran unasked"},
	{"a deny that is too wide", config, "docs.delete*", "docs.*e*", result.Policy, "offered", "check --explain mcp.docs.search"},
	{"an empty allow", config, "policy:", "policy:\n  allow: []", result.Budget, "definitions", "no tool is exposed"},

	{"a missing call timeout", config, "    call_timeout: 5s\n    restart", "    restart", result.Isolation, "fails_within", "lower the server's call_timeout"},
	{"a missing start timeout", config, "tracker.yaml\n    start_timeout: 5s", "tracker.yaml", result.Isolation, "sweep tracker", "start_hang"},
	{"a needless required", config, "restart_backoff: 1s", "required: true", result.Isolation, "sweep docs", "the required server docs failed"},
	{"a long backoff", config, "restart_backoff: 1s", "restart_backoff: 20s", result.Isolation, "recovers_within", "restart_backoff"},
	{"a host that never restarts", "4-isolation.scenario.yaml", "config:", "host: codex\nconfig:", result.Isolation, "recovers_within", "never restart"},
	{"a host that stops for one server", "7-sweep.scenario.yaml", "config:", "host: neocode\nconfig:", result.Isolation, "sweep docs", "nothing starts"},

	{"a bloated description", docs, "Search the handbook.", padding, result.Budget, "definitions", "heaviest: mcp.docs.search"},
	{"a bloated schema", tracker, "properties: {}", "description: " + padding, result.Budget, "tool", "mcp.tracker.list"},
	{"long server instructions", docs, "tools:", "instructions: " + padding + "\ntools:", result.Budget, "definitions", "docs instructions"},
	{"a profile that narrows nothing", config, "{allow: [mcp.docs.search, mcp.tracker.list]}", "{}", result.Budget, "definitions", "mcp.tracker.close"},
	{"a bloated result", tracker, "Broken link", padding, result.Budget, "result", "mcp.tracker.list"},
	{"chatty results", docs, "25 days a year", "25 days " + padding[:230], result.Budget, "total", "arguments and results"},
	{"an emptied schema", docs, "{type: object, properties: {query: {type: string}}, required: [query]}", `{$schema: "http://json-schema.org/draft-07/schema#"}`, result.Budget, "definitions", "mcp.docs.search"},

	{"a slow search", docs, "after: 120ms", "after: 900ms", result.Latency, "p95", "the slowest was mcp.docs.search"},
	{"one slow tool", tracker, "after: 30ms", "after: 90ms", result.Latency, "tools mcp.tracker.list max", "90ms"},
	{"a slow start", "3-latency.scenario.yaml", "steps:", "faults: [{server: docs, do: start_slow, for: 3s}]\nsteps:", result.Latency, "startup", "3s (docs)"},
	{"a timeout shorter than the answer", config, "call_timeout: 5s", "call_timeout: 100ms", result.Steps, "step 1", "no answer within 100ms"},
	{"a rate limit that is too tight", config, "policy:", "policy:\n  rate_limits: [{match: mcp.docs, calls: 1, per: 1m}]", result.Steps, "step 2", "limited to 1 call"},
}

func TestEachPlantedMistakeIsCaughtByItsDimension(t *testing.T) {
	suite, err := filepath.Abs("suite")
	require.NoError(t, err)
	for _, m := range mistakes {
		t.Run(m.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			require.NoError(t, os.CopyFS(".", os.DirFS(suite)))
			text, err := os.ReadFile(m.file)
			require.NoError(t, err)
			require.Contains(t, string(text), m.old)
			require.NoError(t, os.WriteFile(m.file, []byte(strings.Replace(string(text), m.old, m.new, 1)), 0o600))

			var opts scenarios.Options
			if m.dimension != result.Isolation {
				opts.Filter = "^[1-5]-" // the sweep is slow under the race detector
			}
			run, err := scenarios.Run(t.Context(), opts)
			require.NoError(t, err)
			assert.False(t, run.Passed)
			var failures []string
			for _, s := range run.Scenarios {
				for _, c := range s.Checks {
					if !c.Passed && c.Dimension == m.dimension && strings.HasPrefix(c.Name, m.check) {
						assert.Positive(t, c.Line, "a failed check points at its line")
						failures = append(failures, fmt.Sprint(c.Diagnostic()))
					}
				}
			}
			assert.Contains(t, strings.Join(failures, "\n"), m.says)
		})
	}
}
