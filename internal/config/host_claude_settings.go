package config

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func isClaudeSettings(f *file) bool {
	keys := []string{"permissions", "hooks", "enableAllProjectMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers"}
	return f.is(".claude/settings.json") || f.is(".claude/settings.local.json") ||
		f.root.Get("mcpServers") == nil && slices.ContainsFunc(keys, func(key string) bool { return f.root.Get(key) != nil })
}

// claudeSettings is what one settings file says about MCP.
type claudeSettings struct {
	scope       Scope
	permissions struct {
		Allow []text `key:"allow"`
		Ask   []text `key:"ask"`
		Deny  []text `key:"deny"`
		Mode  text   `key:"defaultMode"`
	}
	Env         doc.Map[text]           `key:"env"`
	ApproveAll  bool                    `key:"enableAllProjectMcpServers"`
	Approved    []text                  `key:"enabledMcpjsonServers"`
	Rejected    []text                  `key:"disabledMcpjsonServers"`
	Off         []text                  `key:"disabledMcpServers"`
	Allowed     doc.At[[]claudeMatcher] `key:"allowedMcpServers"`
	Denied      []claudeMatcher         `key:"deniedMcpServers"`
	OnlyManaged bool                    `key:"allowManagedMcpServersOnly"`
}

// A claudeMatcher picks servers in one of three ways.
type claudeMatcher struct {
	Pos     diag.Pos
	Name    string   `key:"serverName"`
	Command []string `key:"serverCommand"`
	URL     string   `key:"serverUrl"`
}

// claudeSpelling writes a name as the model gets it.
var claudeSpelling = &policy.Spelling{Separator: "__", Fold: func(name string) string {
	full, _ := host.Model{Naming: host.Cleaned}.ToolName("", name)
	return strings.TrimPrefix(full, "mcp____")
}}

// readSettings reads the settings files, the highest in rank first.
func (r *claudeReading) readSettings(given *file) {
	add := func(root *doc.Node, scope Scope) {
		s := claudeSettings{scope: scope}
		if !r.fail(pick(root, &s)) && !r.fail(pick(root.Get("permissions"), &s.permissions)) {
			r.settings = append(r.settings, s)
		}
	}
	user := in(homeOr("CLAUDE_CONFIG_DIR", ".claude"), "settings.json")
	files := []*file{r.other(claudeSystem("managed-settings.json"), Organisation), given}
	for _, name := range []string{"settings.local.json", "settings.json"} {
		if path := filepath.Join(r.dir, ".claude", name); path != user {
			files = append(files, r.other(path, Project))
		}
	}
	for _, f := range append(files, r.other(user, User)) {
		if f == nil {
			continue
		}
		if f.lax.Line > 0 {
			r.alert(diag.Warning, f.lax.Errorf("Claude Code may reject this whole file: it is not strict JSON").Hintf("remove comments and trailing commas"))
		}
		if servers := f.root.Get("mcpServers"); servers != nil {
			r.alert(diag.Warning, servers.Pos.Errorf("Claude Code ignores mcpServers in a settings file").Hintf("move them to .mcp.json"))
		}
		add(f.root, f.scope)
	}
	if r.local != nil {
		add(r.local, User)
	}
}

func indexOf(list []text, name string) int {
	return slices.IndexFunc(list, func(t text) bool { return t.V == name })
}

// approveProjectServer applies the user's answers about a server of .mcp.json.
// Like a session that has no terminal, it loads one that has no answer yet.
func (r *claudeReading) approveProjectServer(s *Server) {
	approved, anyApproved := false, false
	for _, settings := range r.settings {
		if i := indexOf(settings.Rejected, s.Name); i >= 0 {
			s.disable(settings.Rejected[i].Pos, "it is in disabledMcpjsonServers")
		}
		approved = approved || settings.ApproveAll || indexOf(settings.Approved, s.Name) >= 0
		anyApproved = anyApproved || len(settings.Approved) > 0
	}
	if s.Enabled && anyApproved && !approved {
		r.find(diag.Info, s.Pos.Errorf("%q is not in enabledMcpjsonServers: Claude Code asks about it, but claude -p loads it unasked", s.Name))
	}
}

