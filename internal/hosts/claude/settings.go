package claude

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
)

// settings is what one settings file says about MCP.
type settings struct {
	scope       config.Scope
	permissions permissions
	// local marks settings.local.json, and personal one that is not committed, whose rules need no trust.
	local, personal bool
	Env             doc.Map[config.Text]    `key:"env"`
	Hooks           *doc.Node               `key:"hooks"`
	ApproveAll      bool                    `key:"enableAllProjectMcpServers"`
	Approved        []config.Text           `key:"enabledMcpjsonServers"`
	Rejected        []config.Text           `key:"disabledMcpjsonServers"`
	Off             []config.Text           `key:"disabledMcpServers"`
	Allowed         doc.At[[]serverMatcher] `key:"allowedMcpServers"`
	Denied          []serverMatcher         `key:"deniedMcpServers"`

	OnlyManagedServers doc.At[bool] `key:"allowManagedMcpServersOnly"`
	OnlyManagedRules   doc.At[bool] `key:"allowManagedPermissionRulesOnly"`
}

// countedSettings returns all the settings, or the organisation's alone where they say so.
func (r *reader) countedSettings(onlyManaged func(settings) doc.At[bool]) []settings {
	managed := slices.DeleteFunc(slices.Clone(r.settings), func(s settings) bool { return s.scope != config.Organisation })
	if i := slices.IndexFunc(managed, func(s settings) bool { return onlyManaged(s).Set() }); i >= 0 && onlyManaged(managed[i]).V {
		return managed
	}
	return r.settings
}

// openManagedSettings returns the organisation's files, the highest first.
func (r *reader) openManagedSettings() (files []*config.File) {
	dir := managedFile("managed-settings.d")
	entries, err := os.ReadDir(dir)
	if !errors.Is(err, fs.ErrNotExist) && !r.ProjectOnly {
		r.Fail(err)
	}
	for _, entry := range slices.Backward(entries) {
		if name := entry.Name(); filepath.Ext(name) == ".json" && name[0] != '.' && !entry.IsDir() {
			files = append(files, r.Open(filepath.Join(dir, name), config.Organisation))
		}
	}
	return append(files, r.Open(managedFile("managed-settings.json"), config.Organisation))
}

// readSettings reads the settings files, of which one may be given.
func (r *reader) readSettings(given *config.File) {
	user := machine.Join(machine.VariableOrHome(configDirVar, ".claude"), "settings.json")
	files := append(r.openManagedSettings(), given)
	for _, name := range []string{"settings.local.json", "settings.json"} {
		// Where the home is the project, the user's file is also the one that is committed.
		if path := filepath.Join(r.Dir, ".claude", name); path != user || r.ProjectOnly {
			files = append(files, r.Open(path, config.Project))
		}
	}
	files = append(files, r.Open(user, config.User))
	for _, f := range files {
		if f == nil {
			continue
		}
		for _, d := range invalidities(f) {
			if r.Imported { // mcpbench then enforces the rules itself
				r.Alert(diag.Warning, d)
			} else {
				r.Reject(d)
			}
		}
		if servers := f.Root.Get(config.JSONServersKey); servers != nil {
			r.Alert(diag.Warning, servers.Pos.Errorf("Claude Code ignores mcpServers in a settings file").Hintf("move them to .mcp.json"))
		}
		r.alertMisspeltKeys(f.Root)
		root := f.Root
		if r.Imported && f != given {
			// Its other keys may turn a server off just so that serve can start it.
			root = root.Only("permissions", "deniedMcpServers")
		}
		if off := root.Get("disabledMcpServers"); off != nil {
			r.Alert(diag.Warning, off.Pos.Errorf("Claude Code ignores disabledMcpServers in a settings file").Hintf("use disabledMcpjsonServers or deniedMcpServers"))
			root = root.With("disabledMcpServers", nil)
		}
		local := f.Is(".claude/settings.local.json")
		r.Fail(r.addSettings(root, settings{scope: f.Scope, local: local, personal: local && !project.Tracked(f.Path)}))
	}
	if r.local == nil {
		return
	}
	local := r.local
	// Claude Code first moves this key to the local settings, and leaves a file with an invalid entry alone.
	if slices.ContainsFunc(r.settings, func(s settings) bool { return s.local && s.hasInvalidEntry() }) {
		local = local.With("disabledMcpjsonServers", nil)
	}
	r.Fail(r.addSettings(local, settings{scope: config.User}))
}

func (s settings) hasInvalidEntry() bool {
	return s.permissions.hasInvalidRule() || slices.ContainsFunc(s.Allowed.V, func(m serverMatcher) bool { return safeName(m.Name) != m.Name })
}

// alertMisspeltKeys finds the keys under which a deny forbids nothing.
func (r *reader) alertMisspeltKeys(root *doc.Node) {
	ignored := func(m doc.Member) {
		r.Alert(diag.Warning, m.Pos.Errorf("Claude Code ignores the key %q", m.Key).Hintf(`a deny goes in {"permissions": {"deny": [...]}}`))
	}
	for _, m := range root.Members {
		if m.Key != "permissions" && m.Value.Has("deny", "ask") || m.Key == "deny" || m.Key == "permissions.deny" {
			ignored(m)
		}
	}
	for _, m := range cmp.Or(root.Get("permissions"), &doc.Node{}).Members {
		if m.Key != "deny" && diag.Nearest(m.Key, []string{"deny", "denied", "denylist", "disallow"}) != "" && m.Key != "allow" {
			ignored(m)
		}
	}
}

