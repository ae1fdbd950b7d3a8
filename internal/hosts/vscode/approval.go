package vscode

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
)

const (
	approvesAllKey = "chat.tools.global.autoApprove"
	eligibleKey    = "chat.tools.eligibleForAutoApproval"
	settingsFile   = "settings.json"
)

// addApprovals applies the settings that approve every call, and those that exempt a tool from that.
func addApprovals(r *config.Reader) {
	var approvesAll *doc.Node
	eligible := &doc.Node{}
	if user := r.Open(machine.Config("Code", "User", settingsFile), config.User); user != nil {
		approvesAll, eligible = user.Root.Get(approvesAllKey), cmp.Or(user.Root.Get(eligibleKey), eligible)
	}
	if own := r.Open(filepath.Join(r.Dir, ".vscode", settingsFile), config.Project); own != nil {
		if n := own.Root.Get(approvesAllKey); n != nil {
			r.Note(diag.Warning, n.Pos.Errorf("VS Code takes %s only from the user's settings", approvesAllKey))
		}
		for _, m := range cmp.Or(own.Root.Get(eligibleKey), &doc.Node{}).Members {
			eligible = eligible.With(m.Key, m.Value)
		}
	}
	layer := policy.Layer{Name: r.Format.Title}
	for _, m := range eligible.Members {
		// A tool is known by its own name, or as <server>/<tool>.
		tool := m.Key[strings.LastIndexByte(m.Key, '/')+1:]
		server, ofServer := strings.CutSuffix(m.Key, "/"+tool)
		for _, name := range r.Names() {
			if m.Value.Text == "false" && tool != "" && (!ofServer || server == name) {
				layer.Prompts = append(layer.Prompts, policy.Prompt{Pattern: policy.Exact(m.Value.Pos, name, tool), Rule: "VS Code: " + eligibleKey + " is false", Asks: policy.Always})
			}
		}
	}
	if approvesAll.IsTrue() {
		everything, _ := policy.PatternAt(approvesAll.Pos, "*") // the pattern is valid
		layer.Prompts = append(layer.Prompts, policy.Prompt{Pattern: everything, Rule: "VS Code: " + approvesAllKey + " is true", Asks: policy.Never})
	}
	r.Layers = append(r.Layers, layer)
}
