// Package claude is Claude Code, as it was seen to behave.
package claude

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
)

const projectFile = ".mcp.json"

// Format is all that mcpbench knows of Claude Code.
var Format = &config.Format{
	Host: &host.Host{
		Name: "claude", Title: "Claude Code", Checked: "2.1.358",
		StartTimeout: 30 * time.Second, CallTimeout: 100_000 * time.Second, IdleTimeout: 30 * time.Minute,
		TimeoutSetting: `"timeout": 60000`,
		StartAttempts:  1, Restart: host.OnCall, RenewsSession: true, ReadsMalformed: true,
		Model: host.Model{
			API: host.Anthropic, Rewrite: &host.Rewrite{Name: toolName, MaxName: 128},
			MaxDescription: 4096, MaxLoaded: 16_384, CutMark: "… [truncated]",
			Defers: true, ListsDeferred: true, AlwaysLoadKey: "anthropic/alwaysLoad",
			Passes: host.StructuredFirst, ResultWarning: 10_000, ResultTokens: 25_000,
		},
		Syntax:  &host.Syntax{File: ".claude/settings.json", Write: denyRules},
		Program: program,
	},
	ProjectFile:  projectFile,
	ProjectRules: ".claude/settings.json",
	ServersKey:   config.JSONServersKey,
	Recognise:    recognise,
	Read:         read,
	Asks:         policy.Always,
	Stage:        stage,
}

func toolName(server, tool string) string { return host.PlainName(safeName(server), safeName(tool)) }

// safeName writes _ for each UTF-16 unit that model APIs refuse.
func safeName(name string) string {
	var b strings.Builder
	for _, r := range name {
		if host.IsNameRune(r) {
			b.WriteRune(r)
		} else {
			b.WriteString("__"[:utf16.RuneLen(r)])
		}
	}
	return b.String()
}

// denyRules denies what is dropped, as allow rules approve and hide nothing.
func denyRules(choices []host.Choice) string {
	var rules []string
	for _, c := range choices {
		if !c.Used {
			rules = append(rules, doc.Quote("mcp__"+safeName(c.Server)))
			continue
		}
		for _, tool := range c.Drop {
			rules = append(rules, doc.Quote(toolName(c.Server, tool)))
		}
	}
	var text bytes.Buffer
	settings := wire.Object("permissions", wire.Object("deny", wire.Array(rules...)))
	_ = json.Indent(&text, []byte(settings), "", "  ") // it fails only on what is not JSON
	return text.String() + "\n"
}