func (r *reader) addSettings(root *doc.Node, s settings) error {
	if err := doc.DecodeKnown(root, &s); err != nil {
		return err
	}
	if err := doc.DecodeKnown(root.Get("permissions"), &s.permissions); err != nil {
		return err
	}
	r.settings = append(r.settings, s)
	return nil
}

func indexOf(list []config.Text, name string) int {
	return slices.IndexFunc(list, func(t config.Text) bool { return t.V == name })
}

// applyProjectApproval applies the user's answers about a server of .mcp.json.
// Like a session that has no terminal, it loads one that has no answer yet.
func (r *reader) applyProjectApproval(e *config.ServerEntry) {
	approved, anyApproved := false, false
	for _, s := range r.settings {
		if i := indexOf(s.Rejected, e.Name); i >= 0 {
			e.Disable(s.Rejected[i].Pos, "it is in disabledMcpjsonServers")
		}
		approved = approved || s.ApproveAll || indexOf(s.Approved, e.Name) >= 0
		anyApproved = anyApproved || len(s.Approved) > 0
	}
	if e.Enabled() && anyApproved && !approved {
		r.Note(diag.Info, e.Pos.Errorf("%q is not in enabledMcpjsonServers: Claude Code asks about it, but claude -p loads it unasked", e.Name))
	}
}

// applyServerLists applies the lists of servers that may and may not run.
func (r *reader) applyServerLists(e *config.ServerEntry) {
	picks := func(m serverMatcher) bool { return m.picks(e) }
	for _, s := range r.settings {
		if i := indexOf(s.Off, e.Name); i >= 0 {
			e.Disable(s.Off[i].Pos, "it is in disabledMcpServers")
		}
		if i := slices.IndexFunc(s.Denied, picks); i >= 0 {
			e.Forbid(s.Denied[i].Pos, "it is in deniedMcpServers")
			if !s.Denied[i].byName() {
				e.ListedAt = s.Denied[i].Pos
			}
		}
	}
	var allowed doc.At[[]serverMatcher]
	for _, s := range r.countedSettings(func(s settings) doc.At[bool] { return s.OnlyManagedServers }) {
		if s.Allowed.Set() {
			allowed.V, allowed.Pos = append(allowed.V, s.Allowed.V...), s.Allowed.Pos
		}
	}
	if slices.ContainsFunc(allowed.V, func(m serverMatcher) bool { return !m.byName() }) {
		e.ListedAt = allowed.Pos
	}
	// A name allows a server only if the list picks none of its kind by command or URL.
	sameKind := func(m serverMatcher) bool { return m.Command != nil && e.Command.Set() || m.URL != "" && e.URL.Set() }
	byName := !slices.ContainsFunc(allowed.V, sameKind)
	byName = byName && safeName(e.Name) == e.Name // an allow list takes no other name
	if allowed.Set() && !slices.ContainsFunc(allowed.V, func(m serverMatcher) bool { return (byName || sameKind(m)) && picks(m) }) {
		e.Forbid(allowed.Pos, "it is not in allowedMcpServers")
	}
}

// deniedAdditions returns the servers that a scenario adds, and that the lists keep from running.
func (r *reader) deniedAdditions() (denied []policy.Pattern) {
	for _, name := range r.EnabledNames() {
		if r.Entry(name) != nil {
			continue
		}
		// It is a program, whose command no list names.
		e := r.NewEntry(name, diag.Pos{File: name, Line: 1}, config.Scenario)
		e.Command.Pos = e.Pos
		r.applyServerLists(e)
		if !e.Enabled() {
			denied = append(denied, policy.Exact(e.OffAt(), name, ""))
		}
	}
	return denied
}

// A serverMatcher picks servers in one of three ways.
type serverMatcher struct {
	Pos     diag.Pos
	Name    string   `key:"serverName"`
	Command []string `key:"serverCommand"`
	URL     string   `key:"serverUrl"`
}

func (m serverMatcher) byName() bool { return m.Command == nil && m.URL == "" }

func (m serverMatcher) picks(e *config.ServerEntry) bool {
	if m.byName() {
		return m.Name == e.Name
	}
	return m.picksReach(&e.Reach)
}

func (m serverMatcher) picksReach(r *config.Reach) bool {
	if m.Command != nil {
		return slices.EqualFunc(append([]config.Text{r.Command}, r.Args...), m.Command, func(own config.Text, want string) bool {
			return r.Expanded(own) == r.Expanded(config.Text{V: want})
		})
	}
	own, err := url.Parse(r.Expanded(r.URL))
	scheme, rest, _ := strings.Cut(r.Expanded(config.Text{V: m.URL}), "://")
	authority, path, hasPath := strings.Cut(rest, "/")
	return err == nil && r.URL.Set() &&
		policy.MatchText(policy.StarGlob(origin(scheme, authority)), origin(own.Scheme, own.Host)) &&
		(!hasPath || policy.MatchText(policy.StarGlob("/"+path), own.RequestURI()))
}

// origin leaves out what makes no other host of a name: its case, and a dot at its end.
func origin(scheme, authority string) string {
	return strings.ToLower(scheme + "://" + strings.TrimSuffix(strings.Replace(authority, ".:", ":", 1), "."))
}
