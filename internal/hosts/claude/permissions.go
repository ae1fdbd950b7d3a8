package claude

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// permissions are the rules of one settings file.
type permissions struct {
	Allow []config.Text `key:"allow"`
	Ask   []config.Text `key:"ask"`
	Deny  []config.Text `key:"deny"`
	Mode  config.Text   `key:"defaultMode"`
	// Bypass is "disable" where the mode may not be bypassPermissions.
	Bypass string `key:"disableBypassPermissionsMode"`
}

// hasInvalidRule finds empty parentheses, those that an MCP rule cannot have, and an allow rule with a * before its tool.
func (p permissions) hasInvalidRule() bool {
	misplaced := func(rule config.Text) bool {
		return strings.HasSuffix(rule.V, "()") || strings.HasPrefix(rule.V, "mcp__") && strings.Contains(rule.V, "(")
	}
	return slices.ContainsFunc(slices.Concat(p.Ask, p.Deny), func(rule config.Text) bool { return misplaced(rule) && !argumentRule.MatchString(rule.V) }) ||
		slices.ContainsFunc(p.Allow, func(rule config.Text) bool {
			name, _, _ := strings.Cut(rule.V, "(")
			start, _, starred := strings.Cut(name, "*")
			start, mcp := strings.CutPrefix(start, "mcp__")
			return misplaced(rule) || starred && (!mcp || !strings.Contains(start, "__"))
		})
}

// A rule names a tool as the model gets it, or a whole server without a *. Where a server's name
// holds the separator, its first part is enough to restrict it, and an allow rule must go on to its tools.
var (
	spelling = &policy.Spelling{Separator: "__", Fold: safeName, Selects: func(glob, server string) bool {
		first, _, _ := strings.Cut(server, "__")
		return glob == "mcp__"+server || glob == "mcp__"+first
	}}
	allowSpelling = &policy.Spelling{Separator: "__", Fold: safeName, SpellsServer: true, Selects: func(glob, server string) bool {
		return glob == "mcp__"+server && !strings.Contains(server, "__")
	}}
)

// reviewer may let any call through, or none.
const reviewer = "a model of Anthropic's"

// addPermissions adds one layer for all the settings, whose rules are tried as deny, ask and then allow.
func (r *reader) addPermissions() {
	layer := policy.Layer{Name: r.Format.Title}
	var allow []policy.Prompt
	for _, s := range r.countedSettings(func(s settings) doc.At[bool] { return s.OnlyManagedRules }) {
		rules := s.permissions
		rules.Deny = r.takeArgumentRules(&layer, rules.Deny, policy.Deny)
		rules.Ask = r.takeArgumentRules(&layer, rules.Ask, policy.Ask)
		layer.Deny = append(layer.Deny, r.patterns(rules.Deny, s.scope, true)...)
		// Without its search tool, the model gets every definition up front.
		if slices.ContainsFunc(rules.Deny, func(rule config.Text) bool { return policy.MatchText(policy.StarGlob(rule.V), "ToolSearch") }) {
			r.Model.Defers, r.Model.ListsDeferred = false, false
		}
		for _, p := range r.patterns(rules.Ask, s.scope, true) {
			layer.Prompts = append(layer.Prompts, policy.Prompt{Pattern: p, Rule: "Claude Code: ask " + p.String(), Asks: policy.Always})
		}
		for _, p := range r.patterns(rules.Allow, s.scope, false) {
			switch {
			case strings.Contains(p.Server(), "*"):
				r.Alert(diag.Warning, p.Pos.Errorf("Claude Code ignores the allow rule %q", p).Hintf("a * may only follow mcp__<server>__"))
			case s.scope == config.Project && !r.projectAllowCounts(p, s.personal):
				r.Note(diag.Warning, p.Pos.Errorf("Claude Code ignores the allow rule %q until the folder is trusted", p))
			default:
				allow = append(allow, policy.Prompt{Pattern: p, Rule: "Claude Code: allow " + p.String(), Asks: requiresInteraction})
			}
		}
	}
	layer.Deny = append(layer.Deny, r.deniedAdditions()...)
	mode := r.mode()
	r.Unattended = mode.V == "dontAsk"
	everything := policy.Prompt{Pattern: spelling.Pattern(mode.Pos, "*", "*"), Rule: "Claude Code: " + mode.V, Asks: requiresInteraction}
	switch mode.V {
	case "bypassPermissions":
		allow = append(allow, everything)
	case "auto":
		everything.Reviewer = reviewer
		allow = append(allow, everything)
	case "plan":
		everything.Reviewer = reviewer
		everything.Asks = func(t trace.Tool) bool { return !t.ReadOnly() || requiresInteraction(t) }
		allow = []policy.Prompt{everything}
	}
	layer.Prompts = append(layer.Prompts, allow...)
	r.Layers = append(r.Layers, layer)
}

