// Package configtest gives tests a throwaway machine to load configurations on.
package configtest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Machine is a throwaway root, home and project. The test runs in the project.
type Machine struct {
	testing.TB
	// Home and Dir are the user's and the project's folders.
	root, Home, Dir string
}

// The shared files. A file is named from the project or, after a prefix, from
// the root (/), the home (~) or the user's config folder (@).
const (
	OrganisationFile = "/etc/mcpbench/config.yaml"
	UserFile         = "@/mcpbench/config.yaml"
)

// New takes pairs of a file's name and its content.
func New(t testing.TB, files ...string) *Machine {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	m := &Machine{t, filepath.Join(top, "root"), filepath.Join(top, "me"), filepath.Join(top, "project")}
	// Any other variable could be one that some host reads.
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "" && !slices.Contains(host.BasicEnv, strings.ToUpper(name)) {
			t.Setenv(name, "") // for its cleanup
			require.NoError(t, os.Unsetenv(name))
		}
	}
	t.Setenv(machine.TestRoot, m.root)
	t.Setenv("HOME", m.Home)
	m.Write(append([]string{".git/HEAD", ""}, files...)...)
	t.Chdir(m.Dir)
	return m
}

// Write takes pairs as New does. In the content, <project> stands for Dir.
func (m *Machine) Write(files ...string) {
	configDir, err := os.UserConfigDir()
	require.NoError(m, err)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(m.Dir, files[i])
		if base, ok := map[byte]string{'/': m.root, '~': m.Home, '@': configDir}[files[i][0]]; ok {
			path = filepath.Join(base, files[i][1:])
		}
		require.NoError(m, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(m, os.WriteFile(path, []byte(strings.ReplaceAll(files[i+1], "<project>", m.Dir)), 0o700))
	}
}

// Load loads a configuration that must be sound.
func (m *Machine) Load(opts config.Options) *config.Config {
	m.Helper()
	c, err := hosts.Load(opts)
	require.NoError(m, err)
	return c
}

// Refuses requires a load to fail, with each of the messages.
func (m *Machine) Refuses(opts config.Options, messages ...string) {
	m.Helper()
	_, err := hosts.Load(opts)
	for _, message := range messages {
		require.ErrorContains(m, err, message)
	}
}

// Launch expands a server, trusted or not, that has all it needs.
func (m *Machine) Launch(c *config.Config, server string) config.Launch {
	m.Helper()
	require.NotNil(m, c.Server(server), "no %s among %v", server, c.Names())
	s := *c.Server(server)
	s.Trusted = true
	l, err := s.Launch()
	require.NoError(m, err)
	return l
}

// ReadOnly is the annotation, for Actions.
const ReadOnly = `"readOnlyHint":true`

// Actions decides tools, each given as server/tool or server/tool/annotations.
func (m *Machine) Actions(c *config.Config, profile, agent string, tools ...string) string {
	m.Helper()
	p, err := c.Policy(profile, agent)
	require.NoError(m, err)
	var actions []string
	for _, tool := range tools {
		parts := strings.Split(tool+"/", "/")
		definition := []byte(wire.Object("annotations", "{"+parts[2]+"}"))
		actions = append(actions, p.Decide(parts[0], trace.Tool{Name: parts[1], Definition: definition}).Action)
	}
	return strings.Join(actions, " ")
}

// Findings returns what check finds, one a line.
func (m *Machine) Findings(opts config.Options) string {
	m.Helper()
	c, err := hosts.Inspect(opts)
	require.NoError(m, err)
	var lines strings.Builder
	for _, f := range m.check(c, opts.Profile).Folded() {
		lines.WriteString(f.Severity + " " + f.Pos.String() + ": " + f.Message + " [" + f.Hint + "]\n")
	}
	return lines.String()
}

// Inline decodes a scenario's part.
func (m *Machine) Inline(content string) *config.Spec {
	root, err := doc.ParseYAML(filepath.Join("suite", "a.scenario.yaml"), content)
	require.NoError(m, err)
	var spec config.Spec
	require.NoError(m, doc.Decode(root, &spec))
	return &spec
}

// Enabled names the servers that are.
func Enabled(c *config.Config) (names []string) {
	for _, s := range c.Servers {
		if s.Enabled {
			names = append(names, s.Name)
		}
	}
	return names
}

// Pin trusts every server that waits for it.
func (m *Machine) Pin(opts config.Options) {
	servers, err := hosts.Pinnable(opts, nil)
	require.NoError(m, err)
	for _, s := range servers {
		require.NoError(m, s.Pin())
	}
}

// Restage stages a host's files, checks that no CANARY is in them, and loads
// them as that host would. A route's last argument says which entry it is.
func (m *Machine) Restage(c *config.Config, host string) (*config.Config, *config.Stage) {
	root, err := filepath.EvalSymlinks(m.TempDir())
	require.NoError(m, err)
	stage, err := c.Stage(root, host, func(s *config.Server, transport string, shadowed error) (config.Route, error) {
		if transport != config.Stdio {
			return config.Route{URL: "http://127.0.0.1:1/" + s.Name, Header: "X-Key", Value: "k"}, nil
		}
		return config.Route{Argv: []string{"bridge", s.Name, map[bool]string{true: "winner", false: "shadowed"}[shadowed == nil]}}, nil
	})
	require.NoError(m, err)
	require.NoError(m, filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			var content []byte
			content, err = os.ReadFile(path)
			assert.NotContains(m, string(content), "CANARY", path)
		}
		return err
	}))
	m.Setenv("HOME", stage.Home)
	return m.Load(config.Options{Dir: stage.Dir, Host: host}), stage
}

// Shadows returns where the entries stand that a server took the place of.
func (m *Machine) Shadows(c *config.Config, server string) []diag.Pos {
	m.Helper()
	return m.check(c, "").Servers[slices.Index(c.Names(), server)].Shadows
}

func (m *Machine) check(c *config.Config, profile string) *config.Report {
	m.Helper()
	report, err := c.Check(config.CheckOptions{Profile: profile, Tools: func(*config.Server) ([]trace.Tool, error) { return nil, nil }})
	require.NoError(m, err)
	return report
}
