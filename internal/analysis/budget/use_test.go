package budget

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A recording builds the trace of a host's session with one server.
type recording struct{ *trace.Trace }

func record(server, capabilities string) recording {
	r := recording{&trace.Trace{Session: trace.Session{Origin: trace.Recorded, Name: server}}}
	r.Write(trace.Event{Conn: 1, Open: &trace.Conn{Server: server}})
	return r.exchange("initialize", "{}", `{"capabilities":`+capabilities+"}")
}

func (r recording) send(from trace.Peer, data []byte) recording {
	r.Write(trace.Event{Conn: 1, From: from, Side: trace.BothSides, Frame: wire.Frame{Data: data}})
	return r
}

func (r recording) exchange(method, params, result string) recording {
	id := strconv.Itoa(len(r.Events))
	return r.send(trace.Client, wire.NewRequest(id, method, params)).send(trace.Server, wire.NewResult(id, result))
}

func page(rest string, names ...string) string {
	definitions := make([]string, len(names))
	for i, name := range names {
		definitions[i] = string(tool(name, 5).Definition)
	}
	return `{"tools":[` + strings.Join(definitions, ",") + "]" + rest + "}"
}

func (r recording) list(names ...string) recording {
	return r.exchange("tools/list", "{}", page("", names...))
}

func (r recording) call(name, text string) recording {
	return r.exchange("tools/call", `{"name":`+wire.Quote(name)+`,"arguments":{"query":"a"}}`, `{"content":[{"type":"text","text":`+wire.Quote(text)+"}]}")
}

func (r recording) announce() recording {
	return r.send(trace.Server, wire.NewRequest("", "notifications/tools/list_changed", ""))
}

// ofSessions reports on sessions, with the tools that they listed.
func ofSessions(recordings ...recording) *Report {
	var sessions []*trace.Trace
	for i, r := range recordings {
		r.ID = int64(i + 1)
		sessions = append(sessions, r.Trace)
	}
	return report(Options{Sessions: sessions}, setup("default", CatalogsOf(sessions)...))
}

func TestEveryPageIsCountedAndAnUnfetchedPageFails(t *testing.T) {
	r := record("docs", "{}").exchange("tools/list", "{}", page(`,"nextCursor":"p2"`, "a"))
	assert.Equal(t, []string{"the count of docs is incomplete: the client never asked for the next page"}, texts(ofSessions(r).Failures))

	r.exchange("tools/list", `{"cursor":"p2"}`, page("", "b"))
	whole := ofSessions(r)
	assert.True(t, whole.Passed)
	assert.Len(t, whole.Profiles[0].Tools, 2)

	sessions := []*trace.Trace{r.Trace}
	found := report(Options{Listings: sessions}, under("neocode", setup("default", CatalogsOf(sessions)...))).Findings
	assert.Equal(t, []string{"mcp.docs: neocode reads only the first page of this tool list; every page is counted here"}, texts(found))
}

func TestASessionWithoutAToolListIsNoCountOfZero(t *testing.T) {
	unlisted := record("docs", "{}").call("a", "ok")
	assert.False(t, ofSessions(unlisted).Passed)
	assert.True(t, ofSessions(record("docs", "{}").list("a"), unlisted).Passed)
}

func TestAChangedListIsBudgetedAtItsLargestAndMissedChangesAreFlagged(t *testing.T) {
	const advertised = `{"tools":{"listChanged":true}}`
	r := ofSessions(record("docs", advertised).list("a").call("a", "").announce().list("a", "b").announce().list("a"))
	assert.Len(t, r.Profiles[0].Tools, 2)
	assert.Empty(t, r.Findings)

	assert.Equal(t, []string{"mcp.docs: its tools changed and were never re-listed, so the host kept the old list"},
		texts(ofSessions(record("docs", advertised).list("a").announce()).Findings))
	assert.Equal(t, []string{"mcp.docs: list_changed was sent but not advertised, so some hosts ignore it"},
		texts(ofSessions(record("docs", `{"tools":{}}`).list("a").announce().list("a", "b")).Findings))
}

func TestShuffledToolsAreReportedAndAddedOnesAreNot(t *testing.T) {
	assert.Empty(t, ofSessions(record("docs", "{}").list("a", "b").list("a", "new", "b")).Findings)
	assert.Equal(t, []string{"mcp.docs: the order of its tools changes between listings, which defeats prompt caching"},
		texts(ofSessions(record("docs", "{}").list("a", "b"), record("docs", "{}").list("b", "a")).Findings))
}

