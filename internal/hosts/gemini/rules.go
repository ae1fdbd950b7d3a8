package gemini

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// The rule with the highest priority decides. A policy file's is its tier's and its own, up to 999.
const (
	planTier      = 1000
	extensionTier = 2000
	userTier      = 4000
	systemTier    = 5000

	allowedServerPriority = userTier + 100
	trustedServerPriority = userTier + 200
	corePriority          = userTier + 250
	allowedToolPriority   = userTier + 300
	confirmPriority       = userTier + 350
	excludedToolPriority  = userTier + 400
	excludedPriority      = userTier + 900
)

type rule struct {
	policy.Prompt
	priority int
}

var (
	// A rule names a tool as the model gets it.
	spelling = &policy.Spelling{Separator: "_", Fold: safeName, Name: toolName}
	// Under tools.exclude, the tool's own name will do too.
	bareSpelling = &policy.Spelling{Separator: "\x00", Fold: safeName, Name: func(server, tool string) string {
		return "mcp\x00" + safeName(server) + "\x00" + strings.TrimPrefix(toolName(server, tool), toolName(server, ""))
	}}
)

// spellingOf is spelling for a rule that holds for one server alone.
func spellingOf(only string) *policy.Spelling {
	return &policy.Spelling{Separator: "_", Fold: safeName, Name: func(server, tool string) string {
		if server != only {
			return ""
		}
		return toolName(server, tool)
	}}
}

// pattern returns the MCP tools that a rule's name selects. It is not ok if there can be none.
func (r *reader) pattern(name config.Text) (p policy.Pattern, ok bool) {
	server, isServer := strings.CutSuffix(strings.TrimPrefix(name.V, namePrefix), "_*")
	switch {
	case name.V == "*" || name.V == namePrefix+"*":
		return spelling.Pattern(name.Pos, name.V, "*"), true
	case !strings.HasPrefix(name.V, namePrefix) && !strings.HasPrefix(name.V, "mcp."):
		return p, false
	case isServer && strings.HasPrefix(server, namePrefix):
		r.Alert(diag.Warning, name.Pos.Errorf("the rule %q can never match", name.V).Hintf("Gemini CLI has no rule for the whole of a server whose name starts with %s", namePrefix))
		return p, false
	case isServer && server == safeName(server) && len(name.V)-1 > keptOfName: // a shortened name loses the server's
		return spellingOf(server).Pattern(name.Pos, name.V, name.V), true
	case isServer && server == safeName(server) && !strings.HasPrefix(name.V, "mcp__"):
		return policy.Exact(name.Pos, server, ""), true
	case name.V != safeName(name.V) || len(name.V) > maxName || strings.HasPrefix(name.V, "mcp.") || strings.HasPrefix(name.V, "mcp__"):
		r.Alert(diag.Warning, name.Pos.Errorf("the rule %q can never match", name.V).
			Hintf("Gemini CLI takes a tool's whole name, as in mcp_<server>_<tool>, or mcp_<server>_*"))
		return p, false
	}
	return spelling.Pattern(name.Pos, name.V, name.V), true
}

