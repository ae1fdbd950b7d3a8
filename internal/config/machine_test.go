package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A machine is a throwaway root, home and project. The test runs in the project.
type machine struct {
	testing.TB
	root, home, dir string
}

// Files are named from the project, or by these prefixes.
const (
	organisationFile = "/etc/mcpbench/config.yaml"
	userFile         = "@/mcpbench/config.yaml" // @ is the user's config folder
)

// newMachine takes pairs of a file's name and its content.
func newMachine(t testing.TB, files ...string) *machine {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	m := &machine{t, filepath.Join(top, "root"), filepath.Join(top, "me"), filepath.Join(top, "project")}
	t.Setenv(TestRoot, m.root)
	t.Setenv("HOME", m.home)
	for _, name := range []string{
		"XDG_CONFIG_HOME", "XDG_STATE_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR",
		"MCP_TIMEOUT", "MCP_TOOL_TIMEOUT", "CLAUDE_CODE_MCP_ALLOWLIST_ENV",
	} {
		t.Setenv(name, "")
		require.NoError(t, os.Unsetenv(name))
	}
	m.write(append([]string{".git/HEAD", ""}, files...)...)
	t.Chdir(m.dir)
	return m
}

func (m *machine) write(files ...string) {
	configDir, err := os.UserConfigDir()
	require.NoError(m, err)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(m.dir, files[i])
		if base, ok := map[byte]string{'/': m.root, '~': m.home, '@': configDir}[files[i][0]]; ok {
			path = filepath.Join(base, files[i][1:])
		}
		require.NoError(m, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(m, os.WriteFile(path, []byte(strings.ReplaceAll(files[i+1], "<project>", m.dir)), 0o700))
	}
}

func (m *machine) load(opts Options) *Config {
	m.Helper()
	c, err := Load(opts)
	require.NoError(m, err)
	return c
}

func (m *machine) refuses(opts Options, messages ...string) {
	m.Helper()
	_, err := Load(opts)
	for _, message := range messages {
		require.ErrorContains(m, err, message)
	}
}

// launch expands a server, trusted or not, that has all it needs.
func (m *machine) launch(c *Config, server string) Launch {
	m.Helper()
	require.NotNil(m, c.Server(server), "no %s among %v", server, c.Names())
	s := *c.Server(server)
	s.Trusted = true
	l, err := s.Launch()
	require.NoError(m, err)
	return l
}

const readOnly = `"readOnlyHint":true`

// actions decides tools, each given as server/tool or server/tool/annotations.
func (m *machine) actions(c *Config, profile, agent string, tools ...string) string {
	m.Helper()
	p, err := c.Policy(profile, agent)
	require.NoError(m, err)
	var actions []string
	for _, tool := range tools {
		parts := strings.Split(tool+"/", "/")
		definition := json.RawMessage(`{"annotations":{` + parts[2] + `}}`)
		actions = append(actions, p.Decide(parts[0], trace.Tool{Name: parts[1], Definition: definition}).Action)
	}
	return strings.Join(actions, " ")
}

// findings returns what check finds, one a line.
func (m *machine) findings(opts Options) string {
	m.Helper()
	c, err := Inspect(opts)
	require.NoError(m, err)
	report, err := c.Check(CheckOptions{Profile: opts.Profile, Tools: func(*Server) ([]trace.Tool, error) { return nil, nil }})
	require.NoError(m, err)
	var lines strings.Builder
	for _, f := range report.Findings {
		lines.WriteString(f.Severity + " " + f.String() + ": " + f.Message + " [" + f.Hint + "]\n")
	}
	return lines.String()
}

func (m *machine) inline(content string) *Spec {
	root, err := doc.ParseYAML(filepath.Join("suite", "a.scenario.yaml"), content)
	require.NoError(m, err)
	var spec Spec
	require.NoError(m, doc.Decode(root, &spec))
	return &spec
}

func enabled(c *Config) (names []string) {
	for _, s := range c.Servers {
		if s.Enabled {
			names = append(names, s.Name)
		}
	}
	return names
}

func TestATestBinarySeesNoSharedFileUnlessItAsks(t *testing.T) {
	m := newMachine(t, organisationFile, "policy: {allow: []}", userFile, "policy: {allow: []}", "mcpbench.yaml", "servers: {a: {command: a}}")
	assert.Len(t, m.load(Options{}).Files, 3)
	t.Setenv(TestRoot, "")
	assert.Len(t, m.load(Options{}).Files, 1)
}
