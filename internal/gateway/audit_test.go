package gateway

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestSuccessfulResultsAreLoggedOnlyOnRequestAndDatabaseOnesNever(t *testing.T) {
	for _, keep := range []bool{false, true} {
		p := setup{keepResults: keep}.start(t, false)
		assert.Equal(t, "dotted", p.call("docs__a_b", "{}").Get(text).Str)
		assert.Equal(t, "ROWS", p.call("docs__sql", `{"q":"select"}`).Get(text).Str)
		assert.Equal(t, "bad syntax", p.call("docs__sql", `{"q":"oops"}`).Get(text).Str)
		p.call("docs__a_b", "{}")
		p.close()

		assert.Equal(t, map[bool]int{true: 4}[keep], strings.Count(p.dump(), "dotted"), "in each frame and call")
		assert.NotContains(t, p.dump(), "ROWS")
		assert.Equal(t, 3, strings.Count(p.dump(), "bad syntax"), "in the frame, the result and the reason")
		sql := p.log.Calls()[1]
		assert.Equal(t, trace.OK, sql.Outcome)
		assert.Equal(t, "1.0.0", sql.ServerVersion)
		assert.Equal(t, "database", sql.Decision.Class)
		assert.Contains(t, sql.Params, "select")
		assert.True(t, sql.Withheld())
	}
}

func TestLateAndBrokenRepliesLeaveNoResultInTheLog(t *testing.T) {
	p := setup{keepResults: true}.start(t, false)
	p.call("docs__sql", "{}")
	const reply = `{"id":99,"result":{"content":[{"type":"text","text":"ROWS"}]}}`
	for _, data := range []string{reply, reply[:len(reply)-4], "[" + reply + "," + reply + "]", "banner" + reply, `"text": "ROWS"`,
		`{"id":99,"result":{"content":"ROWS"},"error":null}`, `{"id":99,"result":{"isError":true},"result":{"content":"ROWS"}}`} {
		p.audit(trace.Event{Conn: 1, From: trace.Server, Frame: wire.Frame{Data: []byte(data)}})
		require.NotContains(t, p.dump(), "ROWS", data)
	}
}

func TestASecretInAnUnloggedResultIsStillKnownLater(t *testing.T) {
	p := setup{files: map[string]string{
		"docs.yaml": "tools: [{name: login, annotations: {readOnlyHint: true}, replies: [{structured: {token: CANARY-1}}]}]",
	}}.start(t, false)
	assert.Equal(t, "CANARY-1", p.call("docs__login", "{}").Get("result.structuredContent.token").Str)
	p.call("docs__login", `{"session":"CANARY-1"}`)
	assert.NotContains(t, p.dump(), "CANARY-1")
}
