package generated_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const u1, u2, u3 = "8f3a9c21-7b4e-4d10-9a55-0c1d2e3f4a5b", "1b2c3d4e-5f60-4a71-8b92-a3b4c5d6e7f8", "99999999-aaaa-4bbb-8ccc-dddddddddddd"

// session reads lines of "tool arguments -> answer". An answer that is no JSON object is text.
func session(text string) (calls []generated.Call) {
	for line := range strings.Lines(strings.NewReplacer("$1", u1, "$2", u2, "$3", u3).Replace(text)) {
		request, answer, _ := strings.Cut(strings.TrimSpace(line), " -> ")
		tool, arguments, _ := strings.Cut(request, " ")
		c := &trace.Call{Method: trace.CallTool, Target: tool, Outcome: trace.OK, Result: wire.TextResult(answer)}
		if strings.Contains(tool, "://") {
			c.Method = trace.ReadResource
		}
		if strings.HasPrefix(answer, "{") {
			c.Result = wire.Object("structuredContent", answer)
		}
		c.Params = trace.Params(c.Method, tool, arguments)
		calls = append(calls, generated.Call{Call: c})
	}
	return calls
}

// differences follows the first session's requests in the second, and lists where the two differ.
func differences(was, is []generated.Call) (found []string) {
	var m generated.Matcher
	for i, masked := range generated.Mask(was) {
		for _, v := range masked.Gives {
			if v.Unsure {
				m.Recall(v.Mask(), v.Text())
			}
		}
		m.Taken = was[i].During.From
		if sent := m.Follow(masked); !canon.Equal(sent, generated.Request(is[i].Call)) {
			found = append(found, fmt.Sprintf("%d sends %s", i+1, sent))
		}
		for _, d := range canon.Diff(masked.Answer, m.Match(masked.Answer, is[i]), canon.Ignore{}, nil) {
			found = append(found, fmt.Sprintf("%d %v", i+1, d))
		}
	}
	return found
}

