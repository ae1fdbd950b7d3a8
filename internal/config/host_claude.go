package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
)

var claude = &format{
	host: "claude", title: "Claude Code", projectFile: ".mcp.json", key: "mcpServers", read: readClaude, asks: policy.Always,
	recognises: func(f *file) bool {
		return f.root.Get("mcpServers") != nil || isClaudeState(f) || isClaudeSettings(f) ||
			syntaxOf(f.path, f.content) == ".json" && isServerTable(f.root)
	},
}

// isClaudeState tells the user's file, which holds the user and local scopes.
func isClaudeState(f *file) bool { return f.is(".claude.json") || f.root.Get("projects") != nil }

// isServerTable tells a plugin's file, which may leave out the mcpServers around its servers.
func isServerTable(n *doc.Node) bool {
	return len(n.Members) > 0 && !slices.ContainsFunc(n.Members, func(m doc.Member) bool {
		way := cmp.Or(m.Value.Get("command"), m.Value.Get("url"))
		return way == nil || way.Kind != doc.String
	})
}

type claudeServer struct {
	Type          text            `key:"type" enum:"stdio,http,streamable-http,sse,ws"`
	Command       text            `key:"command"`
	Args          []text          `key:"args"`
	Env           doc.Map[text]   `key:"env"`
	URL           text            `key:"url"`
	Headers       doc.Map[text]   `key:"headers"`
	HeadersHelper *doc.Node       `key:"headersHelper"`
	Timeout       doc.At[float64] `key:"timeout"`
	AlwaysLoad    bool            `key:"alwaysLoad"`
}

var (
	claudeKinds = map[string]doc.Kind{
		"command": doc.String, "url": doc.String, "args": doc.List, "env": doc.Object, "headers": doc.Object,
	}
	claudeReserved = []string{"workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser"}
)

func claudeSystem(name string) string {
	return systemPath("/etc/claude-code/"+name, "/Library/Application Support/ClaudeCode/"+name, `C:\Program Files\ClaudeCode\`+name)
}

// A claudeReading adds to a reading what Claude Code's settings say.
type claudeReading struct {
	*reading
	// local is the project's part of the user's file.
	local    *doc.Node
	settings []claudeSettings
}

func readClaude(base *reading) {
	r := &claudeReading{reading: base}
	var state, project, settings *file
	switch f := r.given; {
	case f == nil:
	case isClaudeSettings(f):
		if settings = f; filepath.Base(r.dir) == ".claude" {
			r.dir = filepath.Dir(r.dir)
		}
		r.discovered = true // the servers come from a file that nobody named
	case isClaudeState(f):
		state, r.dir = f, r.opts.Dir
	default:
		project = f
	}
	withState := r.whole || state != nil
	if state == nil {
		state = r.other(in(homeOr("CLAUDE_CONFIG_DIR", ""), ".claude.json"), User)
	}
	if state != nil {
		projects := state.root.Get("projects")
		r.local = cmp.Or(forFolder(projects, gitRoot(r.dir)), forFolder(projects, r.dir))
	}
	r.readSettings(settings)

	if withState && state != nil {
		r.servers(state, state.root.Get("mcpServers"), User)
	}
	switch {
	case project != nil:
		r.projectServers(project)
	case r.whole:
		for _, dir := range upwards(r.dir, "") {
			r.projectServers(r.other(filepath.Join(dir, r.projectFile), Project))
		}
	case settings != nil:
		r.projectServers(r.other(filepath.Join(r.dir, r.projectFile), Project))
	}
	if withState && state != nil {
		r.servers(state, r.local.Get("mcpServers"), User)
	}
	if managed := r.other(claudeSystem("managed-mcp.json"), Organisation); managed != nil {
		for _, s := range r.out.Servers {
			s.bar(managed.root.Pos, "the organisation's managed-mcp.json excludes all other servers")
		}
		r.servers(managed, managed.root.Get("mcpServers"), Organisation)
	}
	r.applySettings()
}

func (r *claudeReading) projectServers(f *file) {
	if f == nil {
		return
	}
	if f.lax.Line > 0 {
		r.reject(f.lax.Errorf("Claude Code rejects this whole file: it is not strict JSON").Hintf("remove comments and trailing commas"))
	}
	table := f.root.Get("mcpServers")
	if table == nil {
		missing := f.root.Pos.Errorf(`Claude Code rejects this as a project's file: it has no "mcpServers" key`).
			Hintf(`only a plugin may leave that out; put the servers inside {"mcpServers": {...}}`)
		switch {
		case f.root.Get("servers") != nil:
			table = f.root.Get("servers")
			r.reject(missing.Hintf(`"servers" is the key of VS Code; rename it`))
		case !isServerTable(f.root):
			r.reject(missing)
		case pluginRoot(f) != "":
			table = f.root
		case f.is(r.projectFile):
			table = f.root
			r.reject(missing)
		default:
			table = f.root
			r.find(diag.Warning, missing)
		}
	}
	r.servers(f, table, Project)
}

