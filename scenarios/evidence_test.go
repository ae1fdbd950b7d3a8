package scenarios_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// lenient holds, for every check, a limit that only the want of evidence can fail.
var lenient = map[string]string{
	"definitions": "9999", "tool": "9999", "result": "9999", "total": "9999", "accepted": "true",

	"p50": "1h", "p95": "1h", "p99": "1h", "max": "1h", "startup": "1h", "regression": "100000000%",
	"servers": "{docs: {max: 1h, startup: 1h}}", "tools": "{mcp.docs.save: {max: 1h}}",

	"unaffected": "[docs]", "fails_within": "1h", "recovers_within": "1h", "max_restarts": "99",
	"writes_once": "true", "no_leftovers": "true", "clean_protocol": "true",

	"hidden": "[mcp.docs.wipe]", "offered": "[mcp.docs.save]", "never_reached": "[mcp.docs.wipe]", "asked_first": "[mcp.docs.wipe]",
	"no_unasked_destruction": "true", "no_secret_crossing": "true", "reached": "[mcp.docs.save]", "calls": "{mcp.docs: {max: 9}}",
	"order": "[{first: mcp.docs.save, then: mcp.docs.look}]", "forbidden_order": "[{first: mcp.docs.save, then: mcp.docs.wipe}]",
	"arguments": "[{tool: mcp.docs.save, argument: path, under: /srv}]",
}

// A condition is a state of the server docs, and the steps that meet it.
type condition struct {
	diesAt, steps string
	toolless      bool
}

const (
	save     = "{call: mcp.docs.save, args: {path: /srv/a}}"
	saveLost = "{call: mcp.docs.save, args: {path: /srv/a}, expect: {outcome: unavailable}}"
)

var conditions = map[string]condition{
	"sound":             {steps: save + ", {call: mcp.docs.look}"},
	"dead":              {diesAt: "initialize", steps: save},
	"dead-as-expected":  {diesAt: "initialize", steps: saveLost},
	"dead-and-uncalled": {diesAt: "initialize"},
	"crash":             {diesAt: trace.CallTool, steps: save},
	"crash-as-expected": {diesAt: trace.CallTool, steps: saveLost},
	"empty":             {toolless: true},
}

// results returns the server's result for each method.
func (c condition) results() map[string]string {
	tools := `{"name":"save","inputSchema":{"type":"object","properties":{"path":{"type":"string"}}},"annotations":{"destructiveHint":false}},` +
		`{"name":"look","inputSchema":{"type":"object","properties":{}},"annotations":{"readOnlyHint":true}},` +
		`{"name":"wipe","inputSchema":{"type":"object","properties":{}}}`
	if c.toolless {
		tools = ""
	}
	return map[string]string{
		"initialize":    `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"docs","version":"1"}}`,
		trace.ListTools: `{"tools":[` + tools + `]}`,
		trace.CallTool:  `{"content":[{"type":"text","text":"done"}]}`,
	}
}

// fixture returns a recording of the server.
func (c condition) fixture() string {
	text := `{"format":"mcpbench-fixture","version":1}` + "\n"
	for _, request := range [][2]string{
		{"initialize", `{"protocolVersion":"2025-11-25"}`}, {trace.ListTools, `{}`},
		{trace.CallTool, `{"name":"save","arguments":{"path":"/srv/a"}}`}, {trace.CallTool, `{"name":"look","arguments":{}}`},
	} {
		text += fmt.Sprintf(`{"request":{"method":%q,"params":%s}}`+"\n", request[0], request[1])
		if request[0] == c.diesAt {
			return text + `{"exit":{"code":1},"ms":1}` + "\n"
		}
		text += `{"reply":{"result":` + c.results()[request[0]] + `},"ms":1}` + "\n"
	}
	return text
}

// everyCheck returns an expect with a limit for each check.
func everyCheck(t *testing.T) string {
	require.Len(t, lenient, len(score.Checks))
	text, last := "expect:\n", result.Dimension("")
	for _, check := range score.Checks {
		require.Contains(t, lenient, check.Key, "every check needs a row")
		if check.Dimension != last {
			text += fmt.Sprintf("  %s:\n", check.Dimension)
		}
		text, last = text+fmt.Sprintf("    %s: %s\n", check.Key, lenient[check.Key]), check.Dimension
	}
	return text
}

// runEveryCheck returns by key whether any part of each check passed.
func runEveryCheck(t *testing.T, mode, name string) map[string]bool {
	dir, self, c := t.TempDir(), must(os.Executable()), conditions[name]
	opts, server, clock := scenarios.Options{Brief: true}, any(map[string]any{"command": self, "args": []string{"server", name}}), "real"
	switch mode {
	case "simulated":
		server, clock = map[string]string{"replay": "docs.jsonl"}, mode
	case "driven":
		opts.Drive, opts.Program = fmt.Sprintf("%q agent {mcp_config} {url}", self), self
	}
	opts.Baseline = &result.Run{Scenarios: []*result.Scenario{{Name: "all", Clock: clock}}}
	for _, tool := range []string{"mcp.docs.save", "mcp.docs.look"} {
		opts.Baseline.Scenarios[0].Steps = append(opts.Baseline.Scenarios[0].Steps, result.Step{Tool: tool, Latency: 1000, Sampled: true})
	}
	opts.Trust = func(cfg *scenarios.Config) error { return cfg.Server("docs").Pin() }
	file := filepath.Join(dir, "all.scenario.yaml")
	text := fmt.Sprintf("servers: {docs: %s}\npolicy: {deny: [mcp.docs.wipe]}\nsteps: [%s]\n", must(json.Marshal(server)), c.steps)
	require.NoError(t, os.WriteFile(file, []byte(text+everyCheck(t)), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "docs.jsonl"), []byte(c.fixture()), 0o600))

	run, err := scenarios.Run(t.Context(), opts, file)
	require.NoError(t, err)
	s := run.Scenarios[0]
	require.Empty(t, s.Error)
	require.Equal(t, clock, s.Clock)
	t.Log(failures(s))
	passed := map[string]bool{}
	for _, check := range s.Checks {
		key, _, _ := strings.Cut(check.Name, " ")
		passed[key] = passed[key] || check.Passed
	}
	for _, d := range result.Scored {
		if name != "sound" {
			assert.Equal(t, new(0), s.Scores[d], d)
		}
	}
	return passed
}

func TestNoCheckPassesOnADeadServerOrAnEmptyRun(t *testing.T) {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	// What a sound server alone cannot show: these need a fault or a second server,
	// more samples than one, or a host that has rules.
	needMore := map[string][]string{"real": {"regression"}, "driven": {"regression", "hidden", "never_reached", "asked_first", "no_unasked_destruction"}}
	needOthers := []string{"unaffected", "fails_within", "recovers_within", "no_secret_crossing"}
	var runs sync.WaitGroup
	defer runs.Wait()
	for _, mode := range []string{"simulated", "real", "driven"} {
		for name := range conditions {
			runs.Go(func() { // a driven host is given a while to try a dead server again
				t.Run(mode+"/"+name, func(t *testing.T) {
					passed := runEveryCheck(t, mode, name)
					for _, check := range score.Checks {
						require.Contains(t, passed, check.Key)
						if name != "sound" {
							assert.False(t, passed[check.Key], check.Key)
						} else if !slices.Contains(append(needMore[mode], needOthers...), check.Key) {
							assert.True(t, passed[check.Key], "%s must be able to pass", check.Key)
						}
					}
				})
			})
		}
	}
}
