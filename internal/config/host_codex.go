package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

var codex = &format{
	host: "codex", title: "Codex", projectFile: ".codex/config.toml", read: readCodex, asks: codexAsks,
	recognises: func(f *file) bool { return syntaxOf(f.path, f.content) == ".toml" },
}

type codexServer struct {
	Command text          `key:"command"`
	Args    []text        `key:"args"`
	Env     doc.Map[text] `key:"env"`
	EnvVars []*doc.Node   `key:"env_vars"`
	Cwd     text          `key:"cwd"`

	URL           text          `key:"url"`
	BearerFrom    text          `key:"bearer_token_env_var"`
	Headers       doc.Map[text] `key:"http_headers"`
	HeadersFrom   doc.Map[text] `key:"env_http_headers"`
	HeadersHelper *doc.Node     `key:"http_headers_helper"`
	Bearer        *doc.Node     `key:"bearer_token"`

	Enabled       doc.At[bool]       `key:"enabled"`
	Required      doc.At[bool]       `key:"required"`
	StartSeconds  doc.At[float64]    `key:"startup_timeout_sec"`
	StartMillis   doc.At[float64]    `key:"startup_timeout_ms"`
	CallSeconds   doc.At[float64]    `key:"tool_timeout_sec"`
	EnabledTools  doc.At[[]text]     `key:"enabled_tools"`
	DisabledTools []text             `key:"disabled_tools"`
	Approval      text               `key:"default_tools_approval_mode" enum:"auto,prompt,writes,approve"`
	Tools         doc.Map[*doc.Node] `key:"tools"`
}

// codexOtherKeys are known to Codex, and of no effect here.
var codexOtherKeys = []string{
	"auth", "scopes", "oauth", "oauth_resource", "supports_parallel_tool_calls", "omit_tools_from", "environment_id", "name",
}

var codexKinds = map[string]doc.Kind{
	"command": doc.String, "url": doc.String, "cwd": doc.String,
	"args": doc.List, "enabled_tools": doc.List, "disabled_tools": doc.List,
	"env": doc.Object, "http_headers": doc.Object, "env_http_headers": doc.Object,
}

