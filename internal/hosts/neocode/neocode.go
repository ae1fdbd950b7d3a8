// Package neocode is NeoCode, as its source describes it. Where that is laxer
// than its documentation, the documentation counts, and check says so.
package neocode

import (
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// Format is all that mcpbench knows of NeoCode.
var Format = &config.Format{
	Host: &host.Host{
		Name: "neocode", Title: "NeoCode", Checked: "a5b9f73",
		StartTimeout: 5 * time.Second, CallTimeout: 15 * time.Second, RestartBackoff: time.Second,
		StartAttempts: 1, SerialStart: true, AllRequired: true, Restart: host.OnCallAfterBackoff, HideAfterError: true,
		Legacy: "2024-11-05", FirstPageOnly: true, IgnoresListChanged: true, SilentTimeout: true,
		Model: host.Model{
			Rewrite: &host.Rewrite{Name: toolName, IgnoresCase: true, UnsafeSeparator: true},
			Passes:  host.BlocksAsText, ResultBytes: 64 << 10,
		},
		Syntax: &host.Syntax{File: "~/" + userFile, Comments: true, Write: func(choices []host.Choice) string {
			return host.AllowList(choices, "tools", "mcp", "exposure", "allowlist")
		}},
	},
	Recognise: func(f *config.File) config.Match {
		return config.Certain.If(f.Is(userFile) || f.Root.Get("tools").Has("mcp"))
	},
	Read: read,
	Asks: policy.Always,
}

const userFile = ".neocode/config.yaml"

func toolName(server, tool string) string {
	return "mcp." + normalise(server) + "." + strings.TrimSpace(tool)
}

// normalise returns a name as NeoCode compares it.
func normalise(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func read(r *config.Reader) {
	f := r.Given
	if f == nil {
		f = r.Open(machine.Home(userFile), config.User)
	}
	if f == nil {
		return
	}
	if misplaced := f.Root.Get("mcp"); misplaced != nil {
		r.Reject(misplaced.Pos.Errorf(`NeoCode rejects the key "mcp" at the top of its file`).Hintf("put it under tools"))
	}
	if section := f.Root.Get("tools").Get("mcp"); section != nil {
		r.Fail(readSection(r, section, f.Scope))
	}
}

func readSection(r *config.Reader, section *doc.Node, scope config.Scope) error {
	if err := config.CheckServerCount(section.Get("servers")); err != nil {
		return err
	}
	var in struct {
		Servers  []entryFields `key:"servers"`
		Exposure exposure      `key:"exposure"`
	}
	if err := doc.Decode(section.WithoutNulls(), &in); err != nil {
		return err
	}
	for _, server := range in.Servers {
		server.add(r, scope)
	}
	in.Exposure.add(r)
	return nil
}
