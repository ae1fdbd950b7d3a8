package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Gap is a rule that a real host does not keep for a tool.
type Gap struct {
	Server, Tool string
	// Wanted is the policy's decision and Real the host's. For a limit neither has an Action.
	Wanted, Real trace.Decision
	// Unattended marks a host that refuses a call where it would have asked.
	Unattended bool

	of     *Enforcement
	access *access
	// partial marks a rule that the host has for some tools, of a server whose tools are not known.
	partial bool
}

// ToolGaps returns one for each host that is laxer with a tool than the policy is.
func (e *Enforcement) ToolGaps(server string, tool trace.Tool) (gaps []*Gap) {
	wanted := e.wanted.Decide(server, tool)
	for _, a := range e.accesses[server] {
		if d := a.decide(tool); policy.Looser(d.Action, wanted.Action) {
			gaps = append(gaps, &Gap{Server: server, Tool: tool.Name, Wanted: wanted, Real: d, Unattended: a.rules.Unattended, of: e, access: a})
		}
	}
	return gaps
}

// LimitGaps returns one for each limit on a tool, or on the server if tool is
// empty, that a host does not keep.
func (e *Enforcement) LimitGaps(server, tool string) (gaps []*Gap) {
	binds := func(r policy.Rate, server string) bool {
		return r.Pattern.Match(server, tool) || tool == "" && r.Pattern.Reaches(server)
	}
	for _, a := range e.accesses[server] {
		kept := a.limits()
		add := func(rule string, pos diag.Pos) {
			gaps = append(gaps, &Gap{Server: server, Tool: tool, Wanted: trace.Decision{Rule: rule, Pos: pos}, of: e, access: a})
		}
		for _, layer := range e.wanted.Layers {
			for _, rate := range layer.Rates {
				asTight := func(r policy.Rate) bool { return binds(r, a.servedName) && r.Calls <= rate.Calls && r.Per >= rate.Per }
				if binds(rate, server) && !slices.ContainsFunc(kept.Rates, asTight) {
					add(layer.Name+": rate limit on "+rate.Pattern.String(), rate.Pos)
				}
			}
			tokens := func(name string, limit doc.At[int], kept int) {
				if limit.Set() && (kept == 0 || kept > limit.V) {
					add(layer.Name+": token limit on a "+name, limit.Pos)
				}
			}
			tokens("result", layer.Tokens.Result, kept.ResultTokens)
			tokens("session", layer.Tokens.Session, kept.SessionTokens)
		}
	}
	return gaps
}

// Gaps returns one for each written rule and each host that does not keep it.
// Tools holds those of the servers whose tools are known.
func (e *Enforcement) Gaps(tools map[string][]trace.Tool) (gaps []*Gap) {
	type key struct {
		host *Config
		pos  diag.Pos
		rule string
	}
	seen := map[key]bool{}
	for _, s := range e.config.Servers {
		list, known := tools[s.Name]
		var found []*Gap
		for _, tool := range list {
			found = append(found, e.ToolGaps(s.Name, tool)...)
		}
		if !known {
			found = e.guessGaps(s.Name)
		}
		for _, g := range append(found, e.LimitGaps(s.Name, "")...) {
			if k := (key{g.access.host, g.Wanted.Pos, g.Wanted.Rule}); k.pos.File != "" && !seen[k] {
				seen[k], gaps = true, append(gaps, g)
			}
		}
	}
	return gaps
}

// guessGaps tries each rule's pattern as a tool's name, for a server whose tools are not known.
func (e *Enforcement) guessGaps(server string) (gaps []*Gap) {
	for _, a := range e.accesses[server] {
		one := &Enforcement{config: e.config, wanted: e.wanted, agent: e.agent, accesses: map[string][]*access{server: {a}}}
		names, globs := ruleNames(e.wanted, server)
		hostNames, hostGlobs := ruleNames(cmp.Or(a.servedRules, a.rules), cmp.Or(a.servedName, a.entry.Name))
		kept := map[diag.Pos]bool{}
		for _, name := range append(names, hostNames...) {
			var found []*Gap
			for _, tool := range anyKind(name) {
				ofKind := one.ToolGaps(server, tool)
				found = append(found, ofKind...)
				if ofKind == nil && slices.Contains(hostNames, name) {
					kept[e.wanted.Decide(server, tool).Pos] = true
				}
			}
			if len(found) == len(annotationKinds) { // the one tool of this name may be of any kind
				gaps = append(gaps, found[0])
			}
		}
		for _, glob := range append(globs, hostGlobs...) {
			for _, tool := range anyKind(matching(glob)) {
				for _, g := range one.ToolGaps(server, tool) {
					g.partial = kept[g.Wanted.Pos] && a.gateway == nil
					gaps = append(gaps, g)
				}
			}
		}
	}
	return gaps
}

