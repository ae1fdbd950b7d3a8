// Package opencode is OpenCode, as it was seen to behave.
package opencode

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
	"github.com/mcpbench/mcpbench/internal/policy"
)

const (
	projectFile = "opencode.json"
	serversKey  = "mcp"
)

// Format is all that mcpbench knows of OpenCode.
var Format = &config.Format{
	Host: &host.Host{
		Name: "opencode", Title: "OpenCode", Checked: "1.19.5",
		// Progress renews a call's time without end.
		StartTimeout: 30 * time.Second, CallTimeout: 100_000 * time.Second, IdleTimeout: time.Minute, TimeoutSetting: `"timeout": 60000`,
		StartAttempts: 1, Restart: host.Never, RenewsSession: true, RejectsEndlessList: true, WaitsOnBrokenStream: true,
		Capabilities: `{"roots":{}}`, Legacy: "2025-11-25",
		Model: host.Model{
			Passes: host.TextFirst, ResultBytes: 50 << 10, ResultLines: 2000, CutNotice: 130,
			Rewrite: &host.Rewrite{Name: toolName, DropsDuplicates: true, KeepsLast: true, Schema: closeSchema, Result: asTold, Unanswered: unanswered},
		},
		Syntax:  &host.Syntax{File: projectFile, Extend: permissions},
		Program: program,
	},
	ProjectFile:       projectFile,
	OtherProjectFiles: []string{"opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
	GeneralFile:       true,
	Unread: []config.Unread{
		{Glob: "opencode.json*", Keys: []string{"plugin", "plugins"}},
		{Glob: ".opencode/opencode.json*", Keys: []string{"plugin", "plugins"}},
		{Glob: ".opencode/plugin*"},
		{Glob: ".opencode/tool*"},
	},
	ServersKey: serversKey,
	Recognise:  recognise,
	Read:       read,
	Asks:       policy.Never,
	Stage:      stage,
	Apply:      apply,
}

func recognise(f *config.File) config.Match {
	schema := f.Root.Get("$schema")
	typed := func(m doc.Member) bool { return slices.Contains([]string{local, remote}, textOf(m.Value.Get("type"))) }
	table := cmp.Or(f.Root.Get(serversKey).Get("servers"), f.Root.Get(serversKey), &doc.Node{})
	return config.Declared.If(strings.Contains(textOf(schema), "opencode.ai/") || f.Is("opencode/config.json") || slices.ContainsFunc(table.Members, typed))
}

func textOf(n *doc.Node) string { return cmp.Or(n, &doc.Node{}).Text }

func safeName(name string) string { return host.SafeName(name, "") }

func toolName(server, tool string) string { return safeName(server + "_" + tool) }

func closeSchema(schema string) string {
	properties := cmp.Or(gjson.Get(schema, "properties").Raw, "{}")
	for _, member := range [][2]string{{"type", `"object"`}, {"properties", properties}, {"additionalProperties", "false"}} {
		schema, _ = sjson.SetRaw(schema, member[0], member[1]) // the path is a plain key
	}
	return schema
}

// permissions denies what is dropped. It gives all the file's permissions, since it will take their place.
func permissions(choices []host.Choice, settings *doc.Node) string {
	rules := permissionTable(settings.Get("permission"))
	for _, c := range choices {
		for _, tool := range c.Drop {
			name := toolName(c.Server, tool)
			rules = rules.With(name, nil).With(name, doc.Str(deny)) // the last rule decides
		}
	}
	return mcpjson.Indented(new(doc.Node).With("permission", rules.With("", nil)))
}
