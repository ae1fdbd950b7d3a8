package budget

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const querySchema = `{"type":"object","properties":{"query":{"type":"string"}}}`

func defined(name, description, schema string) trace.Tool {
	return trace.Tool{Name: name, Definition: fmt.Appendf(nil, `{"name":%s,"description":%s,"inputSchema":%s}`,
		wire.Quote(name), wire.Quote(description), schema)}
}

// tool has a description of about that many tokens.
func tool(name string, words int) trace.Tool {
	return defined(name, strings.Repeat(" word", words), querySchema)
}

func hidden(t trace.Tool) trace.Tool {
	t.Hidden = true
	return t
}

func server(name string, tools ...trace.Tool) *trace.Catalog {
	return &trace.Catalog{Server: name, Tools: tools}
}

func setup(profile string, catalogs ...*trace.Catalog) Setup {
	return Setup{Key: Key{Profile: profile}, Host: host.Builtin, Catalogs: catalogs}
}

func under(name string, s Setup) Setup {
	s.Host = hosts.Named(name)
	return s
}

func report(opts Options, setups ...Setup) *Report {
	opts.Counter, opts.Window = tokens.O200k, 1000
	return New(setups, opts)
}

func texts[T fmt.Stringer](items []T) []string {
	var all []string
	for _, item := range items {
		all = append(all, item.String())
	}
	return all
}

func TestProfileAddsUpItsToolsAndInstructions(t *testing.T) {
	docs := server("docs", tool("light", 1), tool("heavy", 50), hidden(tool("wipe", 500)))
	docs.Instructions = "Search first."
	idle := server("idle", hidden(tool("x", 1)))
	idle.Instructions = "Never read."
	r := report(Options{}, setup("default", idle, docs))

	p := r.Profiles[0]
	require.Len(t, p.Tools, 2)
	assert.Equal(t, "mcp.docs.heavy", p.Tools[0].Name)
	assert.Equal(t, p.Tools[0].Tokens+p.Tools[1].Tokens+tokens.O200k.Text("Search first."), p.Tokens)
	assert.Equal(t, p.Tokens, p.Names+p.Descriptions+p.Schemas+p.Instructions)
	assert.Equal(t, Server{Name: "docs", Tokens: p.Tokens, Parts: p.Parts, Tools: 2, Hidden: 1}, p.Servers[0])
	assert.InDelta(t, float64(p.Tokens)/1000, p.Share, 1e-9)
	assert.True(t, r.Passed)
	assert.Empty(t, r.Findings)
}

func TestClaudesPreambleIsCountedOnceAndEveryNumberIsLabelled(t *testing.T) {
	var sixty []trace.Tool
	for i := range 60 {
		sixty = append(sixty, tool(fmt.Sprint("t", i), 0))
	}
	r := report(Options{}, setup("one", server("s", sixty[0])), setup("sixty", server("s", sixty...)))
	one, many := r.Profiles[0], r.Profiles[1]
	assert.Equal(t, 60*one.Tokens, many.Tokens)
	for _, p := range r.Profiles {
		assert.InDelta(t, 1.62*float64(p.Tokens)+290, p.Claude.Low, 1)
		assert.InDelta(t, 2.02*float64(p.Tokens)+675, p.Claude.High, 1)
	}
	data, err := json.Marshal(r)
	require.NoError(t, err)
	for _, label := range []string{`"encoding":"o200k_base"`, `"rendering":"compact JSON`, `"claude_estimate":{"low"`} {
		assert.Contains(t, string(data), label)
	}
	assert.Nil(t, measure(tokens.CL100k, setup("one", server("s", sixty[0]))).Claude)
}