func TestAnUnchangedServerMatchesAndIsFollowed(t *testing.T) {
	// Each [a|b] is a in one session and b in the other.
	for _, text := range []string{
		`create -> {"id":"[$1|$2]"}` + "\n" + `get {"id":"[$1|$2]"} -> {"id":"[$1|$2]","url":"/issues/[$1|$2]/"}`,
		"create -> Created issue [8f3a9c21|12345678].\n" + `link {"note":"see [8f3a9c21|12345678] first"} -> ok`,
		"create -> Created issue [8f3a|77c0]\nissues://[8f3a|77c0]/body -> issue [8f3a|77c0]",
		"create -> Created issue [12345678|abcdef12]\n" + `get {"id":"[12345678|abcdef12]"} -> ok`,
		`create -> {"id":"[iss_k3Jd9Xq2|iss_abcdefgh]"}` + "\n" + `get {"id":"[iss_k3Jd9Xq2|iss_abcdefgh]"} -> ok`,
		`create -> {"id":"[brave-otter|calm-heron]"}` + "\n" + `get {"id":"[brave-otter|calm-heron]"} -> got [brave-otter|calm-heron]`,
		`create_issue {"priority":1} -> {"id":[1|8],"count":1,"priority":1}` + "\n" +
			`add_comment {"issue_id":[1|8]} -> {"id":[1|15],"issue_id":[1|8]}` + "\n" +
			`delete_user {"id":1} -> ok` + "\n" + `list_issues {"limit":1} -> {"issues":[{"id":[1|8]}],"total":1}` + "\n" +
			`delete_comment {"id":[1|15]} -> Deleted comment [1|15]`,
		"create_issue -> Created issue #[7|10] with 7 labels\n" + `close_issue {"number":[7|10]} -> Closed issue [7|10]` + "\nt://issues/[7|10] -> ok",
		`create -> {"id":"ISS-[7|10]"}` + "\n" + `get {"id":"ISS-[7|10]"} -> ISS-[7|10] is open`,
		"new_task -> Saved 'eggs' (ID: [243|68])\n" + `get_note {"note_id":[243|68]} -> - [243|68] eggs` + "\nnotes://all/[243|68] -> ok",
		"new_task -> Saved (ID: T-[415|67])\n" + `get {"id":"T-[415|67]"} -> Deleted T-[415|67].`,
		`create -> {"id":[1798903981429801|1798903999429802]}` + "\n" + `get {"id":[1798903981429801|1798903999429802]} -> ok`,
		`create -> {"id":"[6048|eda1]"}` + "\n" + `get {"id":"[6048|eda1]"} -> ok`,
		`list -> {"next_cursor":"[eyJvIjoxfQ==|eyJ+Ijoy/Q==]"}` + "\n" + `list {"cursor":"[eyJvIjoxfQ==|eyJ+Ijoy/Q==]"} -> end`,
		`login -> {"token":"REDACTED-[aaaaaaaaaaaa|bbbbbbbbbbbb]"}` + "\n" + `me {"token":"REDACTED-[aaaaaaaaaaaa|bbbbbbbbbbbb]"} -> ok`,
		`list -> {"by":{"[$1|$2]":{"n":1},"[$3|$1]":{"n":2}}}`,
		`get -> {"id":1,"created_at":"[2027-01-02T10:00:00|2027-03-04T11:12:13]Z","updated_at":"[2027-01-02T10:00:00|2027-03-04T11:12:14]Z"}`,
		`get -> {"ts":[1798900000|1799900001],"created":"[2027-01-02|2027-01-03]","elapsed_ms":[3|12.5]}`,
		`get -> at [2027-01-02 10:00:00.120+01:00|2027-06-02 09:01:02.5-05:00], or [Sat, 02 Jan 2027 10:00:00|Sun, 14 Feb 2027 11:00:01] GMT; took [3|14]ms`,
		`get -> {"at":"[2027-01-02T10:00:01Z|2027-01-03T10:00:02Z]"}` + "\n" + `list {"since":"[2027-01-02T10:00:01Z|2027-01-03T10:00:02Z]"} -> none`,
		"place_order -> Your order ID is [INV-2027-00042|INV-2027-00043].\n" + `get {"id":"[INV-2027-00042|INV-2027-00043]"} -> ok`,
		"create_order -> Created order with id [ORD00017|ORD00018]",
		`book_flight -> {"confirmation":"[QXJKPL|MMWZTA]"}` + "\n" + `cancel {"confirmation":"[QXJKPL|MMWZTA]"} -> ok`,
		`post -> {"id":"[1798900000.123456|1798900044.654321]"}` + "\n" + `get {"id":"[1798900000.123456|1798900044.654321]"} -> ok`,
		`create_issue -> {"id":[0|3]}` + "\n" + `get_issue {"id":[0|3]} -> ok`,
		`create_issue -> {"id":0}`,
		`append_to_list -> {"id":[4|5]}`,
		`get_or_create_user -> {"id":[4|5]}`,
		`add {"due":"2030-01-01T09:00:00Z"} -> {"created":"[2027-01-02T10:15:00|2027-01-02T10:15:07]Z"}`,
		`echo {"s":"<uuid #1> <~name>"} -> <uuid #1> <~name> [$1|$2]`,
	} {
		choice := regexp.MustCompile(`\[([^\[\]|]*)\|([^\[\]|]*)\]`)
		assert.Empty(t, differences(session(choice.ReplaceAllString(text, "$1")), session(choice.ReplaceAllString(text, "$2"))), text)
	}
}

