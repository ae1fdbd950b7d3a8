package stdio

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
)

func TestPendingRepliesFollowIDsThroughLinesOfAnyLength(t *testing.T) {
	large := `{"id":9,"text":"` + strings.Repeat(`x,\"id\":9}`, 10_000) + `","more":{"a":1,"id":9}}`
	call, cancel := mcptest.Request("1", "tools/call", ""), mcptest.Request("", "notifications/cancelled", `{"requestId":1}`)
	other := mcptest.Request("2", "tools/call", "")
	for name, c := range map[string]struct {
		sent, received []string
		pending        int
	}{
		"unanswered":                   {[]string{call}, []string{"a banner", mcptest.Request("1", "roots/list", "")}, 1},
		"answered":                     {[]string{call}, []string{mcptest.Result(`"1"`, "{}")}, 0},
		"a subscription":               {[]string{mcptest.Request("1", "subscriptions/listen", "")}, nil, 0},
		"cancelled":                    {[]string{call, cancel}, nil, 0},
		"cancelled twice":              {[]string{call, other, cancel, cancel}, nil, 1},
		"cancelled, and then answered": {[]string{call, other, cancel}, []string{mcptest.Result("1", "{}")}, 1},
		"half of a batch":              {[]string{"[" + call + "," + other + "]"}, []string{mcptest.Result("1", "{}")}, 1},
		"a long request, id first":     {[]string{mcptest.Request("1", "tools/call", large)}, nil, 1},
		"a long request, id last":      {[]string{`{"params":` + large + `,"method":"tools/call","id":1}`}, nil, 1},
		"a long reply, id first":       {[]string{call, other}, []string{mcptest.Result("2", large)}, 1},
		"a long reply, id last":        {[]string{call}, []string{`{"result":` + large + `,"jsonrpc":"2.0","id":1}` + "\r"}, 0},
		"a long reply to another":      {[]string{mcptest.Request("9", "ping", "")}, []string{`{"result":` + large + `,"id":1}`}, 1},
		"a long batch of replies": {
			[]string{"[" + call + "," + other + "]"}, []string{`[{"result":` + large + `,"id":1},{"result":{},"id":2}]`}, 0,
		},
	} {
		for _, size := range []uint8{2, 255} {
			var p pendingReplies
			readLines(mcptest.InPieces([]byte(strings.Join(c.sent, "\n")+"\n"), size), p.sent)
			readLines(mcptest.InPieces([]byte(strings.Join(c.received, "\n")+"\n"), size), p.received)
			assert.Equal(t, c.pending, p.requests.Len(), name)
		}
	}
}
