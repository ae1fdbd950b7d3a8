package audit

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// transcript reads lines that start with > from the client, and < from the server.
func transcript(lines ...string) *trace.Trace {
	t := &trace.Trace{Session: trace.Session{Origin: trace.Recorded}}
	t.Write(trace.Event{Conn: 1, Open: &trace.Conn{Server: "docs", Transport: "stdio"}})
	for line := range strings.SplitSeq(strings.Join(lines, "\n"), "\n") {
		from := map[byte]trace.Peer{'>': trace.Client, '<': trace.Server}[line[0]]
		frame(t, from, wire.Frame{Data: []byte(line[1:])})
	}
	return t
}

func frame(t *trace.Trace, from trace.Peer, f wire.Frame) {
	t.Duration += time.Millisecond
	t.Write(trace.Event{At: t.Duration, Conn: 1, From: from, Side: trace.BothSides, Frame: f})
}

func ask(id int, method, params string) string {
	return ">" + string(wire.NewRequest(fmt.Sprint(id), method, params))
}

func exchange(id int, method, params, result string) string {
	return ask(id, method, params) + "\n<" + string(wire.NewResult(fmt.Sprint(id), result))
}

func hello(listChanged bool) string {
	return exchange(0, "initialize", `{}`, fmt.Sprintf(`{"protocolVersion":"2025-11-25","serverInfo":{"name":"d","version":"1"},"capabilities":{"tools":{"listChanged":%t}}}`, listChanged))
}

func list(id int, params, result string) string { return exchange(id, "tools/list", params, result) }

const (
	changed = `<{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`
	a, b    = `{"name":"a","inputSchema":{"type":"object"}}`, `{"name":"b","inputSchema":{"type":"object"}}`
)

func brief(findings []*Breach) (lines []string) {
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s %s %d", f.By, f.Kind, f.Count))
	}
	return lines
}

func TestFindingsNameTheSideAtFault(t *testing.T) {
	for name, test := range map[string]struct{ lines, want []string }{
		"a clean session": {[]string{
			hello(true), list(1, `{}`, `{"tools":[`+a+`],"nextCursor":"p2"}`), list(2, `{"cursor":"p2"}`, `{"tools":[`+b+`]}`),
			changed, list(3, `{}`, `{"tools":[`+a+`,`+b+`]}`) + "\r", `<{"jsonrpc":"2.0","id":1,"method":"roots/list"}`, `>{"id":1,"result":{}}`,
			ask(4, "tools/call", a), `>{"method":"notifications/cancelled","params":{"requestId":4}}`, ask(5, "subscriptions/listen", `{}`),
		}, nil},
		"a banner and a status object": {[]string{"<ready v1", `<{"status":200}`, hello(true)}, []string{"server stray_output 2"}},
		"a client's stray line":        {[]string{">hello"}, []string{"client stray_output 1"}},
		"a byte order mark":            {[]string{ask(1, "ping", ""), "<" + wire.BOM + `{"jsonrpc":"2.0","id":1,"result":{}}`}, []string{"server byte_order_mark 1"}},
		"an id reused in flight": {
			[]string{ask(1, "ping", ""), exchange(1, "ping", "", `{}`), `<{"jsonrpc":"2.0","id":1,"result":{}}`}, []string{"client reused_id 1"},
		},
		"an id reused in a legacy session": {
			[]string{hello(true), exchange(1, "ping", "", `{}`), exchange(1, "ping", "", `{}`)}, []string{"client reused_id 1"},
		},
		"an id used again without a session": {[]string{exchange(1, "ping", "", `{}`), exchange(1, "ping", "", `{}`)}, nil},
		"an id that changed type":            {[]string{ask(7, "ping", ""), `<{"jsonrpc":"2.0","id":"7","result":{}}`}, []string{"server retyped_id 1"}},
		"ambiguous keys": {
			[]string{ask(1, "tools/call", `{"name":"read","Name":"wipe"}`), `<{"jsonrpc":"2.0","id":1,"result":{"content":[]},"result":{"content":[]}}`},
			[]string{"client ambiguous_keys 1", "server ambiguous_keys 1"},
		},
		"requests never answered": {
			[]string{ask(1, "tools/call", a), `<{"jsonrpc":"2.0","id":1,"method":"roots/list"}`}, []string{"server unanswered 1", "client unanswered 1"},
		},
		"a second page never fetched": {[]string{list(1, `{}`, `{"tools":[],"nextCursor":"p2"}`)}, []string{"client unfetched_page 1"}},
		"a cursor that does not advance": {
			[]string{list(1, `{}`, `{"tools":[],"nextCursor":"x"}`), list(2, `{"cursor":"x"}`, `{"tools":[],"nextCursor":"x"}`)},
			[]string{"server endless_pages 1"},
		},
		"an empty cursor":          {[]string{list(1, `{}`, `{"tools":[],"nextCursor":""}`)}, []string{"server endless_pages 1"}},
		"a change never re-listed": {[]string{hello(true), list(1, `{}`, `{"tools":[]}`), changed}, []string{"client not_relisted 1"}},
		"a change not advertised":  {[]string{changed, hello(false), list(1, `{}`, `{"tools":[]}`)}, []string{"server not_advertised 1"}},
		"a shuffled list": {
			[]string{list(1, `{}`, `{"tools":[`+a+`,`+b+`]}`), list(2, `{}`, `{"tools":[`+b+`,`+a+`]}`)}, []string{"server shuffled_tools 1"},
		},
		"a list that grew": {[]string{list(1, `{}`, `{"tools":[`+a+`]}`), list(2, `{}`, `{"tools":[`+b+`,`+a+`]}`)}, nil},
	} {
		assert.Equal(t, test.want, brief(Check(transcript(test.lines...))), name)
	}
}

