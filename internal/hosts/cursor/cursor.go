// Package cursor is Cursor, as its documentation describes it.
package cursor

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// Format is all that mcpbench knows of Cursor.
var Format = &config.Format{
	Host:        host.WithAssumedLimits(host.Host{Name: "cursor", Title: "Cursor", Checked: "documentation"}),
	ProjectFile: ".cursor/mcp.json",
	Unread:      []config.Unread{{Glob: ".cursor/hooks*"}, {Glob: ".cursor/permissions.json"}, {Glob: ".cursor/cli.json", Keys: []string{"permissions"}}},
	ServersKey:  config.JSONServersKey,
	Recognise:   recognise,
	Read:        read,
	Asks:        policy.Always,
}

// recognise looks for an editor's variables, or a url without a type.
func recognise(f *config.File) config.Match {
	servers := f.Root.Get(config.JSONServersKey)
	if servers == nil {
		return config.NoMatch
	}
	inFile := func(ref string) bool { return strings.Contains(f.Content, ref) }
	untyped := func(m doc.Member) bool { return m.Value.Has("url") && !m.Value.Has("type") }
	return config.Likely.If(slices.ContainsFunc([]string{"${workspaceFolder", "${env:", "${userHome}"}, inFile) || slices.ContainsFunc(servers.Members, untyped))
}

func read(r *config.Reader) {
	for _, f := range mcpjson.Files(r, machine.Home(".cursor", "mcp.json")) {
		mcpjson.Servers(r, f.Root, f.Scope, mcpjson.EditorVariables(r, nil), "auth")
	}
}