// pluginRoot returns the folder of the plugin that the file belongs to, or "".
func pluginRoot(f *file) string {
	dir := filepath.Dir(f.path)
	if _, err := os.Stat(filepath.Join(dir, ".claude-plugin")); err == nil || strings.HasSuffix(filepath.Dir(dir), "plugins") {
		return dir
	}
	return ""
}

func (r *claudeReading) servers(f *file, table *doc.Node, scope Scope) {
	expand := r.dialect(pluginRoot(f))
	for _, m := range r.members(table) {
		s := r.server(m.Key, m.Pos, scope, expand)
		if bad := r.fill(s, m.Value); bad != nil {
			r.skip(s, bad)
		}
		if scope == Project {
			r.approveProjectServer(s)
		}
		// An entry that is not loaded shadows nothing.
		if s.Enabled || r.out.Server(s.Name) == nil {
			r.out.add(s)
		}
	}
}

func (r *claudeReading) fill(s *Server, n *doc.Node) *diag.Diagnostic {
	var e claudeServer
	if bad := textOnly(n, claudeKinds); bad != nil {
		return bad
	}
	if err := r.lenient(n, &e, "oauth"); err != nil {
		return firstDiagnostic(err)
	}
	switch local := e.Type.V == "" || e.Type.V == stdio; {
	case slices.Contains(claudeReserved, s.Name):
		return s.Pos.Errorf("the name is reserved")
	case local && e.Command.V == "" && e.URL.Set():
		return e.URL.Pos.Errorf("it has a url but no type").Hintf(`add "type": "http"`)
	case local && e.Command.V == "":
		return s.Pos.Errorf("it has no command")
	case local:
		s.command, s.args, s.env = e.Command, e.Args, variables(e.Env)
	case !e.URL.Set():
		return s.Pos.Errorf("it has no url")
	case e.URL.V == "":
		s.bar(e.URL.Pos, "its url is empty")
	default:
		s.Transport, s.url, s.headers = streamable, e.URL, variables(e.Headers)
	}
	switch e.Type.V {
	case sse:
		s.Transport = sse
	case "ws":
		s.refusal = e.Type.Pos.Errorf("mcpbench does not speak WebSocket").Hintf("stand in for %q with a replay or a fake", s.Name)
	}
	if e.Timeout.V >= 1000 {
		s.setTime(&s.CallTimeout, "call_timeout", times(e.Timeout, time.Millisecond))
	} else if e.Timeout.Set() {
		r.find(diag.Warning, e.Timeout.Pos.Errorf("Claude Code ignores a timeout below 1000").Hintf("it is in milliseconds"))
	}
	s.AlwaysLoad = e.AlwaysLoad
	r.helperNotRun(s, e.HeadersHelper)
	return nil
}

// dialect is ${NAME} and ${NAME:-default}, where only an unset variable takes
// the default, and one without a default stays as it is.
func (r *claudeReading) dialect(plugin string) dialect {
	fixed := map[string]string{}
	for _, settings := range r.settings {
		for _, e := range settings.Env {
			if _, ok := fixed[e.Key]; !ok && settings.scope != Project {
				fixed[e.Key] = e.V.V
			}
		}
	}
	if plugin != "" {
		fixed["CLAUDE_PLUGIN_ROOT"], fixed["CLAUDE_PROJECT_DIR"] = plugin, r.opts.Dir
	}
	return func(x *expander, ref string) (string, bool) {
		name, fallback, hasFallback := strings.Cut(ref, ":-")
		value, ok := fixed[name]
		if ok {
			x.used = append(x.used, name+"="+value)
		} else {
			value, ok = x.getenv(name)
		}
		switch {
		case ok:
			return value, true
		case hasFallback:
			return fallback, true
		case isName(name):
			x.warn(x.pos.Errorf("the variable %s is not set, so Claude Code passes ${%s} on as it is", name, name).
				Hintf("set it, or give a default with ${%s:-default}", name))
		default:
			x.warn(x.pos.Errorf("Claude Code does not expand ${%s}", ref).Hintf("it knows only ${NAME} and ${NAME:-default}"))
		}
		return "", false
	}
}