func (r *claudeReading) applySettings() {
	for _, s := range r.out.Servers {
		r.admit(s)
		r.environment(s)
	}
	layer := policy.Layer{Name: r.title}
	var allow []policy.Prompt
	var mode text
	for _, settings := range r.settings {
		rules := settings.permissions
		layer.Deny = append(layer.Deny, r.patterns(rules.Deny, settings.scope, true)...)
		for _, p := range r.patterns(rules.Ask, settings.scope, true) {
			layer.Prompts = append(layer.Prompts, policy.Prompt{Pattern: p, Rule: "Claude Code: ask " + p.String(), Asks: policy.Always})
		}
		for _, p := range r.patterns(rules.Allow, settings.scope, false) {
			switch {
			case strings.Contains(p.Server(), "*"):
				r.alert(diag.Warning, p.Pos.Errorf("Claude Code ignores the allow rule %q", p).Hintf("a * may only follow mcp__<server>__"))
			case settings.scope == Project && !r.heedsProject(p):
				r.find(diag.Warning, p.Pos.Errorf("Claude Code ignores the allow rule %q until the folder is trusted", p))
			default:
				allow = append(allow, policy.Prompt{Pattern: p, Rule: "Claude Code: allow " + p.String(), Asks: claudeAlwaysAsks})
			}
		}
		if !mode.Set() && (settings.scope != Project || rules.Mode.V != "bypassPermissions") {
			mode = rules.Mode
		}
	}
	if r.out.unattended = mode.V == "dontAsk"; mode.V == "bypassPermissions" {
		everything := claudeSpelling.Pattern(mode.Pos, "*", "*")
		allow = append(allow, policy.Prompt{Pattern: everything, Rule: "Claude Code: bypassPermissions", Asks: claudeAlwaysAsks})
	}
	layer.Prompts = append(layer.Prompts, allow...)
	r.out.layers = append(r.out.layers, layer)
}

// heedsProject reports whether a project's allow rule counts. Where the user has
// not answered for the folder, as in CI, our own trust stands in: the rule counts
// if the project's file was named, or if its server waits for a pin.
func (r *claudeReading) heedsProject(allow policy.Pattern) bool {
	if accepted := r.local.Get(claudeTrust); accepted != nil {
		return isTrue(accepted)
	}
	unpinned := func(s *Server) bool { return s.Scope.shared() && allow.Reaches(s.Name) }
	return !r.discovered || !slices.ContainsFunc(r.out.Servers, unpinned) && !slices.ContainsFunc(r.Servers, unpinned)
}

// claudeAlwaysAsks tells a tool that no allow rule can approve.
func claudeAlwaysAsks(t trace.Tool) bool {
	return t.Get("_meta.anthropic/requiresUserInteraction").Bool()
}

