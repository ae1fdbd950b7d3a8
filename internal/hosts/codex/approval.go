package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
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
	return !t.ReadOnly() && (destructive != gjson.False || openWorld != gjson.False)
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

// merged returns a value of the last file that has it.
func merged(files []*config.File, path ...string) (n *doc.Node) {
	for _, f := range files {
		n = cmp.Or(f.Root.At(path...), n)
	}
	return n
}

// rejectUnknown refuses a value with which Codex does not start.
func rejectUnknown(r *config.Reader, files []*config.File, key string, known ...string) {
	n := merged(files, key)
	lacks := func(name string) bool {
		value := merged(files, key, "granular", name)
		return value == nil || value.Kind != doc.Bool
	}
	switch {
	case n == nil || r.Imported || n.Kind == doc.String && slices.Contains(known, n.Text):
	case key != "approval_policy" || !n.Has("granular"):
		r.Reject(n.Pos.Errorf("Codex does not start with %s = %s", key, n.JSON()).Hintf("choose one of %s", strings.Join(known, ", ")))
	case lacks("sandbox_approval") || lacks("rules") || lacks("mcp_elicitations"):
		r.Reject(n.Pos.Errorf("Codex does not start with this granular %s", key).Hintf("set each of sandbox_approval, rules and mcp_elicitations to true or false"))
	}
}

// applyApprovalPolicy applies approval_policy = "never". With full access every
// call then runs unasked, and without it one that needs approval is refused.
func applyApprovalPolicy(r *config.Reader, files []*config.File, required *doc.Node) {
	const never, fullAccess = "never", "danger-full-access"
	rejectUnknown(r, files, "approval_policy", "on-request", "on-failure", never)
	rejectUnknown(r, files, "sandbox_mode", "read-only", "workspace-write", fullAccess)
	approval := merged(files, "approval_policy")
	var access *doc.Node
	for _, f := range files {
		access = cmp.Or(f.Root.Get("default_permissions"), f.Root.Get("sandbox_mode"), access)
	}
	r.Model.Declines = approval.Has("granular") && !merged(files, "approval_policy", "granular", "mcp_elicitations").IsTrue()
	if textOf(approval) != never || !permits(required.Get("allowed_approval_policies"), never) {
		return
	}
	r.Model.Declines = true
	if strings.TrimPrefix(textOf(access), ":") != fullAccess {
		r.Unattended = true
		return
	}
	if !permits(required.Get("allowed_sandbox_modes"), fullAccess) {
		r.Fail(approval.Pos.Errorf("Codex does not start with approval_policy = %q, as the organisation's requirements forbid %s", never, fullAccess).
			Hintf("choose another approval_policy, or a sandbox_mode that they allow"))
		return
	}
	r.Model.Confirms = true
	everything, _ := policy.PatternAt(approval.Pos, "*") // the pattern is valid
	unasked := policy.Prompt{Pattern: everything, Rule: "Codex: approval_policy is never, with full access", Asks: policy.Never}
	r.Layers = slices.Insert(r.Layers, 0, policy.Layer{Name: r.Format.Title, Prompts: []policy.Prompt{unasked}})
}
