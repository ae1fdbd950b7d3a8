//go:build interop

package interop

import (
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// generate returns the setup of a seed: each file's content by its path, as in
// testdata/drive. The scenario's file lacks what follows from the fakes.
func generate(host string, seed int) (*doc.Node, error) {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), uint64(len(host))))}
	fakes := g.fakes()
	files := map[string]func() []string{"claude": g.claudeFiles, "codex": g.codexFiles}[host]()
	fault := wire.Object("server", wire.Quote(g.pick(g.servers...)), "do", `"start_fail"`, "start", g.maybe(70, "1"))
	files = append(files, scenarioFile, wire.Object("faults", g.maybe(12, wire.Array(fault))))
	setup, _, err := doc.ParseJSON("setup", wire.Object(append(files, fakes...)...))
	return setup, err
}

// table gives each server an entry, so often in a hundred.
func (g *generator) table(percent int, entry func(server string) string) string {
	var pairs []string
	for _, server := range g.servers {
		pairs = append(pairs, server, g.maybe(percent, entry(server)))
	}
	return wire.Object(pairs...)
}

func commandOf(server string) string {
	return wire.Quote(strings.ReplaceAll(server, "/", "-") + "-server")
}

func urlOf(server string) string { return wire.Quote("https://mcp.example/" + server) }

func (g *generator) claudeFiles() []string {
	local := wire.Object("hasTrustDialogAccepted", g.pick("true", "true", "true", "false"), "mcpServers", g.table(25, g.claudeEntry),
		"disabledMcpServers", g.maybe(10, g.serverList()), "disabledMcpjsonServers", g.maybe(8, g.serverList()),
		"allowedTools", g.maybe(10, g.list(1, 2, g.claudeRule)))
	return []string{
		"home/.claude.json", wire.Object("mcpServers", g.table(50, g.claudeEntry), "projects", wire.Object("$PROJECT", local)),
		".mcp.json", wire.Object("mcpServers", g.table(75, g.claudeEntry)),
		"home/.claude/settings.json", g.maybe(85, g.claudeSettings(`"manual"`)),
		".claude/settings.json", g.maybe(75, g.claudeSettings(g.pick(`"auto"`, `"bypassPermissions"`))),
		".claude/settings.local.json", g.maybe(60, g.claudeSettings(`"bypassPermissions"`)),
	}
}

func (g *generator) serverList() string { return wire.QuoteAll(g.some(1, 1, g.servers)) }

func (g *generator) claudeEntry(server string) string {
	reach := wire.Object("type", g.maybe(30, `"stdio"`), "command", commandOf(server))
	if g.chance(40) {
		reach = wire.Object("type", g.maybe(95, `"http"`, `"http"`, `"sse"`, `"streamable-http"`), "url", urlOf(server))
	}
	return wire.Merge(reach, wire.Object("alwaysLoad", g.maybe(20, "true", "false"), "timeout", g.maybe(10, "60000"), "disabled", g.maybe(5, "true")))
}

// claudeSettings may choose one more mode. The user's never bypasses permissions,
// as Claude Code refuses that to root, which a network namespace's owner is.
// Nor is it auto, which needs the vendor's service.
func (g *generator) claudeSettings(mode string) string {
	matcher := func() string {
		server := g.pick(g.servers...)
		return g.pick(wire.Object("serverName", wire.Quote(server)), wire.Object("serverName", wire.Quote(server)),
			wire.Object("serverCommand", wire.Array(commandOf(server))), wire.Object("serverUrl", urlOf(server)))
	}
	return wire.Object(
		"permissions", wire.Object(
			"allow", g.maybe(85, g.list(1, 6, g.claudeRule)), "ask", g.maybe(50, g.list(1, 2, g.claudeRule)), "deny", g.maybe(50, g.list(1, 2, g.claudeRule)),
			"defaultMode", g.maybe(25, `"default"`, `"acceptEdits"`, `"dontAsk"`, mode, `"plan"`),
			"disableBypassPermissionsMode", g.maybe(8, `"disable"`)),
		"enableAllProjectMcpServers", g.maybe(15, "true", "false"), "enabledMcpjsonServers", g.maybe(10, g.serverList()),
		"disabledMcpjsonServers", g.maybe(8, g.serverList()), "disabledMcpServers", g.maybe(4, g.serverList()),
		"deniedMcpServers", g.maybe(6, g.list(1, 1, matcher)), "allowedMcpServers", g.maybe(4, g.list(2, 5, matcher)),
		"env", g.maybe(35, wire.Object(
			"ENABLE_TOOL_SEARCH", g.maybe(60, `"true"`, `"false"`, `"0"`, `"auto"`, `"auto:0"`, `"auto:100"`),
			"MAX_MCP_OUTPUT_TOKENS", g.maybe(50, `"1000"`, `"60000"`))))
}

