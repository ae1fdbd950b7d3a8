package mcpjson

import (
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
)

// unknownHosts gives, by its file, each host that writes this JSON and is not imitated.
var unknownHosts = map[string]string{
	".gemini/settings.json": "Gemini CLI", ".kiro/settings/mcp.json": "Kiro", ".roo/mcp.json": "Roo Code",
	"windsurf/mcp_config.json": "Windsurf", ".copilot/mcp-config.json": "Copilot CLI",
}

// AlertUnknownHost tells when the given file belongs to a host whose rules are not known.
func AlertUnknownHost(r *config.Reader) {
	for name, title := range unknownHosts {
		if f := r.Given; f != nil && f.Is(name) {
			r.Alert(diag.Warning, f.Pos.Errorf("mcpbench does not know the rules of %s, and reads its file as %s would", title, r.Format.Title).
				Hintf("keys such as disabled, autoApprove and httpUrl have no effect"))
		}
	}
}