// ruleNames returns the exact names and the globs by which a policy speaks of a
// server's tools. The first glob is *.
func ruleNames(p *policy.Policy, server string) (names, globs []string) {
	globs = []string{"*"}
	for _, layer := range p.Layers {
		patterns := layer.Patterns()
		for _, prompt := range layer.Prompts {
			patterns = append(patterns, prompt.Pattern)
		}
		for _, pattern := range patterns {
			list := &names
			if strings.ContainsAny(pattern.Tool(), "*?[") {
				list = &globs
			}
			if layer.Selects(pattern, server) && !slices.Contains(*list, pattern.Tool()) {
				*list = append(*list, pattern.Tool())
			}
		}
	}
	return names, globs
}

// matching returns a name that a glob matches, and that no real tool has.
func matching(glob string) string {
	if strings.Contains(glob, "[") {
		return glob // a glob matches its own text
	}
	return strings.ReplaceAll(glob, "*", "0any0")
}

var annotationKinds = []string{`{}`, `{"readOnlyHint":true}`, `{"readOnlyHint":true,"openWorldHint":true}`}

// anyKind returns a tool of that name for each class that annotations can give.
func anyKind(name string) (tools []trace.Tool) {
	for _, hints := range annotationKinds {
		tools = append(tools, trace.Tool{Name: name, Definition: []byte(`{"annotations":` + hints + `}`)})
	}
	return tools
}

// Diagnostic tells the gap at the rule's place, with the way to close it.
func (g *Gap) Diagnostic() *diag.Diagnostic {
	a, pos := g.access, g.Wanted.Pos
	pos.Source = ""
	title := a.host.Host.Title
	if g.partial {
		return pos.Errorf("%s keeps this rule (%s) only for the tools that its files name", title, g.Wanted.Rule).
			Hintf("run mcpbench lock, so that check knows whether %s has others", g.Server)
	}
	how := fmt.Sprintf("%s starts %s itself (%s)", title, a.entry.Name, a.entry.Pos)
	if a.gateway != nil {
		how = fmt.Sprintf("%s runs serve with the profile %s (%s)", title, a.servedRules.Profile, a.entry.Pos)
	}
	if a.guessed {
		other := cmp.Or(a.servedName, a.entry.Name)
		return pos.Errorf("nothing enforces this: %s has no server like %s, and its %s (%s) may be the same one", title, g.Server, other, a.entry.Pos).
			Hintf("if it is, give both one name; if not, declare or import %s beside %s", other, g.Server)
	}
	return pos.Errorf("nothing enforces this: %s, and never sees %s", how, g.Wanted.Source()).Hintf("%s", g.remedy())
}

// Finding returns the gap as a warning.
func (g *Gap) Finding() diag.Finding {
	f := g.Diagnostic().Finding(diag.Warning)
	f.Kind = Unenforced
	return f
}

func (g *Gap) remedy() string {
	c, a, flags := g.of.config, g.access, g.of.flags()
	serve := escape.Command(append([]string{"mcpbench", "serve"}, flags...)...)
	remedy := fmt.Sprintf("have %s run %s in place of %s", a.host.Host.Title, serve, a.entry.Name)
	switch {
	case a.ignored != nil:
		return fmt.Sprintf("%v: %s; %s", a.ignored.Pos, a.ignored.Message, a.ignored.Hint)
	case a.gateway != nil:
		remedy = "have that entry run " + serve
	case g.Wanted.Action != "" && c.formats.named(a.host.Host.Name).Apply != nil:
		remedy = fmt.Sprintf("run %s, or %s", escape.Command(slices.Concat([]string{"mcpbench", "apply"}, flags, []string{"--host", a.host.Host.Name})...), remedy)
	}
	if pos := g.Wanted.Pos; pos.Line > 0 && !slices.ContainsFunc(c.Files, func(f *File) bool { return f.Pos.File == pos.File }) {
		return "move the rule to " + project.ConfigName + "; then " + remedy // it is a scenario's
	}
	return remedy
}

// flags returns those that give serve or apply the policy.
func (e *Enforcement) flags() (flags []string) {
	c := e.config
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" && value != Default {
				flags = append(flags, flag, value)
			}
		}
	}
	isFile := func(o Options) bool { return o.File == c.source.File }
	if !slices.ContainsFunc(c.formats.InProject(project.RootOr(c.source.Dir)), isFile) {
		add("--config", project.Shown(c.source.File))
	}
	add("--profile", e.wanted.Profile)
	add("--agent", e.agent)
	add("--disable", c.source.Disable...)
	add("--allow", c.source.Allow...)
	add("--deny", c.source.Deny...)
	return flags
}