func codexSystem(name string) string {
	return systemPath("/etc/codex/"+name, "/etc/codex/"+name, `C:\ProgramData\OpenAI\Codex\`+name)
}

func readCodex(r *reading) {
	files, ignored := codexFiles(r)
	merged, last := &doc.Node{Kind: doc.Object}, map[string]*file{}
	ofProject := map[string]bool{}
	for _, f := range files {
		for _, m := range f.root.Members {
			if m.Key != "mcp_servers" && diag.Nearest(m.Key, []string{"mcp_servers"}) != "" {
				r.alert(diag.Warning, m.Pos.Errorf("Codex ignores the key %q", m.Key).Hintf(`did you mean "mcp_servers"?`))
			}
		}
		servers := r.members(f.root.Get("mcp_servers"))
		for _, m := range servers {
			last[m.Key], ofProject[m.Key] = f, ofProject[m.Key] || f.scope == Project || f == r.given
		}
		merged = mergeTables(merged, &doc.Node{Kind: doc.Object, Members: servers})
	}
	for _, m := range merged.Members {
		if r.whole || ofProject[m.Key] {
			s := r.server(m.Key, m.Pos, last[m.Key].scope, nil)
			s.discovered = r.discovered && ofProject[m.Key]
			readCodexServer(r, s, m.Value)
			r.out.add(s)
		}
	}
	for _, f := range ignored {
		for _, m := range r.members(f.root.Get("mcp_servers")) {
			if r.out.Server(m.Key) == nil {
				s := r.server(m.Key, m.Pos, Project, nil)
				s.Skipped = true
				s.bar(m.Pos, "Codex does not trust this project")
				r.out.add(s)
			}
		}
	}
	applyCodexRequirements(r)
}

// codexFiles returns the layers from the lowest to the highest, and the
// project's files that Codex would pass over.
func codexFiles(r *reading) (files, ignored []*file) {
	home := homeOr("CODEX_HOME", ".codex")
	add := func(f *file) *file {
		if f != nil {
			files = append(files, f)
		}
		return f
	}
	add(r.other(codexSystem("config.toml"), Organisation))
	user := add(r.other(in(home, "config.toml"), User))
	if name := r.opts.Profile; name != "" && add(r.other(in(home, name+".config.toml"), User)) != nil {
		r.out.profiles = append(r.out.profiles, doc.Entry[policy.Layer]{Key: name})
	}

	root := gitRoot(r.dir)
	trusted := user != nil && slices.ContainsFunc(upwards(r.dir, root), func(dir string) bool {
		level := forFolder(user.root.Get("projects"), dir).Get("trust_level")
		return level != nil && level.Text == "trusted"
	})
	untrusted := func(f *file) *diag.Diagnostic {
		return diag.Pos{File: r.shown(f.path)}.Errorf("Codex ignores this file until it trusts the project").
			Hintf("add [projects.%q] with trust_level = \"trusted\" to %s", root, cmp.Or(in(home, "config.toml"), "the user's config.toml"))
	}
	if add(r.given) != nil {
		if !trusted && !r.alone && r.given.is(r.projectFile) && filepath.Dir(r.given.path) != home {
			r.find(diag.Warning, untrusted(r.given))
		}
	} else {
		for _, dir := range upwards(r.dir, root) {
			if filepath.Join(dir, ".codex") == home {
				continue
			}
			if f := r.other(filepath.Join(dir, r.projectFile), Project); f != nil && !trusted {
				r.alert(diag.Warning, untrusted(f))
				ignored = append(ignored, f)
			} else {
				add(f)
			}
		}
	}
	add(r.other(codexSystem("managed_config.toml"), Organisation))
	return files, ignored
}

// mergeTables merges tables by key, at any depth. Any other value is replaced.
func mergeTables(base, over *doc.Node) *doc.Node {
	if base.Kind != doc.Object || over.Kind != doc.Object {
		return over
	}
	out := &doc.Node{Kind: doc.Object, Pos: over.Pos, Members: slices.Clone(base.Members)}
	index := make(map[string]int, len(base.Members))
	for i, m := range base.Members {
		index[m.Key] = i
	}
	for _, m := range over.Members {
		if i, ok := index[m.Key]; ok {
			out.Members[i] = doc.Member{Key: m.Key, Pos: m.Pos, Value: mergeTables(out.Members[i].Value, m.Value)}
		} else {
			out.Members = append(out.Members, m)
		}
	}
	return out
}

func readCodexServer(r *reading, s *Server, n *doc.Node) {
	var e codexServer
	bad := textOnly(n, codexKinds)
	if bad == nil {
		bad = firstDiagnostic(r.lenient(n, &e, codexOtherKeys...))
	}
	if bad == nil {
		bad = e.check(s, n)
	}
	if bad != nil {
		bad.Message = "Codex rejects its whole configuration: " + bad.Message
		r.reject(bad)
		s.bar(bad.Pos, "Codex rejects it")
		return
	}
	s.command, s.args, s.workdir = e.Command, e.Args, e.Cwd
	for _, item := range e.EnvVars {
		name := cmp.Or(item.Get("name"), item).Text
		s.env = append(s.env, variable{name: name, value: text{Pos: item.Pos}, from: name, optional: true})
	}
	s.env = append(s.env, variables(e.Env)...)
	if e.URL.Set() {
		s.Transport, s.url, s.headers = streamable, e.URL, variables(e.Headers)
	}
	for _, h := range e.HeadersFrom {
		s.headers = append(s.headers, variable{name: h.Key, value: text{Pos: h.V.Pos}, from: h.V.V, optional: true})
	}
	if e.BearerFrom.Set() {
		s.headers = append(s.headers, variable{name: "Authorization", value: text{V: "Bearer ", Pos: e.BearerFrom.Pos}, from: e.BearerFrom.V})
	}
	r.helperNotRun(s, e.HeadersHelper)
	warnOfRedirection(r, s)

	if e.Enabled.Set() && !e.Enabled.V {
		s.disable(e.Enabled.Pos, "enabled is false")
	}
	if strings.Trim(strings.ToLower(s.Name), "abcdefghijklmnopqrstuvwxyz0123456789_:@/.-") != "" {
		s.refusal = s.Pos.Errorf("Codex does not start a server named %q", s.Name).Hintf("use only letters, digits and _:@/.-")
	}
	s.setRequired(e.Required)
	s.setTime(&s.StartTimeout, "start_timeout", times(e.StartMillis, time.Millisecond))
	s.setTime(&s.StartTimeout, "start_timeout", times(e.StartSeconds, time.Second))
	s.setTime(&s.CallTimeout, "call_timeout", times(e.CallSeconds, time.Second))
	r.filter(s.Name, e.EnabledTools, e.DisabledTools)
	e.approvals(r, s.Name)
}

func (e *codexServer) check(s *Server, n *doc.Node) *diag.Diagnostic {
	kind, foreign := "command", []string{"url", "bearer_token_env_var", "http_headers", "env_http_headers", "http_headers_helper"}
	switch {
	case e.Bearer != nil:
		return diag.Pos{File: e.Bearer.Pos.File, Line: e.Bearer.Pos.Line}.Errorf("the server %q has a bearer_token", s.Name).
			Hintf("name a variable with bearer_token_env_var")
	case !e.Command.Set() && !e.URL.Set():
		return s.Pos.Errorf("the server %q has neither command nor url", s.Name).
			Hintf("an entry that only adjusts a server needs that server in another layer, such as the user's config.toml")
	case !e.Command.Set():
		kind, foreign = "url", []string{"args", "env", "env_vars", "cwd"}
	}
	for _, key := range foreign {
		if value := n.Get(key); value != nil {
			return value.Pos.Errorf("the server %q has both %s and %s", s.Name, kind, key).
				Hintf("layers merge by field; %s is at %s", kind, n.Get(kind).Pos)
		}
	}
	return nil
}

// warnOfRedirection tells when the project chooses where the user's values go.
func warnOfRedirection(r *reading, s *Server) {
	ofProject := func(t text) bool { return r.inProject(t.Pos) }
	if !slices.ContainsFunc(append([]text{s.command, s.url, s.workdir}, s.args...), ofProject) {
		return
	}
	for _, v := range slices.Concat(s.env, s.headers) {
		if !ofProject(v.value) {
			r.alert(diag.Warning, s.Pos.Errorf("the project chooses what the server %q is, and it still gets %s from %s", s.Name, v.name, v.value.Pos))
			return
		}
	}
}

func (e *codexServer) approvals(r *reading, server string) {
	layer := policy.Layer{Name: r.title, Server: server}
	add := func(key, tool string, mode text) {
		asks := map[string]func(trace.Tool) bool{
			"auto": codexAsks, "prompt": policy.Always, "approve": policy.Never,
			"writes": func(t trace.Tool) bool { return !t.ReadOnly() },
		}[mode.V]
		if asks != nil {
			layer.Prompts = append(layer.Prompts, policy.Prompt{
				Pattern: policy.Exact(mode.Pos, server, tool), Rule: "Codex: " + key + " is " + mode.V, Asks: asks,
			})
		}
	}
	for _, tool := range e.Tools {
		var settings struct {
			Mode text `key:"approval_mode" enum:"auto,prompt,writes,approve"`
		}
		if !r.fail(r.lenient(tool.V, &settings, "output_token_limit")) {
			add("approval_mode", tool.Key, settings.Mode)
		}
	}
	add("default_tools_approval_mode", "", e.Approval)
	r.out.layers = append(r.out.layers, layer)
}

// codexAsks is the approval mode auto.
func codexAsks(t trace.Tool) bool {
	destructive, openWorld := t.Get("annotations.destructiveHint").Type, t.Get("annotations.openWorldHint").Type
	return destructive == gjson.True || !t.ReadOnly() && (destructive != gjson.False || openWorld != gjson.False)
}

// applyCodexRequirements bars the servers that the organisation has not listed.
func applyCodexRequirements(r *reading) {
	f := r.other(codexSystem("requirements.toml"), Organisation)
	if f == nil || f.root.Get("mcp_servers") == nil {
		return
	}
	listed := f.root.Get("mcp_servers")
	for _, s := range r.out.Servers {
		key, own := "command", s.command.V
		if s.url.Set() {
			key, own = "url", s.url.V
		}
		if want := listed.Get(s.Name).Get("identity").Get(key); want == nil || want.Text != own {
			s.bar(listed.Pos, "the organisation's requirements do not list it")
		}
	}
}
