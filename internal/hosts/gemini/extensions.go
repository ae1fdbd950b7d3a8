package gemini

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
)

const extensionFile = "gemini-extension.json"

// An extensionServer is an entry of an extension's, with which the entry of that name in the settings is merged.
type extensionServer struct {
	entry *doc.Node
	dir   string
}

// addExtensions adds the servers of the user's extensions that are enabled here.
func (r *reader) addExtensions() {
	root := userFile("extensions")
	installed, _ := os.ReadDir(root) // most users have none
	parse := func(path string) *doc.Node {
		f, err := r.Parse(path)
		if err == nil {
			return f.Root
		}
		if !errors.Is(err, fs.ErrNotExist) {
			r.Alert(diag.Warning, diag.Pos{File: path}.Errorf("this file of Gemini CLI's extensions cannot be read"))
		}
		return nil
	}
	if len(installed) == 0 {
		return
	}
	enablement := parse(filepath.Join(root, "extension-enablement.json"))
	for _, folder := range installed {
		if folder.Type().IsRegular() {
			continue
		}
		dir := filepath.Join(root, folder.Name())
		if origin := parse(filepath.Join(dir, ".gemini-extension-install.json")); textOf(origin.Get("type")) == "link" {
			dir = textOf(origin.Get("source"))
		}
		manifest := parse(filepath.Join(dir, extensionFile))
		if !enabledIn(enablement.At(textOf(manifest.Get("name")), "overrides"), r.Dir) {
			continue
		}
		r.extensionDirs = append(r.extensionDirs, dir)
		for _, tool := range cmp.Or(manifest.Get("excludeTools"), &doc.Node{}).Items {
			r.extensionExcludes = append(r.extensionExcludes, config.Text{V: tool.Text, Pos: tool.Pos})
		}
		for _, m := range r.Members(manifest.Get(config.JSONServersKey)) {
			r.extensions[m.Key] = extensionServer{m.Value.With("trust", nil), dir}
			m.Value = nil
			r.addServer(m, config.User, r.dotenv(config.User))
		}
	}
}

// enabledIn applies the last path that covers dir. A ! before it disables, and a * after it covers the folders below.
func enabledIn(overrides *doc.Node, dir string) bool {
	enabled := true
	for _, override := range cmp.Or(overrides, &doc.Node{}).Items {
		path, disables := strings.CutPrefix(override.Text, "!")
		if policy.MatchText(policy.StarGlob(path), "/"+strings.Trim(filepath.ToSlash(dir), "/")+"/") {
			enabled = !disables
		}
	}
	return enabled
}

// withPaths adds the references that an extension has to those that resolve knows.
func (s extensionServer) withPaths(workspace string, resolve config.Resolver) config.Resolver {
	paths := map[string]string{"extensionPath": s.dir, "workspacePath": workspace, "/": string(filepath.Separator), "pathSeparator": string(filepath.Separator)}
	return func(x *config.Expander, ref string) (string, bool) {
		if path, ok := paths[ref]; ok && s.dir != "" {
			return path, true
		}
		return resolve(x, ref)
	}
}

func textOf(n *doc.Node) string { return cmp.Or(n, &doc.Node{}).Text }