func TestBloatedResultsAreTotalledNamedAndHeldAgainstTheCap(t *testing.T) {
	snapshot := func(rows int) string {
		var b strings.Builder
		for i := range rows {
			fmt.Fprintf(&b, "- link \"Item %d\" [ref=e%d]\n", i*7919%10007, i)
		}
		return b.String()
	}
	big, middling := snapshot(7000), snapshot(1000)
	require.Greater(t, len(big), 200_000)
	u := ofSessions(record("web", "{}").list("snapshot", "wait", "drag").
		call("wait", middling).call("snapshot", big).call("snapshot", big).call("snapshot", big)).Use

	each, arguments := tokens.O200k.Text(big), tokens.O200k.Text(`{"query":"a"}`)
	assert.Equal(t, ToolUse{Name: "mcp.web.snapshot", Calls: 3, Arguments: 3 * arguments, Results: 3 * each, Largest: each}, u.Tools[0])
	assert.Equal(t, 3*each+tokens.O200k.Text(middling), u.Results)
	assert.Equal(t, "mcp.web.snapshot", u.Largest[0].Tool)
	assert.Len(t, u.OverCap, 3)
	assert.True(t, u.Largest[3].Warned && !u.Largest[3].Cut)
	require.Len(t, u.Unused, 1)
	assert.Equal(t, "mcp.web.drag", u.Unused[0].Name)
}

func TestRedactedAndUnstoredResultsAreSaidToBeSo(t *testing.T) {
	redacted, summary := record("docs", "{}").list("a").call("a", "REDACTED"), record("docs", "{}").list().call("a", "digest")
	redacted.Redacted, summary.Summary = true, true
	r := ofSessions(redacted, summary)
	assert.Len(t, r.Profiles[0].Tools, 1)
	assert.Equal(t, tokens.O200k.Text("REDACTED"), r.Use.Results)
	assert.Regexp(t, "after redaction.*1 of the calls were not stored", strings.Join(r.Use.Notes, " "))
}

func suggested(t *testing.T, syntax string, session recording, s Setup) *Suggestion {
	t.Helper()
	r := report(Options{Sessions: []*trace.Trace{session.Trace}}, s)
	require.NoError(t, r.Suggest(tokens.O200k, syntax))
	return r.Suggestion
}

func TestSuggestionKeepsWhatWasCalledInEachSyntax(t *testing.T) {
	for syntax, want := range map[string]string{
		"":        `{"profiles":{"suggested":{"allow":["mcp.docs.search"]}}}`,
		"cursor":  `{"profiles":{"suggested":{"allow":["mcp.docs.search"]}}}`,
		"neocode": `{"tools":{"mcp":{"exposure":{"allowlist":["mcp.docs.search"]}}}}`,
		"claude":  `{"permissions":{"deny":["mcp__docs__export","mcp__mail"]}}`,
		"codex":   `{"mcp_servers":{"docs":{"enabled_tools":["search"]},"mail":{"enabled":false}}}`,
		"docker": `{"servers":[{"snapshot":{"server":{"name":"docs"}},"tools":["search"]},
			{"snapshot":{"server":{"name":"mail"}},"tools":[]}]}`,
	} {
		s := suggested(t, syntax, record("docs", "{}").call("search", "ok"), agreed())
		parse := doc.ParseYAML
		if syntax == "codex" {
			parse = doc.ParseTOML
		}
		node, err := parse("suggested", s.Text)
		require.NoError(t, err, s.Text)
		assert.JSONEq(t, want, string(node.JSON()))

		p := measure(tokens.O200k, agreed())
		assert.Equal(t, p.Tools[0].Tokens+p.Tools[2].Tokens, s.Saves)
		assert.Equal(t, p.Tokens-s.Saves, s.Tokens)
	}
}

func TestSuggestedPatternsSelectOddNamesAndNoOthers(t *testing.T) {
	for _, name := range []string{"a*", "a[1]", `a\b`, "a,b|{c}", "a..b.", "a: #b ", "a/b\u0085\x1b", "漢"} {
		s := suggested(t, "", record("docs", "{}").call(name, "ok"), setup("full", server("docs", tool(name, 1), tool("ab", 1))))
		node, err := doc.ParseYAML("suggested", s.Text)
		require.NoError(t, err, s.Text)
		var rules policy.Rules
		require.NoError(t, doc.Decode(node.Get("profiles").Get("suggested"), &rules), s.Text)
		assert.True(t, rules.Allow.V[0].Match("docs", name), s.Text)
		assert.False(t, rules.Allow.V[0].Match("docs", "ab"), s.Text)
	}
}

func TestSuggestionKeepsAServerWhoseResourcesWereRead(t *testing.T) {
	session := record("docs", "{}").exchange("resources/read", `{"uri":"a"}`, `{"contents":[]}`)
	assert.Equal(t, []string{"mcp.docs.search"}, suggested(t, "", session, agreed()).Allow)
}

func TestARecordingUnderAnotherNameIsMatchedByItsTools(t *testing.T) {
	assert.Equal(t, []string{"mcp.mail.send"}, suggested(t, "", record("postbox", "{}").call("send", "ok"), agreed()).Allow)

	r := report(Options{Sessions: []*trace.Trace{record("postbox", "{}").call("other", "ok").Trace}}, agreed())
	assert.Equal(t, []string{"the sessions call postbox, which is none of these servers"}, r.Use.Notes)
	assert.ErrorContains(t, r.Suggest(tokens.O200k, ""), "nothing to suggest")
}