func TestMasksHideNoRealChange(t *testing.T) {
	const made = `create -> {"id":"$1","created_at":"2027-01-02T10:00:01Z"}` + "\n"
	for _, c := range []struct{ was, old, new string }{
		{made, `"id":"$1",`, ``},
		{made, `"$1"`, `null`},
		{made, `"$1"`, `""`},
		{made, `"$1"`, `7`},
		{made, `$1`, `00000000-0000-0000-0000-000000000000`},
		{made, `T10`, ` 10`},
		{made, `01Z`, `01`},
		{made, `01Z`, `01.5Z`},
		{made, `"2027-01-02T10:00:01Z"`, `1798900000`},
		{made, `2027-01-02`, `0001-01-01`},
		{made + `get -> {"is":"$1"}`, `"is":"$1"`, `"is":"$2"`},
		{made + `create -> {"id":"$2"}`, `$2`, `$1`},
		{made + `get -> {"created_at":"2027-01-02T10:00:01Z","id":"$1"}`, `01Z","id"`, `02Z","id"`},
		{made + `create -> {"id":"$2"}` + "\n" + `list -> {"ids":["$1","$2"]}`, `["$1","$2"]`, `["$2","$1"]`},
		{`put {"id":"$1"} -> {"is":"$1"}`, `"is":"$1"`, `"is":"$2"`},
		{`put {"id":5} -> {"id": 5}`, `: 5`, `: 6`},
		{`put {"when":"2030-01-01T09:00:00Z"} -> {"when":"2030-01-01T09:00:00+00:00"}`, `09:00:00+`, `10:00:00+`},
		{`put {"when":"2030-01-01"} -> {"when":"2030-01-01T00:00:00Z"}`, `01T`, `02T`},
		{`create {"title":"Hello World"} -> {"id":"hello-world"}`, `"hello-world"`, `"helloworld"`},
		{`create_issue -> {"id":1,"project_id":3}`, `3`, `4`},
		{`create_issue -> {"id":1,"count":1}`, `"count":1`, `"count":2`},
		{`create_issue -> {"id":1}`, `1`, `"1"`},
		{`create -> {"id":"brave-otter"}`, `brave-otter`, `undefined`},
		{`create -> Created 3 issues`, `3`, `4`},
		{`add -> Added total 42`, `42`, `43`},
		{`add -> {"number":42,"price":1798900000}`, `42`, `43`},
		{`add -> {"number":42,"price":1798900000}`, `179`, `178`},
		{`get -> {"version":"2025-06-18"}`, `18`, `19`},
		{`get -> version 1.2.3, for $19.99`, `2.3`, `2.4`},
		{`get -> {"model_id":"gpt-4o-2024-08-06"}`, `4o`, `5o`},
		{`get -> {"id":7}`, `7`, `8`},
		{`get -> {"id":583231007}`, `7`, `8`},
		{`get -> {"md5":"0cc175b9c0f1b6a831c399e269772661"}`, `0cc`, `1cc`},
		{`get -> {"due":"2030-01-01T09:00:00Z"}`, `T09`, `T10`},
		{`get -> {"ts":1798900000}`, `1798900000`, `1798900000000`},
		{`get -> id $1`, `$1`, `<uuid #1>`},
		{`get -> retry in 30s`, `30`, `60`},
		{`convert {"time":"2030-01-01T09:10:00+05:30"} -> {"utc":"2030-01-01T03:40:00Z"}`, `T03`, `T14`},
		{`remind {"at":1893488400} -> {"at":"2030-01-01T09:00:00Z"}`, `T09`, `T10`},
		{`get -> {"starts_at":"2030-01-01T09:15:00Z"}`, `T09`, `T10`},
		{`add_credit -> Added credit 30`, `30`, `31`},
		{`save_file -> Saved file: 1024 bytes`, `1024`, `1`},
		{`create_invoice -> Created invoice: 1500 USD`, `1500`, `1600`},
		{`create_budget {"year":2027} -> Created budget 2027`, `budget 2027`, `budget 2026`},
		{`create_issue -> {"id":1}`, `1`, `0`},
		{`create -> {"id":"8f3a9c21"}`, `8f3a9c21`, `00000000`},
		{`create -> {"id":"brave-otter"}`, `brave-otter`, `<nil>`},
		{`github_get_user -> {"id":7}`, `7`, `8`},
		{`whoami -> {"id":"alice"}`, `alice`, `bob`},
	} {
		assert.NotEmpty(t, differences(session(c.was), session(strings.Replace(c.was, c.old, c.new, 1))), "%s: %s", c.was, c.new)
	}
}

