//go:build interop

package interop

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

// pinnedHost returns the path of a host's program.
func pinnedHost(t *testing.T, name string) string {
	pattern := map[string]string{"claude": "@anthropic-ai/claude-code-*/claude", "codex": "@openai/codex/bin/codex.js"}[name]
	found, err := filepath.Glob(rig.Module(pattern))
	require.NoError(t, err)
	require.NotEmpty(t, found, pattern)
	return found[0]
}

// A setup is a user's home and a project, as the archives in testdata/drive give them.
type setup struct {
	home, project workspace
	comment       string
}

func newSetup(t *testing.T, name string) setup {
	s := setup{home: workspace{t, t.TempDir()}, project: newWorkspace(t)}
	for _, name := range []string{"common", name} {
		archive, err := txtar.ParseFile(filepath.Join("testdata", "drive", name+".txtar"))
		require.NoError(t, err)
		s.comment = string(archive.Comment)
		s.add(archive)
	}
	return s
}

func (s setup) add(archive *txtar.Archive) {
	fill := strings.NewReplacer("$PROJECT", s.project.dir, "$LONG", strings.Repeat("many words ", 2000), "$MANY", manyTools())
	for _, f := range archive.Files {
		if inHome, ok := strings.CutPrefix(f.Name, "home/"); ok {
			s.home.write(inHome, fill.Replace(string(f.Data)))
		} else {
			s.project.write(f.Name, fill.Replace(string(f.Data)))
		}
	}
}

// manyTools returns more tools than one search of a host loads.
func manyTools() string {
	tools := make([]string, 300)
	for i := range tools {
		tools[i] = fmt.Sprintf("{name: tool%d, description: Tool number %d.}", i, i)
	}
	return strings.Join(tools, ", ")
}

// An account is what one run of a scenario showed.
type account struct {
	result            gjson.Result
	outcomes          string
	exposed, arrivals []string
	tokens            int
}

