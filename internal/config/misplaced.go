package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
)

// strays returns the files in dir that have rules of ours, were not read, and
// are named much like one of the stems.
func (l *loader) strays(dir string, stems ...string) (found []*File) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed hides nothing that we could name
	for _, entry := range entries {
		stem, ext, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(entry.Name(), ".")), ".")
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() || !slices.Contains(strayExtensions, ext) || diag.Nearest(stem, stems) == "" || path == l.opts.File || l.hasRead(path) {
			continue
		}
		if f, err := l.parse(path, User); err == nil && f.Root.Has("policy", "profiles", "agents") && !f.Root.Has("format", "steps", "expect") {
			found = append(found, f)
		}
	}
	return found
}

var strayExtensions = []string{"", "yaml", "yml", "json", "toml", "yaml.txt", "yml.txt", "yaml.yaml", "config.yaml", "config.yml"}

// hasRead goes by the file and not its name, whose case may not matter.
func (l *loader) hasRead(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(l.Files, func(f *File) bool {
		read, err := os.Stat(f.Path)
		return err == nil && os.SameFile(info, read)
	})
}

func unread(f *File, rightPath string) *diag.Diagnostic {
	return f.Pos.Errorf("this file has rules, and mcpbench does not read it").Hintf("move them to %s", rightPath)
}

// reportProjectStrays finds a project's file under a wrong name. Without one
// under the right name, nothing runs: it would run with no rules.
func (l *loader) reportProjectStrays(hasOwnFile bool) {
	for _, f := range slices.Concat(l.strays(l.Dir, "mcpbench"), l.strays(filepath.Join(l.Dir, ".mcpbench"), "config", "mcpbench")) {
		if d := unread(f, l.shown(filepath.Join(l.Dir, project.ConfigName))); hasOwnFile {
			l.alert(diag.Warning, d)
		} else {
			l.reject(d)
		}
	}
}

// reportSharedStrays finds the user's or the organisation's file under a wrong name, or in a wrong folder.
func (l *loader) reportSharedStrays(dirs ...string) {
	for _, dir := range dirs {
		for _, f := range l.strays(dir, "config", "mcpbench", "policy", "settings") {
			l.alert(diag.Warning, unread(f, filepath.Join(dirs[0], sharedNames[0])))
		}
	}
}

const configHomeVar = "XDG_CONFIG_HOME"

// readUser reads the user's layer. A host may start serve without the variable
// that moves it, so where it was last found is kept in a place that only HOME decides.
func (l *loader) readUser() {
	l.readShared(User, userDir())
	if l.opts.ProjectOnly || userDir() == "" {
		return
	}
	usual, memo := machine.Home(".config", "mcpbench"), machine.Home(".local", "state", "mcpbench", "config-folder")
	moved := os.Getenv(configHomeVar) != ""
	switch last, _ := os.ReadFile(memo); { // there is none until the layer has been moved
	case moved && userDir() != usual && string(last) != userDir() && l.hasScope(User):
		_ = os.MkdirAll(filepath.Dir(memo), 0o700) // the write then fails
		if err := maybe.WriteFile(memo, []byte(userDir()), 0o600); err != nil {
			l.note(diag.Warning, diag.Errorf("serve would miss your rules under a host that drops %s: %v", configHomeVar, err).
				Hintf("pass that variable on in the host's entry"))
		}
	case !moved && l.opts.Fronted && len(last) > 0 && string(last) != userDir():
		read := len(l.Files)
		l.readShared(User, string(last))
		for _, f := range l.Files[read:] {
			l.alert(diag.Warning, f.Pos.Errorf("this file applies, though %s is not set here: it was last set to that folder", configHomeVar).
				Hintf("pass the variable on in the host's entry or, if the file is out of use, delete %s", memo))
		}
	}
	l.reportSharedStrays(slices.Compact([]string{userDir(), usual, machine.Home(".mcpbench")})...)
	for _, f := range l.strays(filepath.Dir(userDir()), "mcpbench") {
		l.alert(diag.Warning, unread(f, filepath.Join(userDir(), sharedNames[0])))
	}
}

func (l *loader) hasScope(scope Scope) bool {
	return slices.ContainsFunc(l.Files, func(f *File) bool { return f.Scope == scope })
}