func TestANumberThatMayBeAnotherThingsIsInDoubt(t *testing.T) {
	tool := func(name, description string) trace.Tool {
		return trace.Tool{Name: name, Definition: []byte(wire.Object("description", wire.Quote(description)))}
	}
	onlyIssues := []trace.Tool{tool("create_issue", ""), tool("get_status", "")}
	users := append([]trace.Tool{tool("list_users", ""), tool("list_comments", ""), tool("add_comment", "Add a comment to an issue."), tool("add_tag", "Tags a user or an issue.")}, onlyIssues...)
	for _, c := range []struct {
		call     string
		tools    []trace.Tool
		doubtful bool
	}{
		{`delete_user {"id":N} -> ok`, onlyIssues, true},
		{`ban {"user_id":N} -> Banned user N`, users, true},
		{`set_user_role {"id":N} -> {"id":N}`, users, true},
		{`set_status {"id":N} -> ok`, users, true},
		{`set_status {"id":N} -> ok`, nil, true},
		{`add_credit {"id":N} -> ok`, users, true},
		{`add_tag {"id":N} -> ok`, users, true},
		{`delete {"id":N} -> ok`, users, true},
		{`close_issue {"id":N} -> ok`, users, false},
		{`assign {"issue_id":N} -> ok`, users, false},
		{`add_comment {"id":N} -> ok`, users, false},
		{`delete {"id":N} -> ok`, onlyIssues, false},
		{`add_comment {"id":N} -> ok`, onlyIssues, false},
		{`set_status {"id":N} -> ok`, onlyIssues, false},
		{`close {"ticket_id":N} -> Closed issue N`, users, false},
		{`close {"ticket_id":N} -> {"title":"It leaks"}`, users, false},
	} {
		for _, number := range []string{"12", "1001", "1000001"} {
			calls := session(strings.ReplaceAll(`create_issue {"title":"It leaks"} -> {"id":N}`+"\n"+c.call, "N", number))
			calls[1].Tools = c.tools
			masked := generated.Mask(calls)[1]
			assert.Len(t, masked.Uses, 1, c.call)
			assert.Equal(t, c.doubtful, len(masked.Doubtful) > 0, "%s with %s", c.call, number)
		}
	}
}

func TestAValueIsFollowedThoughTheWordsAroundItChange(t *testing.T) {
	found := differences(session("create -> Created issue $1.\n"+`get {"id":"$1"} -> ok`), session("create -> Made $2!\n"+`get {"id":"$2"} -> ok`))
	assert.Equal(t, []string{`1 content[0].text is "Made <uuid #1>!", recorded "Created issue <uuid #1>."`}, found)
}

func TestPathsMaskMoreOrLess(t *testing.T) {
	paths := func(path string) canon.Ignore {
		parsed, err := canon.ParseIgnore([]string{path})
		require.NoError(t, err)
		return parsed
	}
	differ := func(rules generated.Rules, was, is string) bool {
		a, b := session("get -> "+was), session("get -> "+is)
		a[0].Rules, b[0].Rules = rules, rules
		return len(differences(a, b)) > 0
	}
	more := generated.Rules{Mask: paths("$..load")}
	assert.False(t, differ(more, `{"load":1}`, `{"load":2}`))
	assert.True(t, differ(more, `{"load":1}`, `{}`))
	assert.True(t, differ(more, `{"load":1}`, `{"load":null}`))
	was, is := session(`create -> {"id":"KQZT-4821"}`+"\n"+`get {"id":"KQZT-4821"} -> ok`), session(`create -> {"id":"MWPA-0937"}`+"\n"+`get {"id":"MWPA-0937"} -> ok`)
	assert.NotEmpty(t, differences(was, is), "a prefix may be a project's key")
	was[0].Mask, is[0].Mask = paths("$..id"), paths("$..id")
	assert.Empty(t, differences(was, is))
	assert.True(t, differ(generated.Rules{Unmask: paths("$..id")}, `{"id":"$1"}`, `{"id":"$2"}`))
}