var argumentRule = regexp.MustCompile(`^(mcp__[^(]+)\(\s*([^:\s]+)\s*:\s*(.*?)\s*\)$`)

// takeArgumentRules gives the layer the rules of the form tool(parameter:value), and returns the others.
func (r *reader) takeArgumentRules(layer *policy.Layer, rules []config.Text, action string) (others []config.Text) {
	for _, rule := range rules {
		parts := argumentRule.FindStringSubmatch(rule.V)
		if parts == nil {
			others = append(others, rule)
			continue
		}
		layer.Arguments = append(layer.Arguments, policy.ArgumentRule{
			Pattern: spelling.Pattern(rule.Pos, parts[1], policy.StarGlob(parts[1])), Parameter: parts[2], Value: policy.StarGlob(parts[3]),
			Action: action, Rule: r.Format.Title + ": " + action + " " + rule.V,
		})
	}
	return others
}

// mode returns the defaultMode that applies, which may not be Set. Where a project asks
// for one that it may not choose, neither of its files counts.
func (r *reader) mode() config.Text {
	disabled := slices.ContainsFunc(r.settings, func(s settings) bool { return s.permissions.Bypass == "disable" })
	overreached := false
	for _, s := range r.settings {
		switch mode := s.permissions.Mode; {
		case s.scope == config.Project && (overreached || mode.V == "bypassPermissions" || mode.V == "auto"):
			overreached = true
		case mode.V == "bypassPermissions" && disabled:
			return config.Text{}
		case mode.Set():
			return mode
		}
	}
	return config.Text{}
}

// projectAllowCounts reports whether a project's allow rule counts. Where the user
// has not answered for the folder, as in CI, our own trust stands in: the rule
// counts if the project's file was named, or if its server waits for a pin.
func (r *reader) projectAllowCounts(allow policy.Pattern, personal bool) bool {
	if accepted := r.local.Get(trustKey); accepted != nil {
		return accepted.IsTrue() || personal
	}
	return !r.Discovered || !r.ReachesSharedServer(allow)
}

// requiresInteraction tells a tool that no allow rule can approve.
func requiresInteraction(t trace.Tool) bool {
	return t.Get("_meta.anthropic/requiresUserInteraction").Raw == "true"
}

// patterns picks the rules that can match an MCP tool.
func (r *reader) patterns(rules []config.Text, scope config.Scope, restricts bool) (patterns []policy.Pattern) {
	spelt := allowSpelling
	if restricts {
		spelt = spelling
	}
	for _, rule := range rules {
		p := spelt.Pattern(rule.Pos, rule.V, policy.StarGlob(rule.V))
		switch mcp := strings.HasPrefix(rule.V, "mcp__"); {
		case strings.HasPrefix(rule.V, "mcp."):
			r.Alert(diag.Warning, rule.Pos.Errorf("the rule %q can never match", rule.V).
				Hintf("Claude Code writes it %s", strings.Replace(rule.V, ".", "__", 2)))
		case mcp && strings.Contains(rule.V, "("):
			r.Alert(diag.Warning, rule.Pos.Errorf("the rule %q can never match", rule.V).Hintf("a rule for an MCP tool takes no parentheses, but for (parameter:value) under deny or ask"))
		case mcp:
			// The user's rules also serve other projects.
			if scope == config.Project || diag.Nearest(p.Server(), r.Names()) != "" {
				r.CheckRule(p, restricts)
			}
			patterns = append(patterns, p)
		case strings.HasPrefix(rule.V, "*") || strings.HasPrefix(rule.V, "mcp") && strings.Contains(rule.V, "*"):
			patterns = append(patterns, p)
		}
	}
	return patterns
}