func TestComparisonNamesWhatVariesAndWhatDiffers(t *testing.T) {
	r := report(Options{},
		setup("full", server("docs", tool("search", 5), tool("export", 90), tool("wipe", 9))),
		setup("review", server("docs", tool("search", 5), hidden(tool("export", 90)), hidden(tool("wipe", 9)))))
	require.Len(t, r.Differences, 2)
	assert.Equal(t, Difference{"mcp.docs.export", []int{r.Profiles[0].Tools[0].Tokens, 0}}, r.Differences[0])

	s := setup("full", server("docs", tool("search", 500)))
	r = report(Options{}, s, under("claude", s), under("codex", s))
	assert.Equal(t, []string{"mcpbench", "claude", "codex"}, []string{r.Profiles[0].Name, r.Profiles[1].Name, r.Profiles[2].Name})
}

func TestUpFrontCostFollowsTheHostsDeferral(t *testing.T) {
	s := setup("full", server("docs", tool("search", 500)))
	s.Catalogs[0].Instructions = "Search first."
	instructions := tokens.O200k.Text("Search first.")
	plain, claude := measure(tokens.O200k, s), measure(tokens.O200k, under("claude", s))
	assert.Equal(t, plain.Tokens, plain.UpFront)
	assert.Equal(t, instructions+tokens.O200k.Text("mcp__docs__search\n"), claude.UpFront)
	assert.Equal(t, instructions+tokens.O200k.Text("docs\n"), measure(tokens.O200k, under("codex", s)).UpFront)
	assert.InDelta(t, 170, plain.ServeDefer, 50)

	s.AlwaysLoaded = []string{"docs"}
	assert.Equal(t, claude.Tokens, measure(tokens.O200k, under("claude", s)).UpFront)
}

func accept(hostName string, catalogs ...*trace.Catalog) []string {
	return texts(Accept(hosts.Named(hostName), catalogs))
}

func TestNamesCollideOnlyAfterTheHostsPrefix(t *testing.T) {
	twins := []*trace.Catalog{server("a", tool("search", 1)), server("b", tool("search", 1))}
	assert.Empty(t, accept("claude", twins...))
	assert.Equal(t, []string{"mcp.b.search: collides with mcp.a.search: both are named search"}, accept("docker", twins...))

	assert.Equal(t, []string{"mcp.a__b.c: collides with mcp.a.b__c: both are named mcp__a__b__c"},
		accept("mcpbench", server("a", tool("b__c", 1)), server("a__b", tool("c", 1))))
	assert.Empty(t, accept("mcpbench", server("a", hidden(tool("b__c", 1))), server("a__b", tool("c", 1))))

	found := Accept(hosts.Named("codex"), []*trace.Catalog{server("s", tool("a-b", 1), tool("a_b", 1))})
	require.Len(t, found, 1)
	assert.Equal(t, diag.Warning, found[0].Severity)
	assert.Regexp(t, `codex calls this one mcp__s__a_b_[0-9a-f]{12}$`, found[0].Message)
}

func TestNamesAreJudgedAsTheHostSendsThem(t *testing.T) {
	named := func(length int) *trace.Catalog {
		return server(strings.Repeat("s", 20), tool(strings.Repeat("t", length), 1))
	}
	assert.Empty(t, accept("claude", named(37)))
	assert.Contains(t, accept("claude", named(38))[0], "it has 65 characters, and model APIs take 64")
	assert.Empty(t, accept("docker", named(38)))
	assert.Contains(t, accept("claude", named(102))[0], "claude drops this tool")
	assert.Contains(t, accept("codex", named(102))[0], "codex shortens the name, from 129 characters")

	assert.Contains(t, accept("mcpbench", server("s", tool("a.b", 1)))[0], "mcp__s__a.b holds '.'")
	assert.Empty(t, accept("claude", server("s", tool("a.b", 1))))
	assert.Empty(t, accept("neocode", server("s", tool("ab", 1))))
}

