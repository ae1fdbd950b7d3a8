package gateway

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const accept = `{"action":"accept"}`

func TestAWriteRunsOnlyOnceApproved(t *testing.T) {
	inBothEras(t, setup{}, func(t *testing.T, p *peer) {
		for _, no := range []string{`{"action":"decline"}`, `{"action":"cancel"}`, `{}`} {
			assert.Contains(t, p.converse("docs__write", "{}", no).Get(text).Str, "approval was not given")
		}
		assert.Empty(t, p.reached("write"))
		assert.Equal(t, "written", p.converse("docs__write", "{\"page\":\"a\u202eb\"}", accept).Get(text).Str)
		assert.Contains(t, p.asked[3], `Allow mcp.docs.write to run once?`+"\n\n"+`Arguments: {"page":"a\u202eb"}`)
		assert.Len(t, p.reached("write"), 1)
		calls := p.log.Calls()
		require.Len(t, calls, 4)
		assert.Equal(t, trace.Refused, calls[0].Outcome)
		assert.True(t, calls[3].Decision.Approved)
	})
}

func TestAWriteIsRefusedWhenNobodyCanBeAsked(t *testing.T) {
	for _, capabilities := range []string{"{}", `{"elicitation":{"url":{}}}`} {
		inBothEras(t, setup{capabilities: capabilities}, func(t *testing.T, p *peer) {
			assert.Contains(t, p.call("docs__write", "{}").Get(text).Str, "nobody can be asked")
			assert.Empty(t, p.reached("write"))
		})
	}
}

func TestAModernApprovalCannotBeForgedMovedOrReused(t *testing.T) {
	p := setup{}.start(t, true)
	ticket := func() string { return p.call("docs__write", `{"a":1,"b":2}`).Get("result.requestState").Raw }
	repeat := func(name, arguments, state string) string {
		answer := p.do("tools/call", `{"name":"`+name+`","arguments":`+arguments+`,"inputResponses":{"question":`+accept+"}"+state+"}")
		return answer.Get("error.code").Raw + answer.Get("result.resultType").Str
	}
	assert.Equal(t, "input_required", repeat("docs__write", "{}", ""), "an answer without a question")
	assert.Equal(t, "-32602", repeat("docs__write", "{}", `,"requestState":"forged"`))
	assert.Equal(t, "-32602", repeat("docs__write", `{"a":1,"b":3}`, `,"requestState":`+ticket()))
	assert.Equal(t, "-32602", repeat("docs__sql", `{"a":1,"b":2}`, `,"requestState":`+ticket()))
	state := ticket()
	p.write(`{"id":` + state + `,"result":` + accept + "}")
	assert.Empty(t, p.reached("write"))

	assert.Equal(t, "complete", repeat("docs__write", `{"b":2,"a":1}`, `,"requestState":`+state))
	assert.Equal(t, "-32602", repeat("docs__write", `{"a":1,"b":2}`, `,"requestState":`+state))
	assert.Len(t, p.reached("write"), 1)
}

func TestALegacyApprovalCountsOnlyFromItsOwnSession(t *testing.T) {
	p := setup{}.start(t, false)
	p.send("tools/call", `{"name":"docs__write"}`)
	answer := `{"id":` + p.next().Get("id").Raw + `,"result":` + accept + "}"
	other, err := p.g.Dial(t.Context(), func(wire.Frame) {})
	require.NoError(t, err)
	other(wire.Frame{Data: []byte(answer)})
	p.write(`{"id":1,"result":` + accept + "}")
	p.close()
	assert.Empty(t, p.reached("write"))
	assert.Equal(t, trace.Refused, p.log.Calls()[0].Outcome)
}

func TestAServersOwnQuestionReachesTheClient(t *testing.T) {
	for _, protocol := range []string{"legacy", "modern"} {
		inBothEras(t, setup{protocol: protocol}, func(t *testing.T, p *peer) {
			assert.Equal(t, "accept", p.converse("docs__quiz", "{}", accept).Get(text).Str)
			assert.Equal(t, []string{"Sure?"}, p.asked)
		})
	}
}
