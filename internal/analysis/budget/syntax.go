package budget

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A syntax writes a suggestion as one host's file would say it.
type syntax struct {
	name, file string
	comments   bool
	write      func([]choice) string
}

var syntaxes = []syntax{
	{"mcpbench", "mcpbench.yaml", true, func(choices []choice) string {
		return "profiles:\n  suggested:\n    allow:\n" + allowList(choices, 6)
	}},
	{"neocode", "~/.neocode/config.yaml", true, func(choices []choice) string {
		return "tools:\n  mcp:\n    exposure:\n      allowlist:\n" + allowList(choices, 8)
	}},
	{"claude", ".claude/settings.json", false, claudeSettings},
	{"codex", ".codex/config.toml", true, codexConfig},
	{"docker", "the profile's export", true, dockerProfile},
}

// Syntaxes lists the hosts in whose syntax a suggestion can be written.
func Syntaxes() []string {
	names := make([]string, len(syntaxes))
	for i, s := range syntaxes {
		names[i] = s.name
	}
	return names
}

func syntaxNamed(name string) syntax { return syntaxes[max(0, slices.Index(Syntaxes(), name))] }

func allowList(choices []choice, indent int) string {
	var b strings.Builder
	for _, ch := range choices {
		for _, pattern := range ch.patterns() {
			if strings.ContainsFunc(pattern, func(r rune) bool { return !nameRune(r) && r != '.' }) {
				pattern = quote(pattern)
			}
			fmt.Fprintf(&b, "%*s- %s\n", indent, "", pattern)
		}
	}
	return b.String()
}

// claudeSettings denies, as Claude Code's allow rules approve and hide nothing.
func claudeSettings(choices []choice) string {
	model := hosts.Named("claude").Model
	var rules []string
	for _, ch := range choices {
		if !ch.used {
			prefix, _ := model.ToolName(ch.server, "")
			rules = append(rules, "\n      "+quote(strings.TrimSuffix(prefix, "__")))
			continue
		}
		for _, tool := range ch.drop {
			name, _ := model.ToolName(ch.server, tool)
			rules = append(rules, "\n      "+quote(name))
		}
	}
	return "{\n  \"permissions\": {\n    \"deny\": [" + strings.Join(rules, ",") + "\n    ]\n  }\n}\n"
}

func codexConfig(choices []choice) string {
	tables := make([]string, len(choices))
	for i, ch := range choices {
		name, setting := ch.server, "enabled = false"
		if strings.ContainsFunc(name, func(r rune) bool { return !nameRune(r) }) {
			name = quote(name)
		}
		if ch.used {
			setting = "enabled_tools = " + quotedList(ch.keep)
		}
		tables[i] = fmt.Sprintf("[mcp_servers.%s]\n%s\n", name, setting)
	}
	return strings.Join(tables, "\n")
}

func dockerProfile(choices []choice) string {
	var b strings.Builder
	for _, ch := range choices {
		fmt.Fprintf(&b, "  - snapshot: {server: {name: %s}}\n    tools: %s\n", quote(ch.server), quotedList(ch.keep))
	}
	return "servers:\n" + b.String()
}

func quotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// quote writes a string that JSON, YAML and TOML all read, and that a terminal only shows.
func quote(s string) string {
	var b strings.Builder
	for _, r := range wire.Quote(s) {
		if unicode.IsPrint(r) || r > 0xFFFF {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}
