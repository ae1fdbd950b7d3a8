// Package codex is Codex, as it was seen to behave.
package codex

import (
	"crypto/sha1"
	"encoding/hex"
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
		Capabilities: `{"elicitation":{"form":{},"url":{}}}`,
		Inherits:     append([]string{"NODE_EXTRA_CA_CERTS"}, host.BasicEnv...),
		Model: host.Model{
			API: host.OpenAI, Defers: true, HidesAppTools: true, Passes: host.StructuredFirst, ResultTokens: 10_000,
			Rewrite: &host.Rewrite{Name: toolName, MaxName: maxName, DistinctName: nameWithDigest, Schema: trimSchema},
		},
		Syntax:  &host.Syntax{File: projectFile, Comments: true, Write: enabledTools},
		Program: program,
	},
	ProjectFile: projectFile,
	Recognise:   func(f *config.File) config.Match { return config.Certain.If(f.Language == config.TOML) },
	Read:        read,
	Asks:        asksInAutoMode,
	Stage:       stage,
	Apply:       apply,
}

const maxName = 128

// toolName writes _ for each character that is neither a letter nor a digit.
func toolName(server, tool string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || !host.IsNameRune(r) {
			return '_'
		}
		return r
	}, host.PlainName(server, tool))
}

func nameWithDigest(server, tool string) string {
	sum := sha1.Sum([]byte(strings.Join([]string{server, server, "", tool, tool}, "\x00")))
	name, suffix := toolName(server, tool), "_"+hex.EncodeToString(sum[:6])
	return name[:min(len(name), maxName-len(suffix))] + suffix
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
