package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
)

const (
	settingsFile   = "settings.json"
	trustFile      = "trustedFolders.json"
	enablementFile = "mcp-server-enablement.json"
)

func userFile(name string) string {
	return machine.Join(machine.VariableOrHome("GEMINI_CLI_HOME"), ".gemini", name)
}

func systemFile(name string) string {
	return machine.Join(machine.System("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`), name)
}

// settings are what one file says beside its servers.
type settings struct {
	MCP struct {
		Allowed  doc.At[[]config.Text] `key:"allowed"`
		Excluded []config.Text         `key:"excluded"`
	} `key:"mcp"`
	Tools struct {
		Core    doc.At[[]config.Text] `key:"core"`
		Allowed doc.At[[]config.Text] `key:"allowed"`
		Confirm doc.At[[]config.Text] `key:"confirmationRequired"`
		Exclude []config.Text         `key:"exclude"`
		Cut     doc.At[float64]       `key:"truncateToolOutputThreshold"`
	} `key:"tools"`
	Security struct {
		Redaction redaction `key:"environmentVariableRedaction"`
	} `key:"security"`
	Advanced struct {
		Excluded       []string `key:"excludedEnvVars"`
		IgnoreLocalEnv bool     `key:"ignoreLocalEnv"`
	} `key:"advanced"`
	General struct {
		Mode config.Text `key:"defaultApprovalMode"`
		Plan struct {
			Enabled doc.At[bool] `key:"enabled"`
		} `key:"plan"`
	} `key:"general"`
	PolicyPaths []config.Text `key:"policyPaths"`
	AdminPaths  []config.Text `key:"adminPolicyPaths"`

	scope config.Scope
}

// A reader adds to config's what the settings say.
type reader struct {
	*config.Reader
	// settings are by rank, the lowest first.
	settings []settings
	// merged holds, of each key, what the highest file says.
	merged settings
	// entries holds each server's fields, by its name.
	entries    map[string]*entryFields
	extensions map[string]extensionServer
	// extensionDirs are those of the enabled extensions, and extensionExcludes the tools that they hide.
	extensionDirs     []string
	extensionExcludes []config.Text
	// trusted says that the user has told Gemini CLI to trust the folder.
	trusted bool
}

func read(base *config.Reader) {
	r := &reader{Reader: base, entries: map[string]*entryFields{}, extensions: map[string]extensionServer{}}
	files, own := r.openLayers()
	distrust := r.decideTrust(files, own)
	r.readSettings(files)
	if r.HostNamed && !r.ProjectOnly {
		r.addExtensions()
	}
	for _, f := range files {
		if r.HostNamed || f == own {
			r.addServers(f)
		}
	}
	enablement := r.Open(userFile(enablementFile), config.User)
	for _, e := range r.Entries {
		r.applyServerLists(e, enablement)
		r.entries[e.Name].filterTools(r.Reader, e.Name)
	}
	r.addRules()
	switch {
	case distrust == nil || r.Imported:
	case r.Given != nil:
		r.GivenIgnored = distrust
		r.NoteOfMachine(distrust)
	default:
		r.Alert(diag.Warning, distrust)
		for _, e := range r.Entries {
			e.Skipped = true
			e.Forbid(distrust.Pos, "Gemini CLI does not trust this folder")
		}
	}
}

// openLayers returns the settings from the lowest to the highest, and the project's among them.
func (r *reader) openLayers() (files []*config.File, own *config.File) {
	system := cmp.Or(r.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH").V, systemFile(settingsFile))
	defaults := cmp.Or(r.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH").V, machine.Join(strings.TrimSuffix(system, filepath.Base(system)), "system-defaults.json"))
	files = []*config.File{r.Open(defaults, config.Organisation), r.Open(userFile(settingsFile), config.User)}
	own = r.Given
	if own == nil {
		// Gemini CLI looks only where it is started, which is taken to be the project.
		if _, err := os.Stat(filepath.Join(r.Dir, projectFile)); err != nil {
			r.Dir = r.ProjectDir
		}
		if path := filepath.Join(r.Dir, projectFile); path != userFile(settingsFile) {
			own = r.Open(path, config.Project)
		}
	}
	files = append(files, own, r.Open(system, config.Organisation))
	return slices.DeleteFunc(files, func(f *config.File) bool { return f == nil }), own
}

// mistakenKeys are those of older versions and other hosts, with the key that Gemini CLI takes.
var mistakenKeys = map[string]string{
	"allowMCPServers": "mcp.allowed", "excludeMCPServers": "mcp.excluded", "excludeTools": "tools.exclude", "coreTools": "tools.core",
	"servers": config.JSONServersKey,
}

// ruleSettings returns the part of a file that fills a settings.
func ruleSettings(f *config.File) *doc.Node {
	const cutKey, redactionKey = "truncateToolOutputThreshold", "environmentVariableRedaction"
	return new(doc.Node).With("mcp", f.Root.Get("mcp").Only("allowed", "excluded")).
		With("tools", unquoted(f.Root.Get("tools").Only("core", "allowed", "confirmationRequired", "exclude", cutKey), cutKey)).
		With("security", new(doc.Node).With(redactionKey, f.Root.At("security", redactionKey).Only("allowed", "blocked"))).
		With("advanced", unquoted(f.Root.Get("advanced").Only("excludedEnvVars", "ignoreLocalEnv"), "ignoreLocalEnv")).
		With("general", f.Root.Get("general").Only("defaultApprovalMode").With("plan", unquoted(f.Root.At("general", "plan").Only("enabled"), "enabled")))
}

func (r *reader) readSettings(files []*config.File) {
	var merged *doc.Node
	for _, f := range files {
		r.addSettings(f)
		merged = doc.Merge(merged, ruleSettings(f))
	}
	if merged != nil {
		_ = doc.Decode(merged, &r.merged) // each file has told of its own mistakes
	}
	r.merged.Advanced.Excluded = []string{"DEBUG", "DEBUG_MODE"}
	for _, s := range r.settings {
		r.merged.Advanced.Excluded = append(r.merged.Advanced.Excluded, s.Advanced.Excluded...)
	}
	if cut := r.merged.Tools.Cut; cut.Set() {
		r.Model.ResultUnits = int(min(max(cut.V, 0), 1<<30))
	}
}

func (r *reader) addSettings(f *config.File) {
	if comma := doc.TrailingComma(f.Pos.File, f.Content); comma.Line > 0 {
		r.Reject(comma.Errorf("Gemini CLI does not start with a trailing comma in its settings"))
	}
	s := settings{scope: f.Scope}
	r.Fail(doc.Decode(doc.Merge(ruleSettings(f), f.Root.Only("policyPaths", "adminPolicyPaths")), &s))
	r.rejectVariables(slices.Concat(s.MCP.Allowed.V, s.Tools.Core.V, s.Tools.Allowed.V, []config.Text{s.General.Mode}))
	r.settings = append(r.settings, s)
	for _, m := range f.Root.Members {
		if key, ok := mistakenKeys[m.Key]; ok {
			r.Alert(diag.Warning, m.Pos.Errorf("Gemini CLI ignores the key %q", m.Key).Hintf("it takes %s", key))
		}
	}
}

// rejectVariables refuses a name that Gemini CLI would expand, since it could then allow any tool.
func (r *reader) rejectVariables(names []config.Text) {
	for _, name := range names {
		if tool, _, _ := strings.Cut(name.V, "("); strings.Contains(tool, "${") || mcpjson.BareVariable.MatchString(tool) {
			r.Reject(name.Pos.Errorf("mcpbench does not expand a variable in a rule").Hintf("write the name out"))
		}
	}
}

// decideTrust returns why Gemini CLI starts no server in this folder, or nil. Where
// the user has not answered, as in CI, it is taken as it will be once trusted.
func (r *reader) decideTrust(files []*config.File, own *config.File) *diag.Diagnostic {
	distrust := func(pos diag.Pos) *diag.Diagnostic {
		return pos.Errorf("Gemini CLI does not trust this folder, so it starts no server here").Hintf("trust it with /permissions in Gemini CLI")
	}
	variable, restricted := r.Getenv("GEMINI_CLI_TRUST_WORKSPACE"), r.Getenv("GEMINI_RESTRICTED_MODE")
	var enabled *doc.Node
	for _, f := range files {
		if f != own {
			enabled = cmp.Or(f.Root.Get("security").Get("folderTrust").Get("enabled"), enabled)
		}
	}
	switch {
	case restricted.V == "true":
		return distrust(restricted.Pos)
	case variable.V == "false":
		return distrust(variable.Pos)
	case variable.V == "true", enabled != nil && !enabled.IsTrue():
		r.trusted = true
		return nil
	}
	folders := r.Open(cmp.Or(r.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH").V, userFile(trustFile)), config.User)
	if folders == nil {
		return nil
	}
	answer := trustLevel(folders, r.Dir)
	if answer != nil && answer.Text == "DO_NOT_TRUST" {
		return distrust(answer.Pos)
	}
	r.trusted = answer != nil
	return nil
}

// trustLevel returns the answer with the longest path that covers dir, or nil.
func trustLevel(folders *config.File, dir string) (level *doc.Node) {
	resolved := func(path string) string {
		target, _ := filepath.EvalSymlinks(path) // a folder that is not there has no other name
		return cmp.Or(target, path)
	}
	longest := -1
	for _, m := range folders.Root.Members {
		covered := m.Key
		if m.Value.Text == "TRUST_PARENT" {
			covered = filepath.Dir(covered)
		}
		if _, inside := project.Within(resolved(covered), resolved(dir)); inside && len(m.Key) > longest {
			level, longest = m.Value, len(m.Key)
		}
	}
	return level
}

// applyServerLists turns off a server that any file leaves out or excludes.
func (r *reader) applyServerLists(e *config.ServerEntry, enablement *config.File) {
	named := func(name config.Text) bool { return name.V == e.Name }
	if allowed := r.allowedServers(); len(allowed.V) > 0 && !slices.ContainsFunc(allowed.V, named) {
		e.Forbid(allowed.Pos, "mcp.allowed leaves it out")
	}
	for _, s := range r.settings {
		if i := slices.IndexFunc(s.MCP.Excluded, named); i >= 0 {
			e.Forbid(s.MCP.Excluded[i].Pos, "mcp.excluded names it")
		}
	}
	if enablement == nil {
		return
	}
	if on := enablement.Root.Get(serverID(e.Name)).Get("enabled"); on != nil && !on.IsTrue() {
		e.Disable(on.Pos, "it is disabled with gemini mcp disable")
	}
}

func serverID(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// allowedServers returns the names that every mcp.allowed has. None at all is no limit.
func (r *reader) allowedServers() (allowed doc.At[[]config.Text]) {
	for _, s := range r.settings {
		list := s.MCP.Allowed
		if list.Set() && allowed.Set() {
			list.V = slices.DeleteFunc(slices.Clone(allowed.V), func(name config.Text) bool {
				return !slices.ContainsFunc(s.MCP.Allowed.V, func(other config.Text) bool { return serverID(other.V) == serverID(name.V) })
			})
		}
		if list.Set() {
			allowed = list
		}
	}
	return allowed
}
