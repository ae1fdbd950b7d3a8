package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
)

const (
	// stateFile is the user's, and holds the servers of the user and the local scope.
	stateFile = ".claude.json"
	// trustKey says, in a project's part of the state, whether the user trusts the folder.
	trustKey     = "hasTrustDialogAccepted"
	configDirVar = "CLAUDE_CONFIG_DIR"
)

func recognise(f *config.File) config.Match {
	if isState(f) {
		return config.Likely
	}
	return config.Possible.If(f.Root.Has(config.JSONServersKey) || isSettings(f) || f.Language == config.JSON && isServerTable(f.Root))
}

func isState(f *config.File) bool { return f.Is(stateFile) || f.Root.Has("projects") }

func isSettings(f *config.File) bool {
	return f.Is(".claude/settings.json") || f.Is(".claude/settings.local.json") || !f.Root.Has(config.JSONServersKey) &&
		f.Root.Has("permissions", "hooks", "enableAllProjectMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers")
}

// isServerTable tells a plugin's file, which may leave out the mcpServers around its servers.
func isServerTable(n *doc.Node) bool {
	return len(n.Members) > 0 && !slices.ContainsFunc(n.Members, func(m doc.Member) bool {
		target := cmp.Or(m.Value.Get("command"), m.Value.Get("url"))
		return target == nil || target.Kind != doc.String
	})
}

// pluginRoot returns the folder of the plugin that the file belongs to, or "".
func pluginRoot(f *config.File) string {
	dir := filepath.Dir(f.Path)
	if _, err := os.Stat(filepath.Join(dir, ".claude-plugin")); err == nil || strings.HasSuffix(filepath.Dir(dir), "plugins") {
		return dir
	}
	return ""
}

func managedFile(name string) string {
	return machine.Join(machine.System("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`), name)
}

// A reader adds to config's what the settings say.
type reader struct {
	*config.Reader
	// local is the project's part of the state.
	local *doc.Node
	// settings are by rank, the highest first.
	settings []settings
	// choosesLoading holds the entries that have alwaysLoad, which outranks what their tools ask for.
	choosesLoading map[*config.ServerEntry]bool
}

func read(base *config.Reader) {
	r := &reader{Reader: base, choosesLoading: map[*config.ServerEntry]bool{}}
	var state, givenServers, givenSettings *config.File
	switch f := r.Given; {
	case f == nil:
	case isSettings(f):
		givenSettings = f
		if filepath.Base(r.Dir) == ".claude" {
			r.Dir = filepath.Dir(r.Dir)
		}
		r.Discovered = true // the servers come from a file that nobody named
	case isState(f):
		state, r.Dir = f, r.WorkDir
	default:
		givenServers = f
	}
	takesStateServers := r.HostNamed || state != nil
	if state == nil && !r.Imported {
		state = r.Open(machine.Join(machine.VariableOrHome(configDirVar), stateFile), config.User)
	}
	if state != nil {
		projects := state.Root.Get("projects")
		r.local = cmp.Or(projects.GetFolder(project.GitRoot(r.Dir)), projects.GetFolder(r.Dir))
	}
	r.readSettings(givenSettings)

	// The servers go from the lowest rank to the highest.
	if takesStateServers && state != nil {
		r.addServers(state, state.Root.Get(config.JSONServersKey), config.User)
	}
	switch {
	case givenServers != nil:
		r.addProjectServers(givenServers)
	case r.HostNamed:
		for _, dir := range project.Folders("", r.Dir) {
			r.addProjectServers(r.Open(filepath.Join(dir, projectFile), config.Project))
		}
	case givenSettings != nil && !r.Imported:
		r.addProjectServers(r.Open(filepath.Join(r.Dir, projectFile), config.Project))
	}
	if takesStateServers && state != nil {
		r.addServers(state, r.local.Get(config.JSONServersKey), config.User)
	}
	if !r.Imported {
		r.addManagedServers()
	}

	for _, e := range r.Entries {
		r.applyServerLists(e)
		r.applyEnvironment(e)
	}
	r.addPermissions()
	r.adjustModel()
	r.addHooks()
}

func (r *reader) addManagedServers() {
	managed := r.Open(managedFile("managed-mcp.json"), config.Organisation)
	if managed == nil {
		return
	}
	for _, e := range r.Entries {
		e.Forbid(managed.Root.Pos, "the organisation's managed-mcp.json excludes all other servers")
	}
	r.addServers(managed, managed.Root.Get(config.JSONServersKey), config.Organisation)
}
