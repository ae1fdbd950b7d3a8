package audit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestALargeResultIsCheckedLikeASmallOne(t *testing.T) {
	long := `"` + strings.Repeat(`\"text\":\"a\" `, 200) + `\\"`
	for rest, broken := range map[string]bool{
		``: false, `,{"type":"text","text": ""}`: false, `,{"type":"text","text":7}`: true, `,{"type":"text"}`: true,
	} {
		c := &trace.Call{Method: trace.CallTool, Outcome: trace.OK, Result: `{"content":[{"text":` + long + `,"type":"text"}` + rest + `]}`}
		flaw := Outputs{}.Check(c)
		assert.Equal(t, CheckResult(c, trace.Tool{}), flaw)
		assert.Equal(t, broken, flaw.Problem != "", rest)
	}
}
