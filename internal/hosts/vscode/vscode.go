// Package vscode is VS Code, as its documentation and its source describe it.
package vscode

import (
	"cmp"
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Format is all that mcpbench knows of VS Code.
var Format = &config.Format{
	Host: host.WithAssumedLimits(host.Host{
		Name: "vscode", Title: "VS Code", Checked: "documentation of 2026-05",
		Capabilities: `{"roots":{"listChanged":true},"sampling":{},"elicitation":{"form":{},"url":{}},` +
			`"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`,
		Model: host.Model{HidesAppTools: true, Passes: host.StructuredFirst},
	}),
	ProjectFile: ".vscode/mcp.json",
	Unread: []config.Unread{
		{Glob: ".vscode/settings.json", Keys: []string{"mcp", "chat.mcp.discovery.enabled", "chat.hookFilesLocations"}},
		{Glob: ".devcontainer", Keys: []string{"customizations/vscode/mcp"}},
		{Glob: ".github/hooks"},
	},
	Settings:   config.SettingKeys{Permit: []string{approvesAllKey, "chat.tools.autoApprove"}},
	ServersKey: "servers",
	Recognise:  recognise,
	Read:       read,
	Asks:       func(t trace.Tool) bool { return !t.Get("annotations.readOnlyHint").Bool() },
}

// mcpSection returns the whole file or, of a settings.json, the part that has the same shape.
func mcpSection(f *config.File) *doc.Node { return cmp.Or(f.Root.Get("mcp"), f.Root) }

// recognise must tell this file from one of mcpbench's own in JSON, which has the same key.
func recognise(f *config.File) config.Match {
	servers := mcpSection(f).Get("servers")
	if f.Language != config.JSON || servers == nil || servers.Kind != doc.Object {
		return config.NoMatch
	}
	hasOtherKeys := f.Root.Has("import", "policy", "profiles", "agents", "redact", config.JSONServersKey) ||
		slices.ContainsFunc(servers.Members, func(m doc.Member) bool {
			return m.Value.Has("replay", "fake", "image", "workdir", "required", "start_timeout", "call_timeout", "restart_backoff")
		})
	return config.Certain.If(!hasOtherKeys)
}

func read(r *config.Reader) {
	for _, f := range mcpjson.Files(r, machine.Config("Code", "User", "mcp.json")) {
		root := mcpSection(f)
		mcpjson.Servers(r, root, f.Scope, mcpjson.EditorVariables(r, root.Get("inputs")), "dev", "sandboxEnabled", "sandbox", "gallery", "version")
	}
	for _, e := range r.Entries {
		e.ExpandsTilde = true
	}
	addApprovals(r)
}
