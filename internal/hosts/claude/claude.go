// Package claude is Claude Code, as it was seen to behave.
package claude

import (
	"cmp"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/policy"
)

const (
	projectFile     = ".mcp.json"
	projectSettings = ".claude/settings.json"
)

// Format is all that mcpbench knows of Claude Code.
var Format = &config.Format{
	Host: &host.Host{
		Name: "claude", Title: "Claude Code", Checked: "2.1.358",
		StartTimeout: 30 * time.Second, CallTimeout: 100_000 * time.Second,
		IdleTimeout: 30 * time.Minute, RemoteIdleTimeout: 5 * time.Minute,
		Capabilities:   `{"roots":{"listChanged":true},"elicitation":{"form":{},"url":{}}}`,
		TimeoutSetting: `"timeout": 60000`,
		StartAttempts:  1, Fallback: "2025-11-25", Restart: host.OnCall, RenewsSession: true, ReadsMalformed: true,
		Mistyped: host.LosesTool, ReadsExecution: true, RejectsGreeting: rejectsGreeting, RejectsPage: rejectsPage, NeedsDeclared: true, ChecksModernOutput: true,
		Model:   toolModel,
		Syntax:  &host.Syntax{File: projectSettings, Extend: denyRules},
		Program: program,
	},
	ProjectFile:  projectFile,
	ProjectRules: projectSettings,
	Unread:       unread,
	Settings:     settingKeys,
	ServersKey:   config.JSONServersKey,
	Recognise:    recognise,
	Read:         read,
	Asks:         policy.Always,
	Stage:        stage,
	Apply:        apply,
}

func toolName(server, tool string) string {
	return host.PlainName(safeName(server), safeName(visible(tool)))
}

func safeName(name string) string { return host.SafeName(name, "") }

// denyRules denies what is dropped, as allow rules approve and hide nothing. It
// gives all the file's permissions, since it will take their place.
func denyRules(choices []host.Choice, settings *doc.Node) string {
	permissions := settings.Get("permissions")
	var rules []string
	for _, rule := range cmp.Or(permissions.Get("deny"), &doc.Node{}).Items {
		rules = append(rules, rule.Text)
	}
	for _, c := range choices {
		if !c.Used {
			rules = append(rules, "mcp__"+safeName(c.Server))
			continue
		}
		for _, tool := range c.Drop {
			rules = append(rules, toolName(c.Server, tool))
		}
	}
	return mcpjson.Indented(new(doc.Node).With("permissions", permissions.With("deny", doc.StrList(ordered.Distinct(rules)))))
}