func TestWhatIsLocalToARunIsMasked(t *testing.T) {
	was, is := session("get -> /tmp/a1/db at http://h:4001/, 4001x"), session("get -> /tmp/b2/db at http://h:5002/, 4001x")
	was[0].Local, is[0].Local = generated.Local{"/tmp/a1": "tmp", "4001": "port"}, generated.Local{"/tmp/b2": "tmp", "5002": "port"}
	assert.Empty(t, differences(was, is))
	is[0].Local = nil
	assert.NotEmpty(t, differences(was, is))
}

func TestCapturesFindTheirValues(t *testing.T) {
	for text, want := range map[string]generated.Capture{
		`create -> {"issue":{"id":"$1"}}` + "\n" + `get {"id":"$1"} -> ok`: {Path: "$.structuredContent.issue.id"},
		`create -> [{"id":"$1"}]` + "\n" + `get {"id":"$1"} -> ok`:         {Path: "$.json[0].id"},
		"create_issue -> Created issue 7\n" + `get {"id":7} -> ok`:         {Path: "$.content[0].text", Matches: `Created issue (\d+)`, AsNumber: true},
		"list -> $2, $3, $1\n" + `get {"id":"$1"} -> ok`:                   {Path: "$.content[0].text", Matches: `(?s)(?:, (?:[0-9a-fA-F-]{36}).*?){1}, ([0-9a-fA-F-]{36})`},
	} {
		calls := session(text)
		uses := generated.Mask(calls)[1].Uses
		require.Len(t, uses, 1, text)
		got, ok := uses[0].Capture(calls[0].Call, want.AsNumber)
		assert.True(t, ok, text)
		assert.Equal(t, want, got, text)
	}
}

func TestAnyTwoRunsOfOneServerMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SampledFrom([]string{`[0-9a-f]{8}`, `[0-9a-f]{32}`, `[1-9][0-9]{0,2}`, `[0-9a-f]{7}1(-[0-9a-f]{3}a){3}-[0-9a-f]{12}`}).Draw(t, "shape")
		layout := rapid.SampledFrom([]string{time.RFC3339, time.DateTime, time.RFC1123Z, time.ANSIC, "1/2/2006, 3:04:05 PM", "2006-01-02T15:04:05.000000"}).Draw(t, "layout")
		run := func() []generated.Call {
			id, at := rapid.StringMatching(shape).Draw(t, "id"), time.Unix(rapid.Int64Range(1e9, 4e9).Draw(t, "at"), 0).UTC().Format(layout)
			return session(fmt.Sprintf("create_issue -> Created issue %s at %s\n"+`get_issue {"id":%[1]q} -> {"id":%[1]q,"created":%[2]q}`, id, at))
		}
		require.Empty(t, differences(run(), run()))
	})
}

func FuzzAnAnswerMatchesItself(f *testing.F) {
	f.Add(`{"id":7,"s":"<id #1> REDACTED-0123456789ab"}`, "Created issue 8f3a9c21 at 2027-01-02T10:00:00Z: "+u1)
	f.Add(`{"`+u1+`":[1798900000.5]}`, `{"id":"ISS-7","took":"3ms"}`)
	f.Fuzz(func(t *testing.T, structured, text string) {
		if !wire.Valid([]byte(structured)) || !gjson.Parse(structured).IsObject() {
			t.Skip()
		}
		call := func(tool, arguments string) generated.Call {
			result := wire.Object("structuredContent", structured, "content", wire.Array(wire.TextBlock(text)))
			return generated.Call{Call: &trace.Call{Method: trace.CallTool, Target: tool, Params: trace.Params(trace.CallTool, tool, arguments), Result: result}}
		}
		calls := []generated.Call{call("create_issue", "{}"), call("get_issue", structured)}
		found := differences(calls, calls)
		if utf8.ValidString(structured) { // a message with a broken byte is malformed, and may fail
			require.Empty(t, found)
		}
	})
}