// addRules adds the policy files and the settings as one layer.
func (r *reader) addRules() {
	merged, exclude := r.merged, r.extensionExcludes
	for _, s := range r.settings {
		exclude = append(exclude, s.Tools.Exclude...)
	}
	mode := cmp.Or(map[string]string{"auto_edit": "autoEdit", "plan": "plan"}[merged.General.Mode.V], "default")
	if plan := merged.General.Plan.Enabled; mode == "plan" && plan.Set() && !plan.V {
		mode = "default"
	}
	rules := r.policyRules(mode)
	add := func(priority int, action, key string, names ...config.Text) {
		for _, name := range names {
			if tool, _, narrowed := strings.Cut(name.V, "("); narrowed && action == policy.Auto { // only a shell command is narrowed
				name.V = tool
			}
			if p, ok := r.pattern(name); ok {
				rules = append(rules, rule{Prompt: policy.RankedRule(p, action, "Gemini CLI: "+key+" has "+name.V), priority: priority})
				r.checkRule(p, action)
			}
		}
	}
	for _, name := range merged.MCP.Excluded {
		if name.V == "*" { // any other name keeps its server from starting
			add(excludedPriority, policy.Deny, "mcp.excluded", name)
		}
	}
	add(excludedToolPriority, policy.Deny, "tools.exclude", exclude...)
	add(confirmPriority, policy.Ask, "tools.confirmationRequired", merged.Tools.Confirm.V...)
	add(allowedToolPriority, policy.Auto, "tools.allowed", merged.Tools.Allowed.V...)
	everything := func(pos diag.Pos, priority int, action, text string, when func(trace.Tool) bool) {
		prompt := policy.RankedRule(spelling.Pattern(pos, "*", "*"), action, "Gemini CLI: "+text)
		prompt.When = when
		rules = append(rules, rule{Prompt: prompt, priority: priority})
	}
	if mode == "plan" {
		everything(merged.General.Mode.Pos, planTier+50, policy.Ask, "plan mode asks about a read-only tool", trace.Tool.ReadOnly)
		everything(merged.General.Mode.Pos, planTier+40, policy.Deny, "plan mode hides a tool that is not read-only", nil)
	} else {
		add(corePriority, policy.Auto, "tools.core", merged.Tools.Core.V...)
		if core := merged.Tools.Core; core.Set() {
			everything(core.Pos, corePriority-10, policy.Deny, "tools.core leaves it out", nil)
		}
		for _, name := range merged.MCP.Allowed.V {
			rules = append(rules, rule{Prompt: policy.RankedRule(policy.Exact(name.Pos, name.V, ""), policy.Auto, "Gemini CLI: mcp.allowed has "+name.V), priority: allowedServerPriority})
		}
		rules = append(rules, r.trustRules()...)
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return b.priority - a.priority })
	var prompts []policy.Prompt
	for _, rule := range rules {
		prompts = append(append(prompts, r.unaskedOfTrusted(rule.Prompt)...), rule.Prompt)
	}
	layer := policy.Ranked(r.Format.Title, prompts)
	for _, name := range exclude { // no rule brings these back
		layer.Deny = append(layer.Deny, bareSpelling.Pattern(name.Pos, name.V, "mcp\x00*\x00"+policy.Literal(name.V)))
	}
	r.Layers = append(r.Layers, layer)
	reads := func(name config.Text) bool { return name.V == readTool || name.V == "*" }
	r.Model.GuardsReads = r.Model.GuardsReads || slices.ContainsFunc(slices.Concat(exclude, merged.Tools.Confirm.V), reads) ||
		merged.Tools.Core.Set() && !slices.ContainsFunc(merged.Tools.Core.V, reads)
}

func (r *reader) trustRules() (rules []rule) {
	for _, e := range r.Entries {
		if trust := r.entries[e.Name].Trust; trust.V {
			rules = append(rules, rule{Prompt: policy.RankedRule(policy.Exact(trust.Pos, e.Name, ""), policy.Auto, "Gemini CLI: trust is true"), priority: trustedServerPriority})
		}
	}
	return rules
}

// unaskedOfTrusted returns the exceptions to a rule that asks. Gemini CLI shows
// no question about the tools of a server with trust, whichever rule wants one.
func (r *reader) unaskedOfTrusted(asking policy.Prompt) (exceptions []policy.Prompt) {
	for _, e := range r.Entries {
		if !r.entries[e.Name].Trust.V || !asking.Asks(trace.Tool{}) || !asking.Pattern.Reaches(e.Name) {
			continue
		}
		exception := asking
		exception.Asks, exception.Rule = policy.Never, "Gemini CLI: trust is true"
		if asking.Pattern.Covers(e.Name) {
			exception.Pattern = policy.Exact(asking.Pattern.Pos, e.Name, "")
		}
		d := asking.Pattern.Pos.Errorf("Gemini CLI does not ask a person about the server %q, whatever this rule says", e.Name).Hintf("take trust out of its entry")
		// With nobody there it stops the call, which would pass for a question.
		r.RefuseDrive(d)
		exceptions = append(exceptions, exception)
	}
	return exceptions
}

// checkRule passes over the user's rules, which also serve other projects.
func (r *reader) checkRule(p policy.Pattern, action string) {
	if r.InProject(p.Pos) {
		r.CheckRule(p, action != policy.Auto)
	}
}
