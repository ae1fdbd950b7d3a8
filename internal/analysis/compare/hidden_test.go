package compare_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestMain(m *testing.M) { testhome.Wrap(m).Run() }

func TestAHiddenValueIsNeverPassedInSilenceNorCalledAChange(t *testing.T) {
	own, err := redact.New(redact.Rules{}, nil)
	require.NoError(t, err)
	fill := strings.NewReplacer("$A", "REDACTED-aaaaaaaaaaaa", "$B", "REDACTED-bbbbbbbbbbbb", "$C", "REDACTED-cccccccccccc",
		"$NAMED", "REDACTED.KEY.aaaaaaaaaaaa", "$OWN", "REDACTED-"+own.Digest("plain")).Replace
	answering := func(result string) *compare.Side {
		return &compare.Side{Calls: []*trace.Call{{Method: trace.CallTool, Target: "t", Result: fill(result), Outcome: trace.OK}}}
	}
	for _, c := range []struct {
		a, b, change string
		gaps         int
	}{
		{`{"k":"$A"}`, `{"k":"$NAMED"}`, "", 0},
		{`{"k":"is $OWN."}`, `{"k":"is plain."}`, "", 0},
		{`{"k":"$A"}`, `{"k":"$B"}`, "", 1},
		{`{"k":"$A"}`, `{"k":"plain"}`, "", 1},
		{`{"k":"$A"}`, `{"k":12}`, "", 1},
		{`{"$A":1}`, `{"$B":1}`, "", 1},
		{`{"k":"$A","same":"$C"}`, `{"k":"$B","same":"$C"}`, "result: k", 0},
		{`{"k":"yes $A"}`, `{"k":"no $B"}`, "result: k", 0},
	} {
		for _, pair := range [][2]string{{c.a, c.b}, {c.b, c.a}} {
			r, got := report(answering(pair[0]), answering(pair[1]))
			assert.Equal(t, c.change, got, pair)
			assert.Len(t, r.Gaps, c.gaps, pair)
			assert.Equal(t, c.change == "" && c.gaps == 0, r.Passed, pair)
		}
	}
	r, got := report(listing(fill(`{"name":"t","description":"Use $A."}`)), listing(fill(`{"name":"t","description":"Use $B."}`)))
	assert.Empty(t, got)
	assert.Equal(t, []compare.Gap{{Subject: "mcp.s.t", Reason: "description is hidden, so it may or may not have changed", Hidden: true}}, r.Gaps)
}
