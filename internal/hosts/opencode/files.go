package opencode

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	hiddenDir         = ".opencode"
	noProjectVariable = "OPENCODE_DISABLE_PROJECT_CONFIG"
)

var fileNames = []string{projectFile, "opencode.jsonc"}

func userDir() string {
	return machine.Join(machine.VariableOrHome("XDG_CONFIG_HOME", ".config"), "opencode")
}

func read(r *config.Reader) {
	files := openLayers(r)
	references := newReferences(project.GitRoot(r.Dir), files)
	var servers, rules *doc.Node
	lastScope, ofProject, discovered := map[string]config.Scope{}, map[string]bool{}, map[string]bool{}
	for _, f := range files {
		if n := f.Root.Get("permissions"); n != nil {
			r.Reject(n.Pos.Errorf("OpenCode rejects its whole configuration: it has the key \"permissions\"").Hintf(`write "permission"`))
		}
		for _, key := range []string{config.JSONServersKey, "servers"} {
			if n := f.Root.Get(key); n != nil {
				r.Alert(diag.Error, n.Pos.Errorf("OpenCode ignores the key %q", key).Hintf("it keeps its servers under %q", serversKey))
			}
		}
		if plugins := f.Root.Get("plugin"); plugins != nil && plugins.Items != nil {
			alertPlugin(r, plugins.Pos)
		}
		rules = doc.Merge(rules, ruleSettings(f.Root))
		if r.Imported && f != r.Given {
			continue
		}
		table := &doc.Node{Kind: doc.Object}
		for _, m := range serverEntries(f.Root) {
			m.Value = checkedEntry(r, m)
			if m.Value == nil {
				continue
			}
			table.Members = append(table.Members, m)
			lastScope[m.Key], ofProject[m.Key] = f.Scope, ofProject[m.Key] || f.Scope == config.Project
			discovered[m.Key] = discovered[m.Key] || f.Scope == config.Project && (r.Discovered || f != r.Given)
		}
		r.Fail(config.CheckServerCount(table))
		servers = doc.Merge(servers, table)
	}
	for _, m := range cmp.Or(servers, &doc.Node{}).Members {
		if r.HostNamed || ofProject[m.Key] {
			e := r.NewEntry(m.Key, m.Pos, lastScope[m.Key])
			e.Discovered, e.Resolve = discovered[m.Key], references.resolve
			fill(r, e, references.Apply(m.Value), rules.Get("experimental").Get("mcp_timeout"))
			r.Add(e)
		}
	}
	addRules(r, rules)
	adjustModel(r, rules)
}

