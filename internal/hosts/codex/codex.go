// Package codex is Codex, as it was seen to behave.
package codex

import (
	"fmt"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
)

const (
	projectFile = ".codex/config.toml"
	serversKey  = "mcp_servers"
)

// Format is all that mcpbench knows of Codex.
var Format = &config.Format{
	Host: &host.Host{
		Name: "codex", Title: "Codex", Checked: "0.177.4",
		StartTimeout: 30 * time.Second, CallTimeout: 300 * time.Second,
		TimeoutSetting: "tool_timeout_sec = 60",
		StartAttempts:  2, Restart: host.Never, RenewsSession: true, RejectsEndlessList: true, IgnoresListChanged: true,
		Mistyped: host.LosesList, RejectsGreeting: rejectsGreeting, RejectsPage: rejectsPage, StrictUnicode: true,
		Capabilities:      `{"elicitation":{"form":{},"url":{}}}`,
		StdioCapabilities: `{"experimental":{"codex/auth-change":{}},"extensions":{"codex/connection-lease":{}}}`,
		Fallback:          "2025-06-18", RemoteLegacy: "2025-06-18",
		Inherits: append([]string{"NODE_EXTRA_CA_CERTS"}, host.BasicEnv...),
		Model:    toolModel,
		Syntax:   &host.Syntax{File: projectFile, Comments: true, Write: enabledTools},
		Program:  program,
	},
	ProjectFile: projectFile,
	Unread: []config.Unread{
		{Glob: projectFile, Keys: []string{"hooks", "plugins", "marketplaces", "agents", "apps"}},
		{Glob: ".codex/hooks*"},
		{Glob: ".codex/agents", Keys: []string{serversKey, "approval_policy", "sandbox_mode", "hooks"}},
		{Glob: ".agents/plugins/marketplace.json"},
	},
	Settings:  config.SettingKeys{Permit: []string{"approvals_reviewer"}, Plain: []string{"user"}},
	Recognise: func(f *config.File) config.Match { return config.Certain.If(f.Language == config.TOML) },
	Read:      read,
	Asks:      asksInAutoMode,
	Stage:     stage,
	Apply:     apply,
}

func enabledTools(choices []host.Choice) string {
	tables := make([]string, len(choices))
	for i, c := range choices {
		name, setting := c.Server, "enabled = false"
		if strings.ContainsFunc(name, func(r rune) bool { return !host.IsNameRune(r) }) {
			name = doc.Quote(name)
		}
		if c.Used {
			setting = "enabled_tools = " + doc.QuoteList(c.Keep)
		}
		tables[i] = fmt.Sprintf("[%s.%s]\n%s\n", serversKey, name, setting)
	}
	return strings.Join(tables, "\n")
}