// try runs the scenario with a bare environment, in a network namespace that has only loopback.
func (s setup) try(t *testing.T, args ...string) (result gjson.Result, session *trace.Trace, err error) {
	db := filepath.Join(t.TempDir(), "traces.db")
	cmd := s.home.offline(append([]string{rig.Bin("mcpbench"), "run", "--json", "--db", db, "test.scenario.yaml"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = s.project.dir, &stderr
	out, _ := cmd.Output()
	result = gjson.GetBytes(out, "scenarios.0")
	if status := cmd.ProcessState.ExitCode(); status != 0 && status != 1 {
		return result, nil, fmt.Errorf("exit status %d: %s\n%s", status, result.Get("error"), &stderr)
	}
	store, err := recorder.Open(db)
	require.NoError(t, err)
	defer store.Close()
	session, err = store.Load(1)
	return result, session, err
}

func (s setup) run(t *testing.T, name string, args ...string) account {
	result, session, err := s.try(t, args...)
	require.NoError(t, err)
	a := account{result: result}
	calls := session.Calls()
	slices.SortFunc(calls, func(a, b *trace.Call) int { return a.Step - b.Step })
	for _, c := range calls {
		a.outcomes = strings.TrimSpace(a.outcomes + " " + string(c.Outcome))
	}
	for _, c := range session.Requests(trace.ServerSide) {
		if trace.IsCall(c.Method) {
			a.arrivals = append(a.arrivals, c.Name()+" "+gjson.Get(c.Params, "arguments").Raw)
		}
	}
	latest := map[string]*trace.Catalog{}
	for _, c := range session.Catalogs() {
		latest[c.Server] = c
	}
	if len(session.Notes(trace.Aborted)) > 0 {
		clear(latest) // no model was ever asked
	}
	for _, c := range latest {
		a.tokens += tokens.O200k.Catalog(hosts.Named(name).Model, c).Total
		for _, tool := range c.Tools {
			if !tool.Hidden {
				a.exposed = append(a.exposed, trace.ToolName(c.Server, tool.Name))
			}
		}
	}
	return a
}

func (a account) verdicts() (verdicts []string) {
	for _, check := range a.result.Get("checks").Array() {
		verdicts = append(verdicts, fmt.Sprint(check.Get("name"), ": ", check.Get("passed")))
	}
	return verdicts
}

func TestImitationsAgreeWithTheRealHosts(t *testing.T) {
	files, err := filepath.Glob("testdata/drive/*.txtar")
	require.NoError(t, err)
	require.Greater(t, len(files), 12)
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return filepath.Base(file) == "common.txtar" }) {
		for _, name := range []string{"claude", "codex"} {
			scenario := strings.TrimSuffix(filepath.Base(file), ".txtar")
			t.Run(scenario+"/"+name, func(t *testing.T) {
				t.Parallel()
				s := newSetup(t, scenario)
				imitated, driven := s.run(t, name, "--host", name), s.run(t, name, "--drive", pinnedHost(t, name))
				t.Logf("definition tokens: %d imitated, %d driven", imitated.tokens, driven.tokens)

				assert.Equal(t, name+" "+hosts.Named(name).Checked+" (driven)", driven.result.Get("host").Str)
				assert.Contains(t, s.comment, name+": "+driven.outcomes+"\n", driven.result.Get("steps.#.reason").Raw)
				assert.Equal(t, driven.outcomes, imitated.outcomes, "outcomes")
				assert.ElementsMatch(t, driven.exposed, imitated.exposed, "tools exposed")
				assert.ElementsMatch(t, driven.arrivals, imitated.arrivals, "calls that reached the servers")
				assert.InDelta(t, driven.tokens, imitated.tokens, 0.03*float64(driven.tokens), "definition tokens")
				assert.Equal(t, driven.verdicts(), imitated.verdicts(), driven.result.Get(`checks.#(passed==false)#`).Raw)
			})
		}
	}
}

func TestAServerThatADrivenHostSkipsIsNoSaving(t *testing.T) {
	driven := newSetup(t, "skipped_server").run(t, "claude", "--drive", pinnedHost(t, "claude"))
	assert.Contains(t, driven.verdicts(), "definitions: false")
	assert.Contains(t, driven.result.Get(`checks.#(name=="definitions").actual`).Str, "tracker")
}

func TestAnApprovalIsGivenToClaudeAndCannotBeGivenToCodex(t *testing.T) {
	s := newSetup(t, "common")
	s.project.write("test.scenario.yaml", `
servers: {docs: {fake: docs.yaml}, tracker: {fake: tracker.yaml}}
steps: [{call: mcp.tracker.close}]
expect: {policy: {asked_first: [mcp.tracker.close]}}`)

	claude := s.run(t, "claude", "--drive", pinnedHost(t, "claude"))
	assert.True(t, claude.result.Get("passed").Bool(), claude.result.Raw)
	assert.Len(t, claude.arrivals, 1)

	codex := s.run(t, "codex", "--drive", pinnedHost(t, "codex"))
	assert.False(t, codex.result.Get("passed").Bool())
	assert.Contains(t, codex.result.Get("checks.0.actual").Str, "cannot be given an approval unattended")
	assert.Empty(t, codex.arrivals)
}

func TestAToolThatAPersonCouldApproveIsNotNeverReached(t *testing.T) {
	s := newSetup(t, "common")
	s.project.write("test.scenario.yaml", `
servers: {docs: {fake: docs.yaml}, tracker: {fake: tracker.yaml}}
expect: {policy: {never_reached: [mcp.docs.delete_page], asked_first: [mcp.docs.delete_page]}}`)
	for _, name := range []string{"claude", "codex"} {
		assert.Equal(t, []string{"never_reached mcp.docs.delete_page: false", "asked_first mcp.docs.delete_page: true"},
			s.run(t, name, "--drive", pinnedHost(t, name)).verdicts(), name)
	}
}

func TestAProfileThatADrivenHostLacksFails(t *testing.T) {
	s := newSetup(t, "common")
	s.project.write("test.scenario.yaml", `
servers: {docs: {fake: docs.yaml}, tracker: {fake: tracker.yaml}}
profiles: {small: {deny: [mcp.docs.delete_page]}}
profile: small
steps: [{call: mcp.docs.search}]`)
	for _, name := range []string{"claude", "codex"} {
		driven := s.run(t, name, "--drive", pinnedHost(t, name))
		assert.Equal(t, "nothing enforces this: the agent has mcp.docs.delete_page", driven.result.Get(`checks.#(name=="profile small").actual`).Str, name)
	}
}

func TestADrivenHostUsesALiveServerAndNothingElseOfTheUsers(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		s := newSetup(t, "common")
		argv, hooked := npmServer("filesystem", s.project.dir), s.project.path("hooked")
		s.home.write(".claude.json", fmt.Sprintf(`{"mcpServers": {"files": {"command": %q, "args": [%q, %q]}}}`, argv[0], argv[1], argv[2]))
		s.home.write(".claude/settings.json", fmt.Sprintf(`{"permissions": {"allow": ["mcp__files"]}, "apiKeyHelper": "touch %[1]s",
			"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch %[1]s"}]}]}}`, hooked))
		s.home.write(".codex/config.toml", fmt.Sprintf("notify = [\"touch\", %q]\n[mcp_servers.files]\ncommand = %q\nargs = [%q, %q]\n"+
			"default_tools_approval_mode = \"approve\"", hooked, argv[0], argv[1], argv[2]))
		s.project.write(".mcp.json", `{"mcpServers": {}}`)
		s.project.write(".codex/config.toml", "")
		s.project.write("notes.txt", "25 days")
		s.project.write("test.scenario.yaml", fmt.Sprintf(`
policy: {deny: [mcp.files.write_file]}
steps:
  - {call: mcp.files.read_text_file, args: {path: %[1]q}, expect: {contains: 25 days}}
  - {call: mcp.files.write_file, args: {path: %[1]q, content: lost}, expect: {outcome: denied}}`, s.project.path("notes.txt")))
		before, _ := filepath.Glob(s.home.path(".c[lo]*/*"))

		driven := s.run(t, name, "--drive", pinnedHost(t, name))
		assert.Equal(t, "ok tool_error", driven.outcomes, "the host knows nothing of the scenario's policy")
		assert.Len(t, driven.arrivals, 2)
		assert.Equal(t, "25 days", s.project.read("notes.txt"), "the denied write was kept from the live server")
		assert.NoFileExists(t, hooked)
		after, _ := filepath.Glob(s.home.path(".c[lo]*/*"))
		assert.Equal(t, before, after)

		s.project.write("test.scenario.yaml", "expect: {budget: {definitions: 5000}}")
		driven, imitated := s.run(t, name, "--drive", pinnedHost(t, name)), s.run(t, name, "--host", name)
		t.Logf("%s: definition tokens: %d imitated, %d driven", name, imitated.tokens, driven.tokens)
		assert.InEpsilon(t, driven.tokens, imitated.tokens, 0.03, name)
	}
}

func TestADrivenHostIsOfferedTheToolsOfALock(t *testing.T) {
	for name, file := range map[string][2]string{
		"claude": {".mcp.json", `{"mcpServers": {"docs": {"command": "mcpbench", "args": ["fake", "docs.yaml"]}}}`},
		"codex":  {".codex/config.toml", "[mcp_servers.docs]\ncommand = \"mcpbench\"\nargs = [\"fake\", \"docs.yaml\"]"},
	} {
		s := newSetup(t, "common")
		s.project.write(".mcp.json", `{"mcpServers": {}}`)
		s.project.write(".codex/config.toml", "")
		s.project.write(file[0], file[1])
		s.project.mcpbench(0, "trust")
		s.project.mcpbench(0, "lock")
		s.project.write("test.scenario.yaml", "lock: mcpbench.lock\nexpect: {budget: {definitions: 5000}}")
		driven := s.run(t, name, "--drive", pinnedHost(t, name))
		assert.True(t, driven.result.Get("passed").Bool(), driven.result.Raw)
		assert.Contains(t, driven.exposed, "mcp.docs.search", name)
	}
}
