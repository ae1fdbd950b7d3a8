package score

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// inDoubt returns why the real host may send another request than its imitation, or reject the reply. It is "" if neither.
func (j *judge) inDoubt(c *call) string {
	if !j.imitated() || j.Host.Program == nil || j.plan.MadeUp[c.Server] {
		return ""
	}
	unread := ", so " + j.Host.Title + " may not read it"
	switch flaw := j.conduct().flaws[requestKey{c.Conn, c.RequestID}]; {
	case flaw.Kind == audit.Malformed:
		return flaw.Problem + unread
	case j.Host.StrictUnicode && host.HasHalfCharacter(c.reply()):
		return "the reply to " + c.Name() + " holds half of a character" + unread
	case j.breaksOutputSchema(c):
		return "the result of " + c.Name() + " does not meet its output schema, formats included" + unread
	case j.altersCall(c):
		return j.Host.Title + " may change the call of " + c.Name() + ": it converts a string that the schema does not take, rounds a large number and normalises a name"
	}
	return ""
}

func (j *judge) breaksOutputSchema(c *call) bool {
	result := gjson.Parse(c.Result)
	if !j.Host.ChecksModernOutput || c.Outcome != trace.OK || !result.Get("resultType").Exists() {
		return false
	}
	declared, content := j.toolOf(c).Get("outputSchema"), result.Get("structuredContent")
	if !declared.IsObject() {
		return false
	}
	schema, err := audit.CompileSchema("mcp:///outputSchema", declared.Raw, true, (*jsonschema.Compiler).AssertFormat)
	return err != nil || !content.Exists() || audit.SchemaProblem(schema, content.Raw) != ""
}

// altersCall includes a call that was stopped though its tool is on offer, as a rule on an argument sees the rounded number.
func (j *judge) altersCall(c *call) bool {
	alters := j.Host.Model.Rewrites().Alters
	return alters != nil && c.Method == trace.CallTool && alters(j.toolOf(c), gjson.Parse(c.Arguments())) &&
		(c.RequestID != "" || slices.ContainsFunc(j.tools(policy.Exact(diag.Pos{}, c.Server, c.Target)), isOffered))
}

// renamed returns the offered tools whose calls the real host would send under another name, by the name that its model gets.
func (j *judge) renamed() map[string]*tool {
	alters := j.Host.Model.Rewrites().Alters
	if j.known.renamed == nil && j.imitated() && alters != nil {
		j.known.renamed = map[string]*tool{}
		for _, t := range j.known.all {
			if t.offered && alters(t.Tool, gjson.Result{}) {
				j.known.renamed[j.Host.Model.FullName(t.server, t.Name)] = t
			}
		}
	}
	return j.known.renamed
}

// takesRenamed fails the verdict if one of some tools has arrived and is renamed, or may get the calls of one that is.
func (j *judge) takesRenamed(v *verdict, tools []*tool) {
	if len(j.renamed()) == 0 {
		return
	}
	for _, t := range tools {
		if from := j.renamed()[j.Host.Model.FullName(t.server, t.Name)]; from != nil && (from != t || t.arrived > 0) {
			v.lacks("%s calls %+q by another name", j.Host.Title, from.name).hint("rename the tool")
			return
		}
	}
}

// toolOf returns a call's tool. One that was never listed has only its name.
func (j *judge) toolOf(c *call) trace.Tool {
	if listed := j.tools(policy.Exact(diag.Pos{}, c.Server, c.Target)); len(listed) > 0 {
		return listed[0].Tool
	}
	return trace.Tool{Name: c.Target}
}

func (j *judge) lacksExchange(v *verdict, c *call) {
	v.lacks("%s", j.inDoubt(c)).hint("to test the server alone, run the scenario without a host")
}

// judgeTaskExchanges fails a trial whose course the real host may not share.
func (j *judge) judgeTaskExchanges() {
	if i := slices.IndexFunc(j.calls, func(c *call) bool { return j.inDoubt(c) != "" }); i >= 0 {
		j.lacksExchange(j.check("", j.plan.Pos, "the host passes on each call and its reply"), j.calls[i])
	}
}

// judgeDiscoveries fails a run in which the host could not have read an answer to server/discover.
// That is a greeting too, but for its serverInfo, which may be left out.
func (j *judge) judgeDiscoveries() {
	if !j.imitated() || j.Host.RejectsGreeting == nil {
		return
	}
	fellBack := map[string]bool{}
	for _, c := range j.requests() {
		fellBack[c.Server] = fellBack[c.Server] || c.Method == "initialize"
	}
	for _, c := range j.requests() {
		if c.Method != "server/discover" || c.Outcome != trace.OK || fellBack[c.Server] {
			continue
		}
		greeting := wire.Merge(c.Result, `{"serverInfo":{"name":"","version":""}}`)
		if why := j.Host.RejectsGreeting(gjson.Parse(greeting)); why != "" {
			j.check(c.Server, j.plan.Pos, "the host can read it").lacks("%s rejects the answer to server/discover: %s", j.Host.Title, why).hint(driveHint)
			return
		}
	}
}
