package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
)

var vscode = &format{
	host: "vscode", title: "VS Code", projectFile: ".vscode/mcp.json", key: "servers", asks: policy.Always,
	recognises: func(f *file) bool {
		servers := cmp.Or(f.root.Get("mcp"), f.root).Get("servers")
		ours := func(n *doc.Node, keys ...string) bool {
			return slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) != nil })
		}
		return syntaxOf(f.path, f.content) == ".json" && servers != nil && servers.Kind == doc.Object &&
			!ours(f.root, "import", "policy", "profiles", "agents", "redact", "mcpServers") &&
			!slices.ContainsFunc(servers.Members, func(m doc.Member) bool {
				return ours(m.Value, "replay", "fake", "image", "workdir", "required", "start_timeout", "call_timeout", "restart_backoff")
			})
	},
	read: func(r *reading) {
		for _, f := range r.editorFiles(userPath(os.UserConfigDir, "Code", "User", "mcp.json")) {
			root := cmp.Or(f.root.Get("mcp"), f.root) // settings.json once held the same
			r.editorServers(f, root, editorDialect(r.title, r.dir, root.Get("inputs")), "dev", "sandboxEnabled", "sandbox", "gallery", "version")
		}
	},
}

var cursor = &format{
	host: "cursor", title: "Cursor", projectFile: ".cursor/mcp.json", key: "mcpServers", asks: policy.Always,
	recognises: func(f *file) bool {
		servers := f.root.Get("mcpServers")
		editors := func(ref string) bool { return strings.Contains(f.content, ref) }
		untyped := func(m doc.Member) bool { return m.Value.Get("url") != nil && m.Value.Get("type") == nil }
		return servers != nil && !isClaudeState(f) &&
			(slices.ContainsFunc([]string{"${workspaceFolder", "${env:", "${userHome}"}, editors) || slices.ContainsFunc(servers.Members, untyped))
	},
	read: func(r *reading) {
		for _, f := range r.editorFiles(userPath(os.UserHomeDir, ".cursor", "mcp.json")) {
			r.editorServers(f, f.root, editorDialect(r.title, r.dir, nil), "auth")
		}
	},
}

const desktopFile = "claude_desktop_config.json"

var claudeDesktop = &format{
	host: "claude-desktop", title: "Claude Desktop", key: "mcpServers", asks: policy.Always,
	recognises: func(f *file) bool { return f.is(desktopFile) },
	read: func(r *reading) {
		for _, f := range r.editorFiles(userPath(os.UserConfigDir, "Claude", desktopFile)) {
			r.editorServers(f, f.root, func(x *expander, ref string) (string, bool) {
				if isName(ref) {
					x.warn(x.pos.Errorf("Claude Desktop is not known to expand ${%s}, so it is passed on as it is", ref))
				}
				return "", false
			})
		}
		for _, s := range r.out.Servers {
			if s.url.Set() {
				r.skip(s, s.url.Pos.Errorf("this file takes only commands").Hintf("reach the url through a bridge, such as mcpbench serve"))
			}
		}
	},
}

// editorFiles returns the user's file and then the project's.
func (r *reading) editorFiles(user string) []*file {
	var files []*file
	if r.whole {
		files = append(files, r.other(user, User))
	}
	if path := filepath.Join(r.dir, r.projectFile); r.given == nil && r.projectFile != "" {
		// An editor's folder is the project, wherever in it the command runs.
		if _, err := os.Stat(path); err != nil {
			r.dir, path = r.Dir, filepath.Join(r.Dir, r.projectFile)
		}
		if path != user {
			files = append(files, r.other(path, Project))
		}
	}
	return slices.DeleteFunc(append(files, r.given), func(f *file) bool { return f == nil })
}

type editorServer struct {
	Type    text          `key:"type" enum:"stdio,http,streamable-http,sse"`
	Command text          `key:"command"`
	Args    []text        `key:"args"`
	Cwd     text          `key:"cwd"`
	Env     *doc.Node     `key:"env"`
	EnvFile text          `key:"envFile"`
	URL     text          `key:"url"`
	Headers doc.Map[text] `key:"headers"`
}

func (r *reading) editorServers(f *file, root *doc.Node, expand dialect, otherKeys ...string) {
	for _, key := range []string{"servers", "mcpServers"} {
		if n := root.Get(key); n != nil && key != r.key {
			r.alert(diag.Error, n.Pos.Errorf("%s ignores the key %q", r.title, key).Hintf("it keeps its servers under %q", r.key))
		}
	}
	for _, m := range r.members(root.Get(r.key)) {
		s := r.server(m.Key, m.Pos, f.scope, expand)
		var e editorServer
		var env doc.Map[text]
		err := r.lenient(m.Value, &e, otherKeys...)
		if err == nil && e.Env != nil {
			err = doc.Decode(withoutNulls(e.Env), &env)
		}
		switch {
		case err != nil:
			r.skip(s, firstDiagnostic(err))
		case e.Command.V != "":
			s.command, s.args, s.workdir, s.env, s.envFile = e.Command, e.Args, e.Cwd, variables(env), e.EnvFile
		case e.URL.V == "":
			r.skip(s, m.Pos.Errorf("it has neither command nor url"))
		case e.Type.V == sse || e.Type.V == "" && strings.HasSuffix(e.URL.V, "/sse"):
			s.Transport, s.url, s.headers = sse, e.URL, variables(e.Headers)
		default:
			s.Transport, s.url, s.headers = streamable, e.URL, variables(e.Headers)
		}
		if sandboxed := m.Value.Get("sandboxEnabled"); isTrue(sandboxed) {
			s.refusal = sandboxed.Pos.Errorf("mcpbench cannot give %q the sandbox of VS Code", s.Name).
				Hintf("declare it in mcpbench.yaml with confine or image, or stand in for it with a replay")
		}
		r.out.add(s)
	}
}

// editorDialect is the variables of VS Code, which Cursor shares. Nobody is
// there to answer an input, so it comes from a variable or from its default.
func editorDialect(title, dir string, inputs *doc.Node) dialect {
	return func(x *expander, ref string) (string, bool) {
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
			value, ok := x.getenv(name)
			if !ok {
				x.warn(x.pos.Errorf("the variable %s is not set, so ${%s} is empty", name, ref))
			}
			return value, true
		case "input":
			return input(x, name, inputs)
		}
		d := x.pos.Errorf("${%s} is not a variable of %s that mcpbench knows, so it is passed on as it is", ref, title)
		if isName(ref) {
			d.Hint = "an environment variable is ${env:" + ref + "}"
		}
		x.warn(d)
		return "", false
	}
}

func input(x *expander, id string, inputs *doc.Node) (string, bool) {
	name := "MCPBENCH_INPUT_" + strings.Map(func(c rune) rune {
		if isName("_" + string(c)) {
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
	value, ok := x.getenv(name)
	if fallback := declared.Get("default"); !ok && fallback != nil {
		value, ok = fallback.Text, true
	}
	if isTrue(declared.Get("password")) {
		x.secret(value)
	}
	if !ok {
		x.stop(x.pos.Errorf("the input %q has no value", id).Hintf("the editor would ask for it; here, set the variable %s", name))
	}
	return value, ok
}
