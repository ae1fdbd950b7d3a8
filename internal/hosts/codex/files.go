package codex

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
)

func userDir() string { return machine.VariableOrHome("CODEX_HOME", ".codex") }

func systemFile(name string) string {
	return machine.Join(machine.System("/etc/codex", "/etc/codex", `C:\ProgramData\OpenAI\Codex`), name)
}

func read(r *config.Reader) {
	files, ignored := openLayers(r)
	merged, lastScope, ofProject := &doc.Node{Kind: doc.Object}, map[string]config.Scope{}, map[string]bool{}
	for _, f := range files {
		for _, m := range f.Root.Members {
			if m.Key != serversKey && diag.Nearest(m.Key, []string{serversKey}) != "" {
				r.Alert(diag.Warning, m.Pos.Errorf("Codex ignores the key %q", m.Key).Hintf("did you mean %q?", serversKey))
			}
		}
		servers := r.Members(f.Root.Get(serversKey))
		if r.Imported && f != r.Given {
			merged = doc.Merge(merged, onlyRules(servers))
			continue
		}
		for _, m := range servers {
			lastScope[m.Key], ofProject[m.Key] = f.Scope, ofProject[m.Key] || f.Scope == config.Project || f == r.Given
		}
		merged = doc.Merge(merged, &doc.Node{Kind: doc.Object, Members: servers})
	}
	for _, m := range merged.Members {
		if r.HostNamed || ofProject[m.Key] {
			e := r.NewEntry(m.Key, m.Pos, lastScope[m.Key])
			e.Discovered = r.Discovered && ofProject[m.Key]
			fill(r, e, m.Value)
			r.Add(e)
		}
	}
	for _, f := range ignored {
		for _, m := range r.Members(f.Root.Get(serversKey)) {
			if r.Entry(m.Key) == nil {
				e := r.NewEntry(m.Key, m.Pos, config.Project)
				e.Skipped = true
				e.Forbid(m.Pos, "Codex does not trust this project")
				r.Add(e)
			}
		}
	}
	if !r.Imported {
		required := requirements(r)
		forbidUnlisted(r, required.Get(serversKey))
		applyApprovalPolicy(r, files, required)
		adjustModel(r, files, merged)
	}
}

// onlyRules returns a table of what some entries say of their tools.
func onlyRules(servers []doc.Member) *doc.Node {
	table := &doc.Node{Kind: doc.Object}
	for _, m := range servers {
		m.Value = m.Value.Only("enabled_tools", "disabled_tools", "default_tools_approval_mode", "tools")
		table.Members = append(table.Members, m)
	}
	return table
}

// openLayers returns the files from the lowest to the highest, and the
// project's files that Codex would pass over.
func openLayers(r *config.Reader) (files, ignored []*config.File) {
	system := r.Open(systemFile("config.toml"), config.Organisation)
	user := r.Open(machine.Join(userDir(), "config.toml"), config.User)
	var profile *config.File
	if r.Profile != "" {
		profile = r.Open(machine.Join(userDir(), r.Profile+".config.toml"), config.User)
	}
	if profile != nil {
		r.Profiles = append(r.Profiles, r.Profile)
	}
	ofProject, ignored := openProjectFiles(r, user)
	managed := r.Open(systemFile("managed_config.toml"), config.Organisation)
	files = slices.Concat([]*config.File{system, user, profile}, ofProject, []*config.File{managed})
	return slices.DeleteFunc(files, func(f *config.File) bool { return f == nil }), ignored
}

func openProjectFiles(r *config.Reader, user *config.File) (files, ignored []*config.File) {
	root := project.GitRoot(r.Dir)
	folders := project.Folders(root, r.Dir)
	trusted := r.ProjectOnly || user != nil && slices.ContainsFunc(folders, func(dir string) bool {
		level := trustLevel(user, dir)
		return level != nil && level.Text == "trusted"
	})
	untrusted := func(f *config.File) *diag.Diagnostic {
		return f.Pos.Errorf("Codex ignores this file until it trusts the project").
			Hintf("add [projects.%q] with trust_level = \"trusted\" to %s", root, cmp.Or(machine.Join(userDir(), "config.toml"), "the user's config.toml"))
	}
	if f := r.Given; f != nil {
		if !trusted && !r.Imported && f.Is(projectFile) && filepath.Dir(f.Path) != userDir() {
			r.GivenIgnored = untrusted(f)
			r.NoteOfMachine(r.GivenIgnored)
		}
		return []*config.File{f}, nil
	}
	for _, dir := range folders {
		if filepath.Join(dir, ".codex") == userDir() {
			continue
		}
		switch f := r.Open(filepath.Join(dir, projectFile), config.Project); {
		case f == nil:
		case trusted:
			files = append(files, f)
		default:
			r.Alert(diag.Warning, untrusted(f))
			ignored = append(ignored, f)
		}
	}
	return files, ignored
}

// trustLevel returns what the user's file says of a folder, or nil.
func trustLevel(user *config.File, dir string) *doc.Node {
	return user.Root.Get("projects").GetFolder(dir).Get("trust_level")
}
