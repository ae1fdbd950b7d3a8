package score

import (
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// toolUses counts the session's own calls as they arrived, for each tool that was listed.
func (j *judge) toolUses() (uses []result.ToolUse) {
	live := map[string]bool{}
	for _, conn := range j.trace.Conns() {
		live[conn.Server] = live[conn.Server] || conn.Backend == trace.Live
	}
	for _, server := range j.servers() {
		use := result.ToolUse{Server: server, Live: live[server], Calls: map[string]int{}}
		names := map[string]string{}
		for _, catalog := range j.catalogs {
			if catalog.Server != server {
				continue
			}
			use.Whole = use.Whole || catalog.Incomplete == ""
			for _, tool := range catalog.Tools {
				names[tool.Name] = j.Redactor.Text(tool.Name)
				use.Calls[names[tool.Name]] = 0
			}
		}
		for _, c := range j.arrivals() {
			if name := names[c.Target]; c.Server == server && name != "" && c.Outcome != trace.Miss && !c.Continues() && !j.plan.MadeUp[server] {
				use.Calls[name]++
				if c.Outcome == trace.OK {
					use.Succeeded++
				}
			}
		}
		uses = append(uses, use)
	}
	return uses
}
