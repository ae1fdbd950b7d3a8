// Package hosts lists the agent hosts that mcpbench knows. Each is one package
// below this one, which exports one value, and one line of All. No other
// package knows a host by its name.
//
// That value is a config.Format. Its Host says how the host treats its servers
// and what it shows its model, and the rest how its files are found, read and
// staged. Package cursor is a whole host in 40 lines, on the JSON reader in
// internal/mcpjson; package codex has every part.
package hosts

import (
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts/assumed"
	"github.com/mcpbench/mcpbench/internal/hosts/claude"
	"github.com/mcpbench/mcpbench/internal/hosts/claudedesktop"
	"github.com/mcpbench/mcpbench/internal/hosts/codex"
	"github.com/mcpbench/mcpbench/internal/hosts/cursor"
	"github.com/mcpbench/mcpbench/internal/hosts/docker"
	"github.com/mcpbench/mcpbench/internal/hosts/gemini"
	"github.com/mcpbench/mcpbench/internal/hosts/neocode"
	"github.com/mcpbench/mcpbench/internal/hosts/opencode"
	"github.com/mcpbench/mcpbench/internal/hosts/vscode"
)

// All lists the hosts. Where a project has the files of several, the first is read.
var All = config.Formats{
	claude.Format,
	cursor.Format,
	vscode.Format,
	codex.Format,
	gemini.Format,
	opencode.Format,
	assumed.Kiro,
	assumed.Roo,
	assumed.Cline,
	assumed.Windsurf,
	assumed.Copilot,
	claudedesktop.Format,
	docker.Format,
	neocode.Format,
}

// Reference is the host whose cuts and caps are warned of where none is imitated.
var Reference = claude.Format.Host

// Named returns the host with that name, which may be mcpbench's own, or nil.
func Named(name string) *host.Host { return All.Host(name) }

// Names lists the names that Named takes.
func Names() []string { return All.Names() }

// WithSyntax lists the names of the hosts in whose syntax a profile can be written.
func WithSyntax() []string { return namesWhere(func(h *host.Host) bool { return h.Syntax != nil }) }

// Drivable lists the names of the hosts whose real program can be driven.
func Drivable() []string { return namesWhere(func(h *host.Host) bool { return h.Program != nil }) }

func namesWhere(keep func(*host.Host) bool) (names []string) {
	for _, h := range All.Hosts() {
		if keep(h) {
			names = append(names, h.Name)
		}
	}
	return names
}

// Load reads a configuration, in our format or in that of any host.
func Load(opts config.Options) (*config.Config, error) { return All.Load(opts) }

// Inspect is Load for check. It keeps mistakes as findings.
func Inspect(opts config.Options) (*config.Config, error) { return All.Inspect(opts) }

// Pinnable returns the servers that start only with a pin, or those of them that are named.
func Pinnable(opts config.Options, names []string) ([]*config.Server, error) {
	return All.Pinnable(opts, names)
}
