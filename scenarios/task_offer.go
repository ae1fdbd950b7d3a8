package scenarios

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
	"github.com/mcpbench/mcpbench/scenarios/internal/turns"
)

// An offer is the servers' tools as the model gets them, by the rules of the configuration's host.
type offer struct {
	*llm.Offer
	catalogs []*trace.Catalog
	// byName also has the hidden tools.
	byName map[string]servedTool
}

type servedTool struct {
	trace.Tool
	server string
}

// refreshOffer follows the servers' lists. It reports false if the trial has ended for want of one.
func (a *agent) refreshOffer(ctx context.Context) bool {
	catalogs := a.conv.catalogs(ctx)
	if a.offer.Offer != nil && slices.Equal(catalogs, a.offer.catalogs) {
		return true
	}
	model := a.task.model
	a.offer = offer{catalogs: catalogs, byName: map[string]servedTool{}, Offer: &llm.Offer{
		API: model.API, Model: model.Name, MaxTokens: model.MaxTokens, Settings: turns.Compact(string(model.Settings)),
		System: a.hide(a.System, a.redactor.Text(a.System)),
	}}
	var instructions []string
	for _, catalog := range catalogs {
		if catalog.Incomplete != "" && !a.hasFault(catalog.Server) {
			return a.giveUp(catalog.Server + " did not list its tools: " + catalog.Incomplete)
		}
		before := len(a.offer.Tools)
		for _, tool := range catalog.Tools {
			if !tool.Hidden {
				a.offer.Tools = append(a.offer.Tools, a.present(a.addTool(catalog.Server, tool), catalog.Server, tool))
			}
		}
		if catalog.Instructions != "" && len(a.offer.Tools) > before {
			instructions = append(instructions, "# "+catalog.Server+"\n"+a.config.Host.Model.Cut(a.redactor.Text(catalog.Instructions)))
		}
	}
	for _, catalog := range catalogs { // last, so that none takes a name from a tool on offer
		for _, tool := range catalog.Tools {
			if tool.Hidden {
				a.addTool(catalog.Server, tool)
			}
		}
	}
	a.offer.Instructions = strings.Join(instructions, "\n\n")
	return true
}

// addTool gives a tool its host's name for it, changed only if the APIs would refuse that.
func (a *agent) addTool(server string, tool trace.Tool) (name string) {
	name, _ = a.config.Host.Model.ToolName(server, tool.Name)
	name = llm.Name(name)
	if _, taken := a.offer.byName[name]; taken || len(name) > llm.LongestName {
		sum := sha256.Sum256([]byte(trace.ToolName(server, tool.Name)))
		name = fmt.Sprintf("%.*s_%x", llm.LongestName-9, name, sum[:4])
	}
	a.offer.byName[name] = servedTool{tool, server}
	return name
}

// present works a definition out once for all trials.
func (a *agent) present(name, server string, tool trace.Tool) llm.Tool {
	key := [2]string{name, string(tool.Definition)}
	if known, ok := a.task.tools.Load(key); ok {
		return known.(llm.Tool)
	}
	tool.Definition = a.testCase.redactor().JSON(tool.Definition)
	as := a.config.Host.Model.For(server, tool)
	shown := llm.Tool{
		Name: name, Description: as.Cut(as.Description(tool)),
		Schema: turns.Compact(as.Schema(cmp.Or(tool.Get("inputSchema").Raw, `{"type":"object"}`))),
	}
	a.task.tools.Store(key, shown)
	return shown
}

// toolNamed also knows the tools of a server that the profile keeps from starting.
func (a *agent) toolNamed(name string) (servedTool, bool) {
	if tool, ok := a.offer.byName[name]; ok {
		return tool, true
	}
	for _, s := range a.config.Servers {
		rest, ok := strings.CutPrefix(name, llm.Name(a.config.Host.Model.FullName(s.Name, "")))
		tool := trace.Tool{Name: rest, Definition: []byte("{}"), Hidden: true}
		if ok && rest != "" && !a.needs(s) && a.conv.policy.Decide(s.Name, tool).Action == policy.Deny {
			return servedTool{tool, s.Name}, true
		}
	}
	return servedTool{}, false
}
