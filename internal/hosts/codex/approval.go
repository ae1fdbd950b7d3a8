package codex

import (
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// approvalModes says, for each mode, whether Codex asks about a tool.
var approvalModes = map[string]func(trace.Tool) bool{
	"auto": asksInAutoMode, "prompt": policy.Always, "approve": policy.Never,
	"writes": func(t trace.Tool) bool { return !t.ReadOnly() },
}

func asksInAutoMode(t trace.Tool) bool {
	destructive, openWorld := t.Get("annotations.destructiveHint").Type, t.Get("annotations.openWorldHint").Type
	return destructive == gjson.True || !t.ReadOnly() && (destructive != gjson.False || openWorld != gjson.False)
}

// addApprovals adds a layer with the mode of each tool, and then the server's.
func (in *entryFields) addApprovals(r *config.Reader, server string) {
	layer := policy.Layer{Name: r.Format.Title, Server: server}
	add := func(key, tool string, mode config.Text) {
		if asks := approvalModes[mode.V]; asks != nil {
			layer.Prompts = append(layer.Prompts, policy.Prompt{
				Pattern: policy.Exact(mode.Pos, server, tool), Rule: "Codex: " + key + " is " + mode.V, Asks: asks,
			})
		}
	}
	for _, tool := range in.Tools {
		var settings struct {
			Mode config.Text `key:"approval_mode" enum:"auto,prompt,writes,approve"`
		}
		r.Fail(r.Decode(tool.V, &settings, "output_token_limit"))
		add("approval_mode", tool.Key, settings.Mode)
	}
	add("default_tools_approval_mode", "", in.Approval)
	r.Layers = append(r.Layers, layer)
}
