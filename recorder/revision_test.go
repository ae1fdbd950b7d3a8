package recorder

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestTheRevisionChangesOnlyWhenSomethingIsTakenBack(t *testing.T) {
	for _, size := range []int{1, mostSweptAtOnce} {
		s := newStore(t)
		script := newScript(trace.Recorded).call("a", wire.Object("q", wire.Quote(canary)), text(strings.Repeat("word ", size)))
		r := begin(t, s, script, Options{})
		var last Revision
		changed := func() bool {
			now, err := s.Revision()
			require.NoError(t, err)
			defer func() { last = now }()
			return now != last
		}
		changed()
		r.goOn(t, s, script.call("b", `{}`, text("ok")))
		assert.False(t, changed(), "a new call")
		r.goOn(t, s, script.call("login", wire.Object("password", wire.Quote(canary)), text("ok")))
		assert.True(t, changed(), "a late secret")
		require.NoError(t, r.Close())
		changed()
		_, err := s.Prune(Pruning{Sessions: []int64{r.id}})
		require.NoError(t, err)
		assert.True(t, changed(), "a prune")
	}
}
