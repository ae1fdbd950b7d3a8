package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// targetOf finds the server and the target that a step names. A tool's bare name,
// among several servers, gets no server until bindBareNames has seen their tools.
func (c *testCase) targetOf(step *scenario.Step) (trace.Call, error) {
	call := trace.Call{Method: step.Method(), Server: step.Server.V, Target: step.Read.V}
	name := cmp.Or(step.Call, step.Prompt)
	if step.Server.Set() {
		return call, c.checkServer(step.Server)
	} else if strings.HasPrefix(name.V, "mcp.") {
		err := c.splitName(name, &call)
		return call, err
	}
	call.Target = cmp.Or(call.Target, name.V)
	servers := slices.DeleteFunc(slices.Clone(c.config.Servers), func(s *config.Server) bool { return !s.Enabled && !s.Skipped })
	switch before, _, dotted := strings.Cut(name.V, "."); {
	case name.Set() && name.V == "":
		return call, name.Pos.Errorf("the name is empty")
	case dotted && c.config.Server(before) != nil:
		return call, name.Pos.Errorf("%q is not a full name", name.V).Hintf("write mcp.%s", name.V)
	case len(servers) == 1:
		call.Server = servers[0].Name
	case step.Read.Set():
		return call, step.Pos.Errorf("the read names no server").Hintf("add server: NAME")
	case len(servers) == 0 || step.Prompt.Set() || step.Unlisted:
		return call, name.Pos.Errorf("%q does not say which server it is on", name.V).Hintf("write mcp.<server>.<name>")
	}
	return call, nil
}

// splitName reads mcp.<server>.<name>. Both parts may hold dots, so the longest
// configured server wins.
func (c *testCase) splitName(name doc.At[string], into *trace.Call) error {
	for _, server := range c.config.Servers {
		if rest, ok := strings.CutPrefix(name.V, "mcp."+server.Name+"."); ok && rest != "" && len(server.Name) > len(into.Server) {
			into.Server, into.Target = server.Name, rest
		}
	}
	if into.Server != "" {
		return nil
	}
	if parts := strings.SplitN(name.V, ".", 3); len(parts) == 3 && parts[2] != "" {
		return c.checkServer(doc.At[string]{V: parts[1], Pos: name.Pos})
	}
	return name.Pos.Errorf("%q is not a full name", name.V).Hintf("write mcp.<server>.<name>")
}

// setTarget sends a call step, which the target numbers, to its server.
func (c *testCase) setTarget(step *scenario.Step, target trace.Call) {
	c.targets[step] = target
	planned, server := &c.plan.Steps[target.Step-1], c.config.Server(target.Server)
	planned.Server, planned.Name = target.Server, target.Target
	if server != nil {
		planned.Name = target.Name()
	}
	if step.Name.Set() {
		planned.Name = step.Name.V + " (" + planned.Name + ")"
	}
}

// bindBareNames gives each tool that has no server yet the only one that lists
// it. The case's first session does so, which runs alone.
func (c *testCase) bindBareNames(ctx context.Context, conv *conversation) {
	unbound := func(step *scenario.Step) bool { return c.targets[step].Server == "" }
	if c.unbound != nil || !slices.ContainsFunc(c.calls, unbound) {
		return
	}
	c.unbound = map[*scenario.Step]string{}
	owners, names, unknown := map[string][]string{}, []string(nil), ""
	for _, catalog := range conv.catalogs(ctx) {
		if catalog.Incomplete != "" {
			unknown = "; the tools of " + catalog.Server + " are not known: " + catalog.Incomplete
		}
		for _, tool := range catalog.Tools {
			if !slices.Contains(owners[tool.Name], catalog.Server) {
				owners[tool.Name], names = append(owners[tool.Name], catalog.Server), append(names, tool.Name)
			}
		}
	}
	for _, step := range c.calls {
		target := c.targets[step]
		switch servers := owners[target.Target]; {
		case !unbound(step):
		case len(servers) == 1:
			target.Server = servers[0]
			c.setTarget(step, target)
		case len(servers) > 1:
			c.unbound[step] = fmt.Sprintf("%s each have a tool named %q; write its full name, such as %s",
				strings.Join(servers, " and "), target.Target, trace.ToolName(servers[0], target.Target))
		default:
			c.unbound[step] = fmt.Sprintf("no server lists a tool named %q%s", target.Target, unknown)
			if near := diag.Nearest(target.Target, names); near != "" {
				c.unbound[step] += fmt.Sprintf("; did you mean %q?", near)
			}
		}
	}
}
