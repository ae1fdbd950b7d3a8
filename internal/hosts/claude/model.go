package claude

import (
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
)

var toolModel = host.Model{
	API: host.Anthropic,
	Rewrite: &host.Rewrite{
		Name: toolName, MaxName: 128, DropsDuplicates: true, Description: describe, Alters: alters,
		Schema: legacySchema, ModernSchema: modernSchema, DropsSchema: dropsSchema, Result: resultAsTold, Read: readAsTold, Unanswered: unanswered, SavedIn: savedIn, Tune: tune,
	},
	MaxDescription: 4096, MaxLoaded: 16_384, CutMark: "… [truncated]",
	Defers: true, ListsDeferred: true, HidesAppTools: true,
	Passes: host.StructuredFirst, ResultWarning: 10_000, ResultTokens: 25_000, ResultUnits: 50_000, SparesFailures: true, CutNotice: 500,
}

// tune applies what a tool's _meta asks for.
func tune(m host.Model, _ string, t trace.Tool) host.Model {
	meta := t.Get("_meta")
	m.Defers = m.Defers && meta.Get("anthropic/alwaysLoad").Type != gjson.True
	if most := meta.Get("anthropic/maxResultSizeChars"); most.Num >= 1 {
		const ceiling = 500_000
		m.ResultUnits, m.ResultTokens = int(min(most.Num, ceiling)), 0
	}
	return m
}

// describe puts first what a flattened schema no longer says.
func describe(t trace.Tool) string {
	description, constraint := t.Get("description").Str, constraintOf(t.Get("inputSchema"))
	if description != "" && constraint != "" {
		constraint += "\n\n"
	}
	return visible(constraint + description)
}

// visible normalises text, and takes out the characters that nobody can see.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Co) {
			return -1
		}
		return r
	}, norm.NFKC.String(text))
}

// unanswered is a host.Rewrite's Unanswered. Where nobody can be asked, Claude Code adds a paragraph of advice.
func unanswered(c *trace.Call, _ []string) string {
	lacking := "<tool_use_error>Error: No such tool available: " + toolName(c.Server, c.Target) + "</tool_use_error>"
	switch {
	case c.Outcome == trace.Denied:
		return lacking
	case c.Outcome == trace.Refused && strings.Contains(c.Reason, "nobody"):
		return lacking + strings.Repeat(host.UnknownCause, 3)
	}
	return lacking + host.UnknownCause
}
