package claude

import "github.com/mcpbench/mcpbench/internal/config"

var unread = []config.Unread{
	{Glob: ".claude/settings*.json", Keys: []string{"hooks", "disableAllHooks", "enabledPlugins", "extraKnownMarketplaces", "agent"}},
	{Glob: ".claude/hooks"},
	{Glob: ".claude/agents/*", Keys: []string{"tools", "disallowedTools", "mcpServers", "permissionMode", "hooks"}},
	{Glob: ".claude/skills/*/SKILL.md", Keys: []string{"hooks"}},
	{Glob: ".claude/skills/*/SKILL.md", Keys: []string{"allowed-tools"}, Holding: "mcp"},
	{Glob: ".claude/commands/*", Keys: []string{"hooks"}},
	{Glob: ".claude/commands/*", Keys: []string{"allowed-tools"}, Holding: "mcp"},
}
