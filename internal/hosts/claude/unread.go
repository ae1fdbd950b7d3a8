package claude

import "github.com/mcpbench/mcpbench/internal/config"

var unread = []config.Unread{
	{Glob: ".claude/settings*.json", Keys: []string{"hooks", "disableAllHooks", "enabledPlugins", "extraKnownMarketplaces", "agent"}},
	{Glob: ".claude/settings*.json", Keys: []string{"env/HTTPS_PROXY", "env/HTTP_PROXY", "env/NODE_EXTRA_CA_CERTS", "env/NODE_TLS_REJECT_UNAUTHORIZED"}},
	{Glob: ".claude/hooks"},
	{Glob: ".claude/agents", Keys: []string{"mcpServers", "permissionMode", "hooks"}},
	{Glob: ".claude/agents", Keys: []string{"tools", "disallowedTools"}, Narrows: true},
	{Glob: ".claude/skills/*/SKILL.md", Keys: []string{"hooks"}},
	{Glob: ".claude/skills/*/SKILL.md", Keys: []string{"allowed-tools"}, Holding: "mcp"},
	{Glob: ".claude/skills/*/SKILL.md", Keys: []string{"disallowed-tools"}, Holding: "mcp", Narrows: true},
	// A skill's folder can be a plugin.
	{Glob: ".claude/skills/*/.claude-plugin/plugin.json", Keys: []string{"mcpServers", "hooks"}},
	{Glob: ".claude/skills/*/.mcp.json"},
	{Glob: ".claude/skills/*/hooks/hooks.json"},
	{Glob: ".claude/commands", Keys: []string{"hooks"}},
	{Glob: ".claude/commands", Keys: []string{"allowed-tools"}, Holding: "mcp"},
}

var settingKeys = config.SettingKeys{
	Restrict:   []string{"deniedMcpServers", "disabledMcpjsonServers", "permissions/disableBypassPermissionsMode"},
	Permit:     []string{"enableAllProjectMcpServers", "enabledMcpjsonServers", "permissions/defaultMode"},
	AllowLists: []string{"allowedMcpServers"},
	Plain:      []string{"default", "manual", "acceptEdits", "plan", "dontAsk"},
}
