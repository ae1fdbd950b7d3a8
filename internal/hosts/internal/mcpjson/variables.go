package mcpjson

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// EditorVariables resolves ${env:NAME}, ${workspaceFolder} and the rest that
// editors share. Inputs is the list that declares each ${input:ID}, or nil.
func EditorVariables(r *config.Reader, inputs *doc.Node) config.Resolver {
	title, dir := r.Format.Title, r.Dir
	return func(x *config.Expander, ref string) (string, bool) {
		switch kind, name, _ := strings.Cut(ref, ":"); kind {
		case "workspaceFolder", "workspaceRoot", "cwd":
			return dir, true
		case "workspaceFolderBasename":
			return filepath.Base(dir), true
		case "userHome":
			home, err := os.UserHomeDir()
			return home, err == nil
		case "pathSeparator", "/":
			return string(filepath.Separator), true
		case "env":
			value, ok := x.Getenv(name)
			if !ok {
				x.Warn(x.Pos.Errorf("the variable %s is not set, so ${%s} is empty", name, ref))
			}
			return value, true
		case "input":
			return input(x, name, inputs)
		}
		d := x.Pos.Errorf("${%s} is not a variable of %s that mcpbench knows, so it is passed on as it is", ref, title)
		if config.IsVariableName(ref) {
			d.Hint = "an environment variable is ${env:" + ref + "}"
		}
		x.Warn(d)
		return "", false
	}
}

// input has nobody to ask, so its value comes from a variable or from its default.
func input(x *config.Expander, id string, inputs *doc.Node) (string, bool) {
	name := "MCPBENCH_INPUT_" + strings.Map(func(c rune) rune {
		if config.IsVariableName("_" + string(c)) {
			return c
		}
		return '_'
	}, strings.ToUpper(id))
	declared := &doc.Node{}
	for _, item := range cmp.Or(inputs, declared).Items {
		if n := item.Get("id"); n != nil && n.Text == id {
			declared = item
		}
	}
	missing := x.Pos.Errorf("the input %q has no value", id)
	if _, set := x.Lookup(name); !set && !declared.Has("id") {
		x.Stop(missing.Hintf("declare it under inputs, or set the variable %s", name))
		return "", false
	}
	value, ok := x.Getenv(name)
	if fallback := declared.Get("default"); !ok && fallback != nil {
		value, ok = fallback.Text, true
	}
	if declared.Get("password").IsTrue() {
		x.Secret(value)
	}
	if !ok {
		x.Await(missing.Hintf("the editor would ask for it; here, set the variable %s", name))
	}
	return value, ok
}
