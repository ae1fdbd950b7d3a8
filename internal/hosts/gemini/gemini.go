// Package gemini is Gemini CLI, as it was seen to behave in a session with a person.
package gemini

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
	"github.com/mcpbench/mcpbench/internal/policy"
)

const projectFile = ".gemini/settings.json"

var entryKeys = []string{"httpUrl", "trust", "includeTools", "excludeTools"}

// Format is all that mcpbench knows of Gemini CLI.
var Format = &config.Format{
	Host: &host.Host{
		Name: "gemini", Title: "Gemini CLI", Checked: "0.72.0",
		StartTimeout: 10 * time.Minute, CallTimeout: 10 * time.Minute, TimeoutSetting: `"timeout": 60000`,
		StartAttempts: 1, Restart: host.NeverAtAll, FirstPageOnly: true, WaitsOnBrokenStream: true,
		Capabilities: `{"roots":{"listChanged":true}}`, Legacy: "2025-11-25",
		Withholds: redaction{}.withholds,
		Model: host.Model{
			API: host.Gemini, Passes: host.TextOnly, ResultUnits: 40_000, ResultBytes: 64 << 10, CutNotice: 80, Tags: openingTag + "\n \n" + closingTag + "\n",
			Rewrite: &host.Rewrite{
				Name: toolName, DropsDuplicates: true, KeepsLast: true, Schema: rewriteSchema, Enforced: enforcedSchema, Result: asTold, Unanswered: unanswered,
			},
		},
		Syntax:  &host.Syntax{File: projectFile, Extend: includeTools},
		Program: program,
	},
	ProjectFile: projectFile,
	GeneralFile: true,
	Unread: []config.Unread{
		{Glob: projectFile, Keys: []string{"hooks", "hooksConfig", "agents", "tools/discoveryCommand", "tools/callCommand", "security/environmentVariableRedaction"}},
		{Glob: ".gemini/hooks"},
		{Glob: ".gemini/agents", Keys: []string{"mcp_servers", "agent_card_url", "agent_card_json"}},
		{Glob: ".gemini/agents", Keys: []string{"tools"}, Narrows: true},
	},
	Settings:   config.SettingKeys{Restrict: []string{"mcp/excluded", "security/disableYoloMode"}, AllowLists: []string{"mcp/allowed"}},
	ServersKey: config.JSONServersKey,
	EntryKeys:  entryKeys,
	Recognise:  recognise,
	Read:       read,
	Asks:       policy.Always,
	Stage:      stage,
	Apply:      apply,
}

func recognise(f *config.File) config.Match {
	if f.Is("gemini-cli/settings.json") || f.Is("gemini-cli/system-defaults.json") || f.Is(extensionFile) {
		return config.Declared
	}
	servers := f.Root.Get(config.JSONServersKey)
	hasRules := f.Root.Get("mcp").Has("allowed", "excluded") || f.Root.Get("tools").Has("allowed", "exclude", "core", "confirmationRequired")
	return config.Certain.If(servers != nil && hasRules || mcpjson.AnyEntryHas(servers, entryKeys...))
}

const (
	namePrefix = "mcp_"
	maxName    = 63
	// keptOfName is what stays at each end of a longer name.
	keptOfName = 30
)

// fullName is a tool's name before it is shortened.
func fullName(server, tool string) string {
	return namePrefix + safeName(strings.TrimPrefix(server+"_"+tool, namePrefix))
}

func safeName(name string) string { return host.SafeName(name, ".:") }

func toolName(server, tool string) string {
	name := fullName(server, tool)
	if len(name) > maxName {
		return name[:keptOfName] + "..." + name[len(name)-keptOfName:]
	}
	return name
}

// includeTools gives only the keys that are added to each entry, as the rest of one may hold secrets.
func includeTools(choices []host.Choice, settings *doc.Node) string {
	var block, servers *doc.Node
	var unused []string
	for _, c := range choices {
		if c.Used {
			servers = servers.With(c.Server, new(doc.Node).With("includeTools", doc.StrList(c.Keep)))
		} else {
			unused = append(unused, c.Server)
		}
	}
	if unused != nil {
		excluded := doc.StrList(unused)
		excluded.Items = slices.Concat(cmp.Or(settings.Get("mcp").Get("excluded"), &doc.Node{}).Items, excluded.Items)
		block = block.With("mcp", settings.Get("mcp").With("excluded", excluded))
	}
	return mcpjson.Indented(block.With(config.JSONServersKey, servers))
}
