package audit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func TestAPatternWithLookAheadIsChecked(t *testing.T) {
	for pattern, texts := range map[string]struct{ good, bad string }{
		`^(?!bad)`:            {"good", "bad"},
		`^(?!x)\p{L}+$`:       {"größe", "7"},
		`^(?=.*\d)[\w\-\_]+$`: {"a_1", "a-b"},
	} {
		schema, err := CompileSchema("mem:test", wire.Object("pattern", wire.Quote(pattern)), true)
		require.NoError(t, err)
		assert.Empty(t, SchemaProblem(schema, wire.Quote(texts.good)), pattern)
		assert.NotEmpty(t, SchemaProblem(schema, wire.Quote(texts.bad)), pattern)
	}
}