// openLayers returns the files from the lowest to the highest.
func openLayers(r *config.Reader) (files []*config.File) {
	open := func(dir string, scope config.Scope, names ...string) {
		for _, name := range names {
			path := machine.Join(dir, name)
			f := r.Open(path, scope)
			if r.Given != nil && r.Given.Path == path {
				f = r.Given
			}
			if f != nil && !slices.ContainsFunc(files, func(read *config.File) bool { return read.Path == path }) {
				files = append(files, f)
			}
		}
	}
	// extend adds what a folder of settings holds beside its JSON.
	extend := func(dir string, scope config.Scope) {
		files = append(files, openAgentFiles(r, dir, scope)...)
		if dir != "" && (scope == config.Project || !r.ProjectOnly) {
			addPlugins(r, dir)
		}
	}
	open(userDir(), config.User, append([]string{"config.json"}, fileNames...)...)
	if path := r.Getenv("OPENCODE_CONFIG").V; path != "" {
		path, _ = filepath.Abs(path) // it fails only without a working folder
		open(filepath.Dir(path), config.User, filepath.Base(path))
	}
	homeDir := machine.Home(hiddenDir)
	var folders []string
	switch {
	case slices.Contains(files, r.Given), r.Given != nil && filepath.Dir(r.Given.Path) == homeDir:
		r.Dir = r.WorkDir // the user's file serves every project
	case r.Given != nil && !r.Format.IsProjectFile(r.Given):
		files = append(files, r.Given)
	case r.Given == nil && isOn(r.Getenv(noProjectVariable)):
		r.Alert(diag.Warning, r.Getenv(noProjectVariable).Pos.Errorf("with this variable, OpenCode reads none of the project's files"))
	default:
		if v := r.Getenv(noProjectVariable); isOn(v) && !r.Imported {
			r.GivenIgnored = v.Pos.Errorf("with this variable, OpenCode reads none of the project's files")
			r.Alert(diag.Warning, r.GivenIgnored)
		}
		folders = project.Folders(project.GitRoot(r.Dir), r.Dir)
		for _, dir := range folders {
			open(dir, config.Project, fileNames...)
		}
	}
	extend(userDir(), config.User)
	for _, dir := range slices.Backward(folders) {
		if dir := filepath.Join(dir, hiddenDir); dir != homeDir {
			open(dir, config.Project, fileNames...)
			extend(dir, config.Project)
		}
	}
	for _, dir := range []string{homeDir, r.Getenv("OPENCODE_CONFIG_DIR").V} {
		open(dir, config.User, fileNames...)
		extend(dir, config.User)
	}
	if f := r.ParseVariable("OPENCODE_CONFIG_CONTENT"); f != nil {
		files = append(files, f)
	}
	open(machine.System("/etc/opencode", "/Library/Application Support/opencode", `C:\ProgramData\opencode`), config.Organisation, fileNames...)
	if f := r.ParseVariable("OPENCODE_PERMISSION"); f != nil {
		f.Root = new(doc.Node).With("permission", f.Root)
		files = append(files, f)
	}
	return files
}

func isOn(v config.Text) bool { return v.V == "1" || strings.EqualFold(v.V, "true") }

// addPlugins tells of those in a folder of settings. One that speaks of permissions may answer any question.
func addPlugins(r *config.Reader, dir string) {
	found, _ := fs.Glob(os.DirFS(dir), "plugin*/*.[jt]s") // the pattern is sound
	for i, name := range found {
		pos := diag.Pos{File: project.Shown(filepath.Join(dir, name))}
		if i == 0 {
			alertPlugin(r, pos)
		}
		if code, _ := doc.ReadFile(pos.File); strings.Contains(strings.ToLower(code), "permission") { // OpenCode cannot run what cannot be read
			rewrite := r.Model.Rewrites()
			rewrite.Hook = func(string, *trace.Decision) *diag.Diagnostic {
				return pos.Errorf("the plugin").Hintf("deny the tool, or leave permissions to OpenCode's own rules")
			}
			r.Model.Rewrite = &rewrite
		}
	}
}

func alertPlugin(r *config.Reader, pos diag.Pos) {
	r.Alert(diag.Warning, pos.Errorf("mcpbench does not run OpenCode's plugins, which can add servers and change its rules"))
}

// serverEntries returns a file's servers. Those in the next version's form stand under mcp.servers.
func serverEntries(root *doc.Node) (entries []doc.Member) {
	table := cmp.Or(root.Get(serversKey), &doc.Node{})
	var nested []doc.Member
	for _, m := range table.Members {
		isEntry := m.Value.Has("type", "enabled") && cmp.Or(m.Value.Get("type"), m.Value.Get("enabled")).Kind != doc.Object
		switch {
		case isEntry || m.Value.Kind != doc.Object:
			entries = append(entries, m)
		case m.Key == "servers":
			nested = m.Value.Members
		case m.Key != "timeout":
			entries = append(entries, m)
		}
	}
	for _, m := range nested {
		if !table.Has(m.Key) || m.Key == "servers" {
			if !m.Value.Has("enabled", "disabled") {
				m.Value = m.Value.With("disabled", doc.Boolean(false))
			}
			entries = append(entries, m)
		}
	}
	return entries
}
