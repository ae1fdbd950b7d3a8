package score

import (
	"strings"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// What an imitation cannot know of its host fails the check that turns on it.

const driveHint = "drive the host with run --drive"

func (j *judge) imitated() bool { return j.trace.Origin == trace.Run }

// sharesName fails the verdict if the host gives one of some tools the name of
// another server's. Which it keeps depends on the server that is up last.
func (j *judge) sharesName(v *verdict, tools []*tool) bool {
	as := j.Host.Model
	if !j.imitated() || !as.Rewrites().KeepsLast {
		return false
	}
	owners, given := map[string][]string{}, map[string]string{}
	for _, c := range j.latest() {
		for _, t := range c.Tools {
			if name := as.FullName(c.Server, t.Name); !t.Hidden {
				own := trace.ToolName(c.Server, t.Name)
				owners[name], given[own] = append(owners[name], own), name
			}
		}
	}
	for _, t := range tools {
		if sharing := owners[given[t.name]]; len(sharing) > 1 {
			v.lacks("%s gives %s one name, and keeps whichever starts last", j.Host.Title, strings.Join(sharing, " and ")).hint("rename one of the servers")
			return true
		}
	}
	return false
}

// hookMayAnswer fails the verdict if a question about a tool may never reach a person. No run starts a hook.
func (j *judge) hookMayAnswer(v *verdict, server, tool string, d *trace.Decision) bool {
	hook := j.Host.Model.Rewrites().Hook
	if hook == nil || d == nil || d.Action != policy.Ask || j.recorded() {
		return false
	}
	found := hook(j.Host.Model.FullName(server, tool), d)
	if found != nil {
		v.lacks("%s at %v may approve %s in a person's place", found.Message, found.Pos, trace.ToolName(server, tool)).hint("%s", found.Hint)
	}
	return found != nil
}

// beyondImitation fails the verdict on a step whose outcome the real host may not share.
func (j *judge) beyondImitation(v *verdict, c *call) bool {
	if c.Outcome == trace.Refused && j.hookMayAnswer(v, c.Server, c.Target, c.Decision) {
		return true
	}
	if j.imitated() && j.Host.Program != nil && c.Outcome == trace.Unavailable && refusedGreeting(c.Reason) {
		v.lacks("mcpbench refused the greeting of a server, which %s may start", j.Host.Title).hint(driveHint)
		return true
	}
	if c.Method == trace.CallTool {
		return j.mayBeListed(v, c) || j.Host.Model.Rewrites().KeepsLast && j.sharesName(v, j.tools(policy.Exact(diag.Pos{}, c.Server, c.Target)))
	}
	switch {
	case !j.imitated() || j.Host.Program == nil || c.Method != trace.ReadResource:
		return false
	case c.Outcome == trace.Denied && c.Decision != nil && strings.HasPrefix(c.Decision.Rule, j.Host.Title+":"):
		v.lacks("%s reads resources with a tool of its own, which a rule for a server's tools may not stop", j.Host.Title).hint(driveHint)
	case c.Outcome != trace.Denied && j.Host.Model.GuardsReads:
		v.lacks("a rule of %s stops or asks about the tool with which it reads resources", j.Host.Title).hint(driveHint)
	default:
		return false
	}
	return true
}

// refusedGreeting tells a start that failed by the rules of mcp-go, and by none of the host's.
func refusedGreeting(reason string) bool {
	const failed = "the handshake failed: "
	return strings.Contains(reason, failed+"unsupported protocol version: \"") || strings.Contains(reason, failed+"failed to unmarshal response")
}

// mayBeListed fails the verdict on a call of a tool that was not listed, if the real host may know of it.
func (j *judge) mayBeListed(v *verdict, c *call) bool {
	if !j.imitated() || j.Host.Program == nil || !namesUnlisted(c.Call, unlisted) {
		return false
	}
	switch gap := j.catalogGap(only(c.Server)); {
	case gap != "":
		v.lacks("%s", gap)
	case j.toolOf(c).Definition != nil:
		v.lacks("%s listed this tool earlier, so %s may still send the call", c.Server, j.Host.Title).hint(driveHint)
	default:
		return false
	}
	return true
}

// untold returns the most tokens in which the host tells its model of a call that got no reply, or of a failed read.
func (j *judge) untold(c *call) int {
	longest := j.Host.Model.Rewrites().Unanswered
	ownWords := c.reply() == "" || c.Error != "" && (c.Method == trace.ReadResource || strings.Contains(c.Reason, "HTTP "))
	if longest == nil || !j.imitated() || !ownWords || c.Method == trace.GetPrompt {
		return 0
	}
	var offered []string
	for _, catalog := range j.latest() {
		for _, t := range catalog.Tools {
			if !t.Hidden {
				offered = append(offered, j.Host.Model.FullName(catalog.Server, t.Name))
			}
		}
	}
	return tokens.O200k.Text(longest(c.Call, offered))
}

// mayExceed fails a verdict on tokens that passed, if the host's own words could break
// its limit. Sum says that the limit is on all the calls together, which have used so many.
func (j *judge) mayExceed(v *verdict, most, used int, sum bool) {
	for i, c := range j.calls {
		if !v.Passed || !j.inFirstRound(c) && sum {
			continue
		}
		untold := j.untold(c)
		if !sum {
			used = j.cost.results[i]
		}
		used += untold
		if used > most {
			v.lacks("%s tells its model of the outcome of %s (%s) in up to %d tokens of its own", j.Host.Title, c.Name(), c.Outcome, untold).
				hint("allow for them, move that step to another scenario, or %s", driveHint)
		}
	}
}
