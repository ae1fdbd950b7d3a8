package scenarios

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/host"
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

func noSuchTool(name string) string { return fmt.Sprintf("there is no tool named %q", name) }

func failure(why string) llm.Message {
	return llm.Message{Role: llm.Result, Text: "Error: " + why, Failed: true}
}

// noResult words the ends of a call that have none. The harness's own reasons
// name times and paths, which would differ between a recording and its replay.
var noResult = map[trace.Outcome]string{
	trace.Error:       "the server's reply was not valid",
	trace.Timeout:     "the call timed out",
	trace.Unavailable: "the server is unavailable",
	trace.Refused:     "the user did not approve this call",
	trace.Limited:     "the call went over a limit on calls or tokens",
}

// tell returns what the model is told of a call, and that text with its secrets.
func (a *agent) tell(call llm.Call, made *trace.Call) (told llm.Message, raw string) {
	describe := func(reply string) llm.Message {
		switch made.Outcome {
		case trace.OK, trace.ToolError:
			return llm.Message{Role: llm.Result, Text: resultText(a.config.Host.Model.Passes, reply), Failed: made.Outcome != trace.OK}
		case trace.Denied:
			return failure(noSuchTool(call.Tool))
		}
		return failure(cmp.Or(gjson.Get(reply, "message").Str, noResult[made.Outcome]))
	}
	reply := cmp.Or(made.Result, made.Error)
	return describe(a.hideJSON(reply)), describe(reply).Text
}

// resultText returns the parts of a result that a host passes on. Binary data is only named.
func resultText(passes host.Parts, result string) string {
	var parts []string
	for _, block := range gjson.Get(result, "content").Array() {
		inner := block
		if block.Get("resource").IsObject() {
			inner = block.Get("resource")
		}
		switch text := inner.Get("text"); {
		case text.Type == gjson.String:
			parts = append(parts, text.Str)
		case inner.Get("data").Exists() || inner.Get("blob").Exists():
			parts = append(parts, "["+cmp.Or(inner.Get("mimeType").Str, "binary data")+", not shown]")
		default:
			parts = append(parts, turns.Compact(block.Raw))
		}
	}
	text, structured := strings.Join(parts, "\n"), gjson.Get(result, "structuredContent")
	switch {
	case structured.Type == gjson.Null, passes == host.BlocksAsText && text != "":
		return text
	case passes == host.StructuredFirst || text == "":
		return turns.Compact(structured.Raw)
	case gjson.Valid(text) && canon.Equal(text, structured.Raw):
		return text
	}
	return text + "\n" + turns.Compact(structured.Raw)
}