func TestRefusedSchemasAreLocatedByPointer(t *testing.T) {
	for _, c := range []struct {
		api    API
		schema string
		want   []string
	}{
		{Anthropic, `{"type":"object","oneOf":[{"required":["a"]},{"required":["b"]}]}`, []string{"/oneOf"}},
		{Anthropic, `{"type":"object","properties":{"a":{"anyOf":[{"type":"array"}]},"a/b[]":{}}}`, []string{"/properties/a~1b[]"}},
		{Anthropic, `{"type":"object"}`, nil},
		{OpenAI, `{"type":"object"}`, []string{""}},
		{OpenAI, `{"type":"object","properties":{"x":{"type":"array"}}}`, []string{"/properties/x"}},
		{OpenAI, `{"type":"object","properties":{},"$defs":{"d":{"anyOf":[{},{"items":{"type":["array","null"]}}]}}}`, []string{"/$defs/d/anyOf/1/items"}},
		{OpenAI, `{"type":"object","properties":{"type":{"default":{"type":"array"}},"m":{"type":"object","additionalProperties":{}}}}`, nil},
		{OpenAI, querySchema, nil},
		{OpenAIStrict, querySchema, []string{"", "/properties/query"}},
		{OpenAIStrict, `{"type":"object","properties":{"q":{}},"required":["q"],"additionalProperties":false}`, nil},
	} {
		var got []string
		for _, f := range Accept(host.Builtin, []*trace.Catalog{server("s", defined("t", "", c.schema))}, c.api) {
			assert.Contains(t, f.Message, "valid MCP, but "+string(c.api)+" refuses")
			assert.Equal(t, "mcp.s.t", f.Subject)
			got = append(got, strings.TrimPrefix(f.Pointer, "/inputSchema"))
		}
		assert.Equal(t, c.want, got, "%s %s", c.api, c.schema)
	}
}

func TestAHostIsJudgedByItsOwnAPI(t *testing.T) {
	bare := server("s", defined("t", "", `{"type":"object"}`))
	assert.Empty(t, accept("claude", bare))
	choice := server("s", defined("t", "", `{"type":"object","enum":[{}]}`))
	assert.Empty(t, accept("claude", choice))
	assert.Equal(t, diag.Error, Accept(hosts.Named("codex"), []*trace.Catalog{choice})[0].Severity)
	assert.Equal(t, diag.Warning, Accept(host.Builtin, []*trace.Catalog{bare})[0].Severity)
}

func TestAVeryDeepSchemaIsReportedAndNotWalked(t *testing.T) {
	deep := `{"type":"object","properties":{"x":` + strings.Repeat(`{"items":`, 9000) + "{}" + strings.Repeat("}", 9002)
	found := accept("claude", server("s", defined("t", "", deep)))
	require.Len(t, found, 1)
	assert.Contains(t, found[0], "nests more than 64 deep")
}

func TestTextThatTheHostCutsIsReportedOnceForAllProfiles(t *testing.T) {
	docs := server("docs", tool("search", 4000))
	docs.Instructions = strings.Repeat("x", 4097)
	assert.Equal(t, []string{
		"mcp.docs: claude cuts these instructions of 4097 characters at 4096",
		"mcp.docs.search: claude cuts this description of 20000 characters at 16384",
	}, texts(report(Options{}, setup("a", docs), setup("b", docs)).Findings))
	assert.False(t, slices.ContainsFunc(Accept(hosts.Named("codex"), []*trace.Catalog{docs}), func(f diag.Finding) bool { return f.Kind == CutText }))
}

func TestASchemaIsJudgedAsItsHostSendsIt(t *testing.T) {
	repaired := server("s", defined("now", "", `{"type":"object"}`), defined("tags", "", `{"type":"object","properties":{"t":{"type":"array"}}}`))
	assert.Empty(t, accept("codex", repaired))

	old := server("s", defined("q", "", `{"type":"object","properties":{"a":{"type":"any"},"b":{"type":"string","required":true},`+
		`"n":{"type":"number","exclusiveMinimum":true},"fine":{"type":"string","pattern":"^(?!x)"}}}`))
	var places []string
	for _, f := range Accept(hosts.Named("claude"), []*trace.Catalog{old}) {
		assert.Equal(t, diag.Error, f.Severity)
		places = append(places, strings.TrimPrefix(f.Pointer, "/inputSchema/properties/"))
	}
	assert.Equal(t, []string{"a/type", "b/required", "n/exclusiveMinimum", ""}, places, "the last says that the tool is dropped")
}