func TestHowAServerEndsIsJudged(t *testing.T) {
	session := transcript(ask(3, "tools/call", a))
	frame(session, trace.Server, wire.Frame{Data: []byte(`{"id":3,"res`), Partial: true, Fault: "crash"})
	frame(session, trace.Server, wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 137, Leftover: true, Forced: true}})
	findings := Check(session)
	assert.Equal(t, []string{"server unanswered 1", "server cut_message 1", "server leftover_children 1", "server ignored_close 1"}, brief(findings))
	assert.Contains(t, findings[0].Message, "exit status 137")
	assert.Equal(t, []string{"docs", "crash"}, []string{findings[1].Server, findings[1].Fault})
}

func TestAnIncompleteSessionBlamesNobodyForWhatHadYetToHappen(t *testing.T) {
	session := transcript("<banner", list(1, `{}`, `{"tools":[],"nextCursor":"p2"}`), changed, ask(2, "ping", ""), `<{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	session.Incomplete = "killed"
	assert.Equal(t, []string{"server stray_output 1"}, brief(Check(session)))
}

func TestAnErrorPageOverHTTPIsNotStrayOutput(t *testing.T) {
	session := transcript("<<html>Bad Gateway</html>")
	session.Events[0].Open.Transport = "http"
	assert.Empty(t, Check(session))
}

func output(schema, result string) []*Breach {
	return Check(transcript(list(1, `{}`, `{"tools":[{"name":"a","inputSchema":{"type":"object"},"outputSchema":{"type":"object",`+schema[1:]+`}]}`), exchange(2, "tools/call", a, result)))
}

func TestResultsAreHeldToTheirOutputSchema(t *testing.T) {
	const schema = `{"properties":{"n":{"type":"integer","maximum":9007199254740992},"s":{"pattern":"^(?!x)"}},"required":["n"]}`
	for result, want := range map[string]string{
		`{"content":[],"structuredContent":{"n":1,"s":"y"}}`:        "",
		`{"content":[],"structuredContent":{"n":"1"}}`:              "at '/n': got string, want integer",
		`{"content":[],"structuredContent":{"n":9007199254740993}}`: "maximum",
		`{"content":[]}`:                  "no structuredContent",
		`{"content":[],"isError":true}`:   "",
		`{"resultType":"input_required"}`: "",
		`{"content":[],"structuredContent":{"n":"REDACTED-0123456789ab"}}`: "",
		`{"content":[],"structuredContent":{"s":"REDACTED-0123456789ab"}}`: "missing property 'n'",
	} {
		if findings := output(schema, result); want == "" {
			assert.Empty(t, findings, result)
		} else if assert.Equal(t, []string{"server output_schema 1"}, brief(findings), result) {
			assert.Contains(t, findings[0].Message, want)
		}
	}
}

func TestAReferenceIsNeverFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a $ref was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(file, []byte(`{}`), 0o600))
	for _, url := range []string{server.URL, "file://" + filepath.ToSlash(file)} {
		for _, key := range []string{"$ref", "$schema"} {
			findings := output(`{"`+key+`":"`+url+`"}`, `{"content":[],"structuredContent":{}}`)
			assert.Equal(t, []string{"server unchecked_schema 1"}, brief(findings), url)
		}
	}
	local := output(`{"$schema":"http://json-schema.org/draft-07/schema#","$ref":"#/definitions/n","definitions":{"n":{"type":"number"}}}`, `{"content":[],"structuredContent":{}}`)
	assert.True(t, slices.ContainsFunc(local, func(f *Breach) bool { return f.Kind == OutputSchema }))
}
