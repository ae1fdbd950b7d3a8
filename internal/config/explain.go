package config

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// An Explanation says whether the agent is offered a tool, and why.
type Explanation struct {
	Tool    string `json:"tool"`
	Offered bool   `json:"offered"`
	// Action and Class are the policy's. They are empty if it is not consulted.
	Action string `json:"action,omitempty"`
	Class  string `json:"class,omitempty"`
	// Rule is the deciding rule, which stands at the position.
	Rule string `json:"rule"`
	diag.Pos
	Note string `json:"note,omitempty"`
}

func (k *checker) explain(name string, r *redact.Redactor) (*Explanation, error) {
	s, tool := k.splitName(name)
	if s == nil && !strings.Contains(name, ".") && !strings.Contains(name, "__") {
		owners := k.owners(name)
		if len(owners) != 1 {
			return nil, diag.Pos{File: "--explain"}.Errorf("%q does not say which server's tool it is", name).Hintf("write mcp.<server>.%s", name)
		}
		s, tool, name = owners[0], name, trace.ToolName(owners[0].Name, name)
	}
	if s != nil && (tool == "" || strings.Contains(tool, "*")) {
		return nil, diag.Pos{File: "--explain"}.Errorf("%q is not one tool", name).Hintf("write mcp.%s.<tool>", s.Name)
	}
	e := k.explanation(name)
	e.Rule, e.Note, e.Source = r.Text(e.Rule), r.Text(e.Note), ""
	if e.Offered && !s.Trusted {
		e.Offered, e.Rule, e.Pos, e.Note = false, "the server is not trusted: "+s.distrustReason, s.untrustedError().Pos, s.untrustedError().Hint
	} else if e.Offered && k.cannotStart[s.Name] != nil {
		d := k.cannotStart[s.Name]
		e.Offered, e.Rule, e.Pos, e.Note = false, "the server cannot start: "+r.Text(d.Message), d.Pos, r.Text(d.Hint)
		e.Source = ""
	}
	return e, nil
}

// owners returns the servers that have, or for all that is known may have, the tool.
func (k *checker) owners(tool string) []*Server {
	return slices.DeleteFunc(slices.Clone(k.Servers), func(s *Server) bool {
		tools, known := k.tools[s.Name]
		return known && len(k.Servers) > 1 && !slices.ContainsFunc(tools, func(t trace.Tool) bool { return t.Name == tool })
	})
}

// splitName finds the server in a tool's name, in our spelling, a host's or serve's.
// Of two servers that fit, the longer name wins.
func (k *checker) splitName(name string) (server *Server, tool string) {
	for _, s := range k.Servers {
		own, _ := k.Host.Model.ToolName(s.Name, "")
		for _, prefix := range []string{"mcp." + s.Name + ".", host.PlainName(s.Name, ""), own, s.Name + ".", s.Name + "__"} {
			rest, ok := strings.CutPrefix(name, prefix)
			if whole := name == strings.TrimRight(prefix, "._"); whole {
				rest, ok = "", true
			}
			if ok && prefix != "" && (server == nil || len(s.Name) > len(server.Name)) {
				server, tool = s, rest
			}
		}
	}
	return server, tool
}

// explanation gives the policy's answer for a tool, or for a glob of one server's tools.
func (k *checker) explanation(name string) *Explanation {
	s, tool := k.splitName(name)
	if s == nil {
		wanted, _, _ := strings.Cut(strings.TrimPrefix(strings.ReplaceAll(name, "__", "."), "mcp."), ".")
		return &Explanation{Tool: name, Rule: fmt.Sprintf("there is no server %q", wanted), Note: diag.Errorf("").Suggest(wanted, k.Names()).Hint}
	}
	e := &Explanation{Tool: trace.ToolName(s.Name, tool)}
	if tool == "" || strings.Contains(tool, "*") {
		e.Rule, e.Pos = k.policy.Hides(s.Name)
		e.Offered = e.Rule == ""
		return e
	}
	tools, known := k.tools[s.Name]
	definition := trace.Tool{Name: tool}
	i := slices.IndexFunc(tools, func(t trace.Tool) bool { return t.Name == tool })
	if i >= 0 {
		definition = tools[i]
	}
	d := k.policy.Decide(s.Name, definition)
	e.Offered, e.Action, e.Class, e.Rule, e.Pos = d.Action != policy.Deny, d.Action, d.Class, d.Rule, d.Pos
	for _, gap := range k.enforcement.ToolGaps(s.Name, definition) {
		// A host that only lacks one of our defaults breaks no rule.
		if why := gap.Diagnostic(); why.File != "" && (e.Note == "" || policy.Looser(gap.Real.Action, e.Action)) {
			e.Offered, e.Action, e.Rule, e.Pos, e.Note = true, gap.Real.Action, why.Message, why.Pos, why.Hint
		}
	}
	_, kept := k.Host.Model.ToolName(s.Name, tool)
	readOnly := k.policy.Decide(s.Name, trace.Tool{Name: tool, Definition: json.RawMessage(`{"annotations":{"readOnlyHint":true}}`)})
	switch {
	case e.Offered && !kept:
		return &Explanation{Tool: e.Tool, Rule: k.Host.Name + " drops a tool whose name is this long"}
	case e.Offered && known && i < 0:
		names := make([]string, len(tools))
		for i, t := range tools {
			names[i] = t.Name
		}
		return &Explanation{Tool: e.Tool, Rule: "the server has no such tool", Pos: s.Pos, Note: s.Pos.Errorf("").Suggest(tool, names).Hint}
	case !known && e.Note == "" && readOnly.Action != d.Action:
		e.Note = fmt.Sprintf("check starts no server, so it takes the tool to have no annotations; if it is marked read-only, the action is %s", readOnly.Action)
	}
	return e
}
