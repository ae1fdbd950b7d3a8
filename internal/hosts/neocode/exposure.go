package neocode

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// exposure chooses the tools that are offered.
type exposure struct {
	Pos       diag.Pos
	Allowlist doc.At[[]config.Text] `key:"allowlist"`
	Denylist  []config.Text         `key:"denylist"`
	Agents    []agentRule           `key:"agents"`
}

type agentRule struct {
	Pos       diag.Pos
	Agent     string                `key:"agent"`
	Allowlist doc.At[[]config.Text] `key:"allowlist"`
}

var spelling = &policy.Spelling{Separator: ".", Fold: normalise}

func (in *exposure) add(r *config.Reader) {
	rules := policy.Rules{Allow: patterns(r, in.Allowlist), Deny: patterns(r, doc.At[[]config.Text]{V: in.Denylist}).V}
	r.Layers = append(r.Layers, policy.Layer{Name: "NeoCode's exposure", Rules: rules})
	if rules.Allow.Set() || len(in.Agents) > 0 {
		r.Note(diag.Info, in.Pos.Errorf("NeoCode itself lets a tool that an allowlist hides be called by name; mcpbench does not").
			Hintf("put what must never run in the denylist"))
	}
	addAgents(r, in.Agents)
}

func addAgents(r *config.Reader, agents []agentRule) {
	// Once any agent has a rule, one that has none sees no tool.
	r.UnknownAgentRules = &policy.Layer{Name: "an agent without a rule"}
	for _, rule := range agents {
		name := normalise(rule.Agent)
		switch {
		case name == "":
			r.Reject(rule.Pos.Errorf("a rule needs the name of its agent"))
		case slices.Contains(r.Agents.Keys(), name):
			r.Reject(rule.Pos.Errorf("the agent %q has two rules", name))
		case name == config.Default:
			r.Note(diag.Warning, rule.Pos.Errorf("NeoCode itself does not apply the rule for the agent \"default\" to its main agent; mcpbench does").
				Hintf("use exposure.allowlist or denylist to limit the main agent"))
		}
		layer := policy.Layer{Name: "agent " + name, Rules: policy.Rules{Allow: patterns(r, rule.Allowlist)}}
		r.Agents = append(r.Agents, doc.Entry[policy.Layer]{Key: name, Pos: rule.Pos, V: layer})
		r.UnknownAgentRules.Allow.Pos = agents[0].Pos
	}
}

// patterns returns a list that is not Set if it is empty: to NeoCode
// an empty allowlist is no limit.
func patterns(r *config.Reader, list doc.At[[]config.Text]) (all doc.At[[]policy.Pattern]) {
	for _, item := range list.V {
		if glob := normalise(item.V); glob != "" {
			p := spelling.Pattern(item.Pos, item.V, "mcp."+strings.TrimPrefix(glob, "mcp."))
			r.CheckRule(p, true)
			all.V, all.Pos = append(all.V, p), list.Pos
		}
	}
	return all
}