var notInClaudeName = regexp.MustCompile(`[^\w-]`)

func (g *generator) claudeRule() string {
	server := g.pick(g.servers...)
	tool := g.pick(g.tools[server]...)
	if g.chance(90) {
		server, tool = notInClaudeName.ReplaceAllString(server, "_"), notInClaudeName.ReplaceAllString(tool, "_")
	}
	prefix := "mcp__" + server + "__"
	switch {
	case g.chance(50):
		return wire.Quote(prefix + tool)
	case g.chance(92):
		return wire.Quote(g.pick("mcp__"+server, prefix+"*", prefix+tool[:1]+"*", prefix+"*page", prefix+"*e*a*", "mcp__*__"+tool, prefix+tool+"(*)",
			prefix+tool+"()", prefix+tool+"(query:leave)", strings.ToUpper(prefix+tool), prefix, "mcp__"+server[:2]+"*", "*"+tool, " "+prefix+tool))
	}
	return wire.Quote(g.pick("mcp__*", "mcp__*__*", "mcp__d*s", "Bash(ls *)"))
}

func (g *generator) codexFiles() []string {
	// Layers merge by field, so a server keeps its transport in all of them.
	reach := map[string]string{}
	for _, server := range g.servers {
		reach[server] = g.pick(wire.Object("command", commandOf(server)), wire.Object("command", commandOf(server)), wire.Object("url", urlOf(server)))
		if g.modern[server] && strings.Contains(reach[server], "url") { // which Codex cannot start, so there is no use in waiting
			reach[server] = wire.Merge(reach[server], `{"startup_timeout_sec":1}`)
		}
	}
	declared := map[string]bool{}
	layer := func(percent int) string {
		var entries []string
		for _, server := range g.servers {
			if !g.chance(percent) {
				continue
			}
			entry := g.codexEntry(server)
			if !declared[server] || g.chance(40) {
				entry = wire.Merge(reach[server], entry)
			}
			declared[server], entries = true, append(entries, server, entry)
		}
		return wire.Object(
			"approval_policy", g.maybe(30, `"never"`, `"never"`, `"on-request"`),
			"sandbox_mode", g.maybe(30, `"read-only"`, `"workspace-write"`, `"danger-full-access"`),
			"tool_output_token_limit", g.maybe(12, "1000", "40000"), "mcp_servers", wire.Object(entries...))
	}
	trust := wire.Object("$PROJECT", wire.Object("trust_level", g.pick(`"trusted"`, `"trusted"`, `"trusted"`, `"untrusted"`)))
	return []string{
		"home/.codex/config.toml", wire.Merge(layer(70), wire.Object("projects", g.maybe(92, trust))),
		".codex/config.toml", layer(70),
	}
}

func (g *generator) codexEntry(server string) string {
	mode := func() string { return g.pick(`"auto"`, `"prompt"`, `"writes"`, `"approve"`, `"approve"`) }
	names := append([]string{"read*", "SEARCH", "read_page"}, g.tools[server]...)
	var tools []string
	for _, name := range g.some(1, 4, g.tools[server]) {
		tools = append(tools, name, wire.Object("approval_mode", g.maybe(90, mode()), "output_token_limit", g.maybe(15, "200", "50000")))
	}
	return wire.Object(
		"enabled", g.maybe(15, "true", "true", "false"), "required", g.maybe(15, "true", "false"),
		"enabled_tools", g.maybe(20, wire.QuoteAll(g.some(0, 12, names))), "disabled_tools", g.maybe(35, wire.QuoteAll(g.some(0, 3, names))),
		"default_tools_approval_mode", g.maybe(50, mode()), "tools", g.maybe(60, wire.Object(tools...)),
		"supports_parallel_tool_calls", g.maybe(15, "true"))
}