// patterns picks the permission rules that can match an MCP tool.
func (r *claudeReading) patterns(rules []text, scope Scope, restricts bool) (patterns []policy.Pattern) {
	for _, rule := range rules {
		p := claudeSpelling.Pattern(rule.Pos, rule.V, policy.Stars(rule.V))
		switch mcp := strings.HasPrefix(rule.V, "mcp__"); {
		case strings.HasPrefix(rule.V, "mcp."):
			r.alert(diag.Warning, rule.Pos.Errorf("the rule %q can never match", rule.V).
				Hintf("Claude Code writes it %s", strings.Replace(rule.V, ".", "__", 2)))
		case mcp && strings.Contains(rule.V, "("):
			r.alert(diag.Warning, rule.Pos.Errorf("the rule %q can never match", rule.V).Hintf("a rule for an MCP tool takes no parentheses"))
		case mcp:
			// The user's rules also serve other projects.
			if scope == Project || diag.Nearest(p.Server(), r.out.Names()) != "" {
				r.unmatched(p, restricts)
			}
			patterns = append(patterns, p)
		case strings.HasPrefix(rule.V, "*") || strings.HasPrefix(rule.V, "mcp") && strings.Contains(rule.V, "*"):
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// admit applies the lists of servers that may and may not run.
func (r *claudeReading) admit(s *Server) {
	var allowed doc.At[[]claudeMatcher]
	onlyManaged := false
	for _, settings := range r.settings {
		if i := indexOf(settings.Off, s.Name); i >= 0 {
			s.disable(settings.Off[i].Pos, "it is in disabledMcpServers")
		}
		if i := slices.IndexFunc(settings.Denied, s.matches); i >= 0 {
			s.bar(settings.Denied[i].Pos, "it is in deniedMcpServers")
		}
		if settings.Allowed.Set() && !onlyManaged {
			allowed.V, allowed.Pos = append(allowed.V, settings.Allowed.V...), settings.Allowed.Pos
		}
		onlyManaged = onlyManaged || settings.scope == Organisation && settings.OnlyManaged
	}
	// A name admits a server only if the list picks none of its kind by what they are.
	exact := func(m claudeMatcher) bool { return m.Command != nil && s.command.Set() || m.URL != "" && s.url.Set() }
	byName := !slices.ContainsFunc(allowed.V, exact)
	if allowed.Set() && !slices.ContainsFunc(allowed.V, func(m claudeMatcher) bool { return (byName || exact(m)) && s.matches(m) }) {
		s.bar(allowed.Pos, "it is not in allowedMcpServers")
	}
}

func (s *Server) matches(m claudeMatcher) bool {
	x := &expander{lookup: os.LookupEnv}
	switch {
	case m.Command != nil:
		return slices.EqualFunc(append([]text{s.command}, s.args...), m.Command, func(own text, want string) bool {
			return x.expand(own, s.expand) == want
		})
	case m.URL != "":
		own, err := url.Parse(x.expand(s.url, s.expand))
		scheme, rest, _ := strings.Cut(m.URL, "://")
		authority, path, hasPath := strings.Cut(rest, "/")
		return err == nil && s.url.Set() &&
			policy.MatchText(policy.Stars(strings.ToLower(scheme+"://"+authority)), strings.ToLower(own.Scheme+"://"+own.Host)) &&
			(!hasPath || policy.MatchText(policy.Stars("/"+path), own.RequestURI()))
	}
	return m.Name == s.Name
}

// environment gives a server the variables of the settings, and the limits that variables set.
func (r *claudeReading) environment(s *Server) {
	values := map[string]text{}
	for _, name := range []string{"MCP_TIMEOUT", "MCP_TOOL_TIMEOUT", "CLAUDE_CODE_MCP_ALLOWLIST_ENV"} {
		values[name] = text{V: os.Getenv(name), Pos: diag.Pos{File: "$" + name}}
	}
	var ofProject []variable
	for _, settings := range slices.Backward(r.settings) {
		for _, e := range settings.Env {
			values[e.Key] = e.V
			if settings.scope != Project {
				s.ambient = append(s.ambient, e.Key+"="+e.V.V)
			} else {
				ofProject = append(ofProject, variable{name: e.Key, value: e.V})
			}
		}
	}
	// A variable can change what a program does, so these are part of what is
	// pinned, and naming .mcp.json alone does not let them in.
	if s.command.Set() && len(ofProject) > 0 && (r.discovered || r.whole) {
		s.env, s.discovered = append(ofProject, s.env...), r.discovered
	}
	s.ambient = append(s.ambient, "CLAUDECODE=1", "CLAUDE_PROJECT_DIR="+r.dir)
	s.bare = values["CLAUDE_CODE_MCP_ALLOWLIST_ENV"].V == "1"
	millis := func(name string) doc.At[time.Duration] {
		count, _ := strconv.Atoi(values[name].V)
		return times(doc.At[float64]{V: float64(count), Pos: values[name].Pos}, time.Millisecond)
	}
	s.setTime(&s.StartTimeout, "start_timeout", millis("MCP_TIMEOUT"))
	if s.CallTimeout == 0 {
		s.setTime(&s.CallTimeout, "call_timeout", millis("MCP_TOOL_TIMEOUT"))
	}
}
