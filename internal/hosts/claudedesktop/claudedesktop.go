// Package claudedesktop is Claude Desktop, as its documentation describes it.
package claudedesktop

import (
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
)

const fileName = "claude_desktop_config.json"

// Format is all that mcpbench knows of Claude Desktop.
var Format = &config.Format{
	Host:       host.WithAssumedLimits(host.Host{Name: "claude-desktop", Title: "Claude Desktop", Checked: "documentation", Inherits: host.BasicEnv}),
	ServersKey: config.JSONServersKey,
	Recognise:  func(f *config.File) config.Match { return config.Declared.If(f.Is(fileName)) },
	Read:       read,
	Asks:       policy.Always,
}

func read(r *config.Reader) {
	for _, f := range mcpjson.Files(r, machine.Config("Claude", fileName)) {
		mcpjson.Servers(r, f.Root, f.Scope, resolveNothing)
	}
	for _, e := range r.Entries {
		if e.URL.Set() {
			r.Skip(e, e.URL.Pos.Errorf("this file takes only commands").Hintf("reach the url through a bridge, such as mcpbench serve"))
		}
	}
}

func resolveNothing(x *config.Expander, ref string) (string, bool) {
	if config.IsVariableName(ref) {
		x.Warn(x.Pos.Errorf("Claude Desktop is not known to expand ${%s}, so it is passed on as it is", ref))
	}
	return "", false
}
